package dev.copal.index;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.base.Cancellation;
import dev.copal.base.Progress;
import dev.copal.index.ByteModel.Touch;
import dev.copal.index.RandomRun.Probe;
import dev.copal.index.RandomRun.Ran;
import dev.copal.index.lookup.Registers;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.Tick;
import dev.copal.index.lookup.memory.Access;
import dev.copal.index.lookup.memory.AddressSpaces;
import dev.copal.index.lookup.memory.MappingLife;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.index.tables.Scope;
import dev.copal.index.verify.Verdict;
import dev.copal.index.verify.Verifier;
import dev.copal.trace.model.Mapping;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every look-up against a brute-force model, on random traces. */
class LookUpsTest {
  @TempDir Path directory;

  static LongStream seeds() {
    return LongStream.range(0, Long.getLong("copal.seeds", 12));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void lookUpsAgreeWithTheModel(long seed) {
    RandomRun run = new RandomRun(directory, seed, 900, seed % 3 == 0 ? 6 : 90);
    Recording recording = Recording.open(directory, Progress.NONE);
    assertThat(Verifier.verify(recording, Progress.NONE)).isInstanceOf(Verdict.Agrees.class);
    assertThat(run.probes).hasSizeGreaterThan(100);
    run.probes.parallelStream().forEach(probe -> checkMemory(recording, probe));
    run.probes.forEach(probe -> checkMapping(recording.spaces(), probe));
    checkHistories(recording, run);
    checkTicks(recording, run);
    checkRegisters(recording, run.states);
    List<RandomRun.State> shuffled = new ArrayList<>(run.states);
    Collections.shuffle(shuffled, new Random(seed));
    checkRegisters(recording, shuffled);
    // The first questions about a segment are answered from parts of it.
    checkRegisters(Recording.open(directory, Progress.NONE), shuffled);
    checkRegisters(Recording.open(directory, Progress.NONE), run.states.reversed());
    checkExecutions(recording, run, new Random(seed));
  }

  @Test
  void aCancelledLookUpStopsAndSpoilsNoOther() {
    RandomRun run = new RandomRun(directory, 1, 900, 90);
    Recording recording = Recording.open(directory, Progress.NONE);
    Probe written = run.probes.stream().filter(p -> p.last[1] != null).findFirst().orElseThrow();
    Cancellation cancellation = new Cancellation();
    cancellation.setRequested(true);
    Supplier<Object> lookUp =
        () ->
            recording
                .memory()
                .lastWrite(written.space, written.address, written.size, written.time);
    assertThatThrownBy(() -> cancellation.governs(lookUp::get))
        .isInstanceOf(CancellationException.class);
    checkMemory(recording, written);
  }

  private static void checkMemory(Recording recording, Probe p) {
    Memory memory = recording.memory();
    String where =
        "space %d, %d bytes at %x, time %d".formatted(p.space, p.size, p.address, p.time);
    MemoryBytes read = memory.read(p.space, p.address, p.size, p.time);
    List<Byte> values = new ArrayList<>();
    for (int i = 0; i < p.size; i++) {
      values.add(read.known().get(i) ? (Byte) read.bytes()[i] : null);
    }
    assertThat(values).as(where).isEqualTo(p.values);
    Access last = memory.lastWrite(p.space, p.address, p.size, p.time);
    assertThat(text(last)).as("last write, " + where).isEqualTo(text(p.last[1]));
    assertThat(text(memory.lastRead(p.space, p.address, p.size, p.time)))
        .as("last read, " + where)
        .isEqualTo(text(p.last[0]));
    assertThat(text(memory.nextWrite(p.space, p.address, p.size, p.time)))
        .as("next write, " + where)
        .isEqualTo(text(p.nextWrite));
    if (last != null) {
      long first = Math.max(p.address, last.askedAddress());
      assertThat(first).as(where).isLessThan(last.askedAddress() + last.size());
      assertThat(first).as(where).isLessThan(p.address + p.size);
    }
  }

  private static void checkMapping(AddressSpaces spaces, Probe p) {
    long page = p.address & -Mapping.PAGE_SIZE;
    List<Mapping> expected = p.mapping == null ? List.of() : List.of(p.mapping);
    List<Mapping> listed =
        spaces.mappings().stream()
            .filter(m -> m.space() == p.space && m.startTime() < p.time && p.time <= m.endTime())
            .map(MappingLife::mapping)
            .toList();
    assertThat(spaces.pageAt(p.space, p.address, p.time)).isEqualTo(p.mapping);
    for (List<Mapping> all : List.of(listed, spaces.mappingsAt(p.space, p.time))) {
      assertThat(
              all.stream()
                  .filter(m -> m.start() <= page && page < m.end())
                  .map(m -> m.clip(page, page + Mapping.PAGE_SIZE)))
          .isEqualTo(expected);
    }
  }

  private static void checkHistories(Recording recording, RandomRun run) {
    run.histories.forEach(
        (watched, expected) -> {
          List<String> found = new ArrayList<>();
          recording
              .memory()
              .writes(watched.space(), watched.address(), watched.size(), 0, Recording.NEVER)
              .map(LookUpsTest::text)
              // A change to an object comes in a part for each mapping that shows it.
              .filter(text -> !(text.endsWith("object") && found.contains(text)))
              .forEach(found::add);
          assertThat(found)
              .as(watched.toString())
              .isEqualTo(expected.stream().map(Touch::text).toList());
        });
  }

  private static void checkTicks(Recording recording, RandomRun run) {
    assertThat(run.ticks).hasSize((int) recording.trace().endTime());
    for (Ran ran : run.ticks) {
      Tick tick = recording.tickAt(ran.time());
      assertThat(List.of(tick.thread(), recording.threadAt(ran.time()), tick.pc(), tick.byKernel()))
          .isEqualTo(List.of(ran.thread(), ran.thread(), ran.pc(), ran.block() == null));
    }
  }

  private static void checkRegisters(Recording recording, List<RandomRun.State> states) {
    Registers registers = recording.registers();
    for (RandomRun.State state : states) {
      ThreadState found =
          state.running() ? registers.at(state.time()) : registers.of(state.tid(), state.time());
      String where = "thread " + state.tid() + " at " + state.time();
      assertThat(found.slots()).as(where).isEqualTo(state.slots());
      assertThat(found.rip()).as(where).isEqualTo(state.rip());
    }
  }

  private static void checkExecutions(Recording recording, RandomRun run, Random random) {
    for (int i = 0; i < 60; i++) {
      Ran example = run.ticks.get(random.nextInt(run.ticks.size()));
      long[] pcs = {example.pc() + random.nextInt(3), example.pc() - 7};
      Scope scope = i % 2 == 0 ? Scope.ANY : Scope.ofProcess(example.thread().pid());
      long time = random.nextInt(run.ticks.size() + 1);
      List<Long> times =
          run.ticks.stream()
              .filter(t -> t.block() != null && (t.pc() == pcs[0] || t.pc() == pcs[1]))
              .filter(t -> scope.includes(t.thread()))
              .map(Ran::time)
              .toList();
      Tick last = recording.executions().last(scope, time, pcs);
      Tick next = recording.executions().next(scope, time, pcs);
      assertThat(last == null ? -1 : last.time())
          .isEqualTo(times.stream().filter(t -> t < time).reduce(-1L, Math::max));
      assertThat(next == null ? -1 : next.time())
          .isEqualTo(times.stream().filter(t -> t >= time).findFirst().orElse(-1L));
    }
  }

  private static String text(Touch touch) {
    return touch == null ? "none" : touch.text();
  }

  private static String text(Access access) {
    if (access == null) {
      return "none";
    }
    Tick tick = access.tick();
    return RandomRun.describe(
        tick.time(),
        tick.thread().tid(),
        tick.pc(),
        tick.byKernel(),
        access.address(),
        access.bytes());
  }
}
