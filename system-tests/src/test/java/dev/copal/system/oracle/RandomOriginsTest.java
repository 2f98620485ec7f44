package dev.copal.system.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.icedland.iced.x86.dec.Decoder;
import dev.copal.base.Progress;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadState;
import dev.copal.program.Program;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Origins;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.Register;
import dev.copal.x86.Disassembler;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/**
 * Asks for the origin of what each encoding of a random program changed. The values are random, so
 * a byte that is followed to the wrong place will not be found there.
 */
@EnabledIfSystemProperty(named = "oracle.origins", matches = "true")
class RandomOriginsTest {
  private static final int WRITES_FOLLOWED = 1;
  private static final int RUNS_OF_AN_ENCODING = 2;

  @Test
  void eachStepHeldTheBytesThatItIsSaidTo() {
    long seed = Long.getLong("oracle.seed", 1);
    Subject subject = Subject.record(new RandomInstructionsTest().generate(seed));
    Recording recording = Recording.open(subject.trace(), Progress.NONE);
    Origins origins = Program.open(recording.trace().directory(), Progress.NONE).origins();
    List<Register> registers = Register.on(recording.trace().manifest().vectorBytes());
    Map<String, String> wrong = new TreeMap<>();
    Map<Integer, Integer> drawn = new TreeMap<>();
    long copies = 0;
    int tid = recording.threadAt(1).tid();
    Map<Long, List<Place>> stores =
        recording
            .memory()
            .writes(recording.spaceAt(2), 0, 1L << 47, 1, recording.trace().endTime())
            .collect(
                Collectors.groupingBy(
                    write -> write.time(),
                    Collectors.mapping(
                        write ->
                            new Place.InMemory(
                                write.tick().thread().space(), write.address(), write.size()),
                        Collectors.toList())));
    for (long time = 1; time < recording.trace().endTime() - 1; time++) {
      if (drawn.merge(codeAt(recording, time), 1, Integer::sum) > RUNS_OF_AN_ENCODING) {
        continue;
      }
      ThreadState before = recording.registers().of(tid, time);
      ThreadState after = recording.registers().of(tid, time + 1);
      List<Place> changed = new ArrayList<>(stores.getOrDefault(time, List.of()));
      for (Register register : registers) {
        if (!register.same(before.slots(), after.slots())) {
          changed.add(new Place.InRegister(tid, register, 0, register.size()));
        }
      }
      for (Place place : changed.subList(0, Math.min(changed.size(), 4))) {
        List<OriginStep> steps = origins.of(place, time + 1, WRITES_FOLLOWED);
        for (OriginStep step : steps) {
          copies += step.kind() == OriginStep.Kind.COPY ? 1 : 0;
          if (!Arrays.equals(step.bytes(), heldAfter(recording, step))
              || String.valueOf(step.note()).contains("not recorded")) {
            String text = textAt(recording, time);
            wrong.putIfAbsent(
                text.split(" ", 2)[0],
                "%d: %s -> %s at %d %s %s%n"
                    .formatted(time, text, place, step.time(), step.instruction(), step.place()));
          }
        }
      }
    }
    assertThat(wrong).isEmpty();
    assertThat(copies).isGreaterThan(1000);
  }

  private static String textAt(Recording recording, long time) {
    var tick = recording.tickAt(time);
    return tick.byKernel()
        ? "kernel"
        : Disassembler.text(tick.block().codeOf(tick.instruction()), 0);
  }

  /** iced-x86's number for the encoding, or -1 for a step of the kernel. */
  private static int codeAt(Recording recording, long time) {
    var tick = recording.tickAt(time);
    return tick.byKernel()
        ? -1
        : new Decoder(Long.SIZE, tick.block().codeOf(tick.instruction())).decode().getCode();
  }

  private static byte[] heldAfter(Recording recording, OriginStep step) {
    long time = step.time() + 1;
    return switch (step.place()) {
      case Place.InMemory(int space, long address, int size) ->
          recording.memory().read(space, address, size, time).bytes();
      case Place.InRegister(int tid, Register register, int first, int size)
          when register.equals(Place.RIP) ->
          Arrays.copyOfRange(
              new Register("", 0, Long.BYTES)
                  .bytes(new long[] {recording.registers().of(tid, time).rip()}),
              first,
              first + size);
      case Place.InRegister(int tid, Register register, int first, int size) ->
          Arrays.copyOfRange(
              register.bytes(recording.registers().of(tid, time).slots()), first, first + size);
    };
  }
}
