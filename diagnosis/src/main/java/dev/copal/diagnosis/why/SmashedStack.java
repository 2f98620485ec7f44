package dev.copal.diagnosis.why;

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

  private final Inquiry findings;
  private final Scene scene;
  private final Addresses addresses;

  SmashedStack(Inquiry findings) {
    this.findings = findings;
    scene = findings.scene;
    addresses = new Addresses(scene);
  }

  void returnAddress(Place.InMemory slot, Tick ret) {
    List<StackFrame> stack = scene.stack(ret);
    StackFrame frame = stack.isEmpty() ? null : outermostWith(stack, stack.getFirst());
    StackFrame.Activation activation = frame == null ? null : frame.activation();
    if (frame != null
        && activation != null
        && activation.cfa().orElse(0) == slot.address() + Long.BYTES) {
      long entry = Math.max(Scene.entryTime(frame), scene.recording.firstTime());
      blameWrite(slot, entry, scene.value(slot, entry), frame, "the return address", ret);
    } else if (activation != null && activation.cfa().isPresent()) {
      Place sp = Scene.registerPlace(ret.thread(), Register.RSP);
      findings.blame(
          new BadValue(findings).follow("the stack pointer", sp, ret.time(), BadValue.Use.POINTER));
    } else {
      findings.blame(
          new BadValue(findings)
              .follow("the return address", slot, ret.time(), BadValue.Use.POINTER));
    }
  }

  /** The failure is at the call of {@code __stack_chk_fail}, just after the canary was compared. */
  void canary() {
    List<StackFrame> stack = findings.stack();
    StackFrame frame = outermostWith(stack, stack.getFirst());
    findings.headline =
        "the stack protector found that the stack of "
            + frame.place().function()
            + " was overwritten";
    long canaryAddress =
        scene.register(findings.thread(), Register.FS_BASE, findings.time()) + CANARY_AT;
    long canary =
        scene.value(
            new Place.InMemory(findings.space(), canaryAddress, Long.BYTES), findings.time());
    Place flags = Scene.registerPlace(findings.thread(), Register.RFLAGS);
    for (OriginStep test : scene.origins.of(flags, findings.time(), 1)) {
      for (Input input : scene.origins.inputsOf(test.tick())) {
        if (!input.forAddress()
            && input.value() != canary
            && slotOf(input, test) instanceof Place.InMemory slot) {
          blameWrite(slot, Scene.entryTime(frame), canary, frame, "the canary", test.tick());
        }
      }
    }
  }

  private @Nullable Place slotOf(Input input, OriginStep test) {
    return input.place() instanceof Place.InMemory
        ? input.place()
        : scene.origins.of(input.place(), test.time(), 1).getFirst().from();
  }

  /** Blames the last write that took a slot from its right value. */
  private void blameWrite(
      Place.InMemory slot, long since, long right, StackFrame frame, String what, Tick user) {
    Memory memory = scene.recording.memory();
    Access write = memory.lastWrite(slot.space(), slot.address(), Long.BYTES, user.time());
    while (write != null && write.time() >= since && scene.value(slot, write.time()) != right) {
      write = memory.lastWrite(slot.space(), slot.address(), Long.BYTES, write.time());
    }
    if (write != null && write.time() >= since) {
      String library = scene.libraryCall(write.tick());
      String text =
          (library == null ? "" : library + " ")
              + "overwrites "
              + what
              + " of "
              + frame.place().function();
      findings.blame(scene.moment(write.tick(), text));
      describe(slot.address(), write.tick(), what);
    }
    new BadValue(findings).follow("the value", slot, user.time(), BadValue.Use.NUMBER);
    findings.suggestHistory(slot.address(), Long.BYTES);
  }

  private void describe(long address, Tick writer, String what) {
    StackFrame frame = addresses.frameHolding(address, writer);
    Local array =
        frame == null
            ? null
            : addresses
                .locals(frame, writer)
                .filter(
                    local ->
                        local.address().getAsLong() + local.size() <= address
                            && local.size() > Long.BYTES)
                .max(Comparator.comparingLong(local -> local.address().getAsLong()))
                .orElse(null);
    if (array != null) {
      long distance = address - array.address().getAsLong() - array.size();
      findings.add(
          "%s, %s, is %s past `%s` (%s)"
              .formatted(
                  Words.hex(address),
                  what,
                  Words.count(distance, "byte"),
                  array.name(),
                  array.type()),
          List.of());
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
