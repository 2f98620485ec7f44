package dev.copal.writer;

import dev.copal.trace.model.Extent;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * What a trace is to hold, and who hears when it cannot.
 *
 * @param mostBytes the size at which it takes no more segments, or 0
 * @param indexBytes the space to set aside for the index of a summarized segment
 * @param warnings is given a line for the user, at once and on any thread
 * @param shared what it may share with the other windows of its run, if there can be any
 */
public record Bounds<S>(
    Extent extent,
    long mostBytes,
    ToLongFunction<S> indexBytes,
    Consumer<String> warnings,
    @Nullable SharedChunks shared) {
  public static <S> Bounds<S> none() {
    return new Bounds<>(Extent.WHOLE, 0, _ -> 0, _ -> {}, null);
  }

  /** Whichever size is given, or else the largest. */
  long size() {
    return mostBytes != 0 ? mostBytes : extent.keepLast() != 0 ? extent.keepLast() : Long.MAX_VALUE;
  }
}
