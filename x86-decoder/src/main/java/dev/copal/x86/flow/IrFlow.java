package dev.copal.x86.flow;

import static dev.copal.x86.flow.ByteSource.Produced.COMPUTED;
import static dev.copal.x86.flow.ByteSource.Produced.CONSTANT;
import static dev.copal.x86.flow.ByteSource.Produced.RETURN_ADDRESS;
import static dev.copal.x86.flow.ByteSource.Produced.ZERO_EXTENSION;

import dev.copal.x86.flow.ByteSource.Copy;
import dev.copal.x86.flow.ByteSource.NotMoved;
import dev.copal.x86.flow.ByteSource.SignExtension;
import dev.copal.x86.flow.ByteSource.Untouched;
import dev.copal.x86.ir.Address;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import dev.copal.x86.ir.Reg;
import dev.copal.x86.ir.Statement;
import dev.copal.x86.ir.Value;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Derives the source of a byte from the IR, by walking down the expression that was written.
 *
 * <p>For example, {@code movsx eax, bh} is {@code rax = u32(s8((rbx >>> 8)))}. Byte 0 passes
 * through the truncation and the sign extension, and the shift turns it into byte 1 of {@code rbx}.
 * Byte 2 stops at the sign extension, and byte 5 at the truncation.
 */
final class IrFlow {
  private static final int ALL_ONES = 0xff;

  private final Control control;
  private final List<Statement> statements;
  private final IrEvaluator evaluator;

  // The question being answered. Keeping it here saves the walk an object for each byte.
  private Location destination = Location.memory(0);
  private Predicate<Location> sameValue = _ -> false;

  IrFlow(Lifted lifted, MachineState before, MachineState after) {
    control = lifted.control();
    statements = lifted.statements();
    evaluator = new IrEvaluator(statements, before, after);
  }

  /** Whether some statement may write a register. */
  boolean writes(Reg register) {
    for (Statement statement : statements) {
      Reg written =
          switch (statement) {
            case Statement.Put put -> put.register();
            case Statement.SetFlags _, Statement.MergeFlags _ -> Reg.FLAGS;
            default -> null;
          };
      if (register.equals(written)) {
        return true;
      }
    }
    return false;
  }

  /**
   * As {@link DataFlow#sourceOf(Location, Predicate)}, but null if only the CPU knows the value.
   */
  @Nullable ByteSource sourceOf(Location location, Predicate<Location> sameValue) {
    this.destination = location;
    this.sameValue = sameValue;
    Reg register = location.register();
    return register == null ? stored(location.offset()) : put(register, location.index());
  }

  /** The source of a byte of the address at which execution goes on. */
  ByteSource sourceOfTarget(int index) {
    return switch (control) {
      case Control.IndirectJump(Value target) -> walk(target, index, Long.BYTES, 0);
      case Control.IndirectCall(Value target) -> walk(target, index, Long.BYTES, 0);
      case Control.Return(Value target, _) -> walk(target, index, Long.BYTES, 0);
      default -> CONSTANT;
    };
  }

  private @Nullable ByteSource stored(long address) {
    for (int position = statements.size() - 1; position >= 0; position--) {
      if (statements.get(position) instanceof Statement.Store store && !store.lanes().isEmpty()) {
        long offset = address - evaluator.address(store.address(), position);
        if (offset >= 0 && offset < store.size()) {
          if (control instanceof Control.Call || control instanceof Control.IndirectCall) {
            return RETURN_ADDRESS;
          }
          Value lane = store.lanes().get((int) offset / Long.BYTES);
          return walk(
              lane, (int) offset % Long.BYTES, Math.min(store.size(), Long.BYTES), position);
        }
      }
    }
    return null;
  }

  private @Nullable ByteSource put(Reg register, int index) {
    int lane = index / Long.BYTES;
    int position = evaluator.lastPut(register, lane, statements.size());
    if (position < 0) {
      return new Untouched(destination);
    }
    Statement.Put put = (Statement.Put) statements.get(position);
    if (put.lanes().getFirst() instanceof Value.Result) {
      return null;
    }
    Value value = put.lanes().get(lane);
    if (lane > 0 && value.equals(Value.Constant.ZERO)) {
      return isPartialUpdate(put) ? CONSTANT : ZERO_EXTENSION;
    }
    ByteSource source = walk(value, index % Long.BYTES, Long.BYTES, position);
    return isInPlace(source) && isPartialUpdate(put) ? new Untouched(destination) : source;
  }

