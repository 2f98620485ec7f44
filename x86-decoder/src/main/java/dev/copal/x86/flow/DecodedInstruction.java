package dev.copal.x86.flow;

import com.github.icedland.iced.x86.info.InstructionInfo;
import com.github.icedland.iced.x86.info.InstructionInfoFactory;
import com.github.icedland.iced.x86.info.UsedMemory;
import com.github.icedland.iced.x86.info.UsedRegister;
import dev.copal.x86.Disassembler;
import dev.copal.x86.ir.Lifted;
import dev.copal.x86.ir.Reg;
import dev.copal.x86.ir.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What all executions of an instruction have in common. Thread-safe, and worth caching. */
public final class DecodedInstruction {
  /** The registers and memory that iced-x86 says it uses, implicit ones included. */
  record Uses(List<UsedRegister> registers, List<UsedMemory> memory) {}

  final Lifted lifted;
  private volatile @Nullable Uses uses;

  DecodedInstruction(Lifted lifted) {
    this.lifted = lifted;
  }

  /** The data flow of the execution that led from one state to the other. It reads neither yet. */
  public DataFlow flow(MachineState before, MachineState after) {
    return new DataFlow(new Execution(this, before, after));
  }

  /** The registers of which it may write some part, except the instruction pointer. */
  public List<Reg> writtenRegisters() {
    List<Reg> written = new ArrayList<>();
    for (Statement statement : lifted.statements()) {
      switch (statement) {
        case Statement.Put put -> written.add(put.register());
        case Statement.SetFlags _, Statement.MergeFlags _ -> written.add(Reg.FLAGS);
        default -> {}
      }
    }
    return written;
  }

  /** Its name in the manual, in upper case and without prefixes. */
  public String mnemonic() {
    return Disassembler.mnemonic(lifted.decoded());
  }

  /** Its IR. */
  public Lifted lifted() {
    return lifted;
  }

  /** Its disassembly. */
  public String text() {
    return Disassembler.text(lifted.decoded());
  }

  Uses uses() {
    Uses known = uses;
    if (known == null) {
      InstructionInfo info = new InstructionInfoFactory().getInfo(lifted.decoded());
      known = new Uses(new ArrayList<>(), new ArrayList<>());
      info.getUsedRegisters().forEach(known.registers::add);
      info.getUsedMemory().forEach(known.memory::add);
      uses = known;
    }
    return known;
  }
}
