package dev.copal.system.recording;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/**
 * Each program in {@code resources/guests} checks one behaviour itself. It must do the same when
 * recorded, and leave a trace that verifies. {@code -Dguests=PATTERN} chooses some by name, and
 * {@code -Dguests.seed=N} records them under chaos.
 */
class GuestsTest {
  private static final String CHOSEN = ".*(" + System.getProperty("guests", "") + ").*\\.(c|cpp|S)";
  private static final String SEED = System.getProperty("guests.seed");
  private static final int AT_A_TIME = 2;

  @TestFactory
  List<DynamicTest> behaveAsTheyDoNatively() throws IOException {
    return forEachGuest(GuestsTest::check);
  }

  @Tag("slow")
  @TestFactory
  List<DynamicTest> doSoWhenRecordedLightlyAndThenExpand() throws IOException {
    return forEachGuest(GuestsTest::checkLight);
  }

  private static List<DynamicTest> forEachGuest(Consumer<String> check) throws IOException {
    List<DynamicTest> tests = new ArrayList<>();
    ExecutorService pool = Executors.newFixedThreadPool(AT_A_TIME);
    try (Stream<Path> files = Files.list(Guests.RESOURCES.resolve("guests"))) {
      for (String name : files.map(file -> file.getFileName().toString()).sorted().toList()) {
        if (name.matches(CHOSEN)) {
          Future<?> checked = pool.submit(() -> check.accept("guests/" + name));
          tests.add(dynamicTest(name, () -> await(checked)));
        }
      }
    } finally {
      pool.shutdown();
    }
    assertThat(tests).isNotEmpty();
    return tests;
  }

  private static void check(String guest) {
    Outcome expected = Outcome.of(List.of(Guests.executable(guest).toString()));
    assertThat(expected.status()).as("%s natively: %s", guest, expected).isZero();
    Recording recording =
        SEED == null
            ? Recording.ofGuest(guest)
            : Recording.with(List.of("--seed", SEED), Guests.executable(guest));
    assertThat(recording.outcome()).as(guest).isEqualTo(Guests.whenRecorded(guest, expected));
    Recording.verify(recording.trace());
  }

  private static void checkLight(String guest) {
    Outcome expected = Outcome.of(List.of(Guests.executable(guest).toString()));
    List<String> options = SEED == null ? List.of("--light") : List.of("--light", "--seed", SEED);
    Recording recording = Recording.with(options, Guests.executable(guest));

    assertThat(recording.guestsOutcome()).as(guest).isEqualTo(Guests.whenRecorded(guest, expected));
    Recording.verify(recording.expanded());
  }

  private static void await(Future<?> checked) throws Throwable {
    try {
      checked.get();
    } catch (ExecutionException e) {
      throw e.getCause();
    }
  }
}
