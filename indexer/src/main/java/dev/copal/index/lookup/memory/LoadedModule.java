package dev.copal.index.lookup.memory;

import dev.copal.trace.model.MemoryObject;

/**
 * An ELF object in an address space, from its first mapping until the last is gone.
 *
 * @param start its lowest mapped address, where the file's byte at {@code offset} is
 * @param end after its highest; zero-filled memory beyond the file does not count
 * @param executable whether any of it ever was: an ELF file that is only mapped as data is not
 * @param endTime {@code Recording#NEVER} if the trace ends first
 */
public record LoadedModule(
    int pid,
    int space,
    MemoryObject object,
    long start,
    long end,
    long offset,
    boolean executable,
    long startTime,
    long endTime) {
  public boolean livesAt(long time) {
    return startTime < time && time <= endTime;
  }
}
