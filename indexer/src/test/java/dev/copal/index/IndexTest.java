package dev.copal.index;

import static dev.copal.trace.model.Mapping.PAGE_SIZE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.base.Progress;
import dev.copal.index.RandomRun.Ran;
import dev.copal.index.RandomRun.Touched;
import dev.copal.index.tables.BlockRuns;
import dev.copal.index.tables.Index;
import dev.copal.index.tables.PageEffect;
import dev.copal.index.tables.Scope;
import dev.copal.index.tables.Use;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IndexTest {
  private static final long HEAP = 0x10000000;

  @TempDir Path directory;
  @TempDir Path elsewhere;

  private record PageKey(int segment, int pid, int space, long page, Use use) {}

  @Test
  void pageEffectsAreWhatWasDone() {
    RandomRun run = new RandomRun(directory, 1, 1500, 50);
    Trace trace = Trace.open(directory);
    Map<PageKey, LongSummaryStatistics> expected = new HashMap<>();
    for (Touched a : run.accesses) {
      for (long page = a.address() & -PAGE_SIZE; page < a.address() + a.size(); page += PAGE_SIZE) {
        note(expected, trace, a.time(), a.thread(), page, a.write() ? Use.WRITE : Use.READ);
      }
    }
    for (Ran tick : run.ticks) {
      if (tick.block() != null) {
        note(expected, trace, tick.time(), tick.thread(), tick.pc() & -PAGE_SIZE, Use.EXECUTE);
      }
    }
    List<PageEffect> rows = new ArrayList<>();
    expected.forEach(
        (key, t) ->
            rows.add(
                new PageEffect(
                    key.pid, key.space, key.page, key.use, t.getMin(), t.getMax(), t.getCount())));
    assertThat(pageEffects(trace)).containsExactlyInAnyOrderElementsOf(rows);
  }

  @Test
  void segmentsAreExactlyThoseThatWroteReadOrRanTheBlock() {
    RandomRun run = new RandomRun(directory, 2, 1500, 7);
    Trace trace = Trace.open(directory);
    assertThat(trace.segments()).hasSizeGreaterThan(128);
    Index index = Index.open(trace, Progress.NONE);
    Random random = new Random(2);
    for (int i = 0; i < 300; i++) {
      Touched example = run.accesses.get(random.nextInt(run.accesses.size()));
      long start = example.address() + random.nextInt(20) - 10;
      long end = start + 1 + random.nextInt(i % 10 == 0 ? 9000 : 9);
      Scope scope = i % 2 == 0 ? Scope.ANY : Scope.ofProcess(example.thread().pid());
      BitSet wrote = new BitSet();
      BitSet read = new BitSet();
      for (Touched a : run.accesses) {
        if (scope.includes(a.thread()) && a.address() < end && a.address() + a.size() > start) {
          (a.write() ? wrote : read).set(trace.segmentAt(a.time()));
        }
      }
      assertThat(index.segmentsUsing(Use.WRITE, scope, start, end, index.segmentsOf(_ -> true)))
          .isEqualTo(wrote);
      assertThat(index.segmentsUsing(Use.READ, scope, start, end, index.segmentsOf(_ -> true)))
          .isEqualTo(read);
      BitSet odd = index.segmentsOf(_ -> true);
      IntStream.range(0, odd.length()).forEach(number -> odd.set(number, number % 2 == 1));
      wrote.and(odd);
      assertThat(index.segmentsUsing(Use.WRITE, scope, start, end, odd)).isEqualTo(wrote);
      BitSet ids = new BitSet();
      random.ints(5, 0, trace.blocks().idLimit()).forEach(ids::set);
      BitSet ran = new BitSet();
      run.runs.stream()
          .filter(r -> ids.get(r.block().id()) && scope.includes(r.thread()))
          .forEach(r -> ran.set(trace.segmentAt(r.time())));
      assertThat(index.segmentsRunning(ids, scope)).isEqualTo(ran);
    }
    Map<List<Integer>, Long> runs = new HashMap<>();
    for (Ran r : run.runs) {
      runs.merge(List.of(r.thread().pid(), r.thread().space(), r.block().id()), 1L, Long::sum);
    }
    assertThat(sum(index.blockRuns().stream())).isEqualTo(runs);
    Stream<Integer> numbers = IntStream.range(0, trace.segments().size()).boxed();
    assertThat(sum(numbers.flatMap(n -> index.blockRuns(n).stream()))).isEqualTo(runs);
    assertThat(trace.segmentsRead()).isZero();
  }

  /** More pages than a chunk holds, and than a group keeps the bytes of. */
  @Test
  void aLookUpAmongManyPagesReadsOneSegment() {
    int pages = 40_000;
    Script script =
        new Script(
            directory, Script.map(HEAP, (long) pages * PAGE_SIZE, false, MemoryObject.NONE, 0));
    for (int segment = 0; segment < 3; segment++) {
      for (long page = 0; page < pages; page++) {
        long address = HEAP + page * PAGE_SIZE + (page % 64) * 64 + 8L * segment;
        script.run(
            Script.CODE,
            Block.Exit.JUMP,
            List.of(new Script.Store(address, Script.bytes(page + segment))));
      }
      script.endSegment();
    }
    script.finish();
    for (long page : new long[] {0, 1023, 1024, 32_767, 32_768, pages - 1}) {
      Recording recording = Recording.open(directory, Progress.NONE);
      long address = HEAP + page * PAGE_SIZE + (page % 64) * 64;
      assertThat(recording.memory().lastWrite(1, address + 24, 8, script.time)).isNull();
      assertThat(recording.memory().read(1, address + 8, 8, script.time).value())
          .isEqualTo(page + 1);
      assertThat(recording.trace().segmentsRead()).isEqualTo(1);
    }
  }

  /** Too many lines for a segment to keep their bytes; the later pages are too many for a group. */
  @Test
  void aGroupRulesOutTheNeighboursOfBytesThatWereRead() {
    int pages = 9000;
    Script script =
        new Script(
            directory, Script.map(HEAP, (long) pages * PAGE_SIZE, false, MemoryObject.NONE, 0));
    for (long page = 0; page < pages; page++) {
      script.run(
          Script.CODE,
          Block.Exit.JUMP,
          List.of(new Script.Load(HEAP + page * PAGE_SIZE + 8, Script.bytes(0))));
    }
    script.endSegment();
    script.finish();
    Index index = Index.open(Trace.open(directory), Progress.NONE);
    for (long page = 0; page < pages; page++) {
      long read = HEAP + page * PAGE_SIZE + 8;
      assertThat(
              index
                  .segmentsUsing(
                      Use.READ, Scope.ANY, read + 7, read + 8, index.segmentsOf(_ -> true))
                  .get(0))
          .isTrue();
    }
    assertThat(
            index
                .segmentsUsing(Use.READ, Scope.ANY, HEAP, HEAP + 8, index.segmentsOf(_ -> true))
                .isEmpty())
        .isTrue();
  }

  @Test
  void rebuildingGivesTheBytesThatRecordingDid() throws IOException {
    Trace trace = randomTrace(directory, 3, 600);
    Map<String, String> recorded = files();
    for (String name : recorded.keySet()) {
      Files.delete(directory.resolve("index").resolve(name));
    }
    assertThat(Index.check(trace)).isFalse();
    IntStream.range(0, 3).parallel().forEach(_ -> Index.rebuild(trace, Progress.NONE));
    assertThat(files()).isEqualTo(recorded);
    assertThat(Index.check(trace)).isTrue();
  }

  @Test
  void aDamagedFileIsNamedByACheckAndRebuiltByAQuery() throws IOException {
    Trace trace = randomTrace(directory, 4, 20);
    Map<String, String> whole = files();
    List<Object> answers = answers(trace);
    Random random = new Random(4);
    for (String name : whole.keySet()) {
      for (int harm = 0; harm < 3; harm++) {
        Path file = directory.resolve("index").resolve(name);
        byte[] bytes = Files.readAllBytes(file);
        bytes[random.nextInt(bytes.length)] ^= (byte) (1 << random.nextInt(8));
        Files.write(file, harm > 0 ? bytes : Arrays.copyOf(bytes, random.nextInt(bytes.length)));
        assertThatThrownBy(() -> Index.check(trace)).hasMessageContaining(file.toString());
        assertThat(answers(trace)).isEqualTo(answers);
        assertThat(files()).isEqualTo(whole);
      }
    }
  }

  @Test
  void theIndexOfAnotherTraceIsNotBelieved() throws IOException {
    Trace trace = randomTrace(directory, 5, 60);
    List<Object> answers = answers(trace);
    randomTrace(elsewhere, 6, 60);
    for (String name : List.of("00000000.arrows", "catalog-2.arrows")) {
      Files.copy(
          elsewhere.resolve("index").resolve(name),
          directory.resolve("index").resolve(name),
          StandardCopyOption.REPLACE_EXISTING);
      assertThat(answers(trace)).isEqualTo(answers);
    }
  }

  @Test
  void anIndexThatCannotBeWrittenInTheTraceIsBuiltElsewhere() throws IOException {
    Trace trace = randomTrace(directory, 7, 60);
    List<Object> answers = answers(trace);
    Files.move(directory.resolve("index"), directory.resolve("former"));
    Files.createSymbolicLink(directory.resolve("index"), elsewhere);
    assertThat(answers(trace)).isEqualTo(answers);
    assertThatThrownBy(() -> Index.rebuild(trace, Progress.NONE))
        .hasMessageEndingWith("index: it is not a directory");
    assertThat(elsewhere).isEmptyDirectory();
  }

  private static Trace randomTrace(Path in, long seed, int steps) {
    assertThat(new RandomRun(in, seed, steps, 6).ticks).isNotEmpty();
    return Trace.open(in);
  }

  private static List<Object> answers(Trace trace) {
    return List.of(pageEffects(trace), sum(Index.open(trace, Progress.NONE).blockRuns().stream()));
  }

  private static List<PageEffect> pageEffects(Trace trace) {
    Index index = Index.open(trace, Progress.NONE);
    List<PageEffect> rows = new ArrayList<>();
    trace.segments().forEach(info -> index.pageEffects(info.number(), rows::add));
    return rows;
  }

  private static Map<List<Integer>, Long> sum(Stream<BlockRuns> all) {
    Map<List<Integer>, Long> sums = new HashMap<>();
    all.forEach(
        runs -> {
          for (int i = 0; i < runs.ids().length; i++) {
            sums.merge(
                List.of(runs.pid(), runs.space(), runs.ids()[i]), runs.counts()[i], Long::sum);
          }
        });
    return sums;
  }

  private static void note(
      Map<PageKey, LongSummaryStatistics> times,
      Trace trace,
      long time,
      GuestThread thread,
      long page,
      Use use) {
    PageKey key = new PageKey(trace.segmentAt(time), thread.pid(), thread.space(), page, use);
    times.computeIfAbsent(key, _ -> new LongSummaryStatistics()).accept(time);
  }

  private Map<String, String> files() throws IOException {
    Map<String, String> files = new TreeMap<>();
    try (Stream<Path> all = Files.list(directory.resolve("index"))) {
      for (Path file : all.toList()) {
        files.put(
            file.getFileName().toString(), HexFormat.of().formatHex(Files.readAllBytes(file)));
      }
    }
    return files;
  }
}
