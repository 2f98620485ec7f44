package dev.copal.system.traces;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import dev.copal.base.Progress;
import dev.copal.index.Recording;
import dev.copal.index.verify.Verifier;
import dev.copal.rerun.Departure;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Scratch;
import dev.copal.trace.model.TraceException;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.ThrowingConsumer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Fuzzes the parsers behind the checksums. A forged trace may give any rows, since they are its
 * author's, or an error that names one of its files. It may not hang, exhaust the heap or crash.
 */
class ForgedTraceTest {
  private static final int ROUNDS = Integer.getInteger("copal.fuzz.rounds", 120);
  private static final long FIRST_SEED = Long.getLong("copal.fuzz.seed", 0);
  private static final boolean WITH_SQL = Boolean.getBoolean("copal.fuzz.sql");

  /** Ranges that end before they start. */
  private static final long[] ONCE_FAILED = {1109, 1844, 2127, 2563};

  private static final Duration HANG = Duration.ofMinutes(1);

  @ParameterizedTest
  @ValueSource(strings = {"format-1", "format-2"})
  void itGivesRowsOrAnErrorThatNamesAFile(String format) throws IOException {
    List<Path> originals = new ArrayList<>();
    for (String name : Fixtures.NAMES) {
      originals.add(Fixtures.copyOf(Guests.RESOURCES.resolve(format).resolve(name)));
      Questions.ask(originals.getLast());
    }
    forge(originals, ForgedTraceTest::read);
  }

  /** Its code runs, so it may also depart from what it says of itself. */
  @Test
  void aLightOneExpandsOrSaysWhyNot() throws IOException {
    forge(
        Fixtures.LIGHT_NAMES.stream().map(Fixtures.FORMAT_2::resolve).toList(),
        trace ->
            Scratch.delete(dev.copal.system.support.Recording.expand(trace, 0, Long.MAX_VALUE)));
  }

  private static void forge(List<Path> originals, ThrowingConsumer<Path> use) throws IOException {
    Map<String, String> faults = new TreeMap<>();
    int refused = 0;
    LongStream drawn = LongStream.range(FIRST_SEED, FIRST_SEED + ROUNDS);
    for (long seed : LongStream.concat(LongStream.of(ONCE_FAILED), drawn).toArray()) {
      Random random = new Random(seed * 0x9e3779b97f4a7c15L);
      Path trace = Fixtures.copyOf(originals.get(random.nextInt(originals.size())));
      String what = "seed " + seed + ", " + new Forger(trace, random).forge();
      Throwable failure =
          assertTimeoutPreemptively(HANG, () -> catchThrowable(() -> use.accept(trace)), what);
      if (isRefusal(failure, trace)) {
        refused++;
      } else if (failure != null) {
        faults.putIfAbsent(placeOf(failure), what + ": " + failure + "\n");
      }
      Scratch.delete(trace);
    }
    assertThat(faults).isEmpty();
    assertThat(refused).isBetween(ROUNDS / 10, ROUNDS * 9 / 10);
  }

  private static boolean isRefusal(Throwable failure, Path trace) {
    return failure instanceof Departure
        || (failure instanceof TraceException
            && (failure.getMessage().contains(trace.toString())
                || failure.getMessage().endsWith("no longer agrees with the CPU")));
  }

  private static void read(Path trace) throws IOException {
    Questions.ask(trace);
    Verifier.verify(Recording.open(trace, Progress.NONE), Progress.NONE);
    if (WITH_SQL) {
      query(trace);
    }
  }

  private static void query(Path trace) throws IOException {
    try (Connection connection = dev.copal.sql.Copal.open(trace);
        Statement statement = connection.createStatement()) {
      for (String query : Fixtures.queries(Fixtures.FORMAT_1)) {
        try (var rows = statement.executeQuery(query)) {
          while (rows.next()) {
            rows.getObject(1);
          }
        }
      }
    } catch (SQLException refused) {
      // A query may fail, as when the time or the symbol that it names has gone.
    }
  }

  private static String placeOf(Throwable failure) {
    return failure.getCause() != null
        ? placeOf(failure.getCause())
        : Arrays.stream(failure.getStackTrace())
            .map(StackTraceElement::toString)
            .filter(frame -> frame.contains("dev.copal"))
            .limit(3)
            .toList()
            .toString();
  }
}
