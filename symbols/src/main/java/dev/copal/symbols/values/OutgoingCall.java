package dev.copal.symbols.values;

import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.dwarf.expression.Location;
import java.io.ByteArrayOutputStream;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/**
 * Makes one call by the System V convention: puts each argument in its place, and finds the result.
 */
public final class OutgoingCall {
  private static final int RAX = 0;
  private static final int RDX = 1;
  private static final int ST0 = 33;
  private static final int LARGEST_VALUE = 1 << 16;

  private final Machine machine;
  private final EvaluationContext frame;
  private final Map<Integer, byte[]> registers = new HashMap<>();
  private final ByteArrayOutputStream stack = new ByteArrayOutputStream();
  private int integers;
  private int vectors;

  private OutgoingCall(Machine machine, EvaluationContext frame) {
    this.machine = machine;
    this.frame = frame;
  }

  /**
   * Calls the function at an address.
   *
   * @param arguments each of the type that the function takes
   * @throws IllegalArgumentException with a message for the user
   */
  public static Value make(
      long function,
      List<Value> arguments,
      DataType result,
      Machine machine,
      EvaluationContext frame) {
    return new OutgoingCall(machine, frame).make(function, arguments, Layouts.at(result, frame));
  }

  /** The address of a value, or if it has none, that of a copy. */
  public static long addressOf(Value value, Machine machine) {
    return value.location() instanceof Location.Memory memory && value.bitField() == null
        ? memory.address()
        : machine.store(bytesOf(value));
  }

  private Value make(long function, List<Value> arguments, Value result) {
    PassingClass passing =
        result.kind() == Value.Kind.VOID
            ? new PassingClass.InRegisters(List.of())
            : classOf(result);
    long place = 0;
    if (passing == PassingClass.Plain.ON_STACK || passing == PassingClass.Plain.BY_REFERENCE) {
      place = machine.store(new byte[sizeOf(result)]);
      passWord(place);
    } else if (passing == PassingClass.Plain.X87 && result.kind() == Value.Kind.COMPLEX) {
      throw unsupported(result);
    }
    arguments.forEach(this::pass);
    // A function with a variable number of arguments is told how many are in vector registers.
    registers.put(RAX, bytesOf(BigInteger.valueOf(vectors), Long.BYTES));
    IntFunction<byte[]> returned = machine.call(function, registers, stack.toByteArray());
    return result.other(
        result.type(),
        passing instanceof PassingClass.InRegisters(List<Boolean> words)
            ? gather(words, returned)
            : passing == PassingClass.Plain.X87
                ? Location.Bits.of(Arrays.copyOf(returned.apply(ST0), sizeOf(result)))
                : frame.memory(place));
  }

  private void pass(Value argument) {
    PassingClass passing = classOf(argument);
    if (passing == PassingClass.Plain.BY_REFERENCE) {
      // It is the caller that would copy and destroy it, and all changes are thrown away anyhow.
      passWord(addressOf(argument, machine));
    } else {
      place(bytesOf(argument), passing, argument.type());
    }
  }

  private void passWord(long word) {
    place(
        bytesOf(BigInteger.valueOf(word), Long.BYTES),
        new PassingClass.InRegisters(List.of(true)),
        DataType.Builtin.LONG);
  }

  private void place(byte[] bytes, PassingClass passing, DataType type) {
    if (passing instanceof PassingClass.InRegisters(List<Boolean> words)
        && integers + Collections.frequency(words, true)
            <= CallingConvention.INTEGER_REGISTERS.size()
        && vectors + Collections.frequency(words, false) <= CallingConvention.VECTOR_REGISTERS) {
      for (int i = 0; i < words.size(); i++) {
        registers.put(
            words.get(i)
                ? CallingConvention.INTEGER_REGISTERS.get(integers++)
                : CallingConvention.XMM0 + vectors++,
            Arrays.copyOfRange(bytes, i * Long.BYTES, (i + 1) * Long.BYTES));
      }
    } else {
      stack.writeBytes(new byte[(int) Layouts.aligned(stack.size(), type, frame) - stack.size()]);
      stack.writeBytes(bytes);
    }
  }

  private static Location gather(List<Boolean> words, IntFunction<byte[]> returned) {
    ByteBuffer bytes = ByteBuffer.allocate(2 * Long.BYTES);
    int integer = 0;
    int vector = 0;
    for (boolean isInteger : words) {
      bytes.put(
          returned.apply(
              !isInteger ? CallingConvention.XMM0 + vector++ : integer++ == 0 ? RAX : RDX),
          0,
          Long.BYTES);
    }
    return Location.Bits.of(bytes.array());
  }

  private PassingClass classOf(Value value) {
    PassingClass passing = Classifier.classify(value.type(), frame);
    if (passing == PassingClass.Plain.UNKNOWN) {
      throw unsupported(value);
    }
    return passing;
  }

  /** In whole words. A narrow integer is extended, which code from clang relies on. */
  private static byte[] bytesOf(Value value) {
    int size = value.bitField() != null ? Long.BYTES : sizeOf(value);
    return bytesOf(
        value.kind() == Value.Kind.INTEGER
            ? value.integer()
            : value.location().bits(0, size * Byte.SIZE),
        Math.ceilDiv(size, Long.BYTES) * Long.BYTES);
  }

  private static byte[] bytesOf(BigInteger bits, int size) {
    byte[] bigEndian = bits.toByteArray();
    byte[] bytes = new byte[size];
    for (int i = 0; i < size; i++) {
      bytes[i] =
          i < bigEndian.length ? bigEndian[bigEndian.length - 1 - i] : (byte) (bits.signum() >> 1);
    }
    return bytes;
  }

  private static int sizeOf(Value value) {
    if (value.size() <= 0 || value.size() > LARGEST_VALUE) {
      throw unsupported(value);
    }
    return (int) value.size();
  }

  private static IllegalArgumentException unsupported(Value value) {
    return new IllegalArgumentException(
        "a value of type " + value.typeName() + " cannot be passed to or from a function");
  }
}
