package dev.copal.index;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.base.ByteString;
import dev.copal.base.Cancellation;
import dev.copal.base.Progress;
import dev.copal.index.scan.KeptResult;
import dev.copal.index.scan.Pass;
import dev.copal.index.scan.Scan;
import dev.copal.index.scan.ScannedSegment;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.replay.Replay;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ScanTest {
  private static final int SEGMENTS = 20;
  @TempDir Path directory;
  private final List<Integer> decoded = Collections.synchronizedList(new ArrayList<>());
  private final List<Integer> folded = new ArrayList<>();
  private Trace trace;
  private Scan scan;

  @BeforeEach
  void write() throws IOException {
    trace = traceOf(directory.resolve("trace"), 0);
    scan =
        new Scan(
            trace,
            number -> {
              decoded.add(number);
              return trace.segment(number);
            });
  }

  private static Trace traceOf(Path directory, long value) throws IOException {
    Script script =
        new Script(
            Files.createDirectory(directory),
            Script.map(0x10000, 0x1000, false, MemoryObject.NONE, 0));
    for (int segment = 0; segment < SEGMENTS; segment++) {
      script.run(new Script.Store(0x10000, Script.bytes(value + segment)));
      script.endSegment();
    }
    script.finish();
    return Trace.open(directory);
  }

  private static List<Integer> upTo(int end) {
    return IntStream.range(0, end).boxed().toList();
  }

  @Test
  void partsAreFoldedInOrderWithProgressAndNothingIsDecodedUnasked() {
    List<String> reports = new ArrayList<>();
    scan.run(
        (done, total) -> reports.add(done + "/" + total),
        Pass.of(info -> info.number() % 8 == 1, ScannedSegment::number, folded::add));
    assertThat(folded).containsExactly(1, 9, 17);
    assertThat(reports).containsExactly("1/3", "2/3", "3/3");
    assertThat(decoded).isEmpty();
  }

  @Test
  void passesShareTheDecodingAndTheReplay() {
    List<List<Replay>> first = new ArrayList<>();
    List<List<Replay>> second = new ArrayList<>();
    scan.run(
        Progress.NONE,
        Pass.of(ScanTest::replaysOf, first::add),
        Pass.of(ScanTest::replaysOf, second::add));
    assertThat(decoded).containsExactlyInAnyOrderElementsOf(upTo(SEGMENTS));
    assertThat(first).hasSize(SEGMENTS).noneMatch(List::isEmpty).isEqualTo(second);
  }

  private static List<Replay> replaysOf(ScannedSegment segment) {
    List<Replay> seen = new ArrayList<>();
    segment.observe(Replay.Detail.MEMORY, seen::add);
    return seen;
  }

  @Test
  void cancellingStopsBeforeTheNextSegment() {
    Cancellation cancellation = new Cancellation();
    List<Integer> reported = new ArrayList<>();
    assertThatThrownBy(
            () ->
                cancellation.governs(
                    () -> {
                      scan.run(
                          (done, _) -> {
                            reported.add(done);
                            cancellation.setRequested(done == 3);
                          },
                          Pass.of(ScannedSegment::number, folded::add));
                      return folded;
                    }))
        .isInstanceOf(CancellationException.class);
    assertThat(folded).isEqualTo(upTo(3));
    assertThat(reported).containsExactly(1, 2, 3, SEGMENTS);
  }

  @Test
  void aWorkersFailureIsThrownAfterThePartsBeforeIt() {
    Pass<Integer> failing =
        Pass.of(segment -> Objects.checkIndex(segment.number(), 5), folded::add);
    assertThatIndexOutOfBoundsException().isThrownBy(() -> scan.run(Progress.NONE, failing));
    assertThat(folded).isEqualTo(upTo(5));
  }

  @Test
  void aResultIsKeptUnlessItIsDamagedOrOfAnotherTrace() throws IOException {
    assertThat(kept(trace, "first")).isEqualTo("first");
    assertThat(kept(trace, "second")).isEqualTo("first");

    Path name = Path.of(Trace.INDEX, "test-1.arrows");
    Path file = trace.directory().resolve(name);
    Trace other = traceOf(directory.resolve("other"), 100);
    Files.copy(file, other.directory().resolve(name));
    assertThat(kept(other, "other")).isEqualTo("other");

    byte[] bytes = Files.readAllBytes(file);
    bytes[bytes.length - 20] ^= 1;
    Files.write(file, bytes);
    assertThat(kept(trace, "third")).isEqualTo("third");
  }

  private static String kept(Trace trace, String fresh) {
    return new KeptResult(trace, "test-1")
        .get(() -> ByteString.of(fresh), ByteString::toArray, ByteString::of)
        .toString();
  }
}
