package dev.copal.system.windows;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.dbt.linux.Proc;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The guest {@code service.c}, running natively as a child of the test. */
final class Service implements AutoCloseable {
  final Process process;
  private final Writer questions;
  private final BufferedReader answers;

  Service() throws IOException {
    process =
        new ProcessBuilder(Guests.executable("windows/service.c").toString())
            .redirectErrorStream(true)
            .start();
    questions = process.outputWriter(StandardCharsets.UTF_8);
    answers = process.inputReader(StandardCharsets.UTF_8);
    assertWell("at first");
  }

  void assertWell(String when) throws IOException {
    assertThat(process.isAlive() ? "alive" : "status " + process.exitValue())
        .as(when)
        .isEqualTo("alive");
    questions.append('\n').flush();
    String answer = answers.readLine();
    assertThat(answer).as(() -> when + ", with " + threads()).isEqualTo("well");
  }

  private List<String> threads() {
    return Stream.concat(Stream.of(process.toHandle()), process.descendants())
        .flatMap(each -> Proc.threads((int) each.pid()).stream())
        .map(
            tid ->
                Stream.of("Pid", "Tgid", "State", "SigPnd", "SigBlk")
                    .map(key -> Proc.value(tid, "status", key))
                    .collect(Collectors.joining(" ", "\n", "")))
        .toList();
  }

  /** Starts {@code copal attach}, and returns as soon as that has touched the process. */
  Process seize(Path trace, Object... options) throws IOException, InterruptedException {
    Process copal = start(trace, options);
    while (copal.isAlive() && status("TracerPid").endsWith("\t0")) {
      Thread.sleep(1);
    }
    assertThat(copal.isAlive()).isTrue();
    return copal;
  }

  private Process start(Path trace, Object... options) throws IOException {
    List<Object> command = new ArrayList<>(List.of("attach", process.pid(), "-o", trace));
    command.addAll(List.of(options));
    return Copal.command(command.toArray()).start();
  }

  /** Starts {@code copal attach}, and returns once that says that it has. */
  Process attach(Path trace, Object... options) throws IOException {
    Process copal = start(trace, options);
    assertThat(copal.errorReader(StandardCharsets.UTF_8).readLine())
        .startsWith("copal: attached to process " + process.pid());
    return copal;
  }

  /** Its code and shared memory, with the bytes of the code, and its number of descriptors. */
  List<String> belongings() throws IOException {
    List<String> found = new ArrayList<>();
    try (RandomAccessFile memory = new RandomAccessFile(proc("mem").toFile(), "r")) {
      for (String line : Files.readAllLines(proc("maps"))) {
        String[] fields = line.split("[- ]", 4);
        if (line.contains(" r-xp ")) {
          long start = Long.parseLong(fields[0], 16);
          byte[] code = new byte[(int) (Long.parseLong(fields[1], 16) - start)];
          memory.seek(start);
          memory.readFully(code);
          found.add(line + Arrays.hashCode(code));
        } else if (line.contains("SYSV")) {
          found.add(line);
        }
      }
    }
    found.add(Arrays.toString(proc("fd").toFile().list()));
    found.add(status("TracerPid") + status("Cpus_allowed"));
    return found;
  }

  String status(String key) throws IOException {
    return Files.readAllLines(proc("status")).stream()
        .filter(line -> line.startsWith(key + ":"))
        .findFirst()
        .orElseThrow();
  }

  /** Ends its input, and returns its exit status. */
  int finish() throws IOException, InterruptedException {
    questions.close();
    return process.waitFor();
  }

  private Path proc(String entry) {
    return Path.of("/proc/" + process.pid(), entry);
  }

  @Override
  public void close() {
    process.destroyForcibly();
  }
}
