package dev.copal.instrument;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.dec.Decoder;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * A patch in a program that runs natively: a 5-byte jump to a {@link Trampoline}, in place of a few
 * instructions. If those instructions are shorter than the jump, the bytes after them stay as they
 * are and serve as the high bytes of its displacement. That limits where the trampoline can lie.
 * With room for 3 bytes, for example, only the low 16 bits are free.
 */
public final class Detour {
  /** What its trampoline does before the instructions that it replaces. */
  public enum Action {
    /** Counts a call, and stops when the count runs out. */
    COUNT,
    STOP,
    /** Nothing. It is a jump to an entry that is no call, and is led past the counting. */
    BYPASS
  }

  /**
   * A function's code, with some bytes after it.
   *
   * @param part whether the compiler split it from a function of the same name, which jumps to it
   */
  @SuppressWarnings("ArrayRecordComponent") // Bulk data, never compared or changed.
  public record Function(long address, int size, byte[] code, Action action, boolean part) {
    /** How many bytes {@code code} should have beyond the function's size. */
    public static final int BEYOND = 32;
  }

  static final int JUMP_BYTES = 5;
  private static final byte JUMP = (byte) 0xe9;
  private static final byte BREAKPOINT = (byte) 0xcc;
  private static final int ALIGNMENT = 16;

  /** Short of 2 GB by more than a module's size, so that displaced operands stay in reach. */
  private static final long FARTHEST = 7L << 28;

  public final long address;
  public final Action action;
  final List<Instruction> displaced;

  /** The entries that a displaced jump must not be counted at. */
  final Set<Long> bypassed;

  private final byte[] original;
  private final int room;
  private long farthest = FARTHEST;
  private boolean crowded;

  private Detour(
      Function function, Action action, List<Instruction> displaced, Set<Long> bypassed) {
    this.address = displaced.getFirst().getIP();
    this.action = action;
    this.displaced = displaced;
    this.bypassed = bypassed;
    int at = (int) (address - function.address());
    original = Arrays.copyOfRange(function.code(), at, at + JUMP_BYTES);
    room = (int) Math.min(JUMP_BYTES, endWithPadding(function, displaced.getLast()) - address);
  }

  /**
   * The detours for some functions of one module, by address.
   *
   * @param exact whether calls after the first have to be told from jumps to an entry
   */
  public static List<Detour> plan(List<Function> functions, boolean exact) {
    TreeMap<Long, Detour> found = new TreeMap<>();
    for (Function function : functions) {
      Set<Long> bypassed = new HashSet<>(Set.of(function.address()));
      functions.stream().filter(Function::part).forEach(part -> bypassed.add(part.address()));
      List<Instruction> body = decode(function);
      Detour entry = new Detour(function, function.action(), replaceable(body), bypassed);
      found.put(entry.address, entry);
      for (Instruction jump : body.subList(entry.displaced.size(), body.size())) {
        if (exact && isJump(jump) && bypassed.contains(jump.getNearBranchTarget())) {
          found.putIfAbsent(
              jump.getIP(), new Detour(function, Action.BYPASS, List.of(jump), bypassed));
        }
      }
    }
    boolean linked = found.values().stream().anyMatch(Detour::bypasses);
    for (Detour detour : found.values()) {
      Long next = found.higherKey(detour.address);
      detour.crowded = next != null && next < detour.address + JUMP_BYTES;
      detour.farthest = linked ? FARTHEST / 2 : FARTHEST;
    }
    return List.copyOf(found.values());
  }

  /**
   * The lowest address that it can jump to; with {@code trapping}, that a breakpoint can lead to.
   */
  public long lowest(boolean trapping) {
    return Math.max(address - farthest, trapping || room == JUMP_BYTES ? Long.MIN_VALUE : base());
  }

  /** Likewise the highest, which is below the lowest if it cannot jump. */
  public long highest(boolean trapping) {
    if (trapping || room == JUMP_BYTES) {
      return address + farthest;
    }
    long choices = 1L << (Byte.SIZE * (room - 1));
    return crowded ? Long.MIN_VALUE : Math.min(address + farthest, base() + choices - 1);
  }

  public byte[] jumpTo(long target) {
    return Arrays.copyOf(jump(address, target), room);
  }

  static byte[] jump(long from, long target) {
    ByteBuffer jump = ByteBuffer.allocate(JUMP_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    return jump.put(JUMP).putInt(Math.toIntExact(target - from - JUMP_BYTES)).array();
  }

  /** For when no trampoline can be reached by a jump: the tracer then moves the thread to it. */
  public byte[] breakpoint() {
    return new byte[] {BREAKPOINT};
  }

  /** What undoes either of those. */
  public byte[] original() {
    return Arrays.copyOf(original, room);
  }

  /** Whether the program can go on at an address while the detour is in place. */
  public boolean leavesIntact(long pc) {
    return pc <= address || pc >= address + room;
  }

  static boolean isJump(Instruction instruction) {
    return instruction.isJmpShortOrNear() || instruction.isJccShortOrNear();
  }

  private boolean bypasses() {
    return displaced.stream()
        .anyMatch(i -> isJump(i) && bypassed.contains(i.getNearBranchTarget()));
  }

  /** Where it would jump to with its free bytes all zero. */
  private long base() {
    int displacement = ByteBuffer.wrap(original).order(ByteOrder.LITTLE_ENDIAN).getInt(1);
    return address + JUMP_BYTES + (displacement & (-1 << (Byte.SIZE * (room - 1))));
  }

  static List<Instruction> decode(Function function) {
    Decoder decoder = new Decoder(Long.SIZE, function.code(), function.address());
    List<Instruction> body = new ArrayList<>();
    do {
      body.add(decoder.decode());
    } while (decoder.getIP() < function.address() + function.size());
    return body;
  }

  /** The first instructions, as far as control can only come from the one before. */
  private static List<Instruction> replaceable(List<Instruction> body) {
    Set<Long> targets =
        body.stream().map(Instruction::getNearBranchTarget).collect(Collectors.toSet());
    int count = 1;
    while (count < body.size()
        && body.get(count).getIP() < body.getFirst().getIP() + JUMP_BYTES
        && !targets.contains(body.get(count).getIP())
        && (body.get(count - 1).getFlowControl() == FlowControl.NEXT
            || body.get(count - 1).isJccShortOrNear())
        && Trampoline.canHold(body.get(count))) {
      count++;
    }
    return List.copyOf(body.subList(0, count));
  }

  /** The padding after a function that does not run on into it is free too. */
  private static long endWithPadding(Function function, Instruction last) {
    long end = last.getNextIP();
    if (end != function.address() + function.size()
        || !(last.getFlowControl() == FlowControl.RETURN || last.isJmpShortOrNear())) {
      return end;
    }
    byte[] after =
        Arrays.copyOfRange(function.code(), function.size(), function.size() + Function.BEYOND);
    Decoder decoder = new Decoder(Long.SIZE, after, end);
    while (decoder.getIP() % ALIGNMENT != 0) {
      int mnemonic = decoder.decode().getMnemonic();
      if (mnemonic != Mnemonic.NOP && mnemonic != Mnemonic.INT3) {
        return end;
      }
    }
    return decoder.getIP();
  }
}
