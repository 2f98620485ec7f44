package dev.copal.writer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.replay.Effects;
import dev.copal.trace.replay.Marks;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReplayTest {
  private final Replay replay = new Replay();
  private int lastValuesChecked;

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
  void aReplayGivesWhatWasEncodedWhereverItStops(long seed, @TempDir Path directory)
      throws IOException {
    Random random = new Random(seed);
    List<RandomSegment> made =
        List.of(new RandomSegment(random, 50, 1200), new RandomSegment(random, 3, 60));
    Trace trace = Samples.store(directory, made.stream().map(each -> each.raw).toList());
    for (int number = 0; number < made.size(); number++) {
      for (Replay.Detail detail : Replay.Detail.values()) {
        for (int longestStride : new int[] {1, 40, 100_000}) {
          replay.start(trace.segment(number), detail);
          check(made.get(number), detail, random, longestStride);
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
  void marksHoldWhatWasEncodedThere(long seed, @TempDir Path directory) throws IOException {
    Random random = new Random(seed);
    RandomSegment made = new RandomSegment(random, 50, 3000);
    Trace trace = Samples.store(directory, List.of(made.raw));
    for (int oneIn : new int[] {1, 7, 500}) {
      replay.start(trace.segment(0), Replay.Detail.MEMORY);
      Timeline line = replay.timeline();
      Marks marks = new Marks();
      for (int event = 0; event < line.eventCount(); event++) {
        replay.advance();
        int end = line.runAfter(event);
        for (int run = line.eventRun(event) + 1; run <= end; run++) {
          // The rounds of a rep have no tick by which to look up what is expected.
          boolean hasTick = line.block(line.blockNumberOf(run - 1)).ticks() > 0;
          if (run == end || (hasTick && random.nextInt(oneIn) == 0)) {
            marks.add(run);
          }
          if (run == end || marks.isFull()) {
            replay.pass(marks);
            checkMarks(made, marks);
            marks.clear();
          }
        }
      }
      assertThat(replay.tick()).isEqualTo(line.ticks());
    }
    assertThat(lastValuesChecked).isGreaterThan(100);
  }

  private void checkMarks(RandomSegment made, Marks marks) {
    Timeline line = replay.timeline();
    for (int mark = 0; mark < marks.count(); mark++) {
      int run = marks.run(mark) - 1;
      int tick = line.tickOf(run) + line.block(line.blockNumberOf(run)).ticks();
      for (int slot = 0; slot <= Register.R9; slot++) {
        assertThat(marks.register(mark, slot)).isEqualTo(made.registers.get(tick)[slot]);
      }
      String access = made.lastAccesses.get(run);
      String bytes = access.substring(access.lastIndexOf(' ') + 1);
      if (!bytes.isEmpty() && bytes.length() <= 2 * Long.BYTES) {
        assertThat("%016x".formatted(Long.reverseBytes(marks.lastValue(mark)))).startsWith(bytes);
        lastValuesChecked++;
      }
    }
  }

  private void check(RandomSegment made, Replay.Detail detail, Random random, int longestStride) {
    List<String> accesses = new ArrayList<>();
    List<String> registerWrites = new ArrayList<>();
    int ticks = made.registers.size() - 1;
    for (int tick = 0; tick < ticks; ) {
      tick = Math.min(ticks, tick + random.nextInt(longestStride + 1));
      while (replay.advance(tick)) {
        addRows(replay.accesses(), accesses);
        addRows(replay.registerWrites(), registerWrites);
      }
      long[] expected = made.registers.get(tick);
      long[] found = replay.registers(Samples.THREAD.tid());
      if (detail != Replay.Detail.REGISTERS) {
        found[Register.RFLAGS] = expected[Register.RFLAGS];
      }
      assertThat(replay.tick()).isEqualTo(tick);
      assertThat(found).as("before tick %d", tick).isEqualTo(expected);
    }
    assertThat(replay.advance()).isFalse();
    if (detail == Replay.Detail.WRITES) {
      assertThat(writesAmong(accesses)).isNotEmpty().isEqualTo(writesAmong(made.accesses));
      assertThat(made.accesses).containsSubsequence(accesses);
    } else {
      assertThat(accesses).isNotEmpty().isEqualTo(made.accesses);
    }
    assertThat(registerWrites)
        .isEqualTo(detail == Replay.Detail.REGISTERS ? made.registerWrites : List.of());
  }

  private static List<String> writesAmong(List<String> accesses) {
    return accesses.stream().filter(row -> !row.contains(" read ")).toList();
  }

  private static void addRows(Effects effects, List<String> rows) {
    for (int row = 0; row < effects.count(); row++) {
      rows.add(
          RandomSegment.row(
              effects.tick(row), effects.isWrite(row), effects.address(row), effects.bytes(row)));
    }
  }
}
