package dev.copal.benchmarks;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Builds and servers, which are made of processes and system calls. */
final class Services {
  private static final List<String> MEMCHECK =
      List.of("valgrind", "-q", "--trace-children=yes", "--log-file=/dev/null");
  private static final int FILES = 50;
  private static final int ROUNDS = 41;

  private final Bench bench;

  Services(Bench bench) {
    this.bench = bench;
  }

  void shapes() throws IOException, InterruptedException {
    Bench.heading("Workload", "M instructions", "Native, s", "memcheck, s", "copal, s", "Ratio");
    shape(
        "400,000 system calls",
        List.of("dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=200000", "status=none"));
    shape("100 short processes", List.of("sh", "-c", "for i in $(seq 100); do /bin/true; done"));
    double natively = serve(List.of());
    double memcheck = serve(MEMCHECK);
    row("redis-server, 100,000 requests", natively, memcheck, serve(recording()));
    shape("`make -j2` of 50 C files", build());
  }

  void live() throws IOException, InterruptedException {
    Path heartbeat = bench.scratch.resolve("heartbeat");
    bench.run(
        "gcc", "-O2", bench.root.resolve("benchmarks/workloads/heartbeat.c"), "-o", heartbeat);
    Bench.heading("Written memory, MB", "Pause as a window opens, ms");
    for (int megabytes : List.of(100, 4096)) {
      Process process = bench.start(List.of(), List.of(heartbeat, megabytes));
      BufferedReader output = process.inputReader(StandardCharsets.UTF_8);
      output.readLine();
      bench.run(
          bench.copal(),
          "attach",
          process.pid(),
          "-o",
          bench.trace(),
          "--force",
          "--max-instructions",
          "10k");
      process.toHandle().destroy();
      Bench.row(megabytes, String.valueOf(output.readLine()));
    }
    novel();
  }

  /** The two servers take turns, because the machine's speed drifts. */
  private void novel() throws IOException, InterruptedException {
    List<Object> watching =
        List.of(
            bench.copal(),
            "record",
            "-o",
            bench.scratch.resolve("novel"),
            "--each",
            "processCommand",
            "--novel",
            "--");
    try (Redis plain = new Redis(bench, List.of());
        Redis watched = new Redis(bench, watching)) {
      plain.serve(100_000);
      watched.serve(100_000);
      double[] ratios = new double[ROUNDS];
      for (int round = 0; round < ROUNDS; round++) {
        ratios[round] = watched.serve(20_000) / plain.serve(20_000);
      }
      watched.stop();
      Arrays.sort(ratios);
      Bench.heading(
          "Under `--novel`, against native", "Median", "First quartile", "Third quartile");
      Bench.row("redis-server", ratios[ROUNDS / 2], ratios[ROUNDS / 4], ratios[3 * ROUNDS / 4]);
    }
  }

  private List<Object> recording() throws IOException {
    Bench.delete(bench.trace());
    return List.of(bench.copal(), "record", "-o", bench.trace(), "--");
  }

  /** From the server's start to its end. */
  private double serve(List<?> tool) throws IOException, InterruptedException {
    long start = System.nanoTime();
    try (Redis redis = new Redis(bench, tool)) {
      redis.serve(50_000);
      redis.stop();
    }
    return Bench.secondsSince(start);
  }

  /** The C files are the first of the tests' guests. */
  private List<String> build() throws IOException {
    Path guests = bench.root.resolve("system-tests/src/test/resources/guests");
    List<String> command =
        new ArrayList<>(List.of("make", "-sBj2", "VPATH=" + guests, "CFLAGS=-w"));
    try (Stream<Path> files = Files.list(guests)) {
      files
          .map(file -> file.getFileName().toString())
          .filter(name -> name.endsWith(".c"))
          .sorted()
          .limit(FILES)
          .forEach(name -> command.add(name.replaceFirst("c$", "o")));
    }
    return command;
  }

  private void shape(String name, List<String> command) throws IOException, InterruptedException {
    double natively = bench.run(List.of(), command).seconds();
    row(name, natively, bench.run(MEMCHECK, command).seconds(), bench.record(command).seconds());
  }

  private void row(String name, double natively, double memcheck, double recorded) {
    Bench.row(
        name, bench.instructions() / 1_000_000, natively, memcheck, recorded, recorded / memcheck);
  }
}
