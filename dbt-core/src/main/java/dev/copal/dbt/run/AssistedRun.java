package dev.copal.dbt.run;

import dev.copal.dbt.context.EffectiveAddress;
import dev.copal.dbt.context.RegisterReader;
import dev.copal.dbt.context.XsaveArea;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.HostCpu;
import dev.copal.instrument.Translator;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.x86.Lifter;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.LongUnaryOperator;

/**
 * A run of an assisted instruction that has just ended. That is one such as {@code xsave}, whose
 * record only the tracer can make.
 */
public final class AssistedRun {
  private final Task task;
  private final Lifted instruction;
  private final List<Lifter.StateAccess> accesses;
  private final long area;

  public AssistedRun(Task task, Lifted instruction, HostCpu cpu) {
    this.task = task;
    this.instruction = instruction;
    if (instruction.control() instanceof Control.StateTransfer transfer) {
      long[] slots = RegisterReader.general(task.registers());
      area = EffectiveAddress.of(transfer.area(), slots);
      ByteBuffer header =
          task.space().memory.padded(area + XsaveArea.HEADER_AT, XsaveArea.HEADER_BYTES);
      accesses = XsaveArea.accesses(instruction, slots, header, cpu);
    } else {
      area = 0;
      accesses = List.of();
    }
  }

  boolean saves() {
    return instruction.control() instanceof Control.StateTransfer state && state.saves();
  }

  Event.Saved saved() {
    GuestMemory memory = task.space().memory;
    return new Event.Saved(
        accesses.stream()
            .filter(Lifter.StateAccess::write)
            .map(
                access ->
                    new Change.MemoryWrite(
                        area + access.offset(), memory.read(area + access.offset(), access.size())))
            .toList());
  }

  /** {@code formerHeader} is the value of {@link Layout#FORMER_HEADER}. */
  public long[] record(
      Translator translator, Block.Origin origin, RegisterReader registers, long formerHeader) {
    long[] slots =
        accesses.isEmpty() || saves()
            ? RegisterReader.general(task.registers())
            : registers.all(task);
    LongUnaryOperator now =
        accesses.isEmpty() ? _ -> 0 : XsaveArea.contents(task.space().memory, area, accesses);
    return translator.complete(
        origin, instruction, accesses, slots, saves() ? _ -> formerHeader : now, now);
  }
}
