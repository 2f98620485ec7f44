package dev.copal.writer;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.Register;
import dev.copal.trace.replay.RecipeStep;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;

/**
 * Random runs of random recipes, and their effects by a slow reading of {@link RecipeStep}'s
 * comments.
 */
final class RandomSegment {
  private record Op(
      int kind, int target, int a, int b, int scale, int bits, int size, long constant, int at) {
    long word() {
      long step = RecipeStep.withSize(RecipeStep.of(kind, target, a, b, scale, bits), size);
      return RecipeStep.withInstruction(step, at)
          | (kind >= RecipeStep.FLAGS_OF_SUM ? RecipeStep.DETAIL : 0);
    }

    int logged() {
      return kind == RecipeStep.LOAD
          ? Math.ceilDiv(size, Long.BYTES)
          : kind == RecipeStep.OBSERVE ? 1 : 0;
    }
  }

  private static final int BLOCKS = 12;
  private static final int[] SIZES = {1, 2, 4, 8, 8, 10, 16, 64};

  final RawSegment raw = new RawSegment();
  final List<String> accesses = new ArrayList<>();
  final List<String> registerWrites = new ArrayList<>();

  /** The registers just before each tick, and at the end. */
  final List<long[]> registers = new ArrayList<>();

  /** For each run, its last access as in {@link #accesses}, or an empty text. */
  final List<String> lastAccesses = new ArrayList<>();

  private final Random random;
  private final long[] slots = new long[RecipeStep.SLOT_LIMIT];
  private final long[] reported;
  private int tick;
  private int logAt;

  RandomSegment(Random random, int firstId, int runs) {
    this.random = random;
    reported = Samples.registers(random);
    System.arraycopy(reported, 0, slots, 0, Register.SLOTS);
    raw.add(new Event.Switch(Samples.THREAD));
    raw.add(new Event.Checkpoint(reported.clone()));
    Block[] blocks = new Block[firstId + BLOCKS];
    List<List<Op>> recipes = new ArrayList<>();
    for (int i = 0; i < BLOCKS; i++) {
      // The first two are the rounds of a rep and its end.
      int instructions = i < 2 ? 1 : 1 + random.nextInt(i == 2 ? Block.MOST_INSTRUCTIONS : 5);
      recipes.add(recipe(instructions));
      blocks[firstId + i] =
          Samples.block(
              firstId + i,
              instructions,
              i == 0 ? Block.Exit.REPEAT : Block.Exit.JUMP,
              recipes.getLast().stream().mapToInt(Op::logged).sum() + random.nextInt(2),
              recipes.getLast().stream()
                  .flatMapToLong(op -> LongStream.of(op.word(), op.constant()))
                  .toArray());
    }
    for (int run = 0, next = 1; run < runs || next == 0; run++) {
      if (next != 0 && random.nextInt(runs / 4) == 0) {
        kernelStep();
      }
      next = random.nextInt(next == 0 ? 2 : BLOCKS);
      run(blocks[firstId + next], recipes.get(next));
    }
    noteRegisters(tick);
    raw.seal(blocks);
  }

  static String row(int tick, boolean write, long address, byte[] bytes) {
    return tick + (write ? " wrote " : " read ") + address + " " + HexFormat.of().formatHex(bytes);
  }

  private List<Op> recipe(int instructions) {
    List<Op> ops = new ArrayList<>();
    for (int at = 0; at < instructions; at++) {
      for (int left = random.nextInt(5); left > 0; left--) {
        ops.add(op(at));
      }
    }
    return ops;
  }

