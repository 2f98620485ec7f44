package dev.copal.x86;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.dec.CodeReader;
import com.github.icedland.iced.x86.dec.Decoder;
import com.github.icedland.iced.x86.dec.DecoderError;
import com.github.icedland.iced.x86.info.InstructionInfoFactory;
import com.github.icedland.iced.x86.info.UsedRegister;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.IrChecker;
import dev.copal.x86.ir.Lifted;
import dev.copal.x86.ir.Reg;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Translates machine code to checked IR, one instruction at a time. Not thread-safe. */
public final class Lifter {
  /** Bytes of an xsave area that an instruction read or wrote. */
  public record StateAccess(boolean write, int offset, int size) {}

  private final int vectorLanes;
  private final boolean wideFarPointers;
  private final boolean spellOut;
  private final InstructionInfoFactory infos = new InstructionInfoFactory();
  private final Source source = new Source();
  private final Decoder decoder = new Decoder(Long.SIZE, source);

  /** A lifter that reads code as Intel's CPUs do. */
  public Lifter(int vectorBytes, boolean spellOut) {
    this(vectorBytes, true, spellOut);
  }

  /**
   * A lifter for one kind of CPU.
   *
   * @param vectorBytes the width of its vector registers
   * @param wideFarPointers whether its {@code lfs}, {@code lgs} and {@code lss} heed REX.W
   * @param spellOut whether to give results as expressions where it can, or leave all to the CPU
   */
  public Lifter(int vectorBytes, boolean wideFarPointers, boolean spellOut) {
    this.vectorLanes = vectorBytes / Long.BYTES;
    this.wideFarPointers = wideFarPointers;
    this.spellOut = spellOut;
  }

  /** The instruction at an offset of some code, or null if the code ends inside it. */
  public @Nullable Lifted lift(byte[] code, int offset, long pc) {
    source.code = code;
    source.position = offset;
    decoder.setIP(pc);
    Instruction instruction = decoder.decode();
    if (decoder.getLastError() == DecoderError.NO_MORE_BYTES) {
      return null;
    }
    if (!wideFarPointers) {
      narrowFarPointer(instruction);
    }
    return lift(instruction, Arrays.copyOfRange(code, offset, offset + instruction.getLength()));
  }

  private Lifted lift(Instruction instruction, byte[] bytes) {
    IrBuilder out = start(instruction);
    Control control = instruction.isInvalid() ? new Control.Undecodable() : ControlLifter.lift(out);
    if (control instanceof Control.Next
        && !(spellOut && (IntegerLifter.lift(out) || VectorMoveLifter.lift(out)))) {
      OpaqueLifter.lift(out);
    }
    return finish(out, bytes, control);
  }

  /**
   * The same instruction as if it had no {@code lock} prefix. Most locked updates are left to the
   * CPU, because a recorder's own load could race with them. An analysis has no such concern, and
   * gets their results spelled out from here.
   */
  public Lifted withoutLock(Lifted locked) {
    Instruction plain = locked.decoded().copy();
    plain.setLockPrefix(false);
    return locked.with(lift(plain, locked.code()).statements(), locked.control());
  }

  /**
   * The IR of one iteration of a {@code rep} instruction, which does one element. Its decoded form
   * has no prefix.
   */
  public Lifted round(Lifted repeat) {
    Instruction once = repeat.decoded().copy();
    once.setRepPrefix(false);
    once.setRepnePrefix(false);
    IrBuilder out = start(once);
    RepeatLifter.round(out);
    return IrChecker.check(
        new Lifted(
            once,
            repeat.code(),
            out.statements,
            Control.NEXT,
            repeat.inputs(),
            repeat.generalRegisters()));
  }

  /**
   * The IR of an iteration of a {@code rep} instruction that does {@code size} bytes at once. See
   * {@link RepeatLifter#hasBulkRounds}.
   */
  public Lifted bulkRound(Lifted repeat, int size) {
    IrBuilder out = start(repeat.decoded());
    RepeatLifter.bulkRound(out, size);
    return IrChecker.check(repeat.with(out.statements, Control.NEXT));
  }

  /** An instruction of the xsave family, now that the bytes that it touched are known. */
  public Lifted stateTransfer(Lifted transfer, List<StateAccess> accesses) {
    IrBuilder out = start(transfer.decoded());
    for (StateAccess access : accesses) {
      out.opaqueAccess(access.write(), out.memory().plus(access.offset()), access.size());
    }
    OpaqueLifter.liftRegisters(out);
    return IrChecker.check(transfer.with(out.statements, transfer.control()));
  }

  private static void narrowFarPointer(Instruction instruction) {
    switch (instruction.getCode()) {
      case Code.LFS_R64_M1664 -> instruction.setCode(Code.LFS_R32_M1632);
      case Code.LGS_R64_M1664 -> instruction.setCode(Code.LGS_R32_M1632);
      case Code.LSS_R64_M1664 -> instruction.setCode(Code.LSS_R32_M1632);
      default -> {
        return;
      }
    }
    instruction.setOp0Register(Register.getFullRegister32(instruction.getOp0Register()));
  }

  private IrBuilder start(Instruction instruction) {
    return new IrBuilder(instruction, infos.getInfo(instruction), vectorLanes);
  }

  private static Lifted finish(IrBuilder out, byte[] bytes, Control control) {
    List<Reg> inputs = new ArrayList<>(2);
    int general = 0;
    for (UsedRegister used : out.info.getUsedRegisters()) {
      Reg register = OperandInfo.fullRegister(used.getRegister());
      if (register != null && register.bank() == Reg.Bank.GENERAL) {
        general |= 1 << register.number();
      }
      if (register != null && OperandInfo.reads(used.getAccess()) && !inputs.contains(register)) {
        inputs.add(register);
      }
    }
    if (out.instruction.getRflagsRead() != 0) {
      inputs.add(Reg.FLAGS);
    }
    return IrChecker.check(
        new Lifted(out.instruction, bytes, out.statements, control, inputs, general));
  }

  private static final class Source extends CodeReader {
    byte[] code = {};
    int position;

    @Override
    public int readByte() {
      return position < code.length ? Byte.toUnsignedInt(code[position++]) : -1;
    }
  }
}