  /**
   * Whether a statement changes some lanes of a register and restates the others, as those of
   * {@code movhps} and {@code vzeroupper} do. A move of a register to itself is not such an update.
   */
  private static boolean isPartialUpdate(Statement.Put put) {
    if (!put.lanes().getFirst().equals(put.register().value())) {
      return false;
    }
    for (int lane = 1; lane < put.lanes().size(); lane++) {
      Value value = put.lanes().get(lane);
      if (!value.equals(put.register().lane(lane)) && !value.equals(Value.Constant.ZERO)) {
        return true;
      }
    }
    return put.certainty() == Statement.Certainty.IF_CHANGED;
  }

  /**
   * The source of one byte of a value.
   *
   * @param index which of its 8 bytes
   * @param width how many of its low bytes reach the destination
   * @param position the statement that the value is part of
   */
  private ByteSource walk(Value value, int index, int width, int position) {
    return switch (value) {
      case Value.Constant _ -> CONSTANT;
      case Value.Result _, Value.Condition _ -> COMPUTED;
      case Value.Lane(Reg register, int lane) -> register(register, lane, index, width, position);
      case Value.Temporary temporary -> temporary(temporary, index, width);
      case Value.Truncate(Value whole, int bits) -> {
        int size = bits / Byte.SIZE;
        if (index < size) {
          yield walk(whole, index, Math.min(width, size), position);
        }
        yield index * Byte.SIZE >= bits ? ZERO_EXTENSION : COMPUTED;
      }
      case Value.SignExtend(Value narrow, int bits) -> {
        int size = bits / Byte.SIZE;
        ByteSource source =
            walk(narrow, Math.min(index, size - 1), Math.min(width, size), position);
        if (index < size) {
          yield source;
        }
        yield source instanceof Copy(Location sign) ? new SignExtension(sign) : COMPUTED;
      }
      case Value.RotateLeft(Value rotated, Value count, int bits) -> {
        int size = bits / Byte.SIZE;
        if (index >= size) {
          yield ZERO_EXTENSION;
        }
        yield count instanceof Value.Constant(long by) && by % Byte.SIZE == 0
            ? walk(rotated, Math.floorMod(index - by / Byte.SIZE, size), size, position)
            : COMPUTED;
      }
      case Value.Merge(Value base, Value inserted, int shift, long mask) ->
          switch (byteOf(mask, index)) {
            case 0 -> untouchedIfInPlace(walk(base, index, width, position));
            case ALL_ONES ->
                walk(
                    inserted, index - shift / Byte.SIZE, Long.bitCount(mask) / Byte.SIZE, position);
            default -> COMPUTED;
          };
      case Value.Select select -> selected(select, index, width, position);
      case Value.Offset(Address address) -> offset(address, index, width, position);
      case Value.Binary binary -> binary(binary, index, width, position);
    };
  }

  private ByteSource register(Reg register, int lane, int index, int width, int position) {
    int earlier = evaluator.lastPut(register, lane, position);
    return earlier < 0
        ? new Copy(new Location(register, (long) lane * Long.BYTES + index))
        : walk(((Statement.Put) statements.get(earlier)).lanes().get(lane), index, width, earlier);
  }

  private ByteSource temporary(Value.Temporary temporary, int index, int width) {
    int position = evaluator.definition(temporary);
    if (statements.get(position) instanceof Statement.Load load) {
      int offset = load.into().indexOf(temporary) * Long.BYTES + index;
      return offset < load.size()
          ? new Copy(Location.memory(evaluator.address(load.address(), position) + offset))
          : ZERO_EXTENSION;
    }
    return walk(((Statement.Let) statements.get(position)).value(), index, width, position);
  }

  /**
   * A choice by the flags is a conditional move, and the fact that it did not move explains a
   * value. Any other choice that leaves a byte in place, as {@code cmpxchg} may, has not touched
   * it.
   */
  private ByteSource selected(Value.Select select, int index, int width, int position) {
    boolean holds = evaluator.value(select.condition(), position) != 0;
    ByteSource source = walk(holds ? select.ifNonZero() : select.ifZero(), index, width, position);
    if (!(select.condition() instanceof Value.Condition)) {
      return untouchedIfInPlace(source);
    }
    return !holds && source instanceof Copy(Location from) ? new NotMoved(from) : source;
  }