  private Op op(int at) {
    int kind = random.nextInt(3) == 0 ? RecipeStep.OBSERVE + random.nextInt(3) : random.nextInt(25);
    int target = random.nextInt(6);
    int scale = kind == RecipeStep.SIGN_EXTEND ? 8 << random.nextInt(3) : random.nextInt(4);
    int bits = 8 << random.nextInt(4);
    int size = 0;
    long constant = kind == RecipeStep.SELECT ? source() : Samples.number(random);
    if (kind == RecipeStep.LOAD || kind == RecipeStep.STORE) {
      size = SIZES[random.nextInt(SIZES.length)];
      bits = Math.min(Long.SIZE, size * Byte.SIZE);
      if (random.nextBoolean()) {
        int slot = size > Long.BYTES ? Register.ZMM0 : target;
        return new Op(
            kind,
            slot,
            RecipeStep.ZERO,
            RecipeStep.ZERO,
            0,
            bits,
            size,
            random.nextInt(64) - 32,
            at);
      }
    } else if (kind == RecipeStep.READ_MASKED || kind == RecipeStep.WRITE_MASKED) {
      size = 16 << random.nextInt(3);
    }
    if (size > Long.BYTES || (kind >= RecipeStep.WROTE && random.nextInt(4) == 0)) {
      target = Register.ZMM0;
    }
    return new Op(kind, target, source(), source(), scale, bits, size, constant, at);
  }

  private int source() {
    return random.nextInt(8) == 0 ? RecipeStep.ZERO : random.nextInt(6);
  }

  private void kernelStep() {
    noteRegisters(tick++);
    slots[Register.RAX] = random.nextLong();
    reported[Register.RAX] = slots[Register.RAX];
    raw.add(
        new Event.KernelStep(
            0,
            List.of(
                new Change.MemoryWrite(-100, Samples.bytes(random)),
                new Change.RegisterWrite(Register.RAX, slots[Register.RAX]))));
  }

  private void run(Block block, List<Op> recipe) {
    logAt = raw.extend(block.logWords());
    raw.log()[logAt++] = block.id();
    int accessesBefore = accesses.size();
    for (Op op : recipe) {
      noteRegisters(tick + op.at());
      execute(op, tick + op.at());
    }
    lastAccesses.add(accesses.size() > accessesBefore ? accesses.getLast() : "");
    noteRegisters(tick + block.instructionCount() - 1);
    tick += block.ticks();
  }

  private void noteRegisters(int upTo) {
    while (registers.size() <= upTo) {
      registers.add(Arrays.copyOf(slots, Register.SLOTS));
    }
  }

  private void execute(Op op, int time) {
    long a = slots[op.a()];
    long b = slots[op.b()];
    long address = a + (b << op.scale()) + op.constant();
    switch (op.kind()) {
      case RecipeStep.OBSERVE -> slots[op.target()] = log() & op.constant();
      case RecipeStep.LOAD, RecipeStep.STORE -> {
        for (int i = 0; i < op.logged(); i++) {
          slots[op.target() + i] = cut(log(), Math.min(64, 8 * op.size() - 64 * i));
        }
        accesses.add(
            row(time, op.kind() == RecipeStep.STORE, address, bytes(op.target(), 0, op.size())));
      }
      case RecipeStep.READ_MASKED, RecipeStep.WRITE_MASKED ->
          masked(op, time, a + op.constant(), b);
      case RecipeStep.FLAGS_OF_SUM, RecipeStep.FLAGS_OF_DIFFERENCE, RecipeStep.FLAGS_OF_RESULT ->
          flags(op, a, b + op.constant());
      case RecipeStep.WROTE, RecipeStep.WROTE_IF_CHANGED -> {
        Register register = Register.at(op.target());
        if (op.kind() == RecipeStep.WROTE || !register.same(slots, reported)) {
          System.arraycopy(slots, op.target(), reported, op.target(), register.slots());
          registerWrites.add(row(time, true, op.target(), bytes(op.target(), 0, register.size())));
        }
      }
      default -> slots[op.target()] = cut(compute(op, a, b, address), op.bits());
    }
  }

