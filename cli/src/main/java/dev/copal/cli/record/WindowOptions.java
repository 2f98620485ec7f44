package dev.copal.cli.record;

import dev.copal.base.linux.Signals;
import dev.copal.cli.CommandFailure;
import dev.copal.cli.output.StandardError;
import dev.copal.dbt.Window;
import dev.copal.trace.model.Extent;
import dev.copal.writer.Bounds;
import java.util.Locale;
import java.util.Objects;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The options of {@code record} that choose a part of the run, and what to say of their fate. */
public final class WindowOptions {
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
          "Run natively until the program or copal gets a signal. The program sees it only if it"
              + " has a handler.")
  private int fromSignal;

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

  void check() {
    if (from != null && fromSignal != 0) {
      throw new CommandFailure("--from and --from-signal cannot be combined: a window opens once");
    } else if (mostBytes != 0 && keepLast != 0) {
      throw new CommandFailure(
          "--max-size keeps the start of a run and --keep-last its end, so they cannot be"
              + " combined");
    }
  }

  Window window() {
    Window.Start start =
        from != null
            ? new Window.Start.AtCall(from.function(), from.number())
            : fromSignal != 0 ? new Window.Start.AtSignal(fromSignal) : new Window.Start.AtOnce();
    return new Window(start, until, mostInstructions);
  }

  boolean mayNeverOpen() {
    return from != null || fromSignal != 0;
  }

  boolean dropsOldest() {
    return keepLast != 0;
  }

  <S> Bounds<S> bounds(ToLongFunction<S> indexBytes) {
    String opened =
        from != null
            ? String.format(Locale.ROOT, "call %d of %s", from.number(), from.function().name)
            : fromSignal != 0 ? Signals.name(fromSignal) : "";
    return new Bounds<>(new Extent(opened, keepLast), mostBytes, indexBytes, StandardError::tell);
  }

  /** What closed the window, as the trace will say; empty if nothing, or if the trace knows. */
  String closedBy(Window.Fate fate) {
    return switch (fate) {
      case Window.Fate.ReachedFunction _ -> "a call of " + Objects.requireNonNull(until).name;
      case Window.Fate.ReachedInstructions _ -> "its limit of instructions";
      default -> "";
    };
  }

  /** Goes on from "the window never opened". */
  String whyNeverOpened(long calls) {
    if (from == null) {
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
    FunctionSearch awaited = from != null ? from.function() : fromSignal == 0 ? until : null;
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
