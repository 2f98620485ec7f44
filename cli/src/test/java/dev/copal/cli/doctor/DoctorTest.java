package dev.copal.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.cli.support.Copal;
import dev.copal.cli.support.Outcome;
import dev.copal.cli.support.Seccomp;
import dev.copal.dbt.linux.Policy;
import dev.copal.dbt.syscalls.Syscall;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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

  @ParameterizedTest
  @CsvSource({"4.19.0-27-amd64,FAILED", "5.8.18,FAILED", "5.9,OK", "5.15.0,OK", "6.1.0+,OK"})
  void comparesKernelVersionsAsNumbers(String release, Finding.Level level) {
    assertThat(KernelChecks.version(release).level()).isEqualTo(level);
  }

  /** On files of our own, because Yama's setting is the whole machine's. */
  @ParameterizedTest
  @CsvSource({
    "2, CapEff: 0, run 'sudo sysctl kernel.yama.ptrace_scope=1'",
    "2, CapEff: 80000, look for a denial by SELinux",
    "3, CapEff: 80000, set kernel.yama.ptrace_scope=1 in /etc/sysctl.d and reboot",
    "1, TracerPid: 42, run copal outside the debugger or strace (process 42)",
    "1, Seccomp: 2, allow ptrace in the seccomp filter"
  })
  void namesWhatDeniesPtrace(String scope, String status, String fix) throws IOException {
    write("proc/sys/kernel/yama/ptrace_scope", scope);
    write("proc/self/status", status);

    assertThat(new Policy(directory).howToAllowPtrace()).startsWith(fix).doesNotContain(";");
  }

  private void write(String file, String line) throws IOException {
    Files.createDirectories(directory.resolve(file).getParent());
    Files.writeString(directory.resolve(file), line + "\n");
  }

  private static ProcessBuilder limited(String limit, ProcessBuilder command) {
    command.command().addAll(0, List.of("sh", "-c", "ulimit " + limit + " && exec \"$@\"", "sh"));
    return command;
  }
}