  /** An address is a constant if it has no register, and a copy if it is one register alone. */
  private ByteSource offset(Address address, int index, int width, int position) {
    Reg base = address.base();
    if (address.index() != null) {
      return COMPUTED;
    } else if (base == null) {
      return CONSTANT;
    } else if (address.displacement() != 0) {
      return COMPUTED;
    }
    return index * Byte.SIZE < address.bits()
        ? register(base, 0, index, width, position)
        : ZERO_EXTENSION;
  }

  private ByteSource binary(Value.Binary binary, int index, int width, int position) {
    boolean sameOperands = binary.left().equals(binary.right());
    return switch (binary.operator()) {
      case SUBTRACT, XOR -> sameOperands ? CONSTANT : COMPUTED;
      case AND, OR ->
          sameOperands
              ? walk(binary.left(), index, width, position)
              : masked(binary, index, width, position);
      case SHIFT_LEFT, SHIFT_RIGHT, SHIFT_RIGHT_SIGNED -> shifted(binary, index, width, position);
      case ADD, MULTIPLY, MULTIPLY_HIGH, MULTIPLY_HIGH_SIGNED -> COMPUTED;
    };
  }

  /** A shift by a constant number of whole bytes is a copy if it shifts nothing into the field. */
  private ByteSource shifted(Value.Binary shift, int index, int width, int position) {
    if (!(shift.right() instanceof Value.Constant(long bits)) || bits % Byte.SIZE != 0) {
      return COMPUTED;
    }
    int bytes = Math.floorMod(bits, Long.SIZE) / Byte.SIZE;
    int distance = shift.operator() == Value.Operator.SHIFT_LEFT ? -bytes : bytes;
    long field = field(index, width);
    for (int each = 0; each < width; each++) {
      int from = each + distance;
      if (byteOf(field, each) != 0
          && (from < 0
              || from >= Long.BYTES
              || !(walk(shift.left(), from, width, position) instanceof Copy))) {
        return COMPUTED;
      }
    }
    return walk(shift.left(), index + distance, width, position);
  }

  /**
   * Compilers pack small fields into a register with {@code or}, and take them out with {@code
   * and}. A constant mask either passes a field unchanged or makes it constant. An {@code or} of
   * two variables copies a field, narrower than they are, that is zero in exactly one of them.
   */
  private ByteSource masked(Value.Binary binary, int index, int width, int position) {
    long field = field(index, width);
    boolean isOr = binary.operator() == Value.Operator.OR;
    if (binary.right() instanceof Value.Constant(long mask)) {
      long passed = (isOr ? ~mask : mask) & field;
      if (passed == field) {
        return walk(binary.left(), index, width, position);
      }
      return passed == 0 ? CONSTANT : COMPUTED;
    } else if (!isOr || Long.bitCount(field) == width * Byte.SIZE) {
      return COMPUTED;
    }
    boolean leftIsZero = (evaluator.value(binary.left(), position) & field) == 0;
    boolean rightIsZero = (evaluator.value(binary.right(), position) & field) == 0;
    return leftIsZero == rightIsZero
        ? COMPUTED
        : walk(leftIsZero ? binary.right() : binary.left(), index, width, position);
  }

  /**
   * The field that a byte of a result is part of, as a mask of bits. It reaches from the lowest to
   * the highest byte that the caller counts as the same value.
   */
  private long field(int index, int width) {
    int first = index;
    int last = index;
    for (int each = 0; each < width; each++) {
      if (each != index && sameValue.test(destination.plus(each - index))) {
        first = Math.min(first, each);
        last = Math.max(last, each);
      }
    }
    return (-1L << (first * Byte.SIZE)) & (-1L >>> (Long.SIZE - (last + 1) * Byte.SIZE));
  }

  private boolean isInPlace(ByteSource source) {
    return source instanceof Copy(Location from) && from.equals(destination);
  }

  private ByteSource untouchedIfInPlace(ByteSource source) {
    return isInPlace(source) ? new Untouched(destination) : source;
  }

  private static int byteOf(long word, int index) {
    return (int) (word >>> (index * Byte.SIZE)) & ALL_ONES;
  }
}
