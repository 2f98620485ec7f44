package dev.copal.diagnosis.check;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.CallSignature;
import dev.copal.base.syscalls.SyscallFact;
import dev.copal.base.syscalls.SyscallRow;
import dev.copal.base.syscalls.SyscallTable;
import dev.copal.diagnosis.findings.Deed;
import dev.copal.diagnosis.shadow.Birth;
import dev.copal.diagnosis.shadow.ShadowMemory;
import dev.copal.diagnosis.threads.Races;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Register;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Checks what a system call is given and what it writes, and passes on the order that it puts
 * threads in.
 */
final class KernelCalls {
  private static final int[] ARGUMENTS = {
    Register.RDI, Register.RSI, Register.RDX, Register.R10, Register.R8, Register.R9
  };
  private static final int LONGEST_PATH = 4096;
  private static final int MOST_IOVECS = 1024;
  private static final int MOST_POLLED = 1024;

  /** The key under which all that passes through descriptors or signals orders threads. */
  static final long THROUGH_KERNEL = -1;

  private static final long FUTEX_COMMAND = 0x7f;

  /** {@code FUTEX_WAIT} and {@code FUTEX_WAIT_BITSET}. */
  private static final Set<Long> FUTEX_WAITS = Set.of(0L, 9L);

  private final CheckState state;
  private final Bounds bounds;
  private final Map<Integer, DescriptorTags> descriptors = new HashMap<>();

  KernelCalls(CheckState state, Bounds bounds) {
    this.state = state;
    this.bounds = bounds;
  }

  void forked(int parentPid, int pid) {
    descriptors.put(pid, descriptorsOf(parentPid).fork());
  }

  void ended(int pid) {
    descriptors.remove(pid);
  }

  void entered(long time, Change.SyscallEntry entry) {
    var call =
        new CheckedThread.Entered(
            time, entry, IntStream.of(ARGUMENTS).mapToLong(state.registers()::tag).toArray());
    state.thread.syscall = call;
    CallSignature signature = SyscallTable.signature(entry.name(), entry.arguments());
    for (int i = 0;
        signature != null && state.thread.unchecked == null && i < signature.parameters().size();
        i++) {
      check(call, i, signature.parameters().get(i));
    }
    Races races = state.thread.space.races;
    SyscallRow row = SyscallTable.row(entry.name());
    if (races == null || state.thread.unchecked != null) {
      return;
    }
    if (row.has(SyscallFact.Trait.SYNCHRONIZES)) {
      races.synchronise(entry.arguments()[0], Integer.BYTES, time, !onlyWaits(entry));
    } else if (entry.name().equals("membarrier")) {
      races.joinAll(time);
    } else if (entry.name().equals("epoll_ctl")
        || row.facts(entry.arguments()).stream()
            .anyMatch(fact -> tellsOthers(fact, entry.arguments()))) {
      races.release(THROUGH_KERNEL, time);
    }
  }

  /** A thread that goes to sleep on a futex tells the others nothing. */
  private static boolean onlyWaits(Change.SyscallEntry entry) {
    return entry.name().startsWith("futex_wait")
        || (entry.name().equals("futex")
            && FUTEX_WAITS.contains(entry.arguments()[1] & FUTEX_COMMAND));
  }

  /** What is printed is not a message to another thread. */
  private static boolean tellsOthers(SyscallFact fact, long[] arguments) {
    return fact instanceof SyscallFact.SendsSignal
        || fact instanceof SyscallFact.Closes
        || (fact instanceof SyscallFact.WritesDescriptor writes
            && (int) arguments[writes.descriptor()] > 2);
  }

  void returned(long time, long result) {
    CheckedThread.Entered call = state.thread.syscall;
    if (call == null || Errno.isRestart(result)) {
      return;
    }
    long[] arguments = call.entry().arguments();
    SyscallRow row = SyscallTable.row(call.entry().name());
    List<SyscallFact> facts = row.facts(arguments);
    descriptorsOf(state.thread.id.pid()).returned(state, call, facts, result);
    Races races = state.thread.space.races;
    if (races == null || state.thread.unchecked != null) {
      return;
    }
    if (row.has(SyscallFact.Trait.SYNCHRONIZES)) {
      races.synchronise(arguments[0], Integer.BYTES, time, false);
    } else if (facts.stream().anyMatch(SyscallFact.ReadsDescriptor.class::isInstance)
        || call.entry().name().matches(".*(poll|select|wait|accept).*")) {
      races.acquire(THROUGH_KERNEL);
    }
  }

  /** The kernel has written some bytes for the running thread, maybe for neighbouring arguments. */
  void wrote(long address, byte[] bytes) {
    CheckedThread.Entered call = state.thread.syscall;
    int first = bytes.length;
    CallSignature signature =
        call == null ? null : SyscallTable.signature(call.entry().name(), call.entry().arguments());
    for (int i = 0; call != null && signature != null && i < signature.parameters().size(); i++) {
      long offset = call.entry().arguments()[i] - address;
      first = offset > 0 && offset < first ? (int) offset : first;
    }
    wroteOne(address, Arrays.copyOf(bytes, first));
    if (first < bytes.length) {
      wrote(address + first, Arrays.copyOfRange(bytes, first, bytes.length));
    }
  }

