package dev.copal.system.commands;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.syscalls.Syscall;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Seccomp;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DoctorTest {
  @TempDir Path directory;

  @Test
  void warningsDoNotStopTheTrialWhichLeavesNothing() {
    ProcessBuilder doctor = Seccomp.deny(Copal.command("doctor", directory), Syscall.PERSONALITY);

    assertThat(Outcome.of(limited("-v 64000000", doctor), "").succeeded())
        .containsPattern("randomisation +warning .*\n +fix: +allow personality")
        .containsPattern("address space +warning +limited to 62500 MB")
        .containsPattern("recording +ok +recorded and queried \\d{5,} instructions")
        .endsWith("copal can record here.\n");
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void reportsEveryFailureWithItsFix() {
    ProcessBuilder doctor = Copal.command("doctor", directory.resolve("missing"));
    Outcome outcome = Outcome.of(Seccomp.deny(doctor, Syscall.PTRACE, Syscall.SHMGET), "");

    assertThat(outcome.status()).isEqualTo(1);
    assertThat(outcome.err()).isEmpty();
    assertThat(outcome.out())
        .containsPattern("confinement +ok .* a seccomp filter")
        .containsPattern("ptrace +failed .*not permitted\n +fix: .*allow ptrace in .*seccomp")
        .containsPattern("shared memory +failed .*\n +fix: +allow shmget")
        .containsPattern("disk +failed .*missing is not a directory")
        .endsWith("copal cannot record here.\n");
  }

  @Test
  void theTrialFindsWhatNoOtherCheckDoes() {
    Outcome outcome = Outcome.of(limited("-f 16", Copal.command("doctor")), "");

    assertThat(outcome.status()).isEqualTo(1);
    assertThat(outcome.out())
        .containsPattern("file size +warning")
        .containsPattern("recording +failed .*(?i:file too large)");
  }

  @Test
  void tooLittleAddressSpaceForJavaGetsOneLine() {
    Outcome outcome = Outcome.of(limited("-v 1000000", Copal.command("doctor")), "");

    assertThat(outcome.status()).isEqualTo(1);
    assertThat(outcome.err()).contains("ulimit -v unlimited").hasLineCount(1);
  }

  private static ProcessBuilder limited(String limit, ProcessBuilder command) {
    command.command().addAll(0, List.of("sh", "-c", "ulimit " + limit + " && exec \"$@\"", "sh"));
    return command;
  }
}
