package dev.copal.instrument;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.enc.Encoder;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * The code that a {@link Detour} leads to. At a function's entry the flags and the stack below its
 * pointer are free. Calls are counted down in one of several counters, chosen by the stack, so that
 * threads do not fight over a cache line. To stop, it says so in {@link #WAITING} and spins until
 * the tracer interrupts it. A trap would unblock SIGTRAP and reset its handler, and a seccomp
 * filter may kill for any system call.
 *
 * <pre>
 *   0 stop:  store rsp below the saved registers; store rsp in WAITING while the tracer lives
 *  28        a syscall instruction, for the tracer's use
 *  30 start: save rax, rcx
 *  40        rcx = counter for rsp; decrement it, locked if there are other threads
 *  80        js stop; restore rax, rcx
 *  92 body:  the displaced instructions; jump back
 * 198        the detour's address, and how many bytes it replaced and which
 * 212        a {@link ContextTest}, if that takes the place of the counting
 * </pre>
 */
public final class Trampoline {
  /**
   * What a thread that stopped in a trampoline needs to be back in the program.
   *
   * @param saved how many of {@link #SAVED_REGISTERS} to restore, from below the stack pointer down
   * @param pushed how many bytes to pop
   * @param counted whether its call has been counted, and would be again from {@code pc}
   */
  public record ResumePoint(long pc, int saved, int pushed, boolean counted) {}

  /** rax and rcx. */
  public static final List<Integer> SAVED_REGISTERS = List.of(0, 1);

  /** How far below its stack pointer a waiting thread has a copy of that pointer. */
  public static final int MARK_DEPTH = 24;

  public static final int START = 30;
  private static final int UNDO = 198;
  private static final int TEST = 212;
  public static final int MOST_BYTES = TEST + ContextTest.MOST_BYTES + Detour.JUMP_BYTES;

  public static final int COUNTERS = 64;
  private static final int COUNTER_SPACING = 128;

  /** Not zero while counting has to be atomic. The log is not in use yet. */
  public static final long CONTENDED = Layout.LOG_LIMIT - Layout.LOG_BYTES;

  /** The stack pointer of a thread that waits to be stopped, or else zero. */
  public static final long WAITING = CONTENDED + COUNTER_SPACING / 2;

  /** The kernel marks this word when the tracer dies. Threads then wait no more. */
  public static final long TRACER = WAITING + Long.BYTES;

  static final int TRACER_DIED = 1 << 30;

  private static final int WAITING_AT = 7;
  private static final int SYSCALL = 28;
  private static final int SAVED = 40;
  private static final int COUNTERS_AT = 61;
  private static final int COUNTED = 80;
  private static final int RESTORE = 82;
  private static final int BODY = 92;
  private static final int STACK_BITS = 17;
  private static final int MIXER = 0x9e3779b1;
  private static final long SIGN_FLAG = 1 << 7;
  private static final byte SHORT_JUMP = (byte) 0xeb;

  /** Stop and start. TrampolineTest has their listing, and checks the offsets above against it. */
  private static final String HEAD =
      "48896424e8 48b80000000000000000 488920 f390 f6400b40 74f5 eb36 0f05"
          + " 48894424f8 48894c24f0 4889e1 48c1e911 69c9b179379e c1e91a c1e107"
          + " 48b80000000000000000 80788000 7401 f048ff0c08 78ae 488b4424f8 488b4c24f0";

  public final Detour detour;
  public final long address;
  public final @Nullable ContextTest test;

  private final TreeMap<Integer, ResumePoint> places = new TreeMap<>();
  private final ByteBuffer code = head();

  /**
   * Makes the code for a detour that jumps to {@code address + START}.
   *
   * @param addresses of the trampolines of its module, by their detours'
   * @param test if only calls in new contexts are to stop
   */
  public Trampoline(Detour detour, Map<Long, Long> addresses, @Nullable ContextTest test) {
    this.test = test;
    this.detour = detour;
    address = Objects.requireNonNull(addresses.get(detour.address));
    if (detour.action == Detour.Action.STOP) {
      code.put(SAVED, SHORT_JUMP).put(SAVED + 1, (byte) -(SAVED + 2));
    } else if (detour.action == Detour.Action.BYPASS) {
      code.put(START, SHORT_JUMP).put(START + 1, (byte) (BODY - START - 2));
    }
    for (Instruction instruction : detour.displaced) {
      displace(instruction.copy(), addresses);
    }
    long back = detour.displaced.getLast().getNextIP();
    note(back, 0);
    emit(Instruction.createBranch(Code.JMP_REL32_64, back));
    code.position(UNDO).putLong(detour.address);
    code.put((byte) detour.original().length).put(detour.original());
    if (test != null) {
      code.position(SAVED);
      emit(Instruction.createBranch(Code.JMP_REL32_64, address + TEST));
      code.position(TEST).put(test.code(address + TEST, address + RESTORE, address));
    }
  }

  /**
   * Makes the trampolines in some memory harmless, if their tracer has died. Each detour is undone,
   * and a thread that is anywhere in one slides to its body without touching our data.
   *
   * @param reader gives a number of bytes from an address
   */
  public static void defuse(
      long start,
      byte[] memory,
      BiFunction<Long, Integer, byte[]> reader,
      BiConsumer<Long, byte[]> writer) {
    byte[] mark = new byte[SYSCALL];
    head().get(0, mark);
    for (int at = 0; at + MOST_BYTES <= memory.length; at++) {
      if (Arrays.equals(memory, at, at + mark.length, mark, 0, mark.length)) {
        long address = start + at;
        ByteBuffer undo =
            ByteBuffer.wrap(memory).order(ByteOrder.LITTLE_ENDIAN).position(at + UNDO);
        long detour = undo.getLong();
        byte[] original = new byte[undo.get()];
        undo.get(original);
        if (Arrays.equals(
            reader.apply(detour, Detour.JUMP_BYTES), Detour.jump(detour, address + START))) {
          writer.accept(detour, original);
        }
        long lastJump = address + MOST_BYTES - Detour.JUMP_BYTES;
        writer.accept(lastJump, Detour.jump(lastJump, address + RESTORE));
        writer.accept(address + TEST, slide(MOST_BYTES - Detour.JUMP_BYTES - TEST));
        writer.accept(address + SAVED, slide(RESTORE - SAVED));
        writer.accept(address, slide(SYSCALL - 2));
      }
    }
  }

  private static byte[] slide(int length) {
    byte[] nops = new byte[length];
    Arrays.fill(nops, (byte) 0x90);
    return nops;
  }

  private static ByteBuffer head() {
    return ByteBuffer.allocate(MOST_BYTES)
        .order(ByteOrder.LITTLE_ENDIAN)
        .put(HexFormat.of().parseHex(HEAD.replace(" ", "")))
        .putLong(WAITING_AT, WAITING)
        .putLong(COUNTERS_AT, counter(0));
  }

  /** Where a counter is. */
  public static long counter(int number) {
    return CONTENDED + (number + 1L) * COUNTER_SPACING;
  }

  /** The counter that a call with this stack pointer uses. */
  public static int counterFor(long sp) {
    return ((int) (sp >>> STACK_BITS) * MIXER)
        >>> (Integer.SIZE - Integer.numberOfTrailingZeros(COUNTERS));
  }

  public byte[] code() {
    byte[] bytes = new byte[code.position()];
    code.get(0, bytes);
    return bytes;
  }

  public boolean contains(long pc) {
    return pc >= address && pc < address + code.position();
  }

  /** Whether a thread at a pc waits to be stopped. */
  public boolean waitsAt(long pc) {
    return pc >= address && pc < address + SYSCALL;
  }

  /** Whether a thread at a pc is in the {@link ContextTest}. */
  public boolean testsAt(long pc) {
    return contains(pc) && pc >= address + TEST;
  }

  /** The address of a {@code syscall} instruction that the program never runs. */
  public long syscallPc() {
    return address + SYSCALL;
  }

  /** Where a thread that is back at its detour goes on without being counted. */
  public long body() {
    return address + BODY;
  }

  public ResumePoint resumePointOf(long pc, long flags) {
    int offset = (int) (pc - address);
    if (offset >= TEST) {
      return new ResumePoint(detour.address, SAVED_REGISTERS.size(), 0, false);
    } else if (offset >= BODY) {
      return places.floorEntry(offset).getValue();
    }
    int saved = offset >= START && offset < SAVED ? 0 : SAVED_REGISTERS.size();
    boolean counted = offset > COUNTED || (offset == COUNTED && (flags & SIGN_FLAG) == 0);
    return new ResumePoint(detour.address, saved, 0, counted);
  }

  /** Where one of the displaced instructions now is. */
  public long placeOf(long pc) {
    return places.entrySet().stream()
        .filter(place -> place.getValue().pc() == pc)
        .mapToLong(place -> address + place.getKey())
        .findFirst()
        .orElseThrow();
  }

  static boolean canHold(Instruction instruction) {
    return switch (instruction.getFlowControl()) {
      case FlowControl.NEXT, FlowControl.RETURN, FlowControl.INDIRECT_BRANCH -> true;
      case FlowControl.INDIRECT_CALL -> instruction.getMemoryBase() != Register.RSP;
      default -> Detour.isJump(instruction) || instruction.isCallNear();
    };
  }

  private void displace(Instruction instruction, Map<Long, Long> addresses) {
    note(instruction.getIP(), 0);
    if (instruction.isCallNear() || instruction.isCallNearIndirect()) {
      // push low; mov dword [rsp + 4], high: the callee returns to the program, not here.
      code.put((byte) 0x68).putInt((int) instruction.getNextIP());
      note(instruction.getIP(), Long.BYTES);
      code.putInt(0x042444c7).putInt((int) (instruction.getNextIP() >>> Integer.SIZE));
      instruction.setCode(instruction.isCallNear() ? Code.JMP_REL32_64 : Code.JMP_RM64);
    } else if (Detour.isJump(instruction)) {
      instruction.toNearBranch();
      Long entry = addresses.get(instruction.getNearBranchTarget());
      if (entry != null && detour.bypassed.contains(instruction.getNearBranchTarget())) {
        instruction.setNearBranch64(entry + BODY);
      }
    }
    emit(instruction);
  }

  private void note(long pc, int pushed) {
    boolean counted = detour.action == Detour.Action.COUNT && pc == detour.address;
    places.put(code.position(), new ResumePoint(pc, 0, pushed, counted));
  }

  private void emit(Instruction instruction) {
    if (new Encoder(Long.SIZE, code::put).tryEncode(instruction, address + code.position())
        instanceof String why) {
      throw new IllegalArgumentException(why);
    }
  }
}
