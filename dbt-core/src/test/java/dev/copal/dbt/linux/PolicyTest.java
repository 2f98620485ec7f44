package dev.copal.dbt.linux;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** On files of our own, because Yama's setting is the whole machine's. */
class PolicyTest {
  @TempDir Path directory;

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
}
