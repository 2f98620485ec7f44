package dev.copal.cli.record;

import dev.copal.base.linux.Signals;
import dev.copal.cli.CommandFailure;
import dev.copal.cli.output.StandardError;
import dev.copal.dbt.Contexts;
import dev.copal.dbt.Window;
import dev.copal.trace.model.Extent;
import dev.copal.writer.Bounds;
import dev.copal.writer.SharedChunks;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/**
 * The options of {@code record} and {@code attach} that choose a part of the run, and what to say
 * of their fate.
 */
public final class WindowOptions {
  /** A busy function would otherwise fill the disk. */
  private static final long USUAL_WINDOWS = 1000;

  private record NthCall(FunctionSearch function, long number) {}

  /** A colon that is not part of a name, as those of {@code a::b} and {@code f[abi:cxx11]} are. */
  private static final Pattern NUMBERED = Pattern.compile("(.*[^:]):([^:\\]]*)");

  @Option(
      names = "--from",
      paramLabel = "FUNCTION[:N]",
      converter = NthCallConverter.class,
      description = "Run natively until the first or the Nth call of a function.")
  private @Nullable NthCall from;

  @Option(
      names = "--from-signal",
      paramLabel = "SIG",
      converter = SignalConverter.class,
      description =
          "Open or close a window each time the program or copal gets a signal. The program sees it"
              + " only if it has a handler.")
  private int fromSignal;

  @Option(
      names = "--each",
      paramLabel = "FUNCTION",
      converter = FunctionConverter.class,
      description = "Record each call of a function as a window: DIR, DIR.2, DIR.3 and so on.")
  private @Nullable FunctionSearch each;

  @Option(
      names = "--novel",
      description = "With --each: only the calls in contexts not seen before.")
  private boolean novel;

  @Option(
      names = "--profile",
      paramLabel = "FILE",
      description =
          "With --novel: the contexts seen so far. Read if it exists, and written at the end.")
  private @Nullable Path profileFile;

  @Option(
      names = "--windows",
      paramLabel = "N",
      converter = Quantities.Count.class,
      description = "With --each or --from-signal: stop after N windows (default: 1000).")
  private long mostWindows;

  @Option(
      names = "--until",
      paramLabel = "FUNCTION",
      converter = FunctionConverter.class,
      description = "Stop recording when a function is called, and let the program run on.")
  private @Nullable FunctionSearch until;

  @Option(
      names = "--max-instructions",
      paramLabel = "N",
      converter = Quantities.Count.class,
      description = "Stop recording after N instructions, such as 50M.")
  private long mostInstructions;

  @Option(
      names = "--max-size",
      paramLabel = "SIZE",
      converter = Quantities.Size.class,
      description =
          "Stop recording before the trace outgrows SIZE, such as 500M. Mapped files do not"
              + " count.")
  private long mostBytes;

  @Option(
      names = "--keep-last",
      paramLabel = "SIZE",
      converter = Quantities.Size.class,
      description =
          "Drop the oldest part of the trace to stay within SIZE. Mapped files do not count.")
  private long keepLast;

  private Contexts profile = Contexts.empty();

  /** Refuses options that do not go together, and reads the profile. */
  void check() throws IOException {
    List<String> openers =
        Stream.of(
                from == null ? "" : "--from",
                fromSignal == 0 ? "" : "--from-signal",
                each == null ? "" : "--each")
            .filter(name -> !name.isEmpty())
            .toList();
    if (openers.size() > 1) {
      throw new CommandFailure(
          String.join(" and ", openers) + " cannot be combined: windows open in one way");
    } else if (mostBytes != 0 && keepLast != 0) {
      throw new CommandFailure(
          "--max-size keeps the start of a run and --keep-last its end, so they cannot be"
              + " combined");
    } else if (novel && each == null) {
      throw new CommandFailure("--novel needs --each FUNCTION");
    } else if (profileFile != null && !novel) {
      throw new CommandFailure("--profile needs --novel");
    } else if (mostWindows != 0 && each == null && fromSignal == 0) {
      throw new CommandFailure("--windows needs --each or --from-signal");
    }
    if (profileFile != null && each != null) {
      profile = ContextsFile.read(profileFile, each.name);
    }
  }

  /** Writes the profile, if one was asked for and the function was found. */
  void saveProfile() throws IOException {
    if (profileFile != null && each != null && !profile.builds().isEmpty()) {
      ContextsFile.write(profileFile, each.name, profile);
    }
  }

  long mostWindows() {
    return each == null && fromSignal == 0 ? 1 : mostWindows == 0 ? USUAL_WINDOWS : mostWindows;
  }

