package dev.copal.dbt.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.Syscall;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The calls {@code ptrace} and {@code wait4}. The kernel accepts them only from the thread that
 * attached, so only that thread may use this object.
 */
public final class Ptrace implements AutoCloseable {
  /** The thread is no longer in the stop that we left it in: it was killed. */
  public static final class Gone extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Gone() {
      super(null, null, false, false);
    }
  }

  /** How to let a thread go on. */
  public enum Resume {
    FREELY(7),
    /** Until it enters or leaves a system call. */
    TO_SYSCALL(24),
    /** Until it enters a system call, which then does not happen. */
    TO_SKIPPED_SYSCALL(31),
    /** Not yet: it stays in its group stop, and reports when it is continued. */
    LISTEN(0x4208),
    /** For good. */
    UNTRACED(17);

    private final int request;

    Resume(int request) {
      this.request = request;
    }
  }

  private static final int GETREGS = 12;
  private static final int SETREGS = 13;
  private static final int SETOPTIONS = 0x4200;
  private static final int GETEVENTMSG = 0x4201;
  private static final int GETSIGINFO = 0x4202;
  private static final int SETSIGINFO = 0x4203;
  private static final int GETREGSET = 0x4204;
  private static final int SETREGSET = 0x4205;
  private static final int SEIZE = 0x4206;
  private static final int INTERRUPT = 0x4207;
  private static final int GETSIGMASK = 0x420a;
  private static final int SETSIGMASK = 0x420b;
  private static final int GET_RSEQ_CONFIGURATION = 0x420f;
  private static final int SET_DISPATCH = 0x4210;
  private static final int GET_DISPATCH = 0x4211;
  private static final int DISPATCH_BYTES = 32;
  private static final int RSEQ_CONFIGURATION_BYTES = 24;
  private static final int NT_PRSTATUS = 1;
  private static final int NT_X86_XSTATE = 0x202;

  /** TRACESYSGOOD, TRACEFORK, TRACEVFORK, TRACECLONE, TRACEEXEC and TRACEEXIT. */
  private static final int OPTIONS = 0x1 | 0x2 | 0x4 | 0x8 | 0x10 | 0x40;

  private static final int EXITKILL = 0x10_0000;

  private static final int TRACEEXIT = 0x40;

  /** TRACECLONE, TRACEEXEC and TRACEEXIT. */
  private static final int THREADS_ONLY = 0x8 | 0x10 | TRACEEXIT;

  private static final int WNOHANG = 1;
  private static final int WUNTRACED = 2;

  /** __WALL and __WNOTHREAD: every tracee, and no child of the JVM's other threads. */
  private static final int OUR_TRACEES = 0x4000_0000 | 0x2000_0000;

  /** Reaches past AVX-512's components, which are the last that a trace holds. */
  private static final int XSTATE_BYTES = 4096;

  private static final int LARGEST_XSTATE_BYTES = 1 << 14;

  private final MemorySegment buffer = Arena.ofAuto().allocate(XSTATE_BYTES, 64);
  private final MemorySegment vector = Arena.ofAuto().allocate(JAVA_LONG, 2);

  private final int options;
  private int waitFlags;
  private final Stopwatch waits = new Stopwatch();
  private @Nullable Alarm alarm;

  /** If its tracees are to {@code survive} this process, they are not killed when it dies. */
  public Ptrace(boolean survive) {
    options = survive ? OPTIONS : OPTIONS | EXITKILL;
  }

  /** If so, a stopped thread must always be able to run on from the registers that it has. */
  public boolean traceesSurvive() {
    return (options & EXITKILL) == 0;
  }

  /** Returns 0 or a negative errno. */
  public long seize(int pid) {
    return Libc.syscall(Syscall.PTRACE, SEIZE, pid, 0, options);
  }

  public void resume(int tid, Resume how, int signal) {
    request(how.request, tid, 0, signal);
  }

  /** Makes the thread stop again before it next runs an instruction. */
  public void interrupt(int tid) {
    request(INTERRUPT, tid, 0, 0);
  }

  public void stopAtExit(int tid, boolean wanted) {
    request(SETOPTIONS, tid, 0, wanted ? options : options & ~TRACEEXIT);
  }

  /** From now on its child processes are not traced, and it outlives the tracer. */
  public void followOnlyThreads(int tid) {
    request(SETOPTIONS, tid, 0, THREADS_ONLY);
  }

  /** Null if it is off, or before Linux 6.4. The kernel gives an inclusive range as its inverse. */
  public @Nullable Dispatch dispatch(int tid) {
    long result = Libc.syscall(Syscall.PTRACE, GET_DISPATCH, tid, DISPATCH_BYTES, buffer.address());
    long[] words = buffer.asSlice(0, DISPATCH_BYTES).toArray(JAVA_LONG);
    if (result < 0 || words[0] == Dispatch.OFF) {
      return null;
    }
    Dispatch found = new Dispatch(Dispatch.EXCLUSIVE, words[2], words[3], words[1]);
    return found.isValid()
        ? found
        : new Dispatch(Dispatch.INCLUSIVE, words[2] + words[3], -words[3], words[1]);
  }

  /** For a thread that has told its {@link #dispatch}. */
  public void setDispatch(int tid, Dispatch dispatch) {
    long[] words = {dispatch.mode(), dispatch.selector(), dispatch.offset(), dispatch.length()};
    MemorySegment.copy(words, 0, buffer, JAVA_LONG, 0, words.length);
    request(SET_DISPATCH, tid, DISPATCH_BYTES, buffer.address());
  }

  /** False once it has been killed. */
  public boolean isStopped(int tid) {
    return Libc.syscall(Syscall.PTRACE, GETEVENTMSG, tid, 0, buffer.address()) == 0;
  }

  /** The address, length and signature that it registered; zeros if none, or before Linux 5.13. */
  public ByteBuffer rseqConfiguration(int tid) {
    MemorySegment answer = buffer.asSlice(0, RSEQ_CONFIGURATION_BYTES).fill((byte) 0);
    Libc.syscall(Syscall.PTRACE, GET_RSEQ_CONFIGURATION, tid, answer.byteSize(), answer.address());
    return ByteBuffer.wrap(answer.toArray(JAVA_BYTE)).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** From now on, a child that is no longer traced reports when it stops for job control. */
  public void hearUntracedStops() {
    waitFlags = WUNTRACED;
  }

  public Registers registers(int tid) {
    request(GETREGS, tid, 0, buffer.address());
    Registers registers = new Registers();
    MemorySegment.copy(buffer, JAVA_LONG, 0, registers.words, 0, Registers.WORDS);
    return registers;
  }

  /**
   * Leaves the segment registers alone: the kernel would refuse some bases that the guest can set
   * itself.
   */
  public void setRegisters(int tid, Registers registers) {
    MemorySegment.copy(registers.words, 0, buffer, JAVA_LONG, 0, Registers.WORDS);
    if (!registers.is64Bit()) {
      request(SETREGS, tid, 0, buffer.address()); // The other request would expect i386's layout.
      return;
    }
    vector.setAtIndex(JAVA_LONG, 0, buffer.address());
    vector.setAtIndex(JAVA_LONG, 1, (long) Registers.FS_BASE * Long.BYTES);
    request(SETREGSET, tid, NT_PRSTATUS, vector.address());
  }

  /** Likewise with the segment registers and their bases. False if the kernel refuses those. */
  public boolean setAllRegisters(int tid, Registers registers) {
    MemorySegment.copy(registers.words, 0, buffer, JAVA_LONG, 0, Registers.WORDS);
    return Libc.syscall(Syscall.PTRACE, SETREGS, tid, 0, buffer.address()) == 0;
  }

  /** Changes the thread's xsave area, in the standard format. False if the kernel refuses that. */
  public boolean editExtendedState(int tid, Consumer<ByteBuffer> editor) {
    try (Arena arena = Arena.ofConfined()) {
      // The kernel takes only a whole area, and says how large that is.
      MemorySegment area = arena.allocate(LARGEST_XSTATE_BYTES, 64);
      vector.setAtIndex(JAVA_LONG, 0, area.address());
      vector.setAtIndex(JAVA_LONG, 1, area.byteSize());
      request(GETREGSET, tid, NT_X86_XSTATE, vector.address());
      editor.accept(area.asByteBuffer().order(ByteOrder.LITTLE_ENDIAN));
      return Libc.syscall(Syscall.PTRACE, SETREGSET, tid, NT_X86_XSTATE, vector.address()) == 0;
    }
  }

  /** The thread's xsave area, in the standard format. */
  public ByteBuffer extendedState(int tid) {
    vector.setAtIndex(JAVA_LONG, 0, buffer.address());
    vector.setAtIndex(JAVA_LONG, 1, XSTATE_BYTES);
    request(GETREGSET, tid, NT_X86_XSTATE, vector.address());
    return ByteBuffer.wrap(buffer.toArray(JAVA_BYTE)).order(ByteOrder.LITTLE_ENDIAN);
  }

  public SignalInfo signalInfo(int tid) {
    request(GETSIGINFO, tid, 0, buffer.address());
    SignalInfo info = new SignalInfo();
    MemorySegment.copy(buffer, JAVA_BYTE, 0, info.bytes, 0, SignalInfo.BYTES);
    return info;
  }

  public void setSignalInfo(int tid, SignalInfo info) {
    MemorySegment.copy(info.bytes, 0, buffer, JAVA_BYTE, 0, SignalInfo.BYTES);
    request(SETSIGINFO, tid, 0, buffer.address());
  }

  public long blockedSignals(int tid) {
    request(GETSIGMASK, tid, Long.BYTES, buffer.address());
    return buffer.get(JAVA_LONG, 0);
  }

  public void setBlockedSignals(int tid, long mask) {
    buffer.set(JAVA_LONG, 0, mask);
    request(SETSIGMASK, tid, Long.BYTES, buffer.address());
  }

  /** The id of the thread just made, or the one that the thread had before its exec. */
  public int eventTid(int tid) {
    request(GETEVENTMSG, tid, 0, buffer.address());
    return (int) buffer.get(JAVA_LONG, 0);
  }

  /** The next report of any tracee. Null if there is none yet, or if no tracee is left. */
  public @Nullable Stop waitForAny(boolean block) {
    return waitFor(-1, waitFlags | (block ? 0 : WNOHANG));
  }

  /** Likewise, but null too if the time runs out. */
  public @Nullable Stop waitForAny(long nanos) {
    if (alarm == null) {
      alarm = new Alarm();
    }
    Alarm limit = alarm;
    limit.setIn(nanos);
    try {
      return waitForAny(true);
    } finally {
      limit.cancel();
    }
  }

  @Override
  public void close() {
    if (alarm != null) {
      alarm.close();
    }
  }

  /** How long this has waited for stops so far. Any thread may ask. */
  public long nanosWaited() {
    return waits.nanos();
  }

  /** Waits until a child that is not traced yet stops or ends. */
  public @Nullable Stop waitForChild(int pid) {
    return waitFor(pid, WUNTRACED);
  }

  private @Nullable Stop waitFor(int pid, int flags) {
    long tid;
    waits.start();
    do {
      tid = Libc.syscall(Syscall.WAIT4, pid, buffer.address(), flags | OUR_TRACEES, 0);
    } while (tid == Errno.EINTR && (alarm == null || !alarm.isDue()));
    waits.stop();
    return tid > 0 ? new Stop((int) tid, buffer.get(JAVA_INT, 0)) : null;
  }

  private static void request(int request, int tid, long address, long data) {
    long result = Libc.syscall(Syscall.PTRACE, request, tid, address, data);
    if (result == Errno.ESRCH) {
      throw new Gone();
    } else if (result < 0) {
      throw new IllegalStateException("ptrace " + request + ": " + Libc.describe(result));
    }
  }
}