  private void wroteOne(long address, byte[] bytes) {
    CheckedThread.Entered call = state.thread.syscall;
    boolean wrong = false;
    for (int i = 0;
        call != null
            && state.thread.unchecked == null
            && state.thread.exitTime < 0
            && i < ARGUMENTS.length;
        i++) {
      if (call.entry().arguments()[i] == address) {
        wrong = isWrong(call, i, address, bytes.length, true, call.tags()[i]);
        break;
      }
    }
    if (wrong) {
      state.memory().defineAllowed(address, bytes.length);
    } else {
      state.memory().store(address, bytes);
    }
  }

  private void check(CheckedThread.Entered call, int position, CallSignature.Parameter parameter) {
    long bits =
        switch (parameter.kind()) {
          case UNUSED, HEX, POINTER, CLONE_REGISTERS -> 0;
          case INT, UNSIGNED, NAMED, DIRECTORY, SIGNAL ->
              call.entry().name().equals("futex") ? 0 : 0xffffffffL;
          case MODE, FILE_MODE -> 0xffff;
          default -> -1;
        };
    Birth birth = state.registers().birthOf(ARGUMENTS[position], bits);
    long address = call.entry().arguments()[position];
    if (birth != null) {
      state.registers().define(ARGUMENTS[position]);
      state.reportUnset(Deed.PASSES, call.time(), birth, call.entry().name());
    } else if (!parameter.filled() && address != 0) {
      long next = position + 1 < ARGUMENTS.length ? call.entry().arguments()[position + 1] : 0;
      long tag = call.tags()[position];
      for (KernelStructures.Field field : KernelStructures.fieldsOf(parameter.kind())) {
        read(call, position, address + field.offset(), field.size(), tag);
      }
      switch (parameter.kind()) {
        case BYTES -> read(call, position, address, next, tag);
        case PATH, STRING -> read(call, position, address, lengthOfString(address), tag);
        case IOVECS -> readVectors(call, position, address, next);
        case MESSAGE -> readMessage(call, position, address);
        case POLLED -> readPolled(call, position, address, (int) next, tag);
        default -> {}
      }
    }
  }

  private void readMessage(CheckedThread.Entered call, int position, long message) {
    ShadowMemory memory = state.memory();
    long vectors = message + KernelStructures.VECTORS_AT;
    if (memory.lengthWithout(ShadowMemory.UNDEFINED, vectors, 2 * Long.BYTES) == 2 * Long.BYTES) {
      readVectors(
          call,
          position,
          memory.value(vectors, Long.BYTES),
          memory.value(message + KernelStructures.VECTOR_COUNT_AT, Long.BYTES));
    }
  }

  /** The events of a negative descriptor are ignored. */
  private void readPolled(
      CheckedThread.Entered call, int position, long entries, int count, long tag) {
    for (long i = 0; i < Math.min(count, MOST_POLLED); i++) {
      long entry = entries + i * KernelStructures.POLLED_BYTES;
      boolean ignored = (int) state.memory().value(entry, Integer.BYTES) < 0;
      read(call, position, entry, Integer.BYTES + (ignored ? 0 : Short.BYTES), tag);
    }
  }

  private void readVectors(CheckedThread.Entered call, int position, long vectors, long count) {
    ShadowMemory memory = state.memory();
    for (long at = vectors;
        at < vectors + Math.clamp(count, 0, MOST_IOVECS) * 2L * Long.BYTES;
        at += 2 * Long.BYTES) {
      if (memory.lengthWithout(ShadowMemory.UNDEFINED, at, 2 * Long.BYTES) == 2 * Long.BYTES) {
        read(
            call,
            position,
            memory.value(at, Long.BYTES),
            memory.value(at + Long.BYTES, Long.BYTES),
            memory.tag(at, Long.BYTES));
      }
    }
  }

  /** The shadow lacks what came from a file, so this can be too short, but never too long. */
  private long lengthOfString(long address) {
    int length = 0;
    while (length < LONGEST_PATH
        && state.memory().state(address + length) == ShadowMemory.DEFINED
        && state.memory().value(address + length, 1) != 0) {
      length++;
    }
    return length + 1L;
  }

  private void read(CheckedThread.Entered call, int position, long address, long size, long tag) {
    if (size > 0
        && size < Bounds.LONGEST_RANGE
        && !isWrong(call, position, address, size, false, tag)) {
      state.requireDefined(address, size, call.time(), call.entry().name());
    }
  }

  private boolean isWrong(
      CheckedThread.Entered call, int position, long address, long size, boolean write, long tag) {
    return bounds.isWrong(
        address, size, write, tag, ARGUMENTS[position], Bounds.By.CONTRACT_OF_RUNTIME, call.time());
  }

  private DescriptorTags descriptorsOf(int pid) {
    return descriptors.computeIfAbsent(pid, _ -> new DescriptorTags());
  }
}
