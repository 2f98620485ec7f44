package dev.copal.system.traces;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.index.tables.Index;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every kind of file that a trace has, damaged, missing or replaced by something else. */
class DamagedTraceTest {
  private static final byte[] MESSAGE_START = {-1, -1, -1, -1};

  /** It needs both the tables and the index of calls. */
  private static final String CALLS =
      """
      SELECT count(*) AS n FROM calls c, output o, last_write(address_of('deck'), 8, o.time)
      WHERE c.function = 'shuffle'
      """;

  private final Random random = new Random(1);

  @ParameterizedTest
  @ValueSource(strings = {"window", "parts"})
  void damageIsNamedUnlessTheFileIsNotNeeded(String name) throws IOException {
    Path trace = Fixtures.copy(name);
    List<Path> files = Fixtures.files(trace);
    List<String> answers = Questions.ask(trace);
    for (Path file : files) {
      byte[] whole = Files.readAllBytes(file);
      byte[] flipped = whole.clone();
      flipped[random.nextInt(whole.length)] ^= (byte) (1 << random.nextInt(Byte.SIZE));
      for (byte[] damaged :
          List.of(
              flipped,
              Arrays.copyOf(whole, random.nextInt(whole.length)),
              withoutLastMessage(whole))) {
        Files.write(file, damaged);
        assertNamedOrHarmless(trace, file, answers);
      }
      Files.delete(file);
      assertNamedOrHarmless(trace, file.endsWith("copal-trace") ? trace : file, answers);
      Files.write(file, whole);
    }
  }

  /** Its last batch may be torn, so only the journal can tell that more is missing. */
  @ParameterizedTest
  @ValueSource(strings = {"window", "parts"})
  void aTraceThatWasNeverClosedDoesNotTakeLostContentsForZeros(String name) throws IOException {
    Path trace = Fixtures.copy(name);
    List<String> answers = Questions.ask(trace);
    Forger.setInManifest(trace, "segments", "-1");
    Forger.setInManifest(trace, "chunks", "-1");
    assertThat(Questions.ask(trace)).isEqualTo(answers);

    for (Path file : Fixtures.files(trace)) {
      if (file.endsWith("contents.arrows") || file.endsWith("pieces.arrows")) {
        byte[] whole = Files.readAllBytes(file);
        Files.write(file, Arrays.copyOf(whole, whole.length - 1));
        assertRefused(trace, file);
        Files.write(file, whole);
      }
    }
  }

  @Test
  void noLinkIsFollowedAndNoPipeIsOpened() throws IOException {
    Path trace = Fixtures.copy("parts");
    List<Path> entries = Fixtures.entries(trace);
    List<String> answers = Questions.ask(trace);
    Path outside = Scratch.directory("outside");
    Path pipe = outside.resolve("pipe");
    Outcome.of(List.of("mkfifo", pipe.toString())).succeeded();
    for (Path entry : entries) {
      Path moved = Files.move(entry, outside.resolve("moved"));
      Path named = entry.endsWith("copal-trace") ? trace : entry;
      Files.createSymbolicLink(entry, moved);
      if (mayBeUnused(entry)) {
        assertNamedOrHarmless(trace, named, answers);
      } else {
        assertRefused(trace, named);
      }
      Files.delete(entry);
      Files.move(pipe, entry);
      assertNamedOrHarmless(trace, named, answers);
      Files.move(entry, pipe);
      Files.move(moved, entry);
    }
  }

  @Test
  void anIndexThatIsALinkIsNeitherReadNorWritten() throws IOException {
    Path trace = Fixtures.copy("whole");
    Path outside = Scratch.directory("outside");
    Files.createSymbolicLink(trace.resolve("index"), outside);

    assertThat(Recording.query(trace, CALLS)).containsExactly("3");
    assertThat(outside).isEmptyDirectory();
  }

  @Test
  void aReadOnlyTraceAnswersAndIsLeftAsItWas() throws IOException {
    Path trace = Fixtures.copy("whole");
    List<Path> entries = Fixtures.entries(trace);
    Files.setPosixFilePermissions(trace, PosixFilePermissions.fromString("r-x------"));
    ProcessBuilder query = Copal.command("sql", trace, "--format", "csv", CALLS);
    if (Files.isWritable(trace)) {
      query.command().addAll(0, List.of(Tools.require("setpriv"), "--bounding-set=-dac_override"));
    }
    try {
      assertThat(Outcome.of(query, "")).isEqualTo(new Outcome(0, "n\n3\n", ""));
      assertThat(Fixtures.entries(trace)).isEqualTo(entries);
    } finally {
      Files.setPosixFilePermissions(trace, PosixFilePermissions.fromString("rwx------"));
    }
  }

  @Test
  void commandsThatBuildTheIndexAtOnceAgree() throws IOException {
    List<String> answers = Questions.ask(Fixtures.copy("parts"));
    Path trace = Fixtures.copy("parts");
    List<CompletableFuture<List<String>>> asked =
        Stream.generate(
                () ->
                    CompletableFuture.supplyAsync(
                        () -> Questions.ask(trace), job -> new Thread(job).start()))
            .limit(4)
            .toList();

    assertThat(asked).allSatisfy(each -> assertThat(each.join()).isEqualTo(answers));
    assertThat(Index.check(Trace.open(trace))).isTrue();
  }

  /** Only the first part's opening is read, and so only its snapshot of memory. */
  private static boolean mayBeUnused(Path entry) {
    return entry.endsWith("opening.arrows") || entry.getParent().endsWith("chunks");
  }

  private static byte[] withoutLastMessage(byte[] file) {
    int at = (file.length - MESSAGE_START.length) & -Long.BYTES;
    while (at > 0 && !(Arrays.equals(file, at, at + 4, MESSAGE_START, 0, 4) && file[at + 7] == 0)) {
      at -= Long.BYTES;
    }
    return Arrays.copyOf(file, at);
  }

  private static void assertRefused(Path trace, Path file) {
    assertThatThrownBy(() -> Questions.ask(trace), "%s", file)
        .isInstanceOf(TraceException.class)
        .hasMessageContaining(file.toString());
  }

  private static void assertNamedOrHarmless(Path trace, Path file, List<String> answers) {
    try {
      assertThat(Questions.ask(trace)).as("%s", file).isEqualTo(answers);
    } catch (TraceException refused) {
      assertThat(refused).hasMessageContaining(file.toString());
    }
  }
}
