package dev.copal.program.origin;

import dev.copal.index.Recording;
import dev.copal.trace.model.GuestThread;
import dev.copal.x86.flow.DataFlow;
import dev.copal.x86.flow.DecodedInstruction;
import dev.copal.x86.flow.Location;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * An instruction at one time of a recording: the decoder's data flow, in the terms of the trace.
 */
final class ExecutedInstruction {
  private final DecodedInstruction instruction;
  private final RecordedState before;
  private final DataFlow flow;

  ExecutedInstruction(
      Recording recording, DecodedInstruction instruction, GuestThread thread, long time) {
    this.instruction = instruction;
    before = stateAt(recording, thread, time);
    flow = instruction.flow(before, stateAt(recording, thread, time + 1));
  }

  /**
   * Says where the instruction took each byte that it may have written.
   *
   * @param asked the bytes of interest, which decide whether a shift or a mask counts as a copy
   */
  Function<Cell, Source> sources(Collection<Cell> asked) {
    Predicate<Location> isAsked = location -> asked.contains(before.cellOf(location));
    return cell ->
        before.sourceOf(
            cell.slot() == Place.RIP.slot()
                ? flow.sourceOfNextPc(cell.byteInRegister())
                : flow.sourceOf(RecordedState.locationOf(cell), isAsked),
            null);
  }

  List<Input> inputs() {
    return flow.inputs().stream().map(this::input).toList();
  }

  Attempt attempt() {
    return new Attempt(
        instruction.text(),
        instruction.mnemonic(),
        flow.operands().stream().map(before::placeOf).toList(),
        flow.memoryAccesses().stream().map(this::reach).toList(),
        inputs());
  }

  private Attempt.Reach reach(DataFlow.MemoryAccess access) {
    return new Attempt.Reach(
        access.address(),
        access.size(),
        access.writes(),
        access.base() == null ? null : input(access.base()),
        access.index() == null ? null : input(access.index()),
        access.scale());
  }

  private Input input(DataFlow.Read read) {
    Place place = before.placeOf(read.span());
    return new Input(place, read.name(), before.bytesAt(place), read.forAddress());
  }

  private static RecordedState stateAt(Recording recording, GuestThread thread, long time) {
    return new RecordedState(
        recording.memory(),
        thread,
        time,
        () -> Objects.requireNonNull(recording.registers().of(thread.tid(), time)));
  }
}
