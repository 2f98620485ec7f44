package dev.copal.system.recording;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.trace.store.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Each script in {@code resources/programs} runs programs that we did not write. It must do the
 * same when recorded, and leave a trace that verifies. Its second line names the tools that it
 * needs, and it is run once with {@code prepare} to build what it runs. {@code -Dprograms=PATTERN}
 * chooses scripts; the default leaves out those that take longest.
 */
@Tag("slow")
class RealProgramsTest {
  private static final String CHOSEN =
      System.getProperty("programs", "pipeline|git|perl|sqlite|go|asan");

  static List<Path> scripts() throws IOException {
    try (Stream<Path> files = Files.list(Guests.RESOURCES.resolve("programs"))) {
      return files.filter(file -> file.getFileName().toString().matches(CHOSEN)).sorted().toList();
    }
  }

  @ParameterizedTest
  @MethodSource("scripts")
  void behavesAsItDoesNatively(Path script) throws IOException {
    String built = Guests.prepare(script);
    Outcome natively = Outcome.of(List.of(script.toString(), built));
    Recording recording = Recording.of(script, built);

    assertThat(natively.succeeded()).isNotEmpty();
    assertThat(recording.outcome()).isEqualTo(natively);
    Recording.verify(recording.trace());
  }

  @ParameterizedTest
  @MethodSource("scripts")
  void doesSoWhenRecordedLightlyAndThenExpands(Path script) throws IOException {
    String built = Guests.prepare(script);
    Outcome natively = Outcome.of(List.of(script.toString(), built));

    Recording recording = Recording.with(List.of("--light"), script, built);
    Disk.delete(Path.of(built));

    assertThat(recording.guestsOutcome()).isEqualTo(natively);
    Recording.verify(recording.expanded());
  }
}
