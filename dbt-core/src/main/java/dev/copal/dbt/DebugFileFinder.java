package dev.copal.dbt;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Finds the separate debug information of an ELF file, so that the trace can keep it too. */
public interface DebugFileFinder {
  DebugFileFinder NONE = (_, _, _) -> new DebugPaths(null, null);

  /** A debug file, and the file that either refers to for shared parts. */
  record DebugPaths(@Nullable Path debugFile, @Nullable Path supplement) {}

  /**
   * Looks for a file's debug information.
   *
   * @param object the id that the file has in the trace
   * @param name the path by which the guest knows it
   * @param readable a path by which we can read it
   */
  DebugPaths find(int object, String name, Path readable);

  /** Sees an ELF object that is no file, and so has no debug file either. */
  default void seeImage(int object, byte[] contents) {}
}
