package dev.copal.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Runs the parts that its arguments name, after the repository's root; or all of them. */
public final class Benchmark {
  private static final List<String> PARTS =
      List.of("record", "light", "shapes", "live", "check", "peers", "queries", "scale");
  private static final long MILLION = 1_000_000;
  private static final String[] LATENCY_COLUMNS = {
    "Trace", "Query", "First, ms", "Median, ms", "Worst, ms"
  };

  private final Bench bench;
  private final Workloads workloads;

  private Benchmark(Bench bench) throws IOException, InterruptedException {
    this.bench = bench;
    workloads = new Workloads(bench);
  }

  public static void main(String[] arguments) throws Exception {
    List<String> chosen =
        arguments.length > 1 ? List.of(arguments).subList(1, arguments.length) : PARTS;
    if (!PARTS.containsAll(chosen)) {
      System.err.println("the parts are " + String.join(", ", PARTS));
      System.exit(2);
    }
    try (Bench bench = new Bench(Path.of(arguments[0]))) {
      Benchmark benchmark = new Benchmark(bench);
      for (String part : chosen) {
        switch (part) {
          case "record" -> benchmark.recording();
          case "light" -> benchmark.light();
          case "shapes" -> new Services(bench).shapes();
          case "live" -> new Services(bench).live();
          case "check" -> benchmark.checking();
          case "peers" -> benchmark.peers();
          case "queries" -> benchmark.queries();
          default -> benchmark.scale();
        }
      }
    }
  }

  private void recording() throws IOException, InterruptedException {
    Bench.heading(
        "Workload",
        "M instructions",
        "Native, s",
        "memcheck, s",
        "copal, s",
        "Ratio",
        "Bytes per instruction");
    double ratios = 1;
    double sizes = 1;
    for (Map.Entry<String, List<String>> workload : workloads.real.entrySet()) {
      Bench.Run natively = bench.run(List.of(), workload.getValue());
      double memcheck = bench.memcheck(workload.getValue()).seconds();
      Bench.Run recorded = bench.record(workload.getValue());
      if (!recorded.output().equals(natively.output())) {
        throw new IOException(workload.getKey() + " printed something else when recorded");
      }
      double ratio = recorded.seconds() / memcheck;
      double size = bench.bytesPerInstruction();
      ratios *= ratio;
      sizes *= size;
      Bench.row(
          workload.getKey(),
          bench.instructions() / MILLION,
          natively.seconds(),
          memcheck,
          recorded.seconds(),
          ratio,
          size);
    }
    double root = 1.0 / workloads.real.size();
    Bench.row("geometric mean", "", "", "", "", Math.pow(ratios, root), Math.pow(sizes, root));
    List<String> python = Objects.requireNonNull(workloads.real.get("python"));
    List<Object> onOneCore =
        List.of("taskset", "-c", 0, bench.copal(), "record", "--force", "-o", bench.trace());
    Bench.heading("python on one core, s", "On all, s");
    Bench.row(bench.run(onOneCore, python).seconds(), bench.record(python).seconds());
  }

  private void light() throws IOException, InterruptedException {
    Bench.heading(
        "Workload",
        "G instructions",
        "Native, s",
        "copal, s",
        "Ratio",
        "MB",
        "Expanding the last 100M, s");
    Map<String, List<String>> commands = workloads.longer();
    double ratios = 1;
    for (Map.Entry<String, List<String>> workload : commands.entrySet()) {
      double natively = bench.run(List.of(), workload.getValue()).seconds();
      double recorded = bench.record(workload.getValue(), "--light").seconds();
      Path end = bench.scratch.resolve("end");
      double expanded =
          bench
              .run(bench.copal(), "expand", bench.trace(), "-o", end, "--force", "--last", "100M")
              .seconds();
      ratios *= recorded / natively;
      Bench.row(
          workload.getKey(),
          bench.instructions() / MILLION / 1000,
          natively,
          recorded,
          recorded / natively,
          Math.round(bench.bytesPerInstruction() * bench.instructions() / MILLION),
          expanded);
    }
    Bench.row("geometric mean", "", "", "", Math.pow(ratios, 1.0 / commands.size()), "", "");
  }

