package dev.copal.diagnosis.why;

import dev.copal.base.ByteString;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.program.io.Output;
import dev.copal.program.io.Write;
import dev.copal.trace.model.GuestThread;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What a process wrote to standard error around its failure. */
final class LastWords {
  private static final int STANDARD_ERROR = 2;
  private static final int MOST_WRITES = 64;
  private static final int SEGMENTS_SEARCHED = 8;
  private static final int LONGEST_LINE = 300;

  private final Recording recording;
  private final Output output;

  LastWords(Scene scene) {
    recording = scene.recording;
    output = scene.output;
  }

  /** Its last lines, if it wrote them shortly before a time. */
  List<String> before(ProcessImage process, long time, int count) {
    int last = recording.trace().segmentAt(time);
    List<Write> writes =
        writes(Math.max(0, last - SEGMENTS_SEARCHED), last)
            .filter(write -> write.thread().pid() == process.pid() && write.time() < time)
            .toList();
    List<String> lines =
        lines(writes.subList(Math.max(0, writes.size() - MOST_WRITES), writes.size()));
    return lines.subList(Math.max(0, lines.size() - count), lines.size());
  }

  /** A thread's first lines after a time. */
  List<String> after(GuestThread thread, long time, int count) {
    int first = recording.trace().segmentAt(time);
    int last = Math.min(first + SEGMENTS_SEARCHED, recording.trace().segments().size() - 1);
    List<Write> writes =
        writes(first, last)
            .filter(write -> write.thread().equals(thread) && write.time() > time)
            .limit(MOST_WRITES)
            .toList();
    return lines(writes).stream().limit(count).toList();
  }

  private Stream<Write> writes(int firstSegment, int lastSegment) {
    return IntStream.rangeClosed(firstSegment, lastSegment)
        .boxed()
        .flatMap(segment -> output.writesIn(segment).stream())
        .filter(write -> write.descriptor() == STANDARD_ERROR);
  }

  private List<String> lines(List<Write> writes) {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    writes.stream().map(output::bytes).filter(Objects::nonNull).forEach(text::writeBytes);
    return ByteString.of(text.toByteArray())
        .toString()
        .lines()
        .filter(line -> !line.isBlank())
        .map(line -> line.length() > LONGEST_LINE ? line.substring(0, LONGEST_LINE) + "..." : line)
        .toList();
  }
}
