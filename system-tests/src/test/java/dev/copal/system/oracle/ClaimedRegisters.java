package dev.copal.system.oracle;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.Register;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.stream.Collectors;

/** The registers as a trace's rows have them so far. */
final class ClaimedRegisters {
  static final long TRAP_FLAG = 1 << 8;
  private static final long RESUME_FLAG = 1 << 16;

  /** The CPU holds this bit at 1, but the kernel's first rflags for a program lacks it. */
  private static final long FIXED_FLAG = 1 << 1;

  private final long[] claimed = new long[Register.SLOTS];
  private final long[] actual = new long[Register.SLOTS];

  long get(int slot) {
    return claimed[slot];
  }

  void apply(Tick tick) {
    switch (tick) {
      case Tick.Executed executed -> executed.registers().forEach(this::apply);
      case Tick.Kernel kernel -> kernel.changes().forEach(this::apply);
    }
  }

  void compareWith(Tracee tracee) {
    tracee.registers(actual);
    actual[Register.RFLAGS] &= ~(TRAP_FLAG | RESUME_FLAG | FIXED_FLAG);
    actual[Register.RFLAGS] |= claimed[Register.RFLAGS] & FIXED_FLAG;
    if (!Arrays.equals(claimed, actual)) {
      throw new Disagreement(
          "%s",
          Register.on(64).stream()
              .filter(register -> !register.same(claimed, actual))
              .map(this::difference)
              .collect(Collectors.joining("\n")));
    }
  }

  private String difference(Register register) {
    return "%s is %s in the trace but %s on the CPU"
        .formatted(register.name(), hex(register, claimed), hex(register, actual));
  }

  private static String hex(Register register, long[] slots) {
    StringBuilder digits = new StringBuilder();
    for (int i = register.slots() - 1; i >= 0; i--) {
      digits.append(HexFormat.of().toHexDigits(slots[register.slot() + i]));
    }
    return "0x" + digits.toString().replaceFirst("^0+(?=.)", "");
  }

  private void apply(Tick.Assigned row) {
    Register register = Register.at(row.slot());
    if (register.slot() != row.slot() || register.size() != row.bytes().length) {
      throw new Disagreement("a row of %d bytes for %s", row.bytes().length, register.name());
    }
    Arrays.fill(claimed, row.slot(), row.slot() + register.slots(), 0);
    for (int i = 0; i < register.size(); i++) {
      claimed[row.slot() + i / Long.BYTES] |=
          Byte.toUnsignedLong(row.bytes()[i]) << (i % Long.BYTES * Byte.SIZE);
    }
  }

  private void apply(Change change) {
    if (change instanceof Change.RegisterWrite(int slot, long value)) {
      claimed[slot] = value;
    } else if (change instanceof Change.RegistersSet set) {
      System.arraycopy(set.registers(), 0, claimed, 0, Register.SLOTS);
    }
  }
}