  private void checking() throws IOException, InterruptedException {
    Bench.heading("Workload", "memcheck, s", "`copal check`, s", "Ratio");
    // Its status is 1 if it finds anything.
    List<Object> check =
        List.of("sh", "-c", "\"$@\"; test $? -le 1", "sh", bench.copal(), "check", bench.trace());
    double ratios = 1;
    for (Map.Entry<String, List<String>> workload : workloads.real.entrySet()) {
      bench.record(workload.getValue());
      double checked = bench.run(check, List.of()).seconds();
      double memcheck = bench.memcheck(workload.getValue()).seconds();
      ratios *= checked / memcheck;
      Bench.row(workload.getKey(), memcheck, checked, checked / memcheck);
    }
    Bench.row("geometric mean", "", "", Math.pow(ratios, 1.0 / workloads.real.size()));
  }

  /** The other tools that see every effect, each on as much work as it does in seconds. */
  private void peers() throws IOException, InterruptedException {
    Bench.heading("Tool", "M instructions", "That tool, s", "copal, s");
    peer("nothing (`/bin/true`)", List.of(), List.of("/bin/true"));
    peer("memcheck", List.of("valgrind", "-q", "--log-file=/dev/null"), workloads.scatter(1, 100));
    peer(
        "lackey, tracing memory to `/dev/null`",
        List.of("valgrind", "--tool=lackey", "--trace-mem=yes", "--log-file=/dev/null"),
        workloads.scatter(1, 1));
    peer(
        "gdb's `record full`, of the loop alone",
        List.of(
            "gdb",
            "-batch",
            "-nx",
            "-ex",
            "break scatter.c:9",
            "-ex",
            "run",
            "-ex",
            "delete",
            "-ex",
            "record full",
            "-ex",
            "until 12",
            "--args"),
        workloads.scatter(1, 0.005));
  }

  private void peer(String name, List<String> tool, List<String> command)
      throws IOException, InterruptedException {
    double other = bench.run(tool, command).seconds();
    double recorded = bench.record(command).seconds();
    Bench.row(name, (double) bench.instructions() / MILLION, other, recorded);
  }

  private void queries() throws IOException, InterruptedException, SQLException {
    bench.record(Objects.requireNonNull(workloads.real.get("cc1plus")));
    String point = "SELECT pc FROM executions WHERE time = 700_000_000";
    Bench.heading("One-shot `copal sql`", "s");
    String blocks = "SELECT count(*) FROM allocations";
    for (String sql : List.of(point, blocks, blocks)) {
      Bench.row("`" + sql + "`", bench.run(bench.copal(), "sql", bench.trace(), sql).seconds());
    }
    try (Queries queries = new Queries(bench)) {
      Bench.heading(LATENCY_COLUMNS);
      queries.latencies("cc1plus", false);
      queries.scans();
      queries.export();
    }
  }

  private void scale() throws IOException, InterruptedException, SQLException {
    scale("1 MB", 1, 100);
    scale("2 GB", 2048, 30);
    scale("1 MB", 1, 8400);
  }

  private void scale(String name, int megabytes, int millions)
      throws IOException, InterruptedException, SQLException {
    Bench.Run recorded = bench.record(workloads.scatter(megabytes, millions));
    Bench.heading(
        "Random updates of",
        "M instructions",
        "copal, s",
        "Bytes per instruction",
        "Peak of either process, MB");
    Bench.row(
        name,
        bench.instructions() / MILLION,
        recorded.seconds(),
        bench.bytesPerInstruction(),
        recorded.megabytes());
    try (Queries queries = new Queries(bench)) {
      Bench.heading(LATENCY_COLUMNS);
      queries.latencies(name, true);
    }
  }
}
