package dev.copal.instrument;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.EncodingKind;
import com.github.icedland.iced.x86.ICRegister;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Register;
import dev.copal.trace.replay.jit.Operand;
import dev.copal.x86.ir.Reg;
import java.util.List;

/** Emits the code that logs registers after one instruction, and changes none. */
final class RegisterEmitter {
  private static final int FXSAVE_STATUS = 2;
  private static final int FXSAVE_TAGS = 4;
  private static final int FXSAVE_ST0 = 32;
  private static final int FXSAVE_ST_BYTES = 16;
  private static final int LOW_VECTORS = 16;
  private static final Operand SCRATCH = Operand.slot(Layout.SCRATCH);

  private final EmitContext context;
  private final Assembler code;

  /** Legacy and VEX code run slowly when mixed, so ours is of the guest's kind. */
  private final boolean legacy;

  private boolean x87Saved;

  RegisterEmitter(EmitContext context, Instruction instruction) {
    this.context = context;
    this.code = context.code;
    this.legacy = instruction.getEncoding() == EncodingKind.LEGACY;
  }

  /** Logs the capture at an index, and maybe some after it. Returns how many it took. */
  int emit(List<Capture> captures, int index) {
    Capture.RegisterAfter capture = (Capture.RegisterAfter) captures.get(index);
    Reg register = capture.register();
    Operand word = context.log(capture.word());
    switch (register.bank()) {
      case GENERAL -> code.store(word, register.number());
      case FLAGS -> context.storeFlags(word);
      case FS_BASE -> base(Code.RDFSBASE_R64, word);
      case GS_BASE -> base(Code.RDGSBASE_R64, word);
      case MXCSR -> code.encode(Instruction.create(Code.STMXCSR_M32, Assembler.iced(word)));
      case MASK -> store(Code.VEX_KMOVQ_M64_KR, word, Register.K0 + register.number());
      case X87_CONTROL -> x87(0, word, Short.BYTES);
      case X87_STATUS -> x87(FXSAVE_STATUS, word, Short.BYTES);
      case X87_TAGS -> x87(FXSAVE_TAGS, word, Byte.BYTES);
      case X87 ->
          x87(
              FXSAVE_ST0 + register.number() * FXSAVE_ST_BYTES + capture.lane() * Long.BYTES,
              word,
              Long.BYTES);
      case VECTOR -> {
        return vector(capture, Integer.highestOneBit(lanesInARow(captures, index)));
      }
    }
    return 1;
  }

  private static int lanesInARow(List<Capture> captures, int index) {
    Capture.RegisterAfter first = (Capture.RegisterAfter) captures.get(index);
    int count = 1;
    while (first.lane() == 0
        && index + count < captures.size()
        && captures
            .get(index + count)
            .equals(new Capture.RegisterAfter(first.word() + count, first.register(), count))) {
      count++;
    }
    return count;
  }

  private int vector(Capture.RegisterAfter capture, int lanes) {
    int number = capture.register().number();
    Operand word = context.log(capture.word());
    if (capture.lane() == 0) {
      storeLanes(word, number, lanes);
    } else {
      storeLanes(SCRATCH, number, 2 * Integer.highestOneBit(capture.lane()));
      context.copy(SCRATCH.plus(capture.lane() * Long.BYTES), word, Long.BYTES);
      x87Saved = false;
    }
    return lanes;
  }

  private void storeLanes(Operand to, int number, int lanes) {
    boolean high = number >= LOW_VECTORS;
    switch (lanes) {
      case 1 ->
          store(
              legacy
                  ? Code.MOVQ_XMMM64_XMM
                  : high ? Code.EVEX_VMOVQ_XMMM64_XMM : Code.VEX_VMOVQ_XMMM64_XMM,
              to,
              Register.XMM0 + number);
      case 2 ->
          store(
              legacy
                  ? Code.MOVUPS_XMMM128_XMM
                  : high ? Code.EVEX_VMOVUPS_XMMM128_K1Z_XMM : Code.VEX_VMOVUPS_XMMM128_XMM,
              to,
              Register.XMM0 + number);
      case 4 ->
          store(
              high ? Code.EVEX_VMOVUPS_YMMM256_K1Z_YMM : Code.VEX_VMOVUPS_YMMM256_YMM,
              to,
              Register.YMM0 + number);
      default -> store(Code.EVEX_VMOVUPS_ZMMM512_K1Z_ZMM, to, Register.ZMM0 + number);
    }
  }

  private void store(int opcode, Operand to, int register) {
    code.encode(Instruction.create(opcode, Assembler.iced(to), new ICRegister(register)));
  }

  private void base(int opcode, Operand word) {
    code.encode(Instruction.create(opcode, Assembler.iced(context.value())));
    code.store(word, context.value());
  }

  /** fxsave is the one way to read x87 state that neither changes it nor raises its exceptions. */
  void saveX87() {
    if (!x87Saved) {
      code.encode(Instruction.create(Code.FXSAVE64_M512BYTE, Assembler.iced(SCRATCH)));
      x87Saved = true;
    }
  }

  private void x87(int offset, Operand word, int size) {
    saveX87();
    context.copy(SCRATCH.plus(offset), word, size);
  }
}
