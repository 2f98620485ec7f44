package dev.copal.debugger.gdb;

import dev.copal.debugger.gdb.inferior.Inferior;
import dev.copal.debugger.gdb.protocol.Refusal;
import dev.copal.debugger.gdb.protocol.Replies;
import dev.copal.index.lookup.ThreadState;
import dev.copal.program.Program;
import dev.copal.program.divert.CalledFunction;
import dev.copal.program.divert.Diversion;
import dev.copal.program.divert.ProcessCopy;
import dev.copal.program.io.StandardStream;
import dev.copal.program.navigation.Position;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Lets gdb call functions, in a copy of the process. The protocol has no packet for a call, so one
 * is known by what gdb does:
 *
 * <ol>
 *   <li>It writes an {@code int3} below the stack's red zone, for the function to return to.
 *   <li>It writes the arguments. A string takes a call of {@code malloc} at this point.
 *   <li>It writes the registers, and resumes.
 *   <li>At the stop it reads the result, and writes back the registers that it had saved.
 * </ol>
 *
 * <p>No other write is accepted. gdb then goes on reading, to print what the result points to, and
 * nothing in the protocol says when it is done. So hooks in {@code commands.gdb} mark the start and
 * the end of each command that may call.
 */
final class InferiorCalls implements AutoCloseable {
  private static final byte[] INT3 = {(byte) 0xcc};

  /** How far below the stack pointer gdb may put what a call needs. */
  private static final long LARGEST_DUMMY_FRAME = 1 << 20;

  private static final String UNASKED =
      "only print, call, output, printf, x and set may call a function; 'monitor calls anywhere'"
          + " allows the rest";
  private static final String STILL_CHANGED =
      "copal: memory is now shown as this call left it, until the program moves or you enter"
          + " 'monitor calls end'";

  /** Where gdb is among its commands. */
  private enum Mark {
    /** It has no hooks. */
    UNKNOWN,
    IN_COMMAND,
    BETWEEN_COMMANDS
  }

  private record Allocation(long address, long size) {
    boolean holds(long start, int length) {
      return start >= address && length <= size - (start - address);
    }
  }

  private final Program program;
  private final Diversion.Source source;
  private final ProcessCopy.Console console;
  private final Inferior inferior;
  private final List<Allocation> allocations = new ArrayList<>();

  /** The return addresses of the calls that are being set up, the innermost first. */
  private final Deque<Long> returnAddresses = new ArrayDeque<>();

  private Mark mark = Mark.UNKNOWN;
  private boolean anywhere;
  private @Nullable ProcessCopy copy;

  /** Why the call that is being set up cannot be made. */
  private @Nullable String obstacle;

  private int caller;

  /** The caller's registers, while they are not the recorded ones. */
  private @Nullable ThreadState changed;

  private boolean returned;

  /** Whether the copy has had a call that gdb may still need the effects of. */
  private boolean needed;

  InferiorCalls(
      Program program, Diversion.Source source, ProcessCopy.Console console, Inferior inferior) {
    this.program = program;
    this.source = source;
    this.console = console;
    this.inferior = inferior;
  }

  void beginCommand() {
    close();
    mark = Mark.IN_COMMAND;
  }

  /** Throws away what calls have done. */
  void endCommand() {
    close();
    mark = mark == Mark.UNKNOWN ? mark : Mark.BETWEEN_COMMANDS;
  }

  void allowAnywhere() {
    anywhere = true;
  }

  ThreadState registers(int tid) {
    return changed != null && tid == caller ? changed : inferior.now().registers(tid);
  }

  byte[] read(long address, int length) {
    return copy != null ? copy.read(address, length) : inferior.now().bytes(address, length);
  }

