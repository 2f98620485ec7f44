package dev.copal.cli;

import dev.copal.base.ByteString;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.cli.output.StandardError;
import dev.copal.trace.store.Disk;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.lang.management.ManagementFactory;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;

/**
 * Makes the JVM's two ahead-of-time caches, {@code record.aot} and {@code query.aot}, by having it
 * watch one run of each kind. The launcher starts this in a JVM of its own when the caches are
 * missing or stale. Without them copal only starts more slowly, so failures are not reported.
 *
 * <p>The file {@code trained} is written last. It holds the launcher's identity of the jar and the
 * JDK, followed by " unrecorded" if recording failed, as it does when ptrace is denied. The next
 * command that records then tries again.
 */
public final class Training {
  /** Runs a JVM in a directory, with these arguments after the launcher's own flags. */
  @FunctionalInterface
  interface Java {
    boolean succeeds(Path directory, List<String> arguments)
        throws IOException, InterruptedException;
  }

  private static final String STAMP = "trained";
  private static final String UNRECORDED = " unrecorded";
  private static final String LOG = "training.log";
  private static final List<String> RECORD =
      List.of("record", "-o", "trace", "--", "/bin/sh", "-c", "ls -l / | sort");

  /** What it loads is in the cache. {@code output} brings in the table of system calls. */
  private static final List<String> QUERY =
      List.of(
          "sql",
          "trace",
          """
          FROM executions WHERE time = 9000; FROM registers_at(9000);
          FROM last_write(register_at('rsp', 9000), 8, 9000); FROM memory_writes LIMIT 9;
          FROM output LIMIT 1; FROM allocations LIMIT 9;
          SET VARIABLE t = (SELECT median(time)::BIGINT FROM allocations);
          FROM stack_at(getvariable('t')); FROM register_origin('rbx', getvariable('t'));
          FROM register_origin('rax', getvariable('t'))\
          """);

  private final Path caches;
  private final Java java;

  Training(Path caches, Java java) {
    this.caches = caches;
    this.java = java;
  }

  /** Takes the caches' directory, the identity, and a word if the user's command records. */
  public static void main(String[] arguments) throws InterruptedException {
    try {
      if (Undecodable.isIn(arguments[0])) {
        return;
      }
      Path caches = Path.of(arguments[0]);
      Path runtime = Path.of(System.getProperty("java.library.path"));
      if (!caches.equals(runtime)) {
        CacheDirectory.prepare(caches, runtime);
      }
      new Training(caches, likeThisJvm(caches.resolve(LOG)))
          .train(arguments[1], !arguments[2].isEmpty());
    } catch (IOException | UncheckedIOException | InvalidPathException _) {
      // The command runs without caches.
    }
  }

  /** Does nothing if another command has done the training while this one waited for the lock. */
  void train(String identity, boolean recording) throws IOException, InterruptedException {
    try (FileChannel lock =
            FileChannel.open(
                caches.resolve("training.lock"),
                StandardOpenOption.CREATE,
                StandardOpenOption.WRITE);
        FileLock _ = lock.lock()) {
      Path stamp = caches.resolve(STAMP);
      String found =
          Files.exists(stamp) ? ByteString.of(Files.readAllBytes(stamp)).decode().strip() : "";
      if (found.equals(identity) || (found.equals(identity + UNRECORDED) && !recording)) {
        return;
      }
      if (SegmentProgress.errorIsTerminal()) {
        StandardError.tell("preparing for quick starts...");
      }
      for (String stale : List.of(STAMP, LOG, "training", "record.aot", "query.aot")) {
        Disk.delete(caches.resolve(stale));
      }
      Path scratch = Files.createDirectory(caches.resolve("training"));
      boolean recorded = learn(scratch, "record", RECORD);
      if (recorded) {
        learn(scratch, "query", QUERY);
      }
      Disk.delete(scratch);
      Files.writeString(stamp, identity + (recorded ? "" : UNRECORDED) + "\n");
    }
  }

  /** Makes one cache from a run of a command. Returns false only if that run fails. */
  private boolean learn(Path scratch, String name, List<String> command)
      throws IOException, InterruptedException {
    String configuration = "-XX:AOTConfiguration=" + name + ".log";
    List<String> run =
        new ArrayList<>(List.of("-XX:AOTMode=record", configuration, Rehearsal.class.getName()));
    run.addAll(command);
    if (!java.succeeds(scratch, run)) {
      return false;
    }
    // No machine code goes in, because a home directory may be shared with a machine of another
    // CPU.
    String cache = name + ".aot";
    if (java.succeeds(
        scratch,
        List.of(
            "-XX:AOTMode=create",
            configuration,
            "-XX:AOTCache=" + cache,
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:-AOTAdapterCaching"))) {
      Files.move(scratch.resolve(cache), caches.resolve(cache));
    }
    return true;
  }

  /**
   * A cache is used only under the flags that it was made with, so the runs get this JVM's. The
   * exception is {@code -Xrs}, by which Ctrl-C kills this JVM outright, and so ends the launcher
   * too.
   */
  private static Java likeThisJvm(Path log) {
    List<String> start = new ArrayList<>();
    start.add(System.getProperty("java.home") + "/bin/java");
    start.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    start.remove("-Xrs");
    start.addAll(List.of("-cp", System.getProperty("java.class.path")));
    return (directory, arguments) -> {
      List<String> command = new ArrayList<>(start);
      command.addAll(arguments);
      // The rows that a query prints hold the environment, so only errors are logged.
      ProcessBuilder run =
          new ProcessBuilder(command)
              .directory(directory.toFile())
              .redirectInput(new File("/dev/null"))
              .redirectOutput(Redirect.DISCARD)
              .redirectError(Redirect.appendTo(log.toFile()));
      return run.start().waitFor() == 0;
    };
  }
}
