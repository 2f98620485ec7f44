package dev.copal.diagnosis.diff;

import dev.copal.program.names.ShortNames;
import dev.copal.program.names.SourcePlace;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;

/** A moment of a run, and the code that ran then. */
public record Spot(long time, int pid, int tid, SourcePlace place, long elfAddress) {
  /** Library code that is compiled into the program: C++ templates, and Rust's own crates. */
  private static final Pattern LIBRARY_SOURCE =
      Pattern.compile("/include/(.*/)?c\\+\\+/|^/rustc/|/library/(core|alloc|std)/src/");

  /** As in {@code parse at parser.c:12}, or {@code a.out+0x1139} without symbols. */
  public String where() {
    return describe(place, elfAddress);
  }

  /** Of the frames at one address, the innermost that is not a standard library's, if any. */
  public static SourcePlace ownPlace(List<SourcePlace> frames) {
    return frames.stream().filter(place -> !isLibrary(place)).findFirst().orElse(frames.getFirst());
  }

  public static boolean isLibrary(SourcePlace place) {
    String file = place.file();
    return file != null && LIBRARY_SOURCE.matcher(file).find();
  }

  public static String describe(SourcePlace place, long elfAddress) {
    String file = place.file();
    String at =
        file != null && place.line() > 0
            ? file.substring(file.lastIndexOf('/') + 1) + ":" + place.line()
            : Objects.requireNonNullElse(place.module(), "memory")
                + "+0x"
                + Long.toHexString(elfAddress);
    String function = place.function();
    return function == null ? at : ShortNames.of(function) + " at " + at;
  }
}
