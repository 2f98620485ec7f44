package dev.copal.diagnosis.why;

import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Fault;
import dev.copal.diagnosis.findings.Role;
import dev.copal.diagnosis.findings.Topic;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.Tick;
import dev.copal.index.lookup.memory.Access;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.origin.Input;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import dev.copal.symbols.types.Local;
import dev.copal.trace.model.Register;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds the write that destroyed a return address or a stack protector's canary. */
final class SmashedStack {
  private static final int CANARY_AT = 0x28;

  private final Inquiry inquiry;
  private final Scene scene;

  SmashedStack(Inquiry inquiry) {
    this.inquiry = inquiry;
    scene = inquiry.scene;
  }

  void returnAddress(Place.InMemory slot, Tick ret) {
    List<StackFrame> stack = scene.stack(ret);
    StackFrame frame = stack.isEmpty() ? null : outermostWith(stack, stack.getFirst());
    StackFrame.Activation activation = frame == null ? null : frame.activation();
    if (frame != null
        && activation != null
        && activation.cfa().orElse(0) == slot.address() + Long.BYTES) {
      long entry = Math.max(Scene.entryTime(frame), scene.recording.firstTime());
      blameWrite(slot, entry, scene.value(slot, entry), frame, Role.RETURN_ADDRESS, ret);
    } else if (activation != null && activation.cfa().isPresent()) {
      Place sp = Scene.registerPlace(ret.thread(), Register.RSP);
      inquiry.blame(
          new BadValue(inquiry).follow(Role.STACK_POINTER, sp, ret.time(), BadValue.Use.POINTER));
    } else {
      inquiry.blame(
          new BadValue(inquiry)
              .follow(Role.RETURN_ADDRESS, slot, ret.time(), BadValue.Use.POINTER));
    }
  }

  /** The failure is at the call of {@code __stack_chk_fail}, just after the canary was compared. */
  Fault canary() {
    List<StackFrame> stack = inquiry.stack();
    StackFrame frame = outermostWith(stack, stack.getFirst());
    long canaryAddress =
        scene.register(inquiry.thread(), Register.FS_BASE, inquiry.time()) + CANARY_AT;
    long canary =
        scene.value(new Place.InMemory(inquiry.space(), canaryAddress, Long.BYTES), inquiry.time());
    Place flags = Scene.registerPlace(inquiry.thread(), Register.RFLAGS);
    for (OriginStep test : scene.origins.of(flags, inquiry.time(), 1)) {
      for (Input input : scene.origins.inputsOf(test.tick())) {
        if (!input.forAddress()
            && input.value() != canary
            && slotOf(input, test) instanceof Place.InMemory slot) {
          blameWrite(slot, Scene.entryTime(frame), canary, frame, Role.CANARY, test.tick());
        }
      }
    }
    return new Fault.SmashedCanary(frame.place().function());
  }

  private @Nullable Place slotOf(Input input, OriginStep test) {
    return input.place() instanceof Place.InMemory
        ? input.place()
        : scene.origins.of(input.place(), test.time(), 1).getFirst().from();
  }

  /** Blames the last write that took a slot from its right value. */
  private void blameWrite(
      Place.InMemory slot, long since, long right, StackFrame frame, Role what, Tick user) {
    Memory memory = scene.recording.memory();
    Access write = memory.lastWrite(slot.space(), slot.address(), Long.BYTES, user.time());
    while (write != null && write.time() >= since && scene.value(slot, write.time()) != right) {
      write = memory.lastWrite(slot.space(), slot.address(), Long.BYTES, write.time());
    }
    if (write != null && write.time() >= since) {
      inquiry.blame(
          scene.moment(
              write.tick(),
              new Action.OverwritesFrame(
                  scene.libraryCall(write.tick()), what, frame.place().function())));
      describe(slot.address(), write.tick(), what);
    }
    new BadValue(inquiry).follow(Role.VALUE, slot, user.time(), BadValue.Use.NUMBER);
    inquiry.suggestHistory(slot.address(), Long.BYTES);
  }

  private void describe(long address, Tick writer, Role what) {
    StackFrame frame = scene.addresses.stacks().frameHolding(address, writer);
    Local array =
        frame == null
            ? null
            : scene
                .addresses
                .stacks()
                .localsInMemory(frame, writer)
                .filter(
                    local ->
                        local.address().getAsLong() + local.size() <= address
                            && local.size() > Long.BYTES)
                .max(Comparator.comparingLong(local -> local.address().getAsLong()))
                .orElse(null);
    if (array != null) {
      long distance = address - array.address().getAsLong() - array.size();
      inquiry.add(new Topic.PastArray(address, what, distance, array), List.of());
    }
  }

  /** The function that a frame is inlined in, or itself. */
  private static StackFrame outermostWith(List<StackFrame> stack, StackFrame frame) {
    return stack.stream()
        .takeWhile(each -> Objects.equals(each.activation(), frame.activation()))
        .toList()
        .getLast();
  }
}
