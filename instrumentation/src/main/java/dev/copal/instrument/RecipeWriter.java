package dev.copal.instrument;

import dev.copal.trace.replay.RecipeStep;
import dev.copal.x86.ir.Address;
import dev.copal.x86.ir.Value;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;

/**
 * Writes a block's recipe: the small program from which a replay computes the block's effects. Each
 * IR value becomes recipe steps, or, if only the CPU knows it, a {@link Capture} and a recipe step
 * that reads it from the log.
 */
final class RecipeWriter {
  /** Any slot will do. */
  static final int ANYWHERE = -1;

  /** {@code a + (b << scale) + constant}, in slots. */
  record Sum(int a, int b, int scale, long constant) {}

  /** The slot of each of the current instruction's temporaries. */
  final int[] temporaries = new int[Long.SIZE];

  /**
   * Whether the recipe steps that are being written only serve flags or rows, so that a replay
   * which needs neither can skip them. One that reads the log is never skipped.
   */
  boolean detail;

  int nextSlot;
  List<Capture> captures = new ArrayList<>();
  private long[] recipe = new long[256];
  private int size;
  private int instruction;
  private int nextWord;

  void startBlock() {
    size = 0;
    nextWord = 1;
  }

  void startInstruction(int index) {
    instruction = index;
    nextSlot = RecipeStep.FIRST_TEMPORARY;
    captures = new ArrayList<>(2);
  }

  long[] recipe() {
    return Arrays.copyOf(recipe, size);
  }

  /** The words of the record so far, its first included. */
  int words() {
    return nextWord;
  }

  int allocate(int count) {
    nextSlot += count;
    if (nextSlot > RecipeStep.SLOT_LIMIT) {
      throw new IllegalStateException("an instruction needs too many temporaries");
    }
    return nextSlot - count;
  }

  /** Notes that the next words of the record are to be logged. */
  void capture(int words, IntFunction<Capture> atWord) {
    captures.add(atWord.apply(nextWord));
    nextWord += words;
  }

  void add(long recipeStep, long constant) {
    if (size == recipe.length) {
      recipe = Arrays.copyOf(recipe, 2 * size);
    }
    boolean optional = detail && RecipeStep.kind(recipeStep) != RecipeStep.OBSERVE;
    recipe[size++] =
        RecipeStep.withInstruction(recipeStep, instruction) | (optional ? RecipeStep.DETAIL : 0);
    recipe[size++] = constant;
  }

  int observe(int into, long mask) {
    return emit(RecipeStep.OBSERVE, into, RecipeStep.ZERO, RecipeStep.ZERO, 0, Long.SIZE, mask);
  }

  int observe(Value.Result result, int into, long mask) {
    capture(1, word -> new Capture.RegisterAfter(word, result.register(), result.lane()));
    return observe(into, mask & Slots.mask(result.register(), result.lane()));
  }

  /** A slot that holds the value, until a register changes or the statement ends. */
  int slot(Value value) {
    return compute(value, ANYWHERE, Long.SIZE);
  }

  /**
   * Puts the low bits of a value in a slot, and returns which. Only the last recipe step writes
   * that slot.
   */
  int compute(Value value, int into, int bits) {
    return switch (value) {
      case Value.Constant v ->
          v.value() == 0
              ? copy(RecipeStep.ZERO, into, Long.SIZE)
              : sum(new Sum(RecipeStep.ZERO, RecipeStep.ZERO, 0, v.value()), into, bits);
      case Value.Lane v -> copy(Slots.of(v.register(), v.lane()), into, bits);
      case Value.Temporary v -> copy(temporaries[v.number()], into, bits);
      case Value.Truncate v -> compute(v.value(), into, Math.min(bits, v.bits()));
      case Value.SignExtend v ->
          emit(RecipeStep.SIGN_EXTEND, into, slot(v.value()), RecipeStep.ZERO, v.bits(), bits, 0);
      case Value.Binary v -> binary(v, into, bits);
      case Value.RotateLeft v ->
          bits >= v.bits()
              ? operation(RecipeStep.ROTATE_LEFT, v.value(), v.count(), into, v.bits())
              : copy(slot(v), into, bits);
      case Value.Merge v ->
          emit(
              RecipeStep.MERGE,
              into,
              slot(v.base()),
              slot(v.inserted()),
              v.shift(),
              bits,
              v.mask());
      case Value.Select v ->
          emit(
              RecipeStep.SELECT,
              into,
              slot(v.ifNonZero()),
              slot(v.ifZero()),
              0,
              bits,
              slot(v.condition()));
      case Value.Offset v -> sum(offset(v.address()), into, Math.min(bits, v.address().bits()));
      case Value.Result v -> observe(v, into, -1L >>> -bits);
      case Value.Condition v -> {
        capture(1, word -> new Capture.ConditionBefore(word, v.code()));
        yield observe(into, 1);
      }
    };
  }

