package dev.copal.base;

/** Hears how far a pass over a trace has come, counted in segments. */
@FunctionalInterface
public interface Progress {
  Progress NONE = (_, _) -> {};

  void report(int done, int total);
}
