package dev.copal.dbt.run;

import com.github.icedland.iced.x86.Mnemonic;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.guest.CodeCache;
import dev.copal.dbt.guest.SharedLog;
import dev.copal.dbt.guest.Task;
import dev.copal.instrument.Layout;
import dev.copal.instrument.Translator;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.MemoryObject;
import dev.copal.x86.RepeatLifter;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import dev.copal.x86.ir.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What an instruction may leave behind although it faults. */
public final class PartialEffects {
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
      if (instruction.pc() != task.pc() || loggedElements(context, task, placed, stoppedAt)) {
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
      RecorderContext context, Task task, CodeCache.PlacedBlock placed, long stoppedAt) {
    long[] record =
        elementsDone(
            context.translator(),
            context.sharedLog(),
            () -> context.registers().all(task),
            placed,
            task.pc(),
            stoppedAt);
    if (record != null) {
      context.log().addIfLight(() -> new Event.Unfinished(0, 0));
      context.log().append(record);
    }
    return record != null;
  }

  /** The record of what a gather or scatter at a pc did before it faulted, if it did anything. */
  public static long @Nullable [] elementsDone(
      Translator translator,
      SharedLog shared,
      Supplier<long[]> registers,
      CodeCache.PlacedBlock placed,
      long pc,
      long stoppedAt) {
    Block block = placed.translation().block();
    Lifted instruction =
        translator.lift(block).stream().filter(each -> each.pc() == pc).findAny().orElse(null);
    if (instruction == null || !instruction.decoded().isVsib()) {
      return null;
    }
    // If our own code faulted on the way to the instruction, the mask has not been noted.
    int at = (int) (stoppedAt - placed.address());
    byte[] faulted =
        Arrays.copyOfRange(placed.translation().code(), at, at + instruction.code().length);
    if (!Arrays.equals(faulted, instruction.code())) {
      return null;
    }
    Block.Origin start = block.origin();
    long offset = start.object() == MemoryObject.NONE ? 0 : start.offset() + pc - start.pc();
    return translator.elementsDone(
        new Block.Origin(pc, start.object(), offset),
        instruction,
        shared.get(Layout.ENABLED_ELEMENTS),
        registers.get());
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
