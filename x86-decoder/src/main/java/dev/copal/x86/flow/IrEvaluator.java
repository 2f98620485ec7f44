package dev.copal.x86.flow;

import dev.copal.x86.ir.Address;
import dev.copal.x86.ir.Reg;
import dev.copal.x86.ir.Statement;
import dev.copal.x86.ir.Value;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Works out the addresses and values in one execution of an instruction's IR. A {@code position} is
 * the number of the statement that an expression is part of, which decides what it sees of the
 * instruction's own writes to registers.
 */
final class IrEvaluator {
  // Bit numbers in rflags.
  private static final int CARRY = 0;
  private static final int PARITY = 2;
  private static final int ZERO = 6;
  private static final int SIGN = 7;
  private static final int OVERFLOW = 11;

  private final List<Statement> statements;
  private final MachineState before;
  private final MachineState after;

  IrEvaluator(List<Statement> statements, MachineState before, MachineState after) {
    this.statements = statements;
    this.before = before;
    this.after = after;
  }

  /**
   * Whether a condition, numbered as in {@code jcc}, holds. Each odd one negates the one before.
   */
  static boolean holds(int condition, long flags) {
    long less = flags >> SIGN ^ flags >> OVERFLOW;
    long bit =
        switch (condition / 2) {
          case 0 -> flags >> OVERFLOW;
          case 1 -> flags >> CARRY;
          case 2 -> flags >> ZERO;
          case 3 -> flags >> CARRY | flags >> ZERO;
          case 4 -> flags >> SIGN;
          case 5 -> flags >> PARITY;
          case 6 -> less;
          default -> less | flags >> ZERO;
        };
    return ((bit ^ condition) & 1) != 0;
  }

  /** The last statement before a position that writes a lane of a register, or -1. */
  int lastPut(Reg register, int lane, int position) {
    for (int earlier = position - 1; earlier >= 0; earlier--) {
      if (statements.get(earlier) instanceof Statement.Put put
          && put.register().equals(register)
          && lane < put.lanes().size()) {
        return earlier;
      }
    }
    return -1;
  }

  /** The position of the {@code Let} or {@code Load} that sets a temporary. */
  int definition(Value.Temporary temporary) {
    for (int position = 0; position < statements.size(); position++) {
      Statement statement = statements.get(position);
      if ((statement instanceof Statement.Let let && let.temporary().equals(temporary))
          || (statement instanceof Statement.Load load && load.into().contains(temporary))) {
        return position;
      }
    }
    throw new IllegalStateException("nothing sets " + temporary);
  }

  long address(Address address, int position) {
    Reg segment = address.segment();
    return (segment == null ? 0 : before.value(segment)) + offset(address, position);
  }

  long value(Value value, int position) {
    return switch (value) {
      case Value.Constant(long constant) -> constant;
      case Value.Lane(Reg register, int lane) -> {
        int earlier = lastPut(register, lane, position);
        yield earlier < 0
            ? before.lane(register, lane)
            : value(((Statement.Put) statements.get(earlier)).lanes().get(lane), earlier);
      }
      case Value.Temporary temporary -> temporary(temporary);
      case Value.Binary(Value.Operator operator, Value left, Value right) ->
          apply(operator, value(left, position), value(right, position));
      case Value.Truncate(Value whole, int bits) -> truncate(value(whole, position), bits);
      case Value.SignExtend(Value narrow, int bits) -> signExtend(value(narrow, position), bits);
      case Value.RotateLeft(Value rotated, Value count, int bits) -> {
        long low = truncate(value(rotated, position), bits);
        int by = Math.floorMod(value(count, position), bits);
        yield truncate(low << by | low >>> (bits - by), bits);
      }
      case Value.Merge(Value base, Value inserted, int shift, long mask) ->
          (value(base, position) & ~mask) | ((value(inserted, position) << shift) & mask);
      case Value.Select(Value condition, Value ifNonZero, Value ifZero) ->
          value(value(condition, position) != 0 ? ifNonZero : ifZero, position);
      case Value.Offset(Address address) -> offset(address, position);
      case Value.Result(Reg register, int lane) -> after.lane(register, lane);
      case Value.Condition(int code) -> holds(code, before.value(Reg.FLAGS)) ? 1 : 0;
    };
  }

  private long temporary(Value.Temporary temporary) {
    int position = definition(temporary);
    if (!(statements.get(position) instanceof Statement.Load load)) {
      return value(((Statement.Let) statements.get(position)).value(), position);
    }
    int lane = load.into().indexOf(temporary);
    int size = Math.min(load.size() - lane * Long.BYTES, Long.BYTES);
    if (load.landsIn() != null) {
      // The register shows what was really loaded, even if another process shares the memory.
      return truncate(after.lane(load.landsIn(), lane), size * Byte.SIZE);
    }
    byte[] bytes = before.read(address(load.address(), position) + (long) lane * Long.BYTES, size);
    long loaded = 0;
    for (int i = size - 1; i >= 0; i--) {
      loaded = loaded << Byte.SIZE | Byte.toUnsignedLong(bytes[i]);
    }
    return loaded;
  }

  private long offset(Address address, int position) {
    long index =
        switch (address.index()) {
          case null -> 0;
          case Address.Scaled scaled -> scaled(scaled);
          case Address.LowByte(Reg register) -> truncate(before.value(register), Byte.SIZE);
          case Address.BitOffset(Address.Scaled scaled, Reg register, int bits) ->
              scaled(scaled)
                  + Math.floorDiv(signExtend(before.value(register), bits), bits)
                      * (bits / Byte.SIZE);
          case Address.Computed(Value computed) -> value(computed, position);
        };
    Reg base = address.base();
    return truncate(
        (base == null ? 0 : before.value(base)) + index + address.displacement(), address.bits());
  }

  private long scaled(Address.@Nullable Scaled index) {
    return index == null ? 0 : before.value(index.register()) << index.shift();
  }

  private static long apply(Value.Operator operator, long left, long right) {
    return switch (operator) {
      case ADD -> left + right;
      case SUBTRACT -> left - right;
      case AND -> left & right;
      case OR -> left | right;
      case XOR -> left ^ right;
      case MULTIPLY -> left * right;
      case MULTIPLY_HIGH -> Math.unsignedMultiplyHigh(left, right);
      case MULTIPLY_HIGH_SIGNED -> Math.multiplyHigh(left, right);
      case SHIFT_LEFT -> left << right;
      case SHIFT_RIGHT -> left >>> right;
      case SHIFT_RIGHT_SIGNED -> left >> right;
    };
  }

  private static long truncate(long value, int bits) {
    return value & (-1L >>> (Long.SIZE - bits));
  }

  private static long signExtend(long value, int bits) {
    return value << (Long.SIZE - bits) >> (Long.SIZE - bits);
  }
}
