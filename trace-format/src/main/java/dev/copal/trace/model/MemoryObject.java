package dev.copal.trace.model;

/**
 * Something that can be mapped: a file, shared memory, or one of the kernel's own pages. It starts
 * as {@code Contents} has it, and as zeros where nothing is stored. Writes through shared mappings
 * and {@link Change.ObjectWrite} change it.
 *
 * @param size of an ELF or debug file, which is stored whole; otherwise only what was mapped is
 * @param debugObject its separate debug file, or {@link #NONE}
 * @param supplementObject the file that its debug information refers to (dwz), or {@link #NONE}
 */
public record MemoryObject(
    int id, String path, Kind kind, long size, int debugObject, int supplementObject) {
  /** No object: private memory that starts as zeros. */
  public static final int NONE = 0;

  /** What is known about an object's contents. */
  public enum Kind {
    /** An executable, a library or the vDSO. */
    ELF,
    /** Debug information, which is never mapped. */
    DEBUG,
    /** Anonymous shared memory or a memfd: only recorded processes can reach it. */
    PRIVATE_TO_TRACE,
    /** A file or System V segment, which an unrecorded process could change unseen. */
    REACHABLE,
    /** Contents are not known, except as reads saw them: {@code [vvar]}, devices, huge files. */
    UNKNOWN
  }

  public boolean isVdso() {
    return path.equals("[vdso]");
  }
}
