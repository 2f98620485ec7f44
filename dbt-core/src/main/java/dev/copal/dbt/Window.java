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

    /** At a call. The window closes when that returns. */
    record EachCall(FunctionFinder function, @Nullable NewContext only) implements Start {}

    /** Each one opens or closes a window. */
    record AtSignal(int signal) implements Start {}

    /** Only the calls whose contexts a profile lacks. {@code name} is for messages. */
    record NewContext(Contexts profile, String name) {}
  }

  /** What became of it. */
  public sealed interface Fate {
    /** The program ended first, or waiting was given up, after this many calls of the function. */
    record NeverOpened(long calls) implements Fate {}

    /** It was open until the program's end. */
    record StayedOpen() implements Fate {}

    record ReachedFunction() implements Fate {}

    record ReachedInstructions() implements Fate {}

    /** The call that opened it has returned, been unwound, or lost its thread. */
    record Returned() implements Fate {}

    /** A signal or a request closed it, as this says in words. */
    record Closed(String by) implements Fate {}

    /** Recording could not go on, or begin, and the program runs on. */
    record Failed(Throwable cause, boolean opened) implements Fate {}

    /** The sink is full, or has failed. */
    record SinkClosed() implements Fate {}
  }
}
