package dev.copal.system.rerun;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.Progress;
import dev.copal.index.verify.WholeMemory;
import dev.copal.rerun.follow.ContentsCopy;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Setup;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.replay.SegmentSummarizer;
import dev.copal.trace.store.LightSegment;
import dev.copal.trace.store.Trace;
import dev.copal.writer.TraceWriter;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code record --light}, {@code expand}, and {@code replay} of the same program. */
class LightTest {
  private static final String OFTEN = "-Dcopal.snapshotMillis=10";
  private static final String ROWS =
      """
      SELECT count(*), sum(hash(time, pc, instruction)) FROM executions WHERE %1$s
      UNION ALL SELECT count(*), sum(hash(time, pc, register, bytes)) FROM register_writes WHERE %1$s
      UNION ALL SELECT count(*), sum(hash(time, pc, address, bytes)) FROM memory_reads WHERE %1$s
      UNION ALL SELECT count(*), sum(hash(time, pc, address, bytes)) FROM memory_writes WHERE %1$s
      """;

  private static Path input;
  private static Recording busy;
  private static Path whole;

  @BeforeAll
  static void recordAndExpand() throws IOException {
    input = Files.writeString(Scratch.directory("input").resolve("input"), "12345678");
    busy = record(OFTEN, "rerun/busy.c", List.of("--light"), input);
    assertThat(busy.outcome().status()).isEqualTo(3);
    assertThat(input).hasContent("12345678touched");
    Files.delete(input);
    whole = Scratch.directory("whole").resolve("trace");
    Copal.run("expand", busy.trace(), "-o", whole).succeeded();
  }

  @Test
  void expandsToTheRowsOfAFullRecording() {
    // Time 0 has the environment and the kernel's random bytes.
    String rows = ROWS.formatted("time > 0");
    Recording full = record(OFTEN, "record/deterministic.c", List.of("--no-index"));
    Recording light = record(OFTEN, "record/deterministic.c", List.of("--light"));

    assertThat(Recording.query(light.expanded(), rows))
        .isEqualTo(full.query(rows))
        .allMatch(line -> line.matches("\\d{5,},.*"));
  }

  @Test
  void aRunThatNoOtherWouldRepeatExpandsWithoutItsInputs() {
    Recording.verify(whole);
    assertThat(Recording.query(whole, "SELECT text FROM printed_lines"))
        .containsExactly(busy.outcome().out().strip());
    assertThat(Recording.query(whole, "SELECT count(*) > 3 FROM signals WHERE name = 'SIGALRM'"))
        .containsExactly("true");
    assertThat(Recording.query(whole, "SELECT count(*) > 0 FROM sources")).containsExactly("true");
    assertThat(input).doesNotExist();
  }

  @Test
  void anyRangeIsThatPartOfTheWhole() {
    Trace light = Trace.open(busy.trace());
    assertThat(light.partStarts()).hasSizeGreaterThan(1);
    Random random = new Random(1);
    for (int i = 0; i < 4; i++) {
      long start = random.nextLong(2, light.endTime() - 1);
      long end = Math.min(light.endTime(), start + random.nextLong(1, 500_000));
      Path part = Recording.expand(busy.trace(), start, end);

      Recording.verify(part);
      assertThat(Trace.open(part).startTime()).isEqualTo(start);
      assertThat(Trace.open(part).endTime()).isEqualTo(end);
      for (String query :
          List.of(
              ROWS.formatted("time >= %d AND time < %d".formatted(start, end)),
              "SELECT pid, fd, path FROM descriptors WHERE open_time < %1$d AND coalesce(close_time >= %1$d, true) ORDER BY ALL"
                  .formatted(start))) {
        assertThat(Recording.query(part, query))
            .as("%d to %d", start, end)
            .isEqualTo(Recording.query(whole, query));
      }
    }
  }

  @Test
  void onePassGivesTheMemoryThatLookUpsDo() {
    var recording = dev.copal.index.Recording.open(whole, Progress.NONE);
    for (long time : new Random(2).longs(3, 1, recording.endTime()).toArray()) {
      WholeMemory all = new WholeMemory(recording, time);
      int space = recording.spaceAt(time);
      for (Mapping mapping : recording.spaces().mappingsAt(space, time)) {
        int size = (int) Math.min(mapping.end() - mapping.start(), 1 << 16);
        long start = mapping.end() - size;
        if (mapping.allows(Mapping.WRITE)) {
          assertThat(all.read(space, start, size))
              .as("%s at %d", mapping, time)
              .isEqualTo(recording.memory().read(space, start, size, time).bytes());
        }
      }
    }
  }

