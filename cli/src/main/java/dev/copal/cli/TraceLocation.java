package dev.copal.cli;

import dev.copal.cli.output.ShellWord;
import dev.copal.cli.output.StandardError;
import dev.copal.trace.store.Manifest;
import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which directory a command uses when none is named. A new trace goes to {@code copal-trace-1} and
 * on, and a command that reads one takes the newest of any name. Both are in the current directory.
 */
public final class TraceLocation {
  private static final String MANIFEST = "copal-trace";
  private static final String PREFIX = "copal-trace-";
  private static final Pattern NUMBERED = Pattern.compile(PREFIX + "[1-9]\\d{0,8}");

  private record Dated(Path directory, FileTime recorded) {}

  /** Where times are equal, as after unpacking, copal-trace-10 comes after copal-trace-9. */
  private static final Comparator<Dated> OLDEST_FIRST =
      Comparator.comparing(Dated::recorded)
          .thenComparingInt(trace -> trace.directory().toString().length())
          .thenComparing(Dated::directory);

  private TraceLocation() {}

  /** The given directory, or else the newest trace, which is then named on standard error. */
  public static Path resolve(@Nullable Path given) {
    if (given != null) {
      return given;
    }
    Path newest =
        traces().stream()
            .max(OLDEST_FIRST)
            .orElseThrow(() -> new CommandFailure("no trace given, and there is none here"))
            .directory();
    StandardError.tell("using " + ShellWord.of(newest) + ", the newest trace here");
    return newest;
  }

  private static List<Dated> traces() {
    List<Dated> traces = new ArrayList<>();
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(Path.of(""))) {
      for (Path entry : entries) {
        recordedAt(entry).ifPresent(time -> traces.add(new Dated(entry, time)));
      }
    } catch (IOException | DirectoryIteratorException unreadable) {
      throw new CommandFailure("no trace given, and the current directory cannot be listed");
    }
    return traces;
  }

  /**
   * When a trace's manifest was written, which only the recorder does. The directory's own time
   * would not do: it changes when a query adds the index.
   */
  private static Optional<FileTime> recordedAt(Path directory) {
    try {
      return Manifest.existsIn(directory)
          ? Optional.of(Files.getLastModifiedTime(directory.resolve(MANIFEST)))
          : Optional.empty();
    } catch (IOException justRemoved) {
      return Optional.empty();
    }
  }

  public static Path next() {
    return numbered(numbers().max(Comparator.naturalOrder()).orElse(0) + 1);
  }

  private static Path numbered(int number) {
    return Path.of(PREFIX + number);
  }

  private static Stream<Integer> numbers() {
    return Arrays.stream(Objects.requireNonNullElse(new File(".").list(), new String[0]))
        .filter(NUMBERED.asMatchPredicate())
        .map(name -> Integer.valueOf(name.substring(PREFIX.length())));
  }
}
