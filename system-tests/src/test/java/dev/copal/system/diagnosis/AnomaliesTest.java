package dev.copal.system.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.base.Progress;
import dev.copal.diagnosis.anomalies.Anomalies;
import dev.copal.diagnosis.anomalies.Anomaly;
import dev.copal.diagnosis.anomalies.Profile;
import dev.copal.diagnosis.narrator.Narrator;
import dev.copal.program.Program;
import dev.copal.system.recording.InThisJvm;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AnomaliesTest {
  private static Path program;
  private static Path failing;
  private static List<Path> passing;
  private static Profile profile;
  private static List<Anomaly> found;

  @BeforeAll
  static void record() throws IOException {
    program = Guests.executable("anomalies/departures.c");
    failing = record(program, "odd", 1);
    passing = List.of(record(program, "usual", 0), record(program, "plain", 0));
    profile = Planted.learn(passing);
    found =
        Planted.suspects(failing, profile).stream()
            .flatMap(suspect -> suspect.anomalies().stream())
            .toList();
  }

  @ParameterizedTest
  @CsvSource({
    "count, 10, store to used, 1 to 16, 37",
    "relink, 11, store to 0x.*, an address, no address",
    "extend, 12, store to 0x.*, a rise, a fall",
    "fits, 13, cmp .*, unequal, equal",
    "scale, 14, imul .*, no overflow, overflow",
    "elapsed, 15, sub .*, no borrow, borrow",
    "copy, 16, from against to, less, greater",
  })
  void noticesEachKindOfDeparture(
      String function, int line, String subject, String expected, String seen) {
    assertThat(found)
        .anyMatch(
            each ->
                each.function().equals(function)
                    && each.where().equals("departures.c:" + line)
                    && each.subject().matches(subject)
                    && Narrator.tell(each.departure())
                        .equals("expected " + expected + "; seen: " + seen));
  }

  @Test
  void slightDeparturesAreOnlyCountedIfTheRunEndsWell() throws IOException {
    Program quiet = Program.open(record(program, "odd, but ends well", 0), Progress.NONE);
    Anomalies.Result result = Anomalies.of(quiet, profile, false, Progress.NONE);
    assertThat(result.suspects().stream().map(Anomalies.Suspect::function))
        .contains("count", "scale")
        .doesNotContain("fits");
    assertThat(result.slight()).isPositive();
    assertThat(Anomalies.of(quiet, profile, true, Progress.NONE).suspects())
        .anyMatch(suspect -> suspect.function().equals("fits"));
  }

  @Test
  void whatOnePassingRunOfFourDidIsASlightLead() {
    Profile mixed =
        Planted.learn(List.of(failing, passing.getFirst(), passing.getLast(), passing.getLast()));
    Program again = Program.open(failing, Progress.NONE);
    assertThat(Anomalies.of(again, mixed, false, Progress.NONE).suspects()).isEmpty();
    assertThat(Anomalies.of(again, mixed, true, Progress.NONE).suspects())
        .flatMap(Anomalies.Suspect::anomalies)
        .anyMatch(
            each ->
                Narrator.tell(each.departure())
                    .startsWith("expected no overflow (but for one passing run);"));
  }

  @Test
  void aStoreIsKnownByItsInstructionAndNotByWhatItHitsFirst() {
    assertThat(found).noneMatch(each -> each.function().equals("either"));
  }

  @Test
  void addressesAreNoAnomaliesAndOtherProgramsAreRefused() throws IOException {
    Path cache = Planted.in("cache").getFirst().compile();
    Path once = record(cache, "1", 0);
    assertThat(
            Anomalies.of(
                Program.open(record(cache, "1", 0), Progress.NONE),
                Planted.learn(List.of(once)),
                true,
                Progress.NONE))
        .isEqualTo(new Anomalies.Result(List.of(), 0));
    assertThatThrownBy(() -> Planted.suspects(once, profile))
        .hasMessageEndingWith("different programs (departures and cache)");
  }

  @Test
  void aSavedProfileGivesTheSameAndDamageIsNoticed() throws IOException {
    Path file = Scratch.directory("profile").resolve("saved.profile");
    assertThat(
            Copal.run("anomalies", "--save", file, failing, passing.getFirst(), passing.getLast())
                .succeeded())
        .contains("2 passing runs", ". count", "copal gdb");
    assertThat(Planted.suspects(failing, Profile.load(file)))
        .isEqualTo(Planted.suspects(failing, profile));
    byte[] bytes = Files.readAllBytes(file);
    Files.write(file, Arrays.copyOf(bytes, bytes.length / 2));
    assertThatThrownBy(() -> Profile.load(file)).hasMessageContaining("is damaged");
    Files.writeString(file, "copal-profile 1\n");
    assertThatThrownBy(() -> Profile.load(file)).hasMessageContaining("another version");
    Files.writeString(file, "notes");
    assertThatThrownBy(() -> Profile.load(file)).hasMessageContaining("is not a profile");
    assertThatThrownBy(() -> profile.save(file)).hasMessageContaining("never replaced");
    assertThat(file).hasContent("notes");
  }

  private static Path record(Path program, String argument, int status) throws IOException {
    Path trace = Scratch.directory("trace");
    assertThat(InThisJvm.record(trace, OptionalLong.empty(), List.of(), program, argument))
        .isEqualTo(status);
    return trace;
  }
}
