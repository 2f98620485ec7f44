package dev.copal.dbt.run;

import com.github.icedland.iced.x86.Mnemonic;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.guest.CodeCache;
import dev.copal.dbt.guest.Task;
import dev.copal.instrument.Layout;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.MemoryObject;
import dev.copal.x86.RepeatLifter;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import dev.copal.x86.ir.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** What an instruction may leave behind although it faults. */
final class PartialEffects {
  private PartialEffects() {}

  /**
   * For the instruction of a block at which a thread has faulted. Nearly always nothing. The
   * elements that a gather or scatter did are not returned: they are logged here, as an execution.
   */
  static List<Change> of(
      RecorderContext context,
      Task task,
      CodeCache.PlacedBlock placed,
      List<Lifted> block,
      long stoppedAt,
      long faultAddress) {
    List<Change> changes = new ArrayList<>();
    for (Lifted instruction : block) {
      if (instruction.pc() != task.pc()
          || loggedElements(context, task, placed, instruction, stoppedAt)) {
        continue;
      }
      if (changesRegisters(instruction)) {
        changes.add(new Change.RegistersSet(context.registers().all(task), false));
      }
      if (instruction.decoded().getMnemonic() == Mnemonic.ENTER) {
        new FaultedEnter(task, instruction.decoded(), faultAddress).noteWrites(changes);
      }
    }
    return changes;
  }

  private static boolean loggedElements(
      RecorderContext context,
      Task task,
      CodeCache.PlacedBlock placed,
      Lifted instruction,
      long stoppedAt) {
    if (!instruction.decoded().isVsib()) {
      return false;
    }
    // If our own code faulted on the way to the instruction, the mask has not been noted.
    int at = (int) (stoppedAt - placed.address());
    byte[] faulted =
        Arrays.copyOfRange(placed.translation().code(), at, at + instruction.code().length);
    if (!Arrays.equals(faulted, instruction.code())) {
      return false;
    }
    Block.Origin start = placed.translation().block().origin();
    long offset = start.object() == MemoryObject.NONE ? 0 : start.offset() + task.pc() - start.pc();
    Block.Origin origin = new Block.Origin(task.pc(), start.object(), offset);
    long enabled = context.sharedLog().get(Layout.ENABLED_ELEMENTS);
    long[] registers = context.registers().all(task);
    long[] record = context.translator().elementsDone(origin, instruction, enabled, registers);
    if (record != null) {
      context.log().append(record);
    }
    return record != null;
  }

  /**
   * A gather may tidy its mask before its first element and a {@code rep} its 32-bit registers, a
   * floating-point exception sets its flag, and a fault in restoring state may leave some restored.
   */
  private static boolean changesRegisters(Lifted instruction) {
    return instruction.control() instanceof Control.StateTransfer
        || (instruction.control() instanceof Control.Repeat
            && RepeatLifter.isNarrow(instruction.decoded()))
        || instruction.statements().stream()
            .anyMatch(
                statement ->
                    statement instanceof Statement.ElementAccess
                        || (statement instanceof Statement.Put put
                            && put.certainty() == Statement.Certainty.IF_CHANGED));
  }
}
