package dev.copal.cli.inspect;

import dev.copal.base.ByteString;
import dev.copal.base.linux.Signals;
import dev.copal.cli.TraceLock;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.SystemCalls;
import dev.copal.program.Program;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Timed;
import dev.copal.trace.store.Manifest;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@code copal info} says of a trace. The command and the outcome are the first process's.
 *
 * @param bytes on disk, for each part of the trace
 * @param unknownWrites by name, how many system calls may have written memory unseen
 */
record TraceFacts(
    Manifest manifest,
    String cutShort,
    List<String> command,
    String outcome,
    @Nullable Integer exitCode,
    @Nullable Integer signal,
    long instructions,
    long startTime,
    long endTime,
    long droppedInstructions,
    long processes,
    int threads,
    int segments,
    Map<String, Long> bytes,
    Map<String, Long> unknownWrites,
    List<String> warnings) {

  static TraceFacts of(Program program) throws IOException {
    Recording recording = program.recording();
    Trace trace = recording.trace();
    List<ProcessImage> images = recording.processes().all();
    ProcessImage last =
        images.isEmpty()
            ? null
            : recording.processes().at(images.getFirst().pid(), Recording.NEVER);
    Change.ProcessExit later = trace.manifest().extent().exit();
    Change.ProcessExit exit =
        last != null && (last.exitCode().isPresent() || last.signal().isPresent())
            ? new Change.ProcessExit(last.exitCode().orElse(0), last.signal().orElse(0))
            : later;
    Integer exitCode = exit != null && exit.signal() == 0 ? exit.exitCode() : null;
    Integer signal = exit != null && exit.signal() != 0 ? exit.signal() : null;
    String when = later == null ? "" : ", after the trace ends";
    return new TraceFacts(
        trace.manifest(),
        cutShort(trace),
        images.isEmpty()
            ? List.of()
            : images.getFirst().arguments().stream()
                .map(bytes -> ByteString.of(bytes).toString())
                .toList(),
        exitCode != null
            ? "exited with status " + exitCode + when
            : signal != null
                ? "killed by " + Signals.name(signal) + when
                : "still running when the trace ends",
        exitCode,
        signal,
        trace.instructions(),
        recording.firstTime(),
        recording.endTime(),
        trace.opening().instructionsBefore(),
        images.stream()
            .filter(image -> image.inherited() || image.startTime() < recording.firstTime())
            .count(),
        recording.processes().threads().size(),
        trace.segments().size(),
        bytesIn(trace.directory()),
        unknownWrites(recording),
        Stream.concat(DebugProblems.in(program).stream(), warnings(trace).stream()).toList());
  }

  long totalBytes() {
    return bytes.values().stream().mapToLong(Long::longValue).sum();
  }

  @Nullable Double bytesPerInstruction() {
    return instructions == 0 ? null : (double) totalBytes() / instructions;
  }

  private static String cutShort(Trace trace) {
    String why = trace.manifest().cutShort();
    if (!why.equals(Manifest.NOT_CLOSED)) {
      return why;
    }
    return TraceLock.isTaken(trace.directory())
        .map(
            taken ->
                taken
                    ? "it is still being recorded"
                    : "the recorder was killed, or this is a copy made while it ran")
        .orElse(why);
  }

  private static Map<String, Long> bytesIn(Path directory) throws IOException {
    Map<String, Long> bytes = new LinkedHashMap<>();
    Stream.of("segments", "journal", "contents", "index").forEach(part -> bytes.put(part, 0L));
    Path real = directory.toRealPath();
    Files.walkFileTree(
        real,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            bytes.computeIfPresent(
                partOf(real.relativize(file)), (_, sum) -> sum + attributes.size());
            return FileVisitResult.CONTINUE;
          }

          // A recorder or an indexer may have just renamed or dropped it.
          @Override
          public FileVisitResult visitFileFailed(Path file, IOException failure)
              throws IOException {
            return failure instanceof NoSuchFileException
                ? FileVisitResult.CONTINUE
                : super.visitFileFailed(file, failure);
          }
        });
    return bytes;
  }

  private static String partOf(Path file) {
    String name =
        file.getName(file.startsWith("parts") && file.getNameCount() > 2 ? 2 : 0)
            .toString()
            .replace(".arrows", "");
    return switch (name) {
      case "chunks", "pieces" -> "contents";
      case "opening" -> "journal";
      default -> name;
    };
  }

  private static Map<String, Long> unknownWrites(Recording recording) {
    Map<String, Long> counts = new TreeMap<>();
    SystemCalls calls = recording.systemCalls();
    Stream.concat(
            calls.enteredEarlier().stream(),
            recording.trace().segments().stream()
                .flatMap(segment -> calls.enteredIn(segment.number()).stream()))
        .filter(call -> call.exit() != null && !call.exit().writesKnown())
        .forEach(call -> counts.merge(call.entry().name(), 1L, Long::sum));
    return counts;
  }

  private static List<String> warnings(Trace trace) {
    List<String> warnings = new ArrayList<>();
    for (Timed timed : trace.history()) {
      if (timed.change() instanceof Change.Warning(String text)) {
        warnings.add("time " + timed.time() + ", pid " + timed.thread().pid() + ": " + text);
      }
    }
    return warnings;
  }
}
