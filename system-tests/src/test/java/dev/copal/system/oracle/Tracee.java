package dev.copal.system.oracle;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.copal.system.support.Guests;
import dev.copal.system.support.Scratch;
import dev.copal.trace.model.Register;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A native process under ptrace. Only the thread that made it can use it. */
final class Tracee implements AutoCloseable {
  /** Why the process is not running. */
  sealed interface Stop {}

  record Signalled(int signal) implements Stop {}

  record Ended(int exitCode, int signal) implements Stop {}

  static final Stop STEPPED = new Signalled(Linux.SIGTRAP);

  private static final int POKEUSER = 6;
  private static final int CONT = 7;
  private static final int SINGLESTEP = 9;
  private static final int GETREGS = 12;
  private static final int SETOPTIONS = 0x4200;
  private static final int GETREGSET = 0x4204;
  private static final int EXITKILL = 1 << 20;
  private static final int NT_X86_XSTATE = 0x202;

  /** For each of the trace's slots up to gs_base, its word in {@code user_regs_struct}. */
  private static final int[] WORD_OF_SLOT = {
    10, 11, 12, 5, 19, 4, 13, 14, 9, 8, 7, 6, 3, 2, 1, 0, 18, 21, 22
  };

  private static final int RIP_WORD = 16;
  private static final int WORDS = 27;
  private static final int CPU_SET_BYTES = 1024;

  private final Arena arena = Arena.ofConfined();
  private final MemorySegment general = arena.allocate(JAVA_LONG, WORDS);
  private final MemorySegment extended = arena.allocate(XsaveArea.BYTES, 64);
  private final MemorySegment vectors = arena.allocate(JAVA_LONG, 4);
  private final MemorySegment word = arena.allocate(JAVA_LONG);
  private final MemorySegment formerCpus = arena.allocate(CPU_SET_BYTES);
  private MemorySegment buffer = arena.allocate(4096);
  private final int pid;
  private boolean ended;

  /** Starts a program, and stops it before its first instruction. */
  Tracee(Path program, List<String> environment) {
    String launcher = Guests.executable("oracle/traceme.c").toString();
    String output = Scratch.directory("native").resolve("output").toString();
    stayOnThisCpu();
    pid = Linux.spawn(List.of(launcher, output, program.toString()), environment);
    Stop first = await();
    if (!first.equals(STEPPED)) {
      throw new IllegalStateException("cannot trace " + program + ": " + first);
    }
    Linux.call(Linux.PTRACE, SETOPTIONS, pid, 0, EXITKILL);
  }

  /** Runs one instruction, or with a signal other than 0, goes to the start of its handler. */
  Stop step(int signal) {
    Linux.call(Linux.PTRACE, SINGLESTEP, pid, 0, signal);
    return await();
  }

  /** Runs at full speed up to the next signal. */
  Stop resume(int signal) {
    Linux.call(Linux.PTRACE, CONT, pid, 0, signal);
    return await();
  }

  long rip() {
    return general.getAtIndex(JAVA_LONG, RIP_WORD);
  }

  void setRip(long value) {
    setWord(RIP_WORD, value);
  }

  /** A general register, rflags or a segment base, numbered as in {@link Register}. */
  long get(int slot) {
    return general.getAtIndex(JAVA_LONG, WORD_OF_SLOT[slot]);
  }

  void set(int slot, long value) {
    setWord(WORD_OF_SLOT[slot], value);
  }

  /** Fills in every slot. */
  void registers(long[] slots) {
    vectors.setAtIndex(JAVA_LONG, 0, extended.address());
    vectors.setAtIndex(JAVA_LONG, 1, extended.byteSize());
    Linux.call(Linux.PTRACE, GETREGSET, pid, NT_X86_XSTATE, vectors.address());
    XsaveArea.parse(extended, slots);
    for (int slot = 0; slot < WORD_OF_SLOT.length; slot++) {
      slots[slot] = get(slot);
    }
  }

  /** As much of a range as is readable. It is valid until the next read or write. */
  MemorySegment view(long address, int size) {
    return buffer(size).asSlice(0, Math.max(0, transfer(Linux.PROCESS_VM_READV, address, size)));
  }

  byte[] read(long address, int size) {
    return view(address, size).toArray(JAVA_BYTE);
  }

  void write(long address, byte[] bytes, int from, int size) {
    MemorySegment.copy(bytes, from, buffer(size), JAVA_BYTE, 0, size);
    if (transfer(Linux.PROCESS_VM_WRITEV, address, size) != size) {
      throw new Disagreement("%d bytes at %#x are not writable", size, address);
    }
  }

  byte[] procFile(String name) {
    try {
      return Files.readAllBytes(Path.of("/proc/" + pid, name));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    if (!ended) {
      Linux.call(Linux.KILL, pid, Linux.SIGKILL);
      await();
    }
    Linux.call(Linux.SCHED_SETAFFINITY, 0, CPU_SET_BYTES, formerCpus.address());
    arena.close();
  }

  /** The child inherits this. Waking a process on another CPU makes each step much slower. */
  private void stayOnThisCpu() {
    Linux.call(Linux.SCHED_GETAFFINITY, 0, CPU_SET_BYTES, formerCpus.address());
    Linux.call(Linux.GETCPU, word.address());
    int cpu = word.get(JAVA_INT, 0);
    MemorySegment one = arena.allocate(CPU_SET_BYTES);
    one.set(JAVA_BYTE, cpu / Byte.SIZE, (byte) (1 << (cpu % Byte.SIZE)));
    Linux.call(Linux.SCHED_SETAFFINITY, 0, CPU_SET_BYTES, one.address());
  }

  private Stop await() {
    Linux.call(Linux.WAIT4, pid, word.address());
    int status = word.get(JAVA_INT, 0);
    int low = status & 0x7f;
    int high = (status >> 8) & 0xff;
    if (low != 0x7f) {
      ended = true;
      return new Ended(high, low);
    }
    Linux.call(Linux.PTRACE, GETREGS, pid, 0, general.address());
    return new Signalled(high);
  }

  private void setWord(int index, long value) {
    general.setAtIndex(JAVA_LONG, index, value);
    Linux.call(Linux.PTRACE, POKEUSER, pid, (long) index * Long.BYTES, value);
  }

  private MemorySegment buffer(int size) {
    if (buffer.byteSize() < size) {
      buffer = arena.allocate(2L * size);
    }
    return buffer;
  }

  private long transfer(int direction, long address, int size) {
    vectors.setAtIndex(JAVA_LONG, 0, buffer.address());
    vectors.setAtIndex(JAVA_LONG, 1, size);
    vectors.setAtIndex(JAVA_LONG, 2, address);
    vectors.setAtIndex(JAVA_LONG, 3, size);
    long local = vectors.address();
    return Linux.attempt(direction, pid, local, 1, local + 2 * Long.BYTES, 1, 0);
  }
}
