package dev.copal.x86.flow;

import dev.copal.x86.ir.Reg;

/**
 * A thread's registers and memory at one moment. The flow asks only for what a rule depends on,
 * such as an address, a condition or a shuffle's control bytes, so an implementation may load
 * lazily.
 */
public interface MachineState {
  /** 64 bits of a register. The x87 registers are numbered from the top of their stack. */
  long lane(Reg register, int lane);

  /** Some bytes of memory. A byte that is not known reads as 0. */
  byte[] read(long address, int size);

  /** The low 64 bits of a register. */
  default long value(Reg register) {
    return lane(register, 0);
  }

  default byte byteAt(Location location) {
    Reg register = location.register();
    if (register == null) {
      return read(location.offset(), 1)[0];
    }
    int index = location.index();
    return (byte) (lane(register, index / Long.BYTES) >>> (index % Long.BYTES * Byte.SIZE));
  }
}
