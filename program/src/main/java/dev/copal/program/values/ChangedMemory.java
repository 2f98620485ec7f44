package dev.copal.program.values;

import org.jspecify.annotations.Nullable;

/** Memory as the functions that an expression calls have left it. */
public interface ChangedMemory {
  /** False until the first call, so that the trace answers. */
  boolean differs();

  /** Exactly {@code size} bytes, or null. */
  byte @Nullable [] read(long address, int size);
}
