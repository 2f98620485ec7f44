package dev.copal.dbt;

import org.jspecify.annotations.Nullable;

/**
 * The part of a run to record. Before and after it, the program runs natively.
 *
 * @param mostInstructions 0 for no limit
 */
public record Window(Start start, @Nullable FunctionFinder until, long mostInstructions) {
  public static final Window WHOLE = new Window(new Start.AtOnce(), null, 0);

  /** When it opens. */
  public sealed interface Start {
    record AtOnce() implements Start {}

    /** {@code number} counts from 1, over all threads and processes. */
    record AtCall(FunctionFinder function, long number) implements Start {}

    record AtSignal(int signal) implements Start {}
  }

  /** What became of it. */
  public sealed interface Fate {
    /** The program ended first, after this many calls of the function. */
    record NeverOpened(long calls) implements Fate {}

    /** It was open until the program's end. */
    record StayedOpen() implements Fate {}

    record ReachedFunction() implements Fate {}

    record ReachedInstructions() implements Fate {}

    /** Recording could not go on, or begin, and the program runs on. */
    record Failed(Throwable cause, boolean opened) implements Fate {}

    /** The sink is full, or has failed. */
    record SinkClosed() implements Fate {}
  }
}