  /** Adds a recipe step on two values. If the right one is a constant, it needs no slot. */
  int operation(int kind, Value left, Value right, int into, int bits) {
    return right instanceof Value.Constant(long constant)
        ? emit(kind, into, slot(left), RecipeStep.ZERO, 0, bits, constant)
        : emit(kind, into, slot(left), slot(right), 0, bits, 0);
  }

  Sum address(Address address) {
    Sum sum = offset(address);
    if (address.bits() != Long.SIZE) {
      sum = new Sum(sum(sum, ANYWHERE, address.bits()), RecipeStep.ZERO, 0, 0);
    }
    if (address.segment() == null) {
      return sum;
    }
    int segment = Slots.of(address.segment(), 0);
    return sum.a() == RecipeStep.ZERO
        ? new Sum(segment, sum.b(), sum.scale(), sum.constant())
        : new Sum(segment, sum(sum, ANYWHERE, Long.SIZE), 0, 0);
  }

  int sum(Sum sum, int into, int bits) {
    return emit(RecipeStep.SUM, into, sum.a(), sum.b(), sum.scale(), bits, sum.constant());
  }

  private Sum offset(Address address) {
    int base = address.base() == null ? RecipeStep.ZERO : Slots.of(address.base(), 0);
    long constant = address.displacement();
    return switch (address.index()) {
      case null -> new Sum(base, RecipeStep.ZERO, 0, constant);
      case Address.Scaled i -> new Sum(base, Slots.of(i.register(), 0), i.shift(), constant);
      case Address.LowByte i -> new Sum(base, slot(i.register().value().truncate(8)), 0, constant);
      case Address.Computed i -> new Sum(base, slot(i.value()), 0, constant);
      case Address.BitOffset i -> {
        Value word =
            i.register()
                .value()
                .signExtend(i.bits())
                .apply(Value.Operator.SHIFT_RIGHT_SIGNED, 3)
                .apply(Value.Operator.AND, -i.bits() / Byte.SIZE);
        Address operand = new Address(null, address.base(), i.scaled(), constant, Long.SIZE);
        yield new Sum(sum(offset(operand), ANYWHERE, Long.SIZE), slot(word), 0, 0);
      }
    };
  }

  private int binary(Value.Binary binary, int into, int bits) {
    int kind =
        switch (binary.operator()) {
          case ADD -> RecipeStep.SUM;
          case SUBTRACT -> RecipeStep.SUBTRACT;
          case AND -> RecipeStep.AND;
          case OR -> RecipeStep.OR;
          case XOR -> RecipeStep.XOR;
          case MULTIPLY -> RecipeStep.MULTIPLY;
          case MULTIPLY_HIGH -> RecipeStep.MULTIPLY_HIGH;
          case MULTIPLY_HIGH_SIGNED -> RecipeStep.MULTIPLY_HIGH_SIGNED;
          case SHIFT_LEFT -> RecipeStep.SHIFT_LEFT;
          case SHIFT_RIGHT -> RecipeStep.SHIFT_RIGHT;
          case SHIFT_RIGHT_SIGNED -> RecipeStep.SHIFT_RIGHT_SIGNED;
        };
    // Sums are the fastest kind of recipe step, so whatever can be one is.
    if (binary.right() instanceof Value.Constant(long constant)) {
      if (kind == RecipeStep.SUBTRACT) {
        return sum(new Sum(slot(binary.left()), RecipeStep.ZERO, 0, -constant), into, bits);
      } else if (kind == RecipeStep.SHIFT_LEFT) {
        return sum(
            new Sum(RecipeStep.ZERO, slot(binary.left()), (int) constant & 63, 0), into, bits);
      }
    }
    if (kind == RecipeStep.AND && binary.left().equals(binary.right())) {
      return compute(binary.left(), into, bits);
    }
    return operation(kind, binary.left(), binary.right(), into, bits);
  }

  private int copy(int from, int into, int bits) {
    return bits == Long.SIZE && (into == ANYWHERE || into == from)
        ? from
        : sum(new Sum(from, RecipeStep.ZERO, 0, 0), into, bits);
  }

  private int emit(int kind, int into, int a, int b, int scale, int bits, long constant) {
    int target = into == ANYWHERE ? allocate(1) : into;
    add(RecipeStep.of(kind, target, a, b, scale, bits), constant);
    return target;
  }
}