  /** Whether it is as hoped if no window opens: nothing new has happened. */
  boolean isQuietAsHoped() {
    return novel && each != null && each.wasFound();
  }

  Window window() {
    return new Window(start(), until, mostInstructions);
  }

  private Window.Start start() {
    if (each != null) {
      var only = novel ? new Window.Start.NewContext(profile, String.valueOf(profileFile)) : null;
      return new Window.Start.EachCall(each, only);
    } else if (from != null) {
      return new Window.Start.AtCall(from.function(), from.number());
    }
    return fromSignal != 0 ? new Window.Start.AtSignal(fromSignal) : new Window.Start.AtOnce();
  }

  boolean mayNeverOpen() {
    return from != null || fromSignal != 0 || each != null;
  }

  boolean dropsOldest() {
    return keepLast != 0;
  }

  /** {@code otherwise} is what opened a window that no option did. */
  <S> Bounds<S> bounds(
      ToLongFunction<S> indexBytes, String otherwise, @Nullable SharedChunks shared) {
    String opened = otherwise;
    if (from != null) {
      opened = String.format(Locale.ROOT, "call %d of %s", from.number(), from.function().name);
    } else if (each != null) {
      opened = "a call of " + each.name + (novel ? " in a new context" : "");
    } else if (fromSignal != 0) {
      opened = Signals.name(fromSignal);
    }
    return new Bounds<>(
        new Extent(opened, keepLast), mostBytes, indexBytes, StandardError::tell, shared);
  }

  /** What closed the window, as the trace will say; empty if nothing, or if the trace knows. */
  String closedBy(Window.Fate fate) {
    return switch (fate) {
      case Window.Fate.ReachedFunction _ -> "a call of " + Objects.requireNonNull(until).name;
      case Window.Fate.ReachedInstructions _ -> "its limit of instructions";
      case Window.Fate.Returned _ -> "the end of that call";
      case Window.Fate.Closed(String by) -> by;
      default -> "";
    };
  }

  /** Goes on from "the window never opened". */
  String whyNeverOpened(long calls) {
    if (each != null) {
      return !each.wasFound()
          ? each.unknown()
          : each.name + (novel ? " was not called in a new context" : " was not called");
    } else if (from == null && fromSignal == 0) {
      return "the process ended";
    } else if (from == null) {
      return Signals.name(fromSignal) + " did not come";
    } else if (!from.function().wasFound()) {
      return from.function().unknown();
    }
    String name = from.function().name;
    return calls == 0
        ? name + " was not called"
        : String.format(
            Locale.ROOT, "%s was called only %d of %d times", name, calls, from.number());
  }

  /** For a window that stayed open to the end. */
  void tellIfNeverClosed() {
    if (until != null) {
      StandardError.tell(
          "recorded to the end, since "
              + (until.wasFound()
                  ? until.name + " was not called in the window"
                  : until.unknown()));
    }
  }

  /**
   * A function may yet come with a library or another program, but a long run should not hide a
   * typo.
   */
  void tellIfStillUnknown() {
    FunctionSearch awaited =
        from != null ? from.function() : each != null ? each : fromSignal == 0 ? until : null;
    if (awaited != null && !awaited.wasFound()) {
      StandardError.tell("so far " + awaited.unknown());
    }
  }

  static final class FunctionConverter implements ITypeConverter<FunctionSearch> {
    @Override
    public FunctionSearch convert(String text) {
      if (text.isBlank() || NUMBERED.matcher(text).matches()) {
        throw new TypeConversionException("'" + text + "' is not the name of a function");
      }
      return new FunctionSearch(text);
    }
  }

  private static final class NthCallConverter implements ITypeConverter<NthCall> {
    @Override
    public NthCall convert(String text) {
      Matcher numbered = NUMBERED.matcher(text);
      return numbered.matches()
          ? new NthCall(
              new FunctionConverter().convert(numbered.group(1)),
              new Quantities.Count().convert(numbered.group(2)))
          : new NthCall(new FunctionConverter().convert(text), 1);
    }
  }

  static final class SignalConverter implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      String name = text.toUpperCase(Locale.ROOT).replaceFirst("^SIG", "");
      for (int signal = 1; signal <= Signals.LAST; signal++) {
        if (name.equals(String.valueOf(signal)) || Signals.name(signal).equals("SIG" + name)) {
          if (signal == Signals.KILL || signal == Signals.STOP) {
            throw new TypeConversionException(Signals.name(signal) + " cannot open a window");
          }
          return signal;
        }
      }
      throw new TypeConversionException("'" + text + "' is not a signal, such as USR1 or 10");
    }
  }
}
