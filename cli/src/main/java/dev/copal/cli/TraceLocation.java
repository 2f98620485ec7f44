package dev.copal.cli;

import dev.copal.trace.Manifest;
import java.io.File;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where traces go when no directory is named: {@code copal-trace-1} and on, in the current one. */
public final class TraceLocation {
  private static final String PREFIX = "copal-trace-";
  private static final Pattern NUMBERED = Pattern.compile(PREFIX + "[1-9]\\d{0,8}");

  private TraceLocation() {}

  /** The given directory, or else the latest numbered trace. */
  public static Path resolve(@Nullable Path given) {
    return given != null
        ? given
        : numbers()
            .sorted(Comparator.reverseOrder())
            .map(TraceLocation::numbered)
            .filter(Manifest::existsIn)
            .findFirst()
            .orElseThrow(
                () -> new CommandFailure("no trace given, and there is no " + PREFIX + "N here"));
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
