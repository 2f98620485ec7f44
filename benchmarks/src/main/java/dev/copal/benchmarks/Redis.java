package dev.copal.benchmarks;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** A redis-server of our own on loopback, and its client. */
final class Redis implements AutoCloseable {
  private final Bench bench;
  private final Process process;
  private final int port;

  /** Starts it under a tool, or natively if that is empty, and waits until it answers. */
  Redis(Bench bench, List<?> tool) throws IOException, InterruptedException {
    this.bench = bench;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    process =
        bench.start(
            tool, List.of("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""));
    BufferedReader log = process.inputReader(StandardCharsets.UTF_8);
    if (log.lines().noneMatch(line -> line.contains("Ready to accept connections"))) {
      throw new IOException("redis-server did not start under " + tool);
    }
  }

  /** How many seconds it takes to answer so many SETs, and then as many GETs. */
  double serve(int requests) throws IOException, InterruptedException {
    return bench
        .run("redis-benchmark", "-p", port, "-n", requests, "-r", 10_000, "-t", "set,get", "-q")
        .seconds();
  }

  void stop() throws IOException, InterruptedException {
    bench.run("redis-cli", "-p", port, "shutdown", "nosave");
    process.waitFor();
  }

  @Override
  public void close() {
    process.destroyForcibly();
  }
}
