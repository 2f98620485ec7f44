package dev.copal.program.divert;

import dev.copal.index.lookup.ThreadState;
import dev.copal.program.values.ChangedMemory;
import dev.copal.program.values.Variables;
import dev.copal.symbols.values.Machine;
import dev.copal.trace.model.Register;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs the calls of one expression. Its copy of the process is made when the first needs it. */
final class ExpressionMachine implements Machine, ChangedMemory, AutoCloseable {
  /** As much as any argument needs. */
  private static final int ALIGNMENT = 64;

  private final Supplier<ProcessCopy> opener;
  private final Supplier<ThreadState> recorded;
  private @Nullable ProcessCopy copy;
  private boolean closed;

  /** The lowest address of the stack that is in use. */
  private long top;

  ExpressionMachine(Supplier<ProcessCopy> opener, Supplier<ThreadState> recorded) {
    this.opener = opener;
    this.recorded = recorded;
  }

  @Override
  public boolean differs() {
    return copy != null;
  }

  @Override
  public byte @Nullable [] read(long address, int size) {
    byte[] bytes = closed ? null : copy().read(address, size);
    return bytes != null && bytes.length == size ? bytes : null;
  }

  @Override
  public long store(byte[] bytes) {
    copy();
    top = (top - bytes.length) & -ALIGNMENT;
    write(top, bytes);
    return top;
  }

  @Override
  public IntFunction<byte[]> call(long function, Map<Integer, byte[]> registers, byte[] stack) {
    long[] slots = recorded.get().slots().clone();
    registers.forEach(
        (number, bytes) ->
            slots[Objects.requireNonNull(Register.named(Variables.nameOf(number))).slot()] =
                ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getLong());
    slots[Register.RSP] = store(stack) - Long.BYTES;
    // It returns into the stack, where no code runs.
    write(slots[Register.RSP], ProcessCopy.bytesOf(slots[Register.RSP]));
    ThreadState returned = copy().call(new ThreadState(function, slots));
    return number -> Objects.requireNonNull(Variables.read(returned, number));
  }

  @Override
  public void close() {
    if (copy != null && !closed) {
      copy.close();
    }
    closed = true;
  }

  private ProcessCopy copy() {
    if (copy == null) {
      copy = opener.get();
      top = recorded.get().slots()[Register.RSP] - ProcessCopy.RED_ZONE;
    }
    return copy;
  }

  private void write(long address, byte[] bytes) {
    if (!copy().write(address, bytes)) {
      throw new CallStopped(ProcessCopy.NO_ROOM);
    }
  }
}
