package dev.copal.diagnosis.findings;

import dev.copal.index.lookup.ProcessImage;
import dev.copal.program.addresses.Pointee;
import dev.copal.symbols.types.Local;
import java.util.List;
import java.util.OptionalLong;

/** What a piece of {@link Evidence} shows. */
public sealed interface Topic {
  /** Where a value came from. Its bytes have {@code sources} different ones. */
  record OriginOf(Role role, long value, int size, boolean pointer, long sources)
      implements Topic {}

  /** Where a pointer that is freed again came from. */
  record OriginOfFreed() implements Topic {}

  record PointsTo(long address, Pointee pointee) implements Topic {}

  /** A block's size is empty if it is older than the trace. */
  record IsFreedBlock(long address, OptionalLong size) implements Topic {}

  record IsInOlderBlock(long address, long offset) implements Topic {}

  record Reallocated(long address, OptionalLong formerSize) implements Topic {}

  record PastArray(long address, Role slot, long distance, Local array) implements Topic {}

  /** The system call that made a library's function fail. */
  record FailedCall() implements Topic {}

  /** What each thread was doing at the end. */
  record Threads() implements Topic {}

  /** The processes that failed because this one did, from its parent up. */
  record FailedParents(List<ProcessImage> parents) implements Topic {}

  /** No recorded system call sent the signal. */
  record NoSender() implements Topic {}
}
