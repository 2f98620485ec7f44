package dev.copal.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The programs that are measured, built into a bench's scratch directory. */
final class Workloads {
  private static final String LETTERS = "etaoinshrdlucmfw";

  /** An interpreter, a database, a debug build, a compressor and a compiler. */
  final Map<String, List<String>> real = new LinkedHashMap<>();

  private final Bench bench;
  private final Path sources;
  private final Path scatter;

  Workloads(Bench bench) throws IOException, InterruptedException {
    this.bench = bench;
    sources = bench.root.resolve("benchmarks/workloads");
    Path tree = bench.scratch.resolve("tree");
    Path preprocessed = bench.scratch.resolve("tree.ii");
    scatter = bench.scratch.resolve("scatter");
    bench.run("g++", "-O0", "-g", sources.resolve("tree.cpp"), "-o", tree);
    bench.run("g++", "-E", sources.resolve("tree.cpp"), "-o", preprocessed);
    bench.run("gcc", "-O2", "-g", sources.resolve("scatter.c"), "-o", scatter);
    String compiler = bench.run("g++", "-print-prog-name=cc1plus").output().strip();
    Path text = Files.writeString(bench.scratch.resolve("text.txt"), text());
    real.put("python", List.of("/usr/bin/python3", sources.resolve("words.py").toString()));
    real.put(
        "sqlite", List.of("sqlite3", ":memory:", ".read '" + sources.resolve("orders.sql") + "'"));
    real.put("debug", List.of(tree.toString()));
    real.put("gzip", List.of("gzip", "-c", text.toString()));
    real.put(
        "cc1plus",
        List.of(compiler, "-quiet", "-fpreprocessed", "-O0", preprocessed.toString(), "-o", "-"));
  }

  /** The first four, with so much more work that each takes seconds natively. */
  Map<String, List<String>> longer() throws IOException, InterruptedException {
    Path tree = bench.scratch.resolve("longer-tree");
    bench.run(
        "g++",
        "-O0",
        "-g",
        edited("tree.cpp", text -> text.replace("120000", "3000000")),
        "-o",
        tree);
    Path words = edited("words.py", text -> text.repeat(25));
    Path orders = edited("orders.sql", text -> text.replace("50000", "3000000"));
    Path text = Files.writeString(bench.scratch.resolve("longer.txt"), text().repeat(25));
    Map<String, List<String>> commands = new LinkedHashMap<>();
    commands.put("python", List.of("/usr/bin/python3", words.toString()));
    commands.put("sqlite", List.of("sqlite3", ":memory:", ".read '" + orders + "'"));
    commands.put("debug", List.of(tree.toString()));
    commands.put("gzip", List.of("gzip", "-c", text.toString()));
    return commands;
  }

  private Path edited(String name, UnaryOperator<String> edit) throws IOException {
    return Files.writeString(
        bench.scratch.resolve(name), edit.apply(Files.readString(sources.resolve(name))));
  }

  List<String> scatter(int megabytes, double millions) {
    return List.of(scatter.toString(), String.valueOf(megabytes), String.valueOf(millions));
  }

  private static String text() {
    Random random = new Random(2);
    List<String> words = Stream.generate(() -> word(random)).limit(5000).toList();
    StringBuilder text = new StringBuilder();
    for (int i = 1; i <= 600_000; i++) {
      text.append(words.get(random.nextInt(words.size()))).append(i % 10 == 0 ? '\n' : ' ');
    }
    return text.toString();
  }

  private static String word(Random random) {
    StringBuilder word = new StringBuilder();
    random
        .ints(random.nextInt(2, 10), 0, LETTERS.length())
        .forEach(i -> word.append(LETTERS.charAt(i)));
    return word.toString();
  }
}
