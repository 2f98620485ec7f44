package dev.copal.system.oracle;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import dev.copal.trace.model.Register;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.List;
import java.util.Set;

/** All that may differ between a recording and a native run, and so is copied from the trace. */
final class Inputs {
  /** Some bits of a register. If they are {@code fresh} on each run, the trace must have a row. */
  record Bits(int slot, long mask, boolean fresh) {}

  private static final int FSTAT = 5;
  private static final int GETPID = 39;
  private static final int GETTID = 186;
  private static final int SET_TID_ADDRESS = 218;
  private static final int CLOCK_GETTIME = 228;
  private static final int NEWFSTATAT = 262;
  private static final int GETRANDOM = 318;
  private static final int RSEQ = 334;
  private static final Set<Integer> VARYING_RESULT = Set.of(GETPID, GETTID, SET_TID_ADDRESS);
  private static final Set<Integer> VARYING_MEMORY =
      Set.of(FSTAT, NEWFSTATAT, CLOCK_GETTIME, GETRANDOM);

  private static final int AT_RANDOM = 25;
  private static final long LOW_HALF = 0xffff_ffffL;
  private static final long CARRY = 1;

  private Inputs() {}

  static boolean isRefused(long syscall) {
    return syscall == RSEQ;
  }

  static boolean resultVaries(long syscall) {
    return VARYING_RESULT.contains((int) syscall);
  }

  static boolean memoryVaries(long syscall) {
    return VARYING_MEMORY.contains((int) syscall);
  }

  /** The random bytes on the first stack. */
  static Span randomBytes(Tracee tracee) {
    LongBuffer vector =
        ByteBuffer.wrap(tracee.procFile("auxv")).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
    while (vector.get() != AT_RANDOM) {
      vector.get();
    }
    return new Span(vector.get(), 16);
  }

  /** Counters, random numbers, and which core this is. Ask before the instruction runs. */
  static List<Bits> registersOf(Instruction instruction, Tracee tracee) {
    return switch (instruction.getMnemonic()) {
      case Mnemonic.RDTSC -> List.of(half(Register.RAX, true), half(Register.RDX, false));
      case Mnemonic.RDPRU -> List.of(half(Register.RAX, false), half(Register.RDX, false));
      case Mnemonic.RDTSCP ->
          List.of(half(Register.RAX, true), half(Register.RDX, false), half(Register.RCX, false));
      case Mnemonic.RDRAND, Mnemonic.RDSEED -> {
        int register = instruction.getOp0Register();
        int bits = Operands.sizeOf(register) * Byte.SIZE;
        yield List.of(
            new Bits(Operands.slotOf(register), -1L >>> (Long.SIZE - bits), false),
            new Bits(Register.RFLAGS, CARRY, false));
      }
      case Mnemonic.RDPID -> List.of(half(Operands.slotOf(instruction.getOp0Register()), false));
      case Mnemonic.CPUID -> coreNumbers((int) tracee.get(Register.RAX));
      default -> List.of();
    };
  }

  private static List<Bits> coreNumbers(int leaf) {
    return switch (leaf) {
      case 1 -> List.of(new Bits(Register.RBX, 0xff00_0000L, false));
      case 0xb, 0x1f, 0x8000_0026 -> List.of(half(Register.RDX, false));
      case 0x8000_001e -> List.of(half(Register.RAX, false), new Bits(Register.RBX, 0xff, false));
      default -> List.of();
    };
  }

  private static Bits half(int slot, boolean fresh) {
    return new Bits(slot, LOW_HALF, fresh);
  }
}