  private long compute(Op op, long a, long b, long address) {
    long right = b + op.constant();
    int count = (int) right & 63;
    return switch (op.kind()) {
      case RecipeStep.SUM -> address;
      case RecipeStep.SUBTRACT -> a - right;
      case RecipeStep.AND -> a & right;
      case RecipeStep.OR -> a | right;
      case RecipeStep.XOR -> a ^ right;
      case RecipeStep.MULTIPLY -> a * right;
      case RecipeStep.MULTIPLY_HIGH ->
          unsigned(a, 64).multiply(unsigned(right, 64)).shiftRight(64).longValue();
      case RecipeStep.MULTIPLY_HIGH_SIGNED ->
          signed(a, 64).multiply(signed(right, 64)).shiftRight(64).longValue();
      case RecipeStep.SHIFT_LEFT -> a << count;
      case RecipeStep.SHIFT_RIGHT -> a >>> count;
      case RecipeStep.SHIFT_RIGHT_SIGNED -> a >> count;
      case RecipeStep.ROTATE_LEFT -> {
        BigInteger shifted = unsigned(a, op.bits()).shiftLeft(count % op.bits());
        yield shifted.or(shifted.shiftRight(op.bits())).longValue();
      }
      case RecipeStep.SIGN_EXTEND -> signed(a, op.scale()).longValue();
      case RecipeStep.MERGE -> a ^ ((a ^ (b << op.scale())) & op.constant());
      default -> slots[(int) op.constant()] != 0 ? a : b;
    };
  }

  private void masked(Op op, int time, long address, long mask) {
    int element = 1 << op.scale();
    for (int end = 0; end < op.size(); end += element) {
      int start = end;
      while (end < op.size() && ((mask >>> (end / element)) & 1) != 0) {
        end += element;
      }
      if (start < end) {
        boolean write = op.kind() == RecipeStep.WRITE_MASKED;
        accesses.add(row(time, write, address + start, bytes(op.target(), start, end)));
      }
    }
  }

  private void flags(Op op, long a, long b) {
    int bits = op.bits();
    int sign =
        op.kind() == RecipeStep.FLAGS_OF_SUM ? 1 : op.kind() == RecipeStep.FLAGS_OF_RESULT ? 0 : -1;
    BigInteger factor = BigInteger.valueOf(sign);
    BigInteger plain = unsigned(a, bits).add(unsigned(b, bits).multiply(factor));
    BigInteger withSigns = signed(a, bits).add(signed(b, bits).multiply(factor));
    long result = cut(plain.longValue(), bits);
    long nibble = (a & 15) + sign * (b & 15);
    slots[Register.RFLAGS] =
        (slots[Register.RFLAGS] & ~0x8d5)
            | (plain.equals(unsigned(result, bits)) ? 0 : 0x1)
            | (Long.bitCount(result & 0xff) % 2 == 0 ? 0x4 : 0)
            | (nibble < 0 || nibble > 15 ? 0x10 : 0)
            | (result == 0 ? 0x40 : 0)
            | (signed(result, bits).signum() < 0 ? 0x80 : 0)
            | (withSigns.equals(signed(result, bits)) ? 0 : 0x800);
  }

  /** Often a value that the codec can predict. */
  private long log() {
    long value = random.nextBoolean() ? random.nextInt(3) / 2 : Samples.number(random);
    raw.log()[logAt++] = value;
    return value;
  }

  private byte[] bytes(int slot, int from, int to) {
    ByteBuffer buffer =
        ByteBuffer.allocate(RecipeStep.LARGEST_ACCESS).order(ByteOrder.LITTLE_ENDIAN);
    buffer.asLongBuffer().put(slots, slot, Long.BYTES);
    return Arrays.copyOfRange(buffer.array(), from, to);
  }

  private static long cut(long value, int bits) {
    return unsigned(value, bits).longValue();
  }

  private static BigInteger unsigned(long value, int bits) {
    return BigInteger.valueOf(value).mod(BigInteger.ONE.shiftLeft(bits));
  }

  private static BigInteger signed(long value, int bits) {
    BigInteger plain = unsigned(value, bits);
    return plain.testBit(bits - 1) ? plain.subtract(BigInteger.ONE.shiftLeft(bits)) : plain;
  }
}