  @Test
  void theEndExpandsWithoutTheEarlierParts() throws IOException {
    Recording light = record(OFTEN, "rerun/busy.c", List.of("--light"));
    Files.delete(Trace.segmentFile(Trace.partDirectory(light.trace(), 0), 0));
    Path end = Scratch.directory("end").resolve("trace");

    Copal.run("expand", light.trace(), "-o", end, "--last", "300").succeeded();

    assertThat(Trace.open(end).startTime()).isEqualTo(Trace.open(light.trace()).endTime() - 300);
    Recording.verify(end);
  }

  @Test
  void replayShowsWhatWasPrintedAndTouchesNothing() {
    assertThat(Copal.run("replay", busy.trace())).isEqualTo(busy.outcome());
    Path again = Scratch.directory("again").resolve("trace");
    assertThat(Copal.run("replay", whole, "-o", again)).isEqualTo(busy.outcome());
    String writes =
        "SELECT count(*), sum(hash(time, address, bytes)) FROM memory_writes WHERE time > 0";
    assertThat(Recording.query(again, writes)).isEqualTo(Recording.query(whole, writes));
    assertThat(input).doesNotExist();
  }

  @Test
  void whatNeedsEffectsSaysWhichExpandToRun() {
    String calls = "SELECT count(*), sum(hash(time, tid, name, result)) FROM syscalls";
    assertThat(busy.query(calls)).isEqualTo(Recording.query(whole, calls));

    for (Outcome refused :
        List.of(
            Copal.run("sql", busy.trace(), "SELECT count(*) FROM executions"),
            Copal.run("verify", busy.trace()),
            Copal.run("check", busy.trace()))) {
      assertThat(refused.status()).isNotZero();
      assertThat(refused.err().lines())
          .singleElement()
          .asString()
          .contains("copal expand " + busy.trace());
    }
  }

  @Test
  void everyViewIsRightOrRefuses() throws SQLException {
    try (Connection light = dev.copal.sql.Copal.open(busy.trace());
        Connection full = dev.copal.sql.Copal.open(whole)) {
      for (String view :
          Recording.query(whole, "SELECT view_name FROM duckdb_views() WHERE NOT internal")) {
        String rows;
        try {
          rows = digest(light, view);
        } catch (SQLException refused) {
          assertThat(refused.getMessage()).as(view).contains("copal expand");
          continue;
        }
        assertThat(rows).as(view).isEqualTo(digest(full, view));
      }
    }
  }

  @Test
  void aRerunThatDepartsLeavesNoTraceAndNamesAnotherCpu() throws IOException {
    Recording light = record("", "rerun/busy.c", List.of("--light"));
    Trace trace = Trace.open(light.trace());
    Path forged = Scratch.directory("forged");
    TraceWriter<?> writer =
        new TraceWriter<>(
            forged,
            new Setup(trace.manifest().vectorBytes(), OptionalLong.empty(), "an older one", true),
            1,
            SegmentSummarizer::none,
            (_, _) -> {});
    ContentsCopy contents = new ContentsCopy(trace.contents(), writer);
    trace.history().forEach(timed -> contents.see(timed.change()));
    for (SegmentInfo info : trace.segments()) {
      writer.submit(withOtherRandomBytes(trace.lightSegment(info.number())));
    }
    writer.finish("");
    Path output = Scratch.directory("departed").resolve("trace");

    Outcome outcome = Copal.run("expand", forged, "-o", output);

    assertThat(outcome.status()).isEqualTo(1);
    assertThat(outcome.err())
        .matches(
            "copal: running again departs from the recording .* recorded on an older one, .*\n");
    assertThat(output).doesNotExist();
  }