  /** False unless it is part of a call. */
  boolean write(int tid, long address, byte[] bytes) {
    long free = inferior.now().registers(tid).slots()[Register.RSP] - ProcessCopy.RED_ZONE;
    boolean inDummyFrame =
        new Allocation(free - LARGEST_DUMMY_FRAME, LARGEST_DUMMY_FRAME)
            .holds(address, bytes.length);
    if (inDummyFrame && Arrays.equals(bytes, INT3)) {
      prepare(tid, address);
    }
    if (copy == null) {
      // gdb shows the reason for a refusal only when it writes a register, which comes next.
      return inDummyFrame && obstacle != null;
    } else if (!inDummyFrame
        && allocations.stream().noneMatch(each -> each.holds(address, bytes.length))) {
      return false;
    } else if (!copy.write(address, bytes)) {
      close();
      throw new Refusal(ProcessCopy.NO_ROOM);
    }
    return true;
  }

  /**
   * False unless it is part of a call, or changes nothing.
   *
   * @param restores whether the register gets the value that the trace has
   * @throws Refusal if the call cannot be made
   */
  boolean writeRegister(int tid, UnaryOperator<ThreadState> change, boolean restores) {
    String why = obstacle;
    if (why != null) {
      close();
      throw new Refusal(why);
    } else if (returned && restores) {
      leaveCall();
    } else if (!returned && !returnAddresses.isEmpty() && tid == caller) {
      changed = change.apply(registers(tid));
      return true;
    }
    return restores;
  }

  /** The thread that gdb has made ready to enter a function, if any. */
  OptionalInt readyThread() {
    return copy != null
            && changed != null
            && !returned
            && Long.valueOf(copy.word(changed.slots()[Register.RSP])).equals(returnAddresses.peek())
            && changed.slots()[Register.RSP]
                != inferior.now().registers(caller).slots()[Register.RSP]
        ? OptionalInt.of(caller)
        : OptionalInt.empty();
  }

  /** Runs the function. If it does not return, the thread is as the trace has it again. */
  boolean run() {
    ThreadState entry = Objects.requireNonNull(changed);
    ThreadState exit;
    try {
      exit = Objects.requireNonNull(copy).call(entry);
    } catch (IllegalArgumentException stopped) {
      tell("copal: " + Replies.printable(String.valueOf(stopped.getMessage())));
      endCommand();
      return false;
    }
    changed = exit;
    returned = true;
    returnAddresses.pop();
    CalledFunction callee =
        new CalledFunction(
            program.symbols(), inferior.now().space(), entry.rip(), inferior.now().time());
    if (callee.isMalloc()) {
      allocations.add(new Allocation(exit.slots()[Register.RAX], entry.slots()[Register.RDI]));
    }
    boolean isArgument = !returnAddresses.isEmpty();
    needed |=
        isArgument
            ? !callee.isMalloc()
            : callee.mayReturnAddress(read(exit.slots()[Register.RAX], 1).length > 0);
    if (needed && !isArgument && !endsWithCommand()) {
      tell(STILL_CHANGED);
    }
    return true;
  }

  @Override
  public void close() {
    if (copy != null) {
      copy.close();
    }
    copy = null;
    obstacle = null;
    changed = null;
    returned = false;
    needed = false;
    allocations.clear();
    returnAddresses.clear();
  }

  private void prepare(int tid, long returnAddress) {
    if (tid != caller) {
      close();
    }
    caller = tid;
    returnAddresses.push(returnAddress);
    if (mark == Mark.BETWEEN_COMMANDS && !anywhere) {
      obstacle = UNASKED;
    } else if (copy == null) {
      Position at = inferior.position();
      try {
        copy =
            new ProcessCopy(
                source,
                program,
                new GuestThread(at.image().pid(), tid, at.image().space()),
                at.time(),
                console);
      } catch (IllegalArgumentException e) {
        obstacle = "no function can be called: " + e.getMessage();
      }
    }
  }

  /** Without hooks, a call whose result cannot lead into the copy is taken to end its command. */
  private void leaveCall() {
    changed = null;
    returned = false;
    if (!endsWithCommand() && !needed && returnAddresses.isEmpty()) {
      close();
    }
  }

  private boolean endsWithCommand() {
    return mark == Mark.IN_COMMAND;
  }

  private void tell(String line) {
    console.print(StandardStream.STDERR, line + "\n");
  }
}