  @Test
  void memoryThatChangesUnseenIsRecordedInFullWhileItIsMapped() throws Exception {
    Path file = Files.writeString(Scratch.directory("shared").resolve("file"), "a");
    Path trace = Scratch.directory("outside").resolve("trace");
    ProcessBuilder command =
        Copal.command("record", "--light", "-o", trace, Guests.executable("rerun/outside.c"), file);
    Copal.addJavaOption(command, OFTEN);
    Process recorder = command.start();
    BufferedReader out = recorder.inputReader(UTF_8);
    assertThat(out.readLine()).isEqualTo("mapped");
    Files.writeString(file, "b", StandardOpenOption.WRITE);
    assertThat(out.readLine()).isEqualTo("9800000");
    assertThat(recorder.errorReader(UTF_8).readLine())
        .contains("in full", file + " can change unseen");
    assertThat(recorder.waitFor()).isZero();

    Trace light = Trace.open(trace);
    assertThat(
            light.segments().stream()
                .map(segment -> light.isLight(segment.number()) ? "L" : "F")
                .collect(Collectors.joining()))
        .matches("L+F+L+");
    Path expanded = Recording.expand(trace, 0, Long.MAX_VALUE);
    Recording.verify(expanded);
    assertThat(Recording.query(expanded, "SELECT text FROM printed_lines"))
        .containsExactly("mapped", "9800000");
    assertThat(Copal.run("replay", expanded).succeeded()).isEqualTo("mapped\n9800000\n");
    assertThat(Copal.run("replay", trace).err()).contains("copal expand " + trace);
    for (SegmentInfo segment : light.segments()) {
      Recording.verify(Recording.expand(trace, segment.endTime() - 1, segment.endTime() + 1000));
    }
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(
      strings = {
        "--keep-last=150k",
        "--from=mix:5",
        "--max-instructions=1234567",
        "--until=wait",
        "--seed=3"
      })
  void worksWithWindowsAndChaos(String option) {
    Recording light = record(OFTEN, "rerun/busy.c", List.of("--light", option));
    Path expanded = light.expanded();

    Recording.verify(expanded);
    assertThat(Trace.open(expanded).instructions())
        .isEqualTo(Trace.open(light.trace()).instructions())
        .isPositive();
    assertThat(Trace.open(light.trace()).instructions() == 1234567)
        .isEqualTo(option.contains("1234567"));
  }

  @Tag("slow")
  @Test
  void aMemfdIsPrivateOnlyIfTheProgramMadeIt() {
    String script =
        """
        import mmap, os, subprocess, sys
        given = os.memfd_create('given')
        os.ftruncate(given, 4096)
        child = f"import mmap, os; own = os.memfd_create('own'); os.ftruncate(own, 9); mmap.mmap(own, 9); mmap.mmap({given}, 9)"
        subprocess.run(sys.argv[1:] + ['--', '/usr/bin/python3', '-S', '-c', child], pass_fds=[given], check=True)
        """;
    Tools.require("python3");
    ProcessBuilder command =
        Copal.command("record", "--light", "-o", Scratch.directory("memfd").resolve("trace"));
    command.command().addAll(0, List.of("python3", "-c", script));
    assertThat(Outcome.of(command, "").err()).contains("/memfd:given").doesNotContain("/memfd:own");
  }

  @Tag("slow")
  @Test
  void aHuntKeepsALightRecordingOfTheFailure() {
    Path trace = Scratch.directory("hunt").resolve("trace");

    Copal.run("hunt", "--light", "--seed", 1, "-o", trace, Guests.executable("flaky/lost_update.c"))
        .succeeded();

    assertThat(Trace.open(trace).isLight()).isTrue();
    Recording.verify(Recording.expand(trace, 0, Long.MAX_VALUE));
    assertThat(Copal.run("replay", trace).status()).isNotZero().isNotEqualTo(125);
  }

  private static RawSegment withOtherRandomBytes(LightSegment segment) {
    RawSegment raw = new RawSegment();
    raw.light = true;
    raw.add(segment.inputs());
    raw.events.addAll(segment.events());
    for (Timeline.Placed placed : raw.events) {
      if (placed.event() instanceof Event.KernelStep step
          && step.changes().getFirst() instanceof Change.MemoryWrite write
          && write.bytes().length == Long.BYTES) {
        write.bytes()[0]++;
      }
    }
    return raw;
  }

  private static String digest(Connection connection, String view) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet result =
            statement.executeQuery("SELECT count(*), sum(hash(v)) FROM %s v".formatted(view))) {
      result.next();
      return result.getString(1) + " " + result.getString(2);
    }
  }

  private static Recording record(
      String javaOption, String guest, List<String> options, Object... arguments) {
    Path trace = Scratch.directory("light").resolve("trace");
    List<Object> words = new ArrayList<>(List.of("record", "-o", trace));
    words.addAll(options);
    words.add(Guests.executable(guest));
    words.addAll(List.of(arguments));
    ProcessBuilder command = Copal.command(words.toArray());
    Copal.addJavaOption(command, javaOption);
    return new Recording(trace, Outcome.of(command, ""));
  }
}
