package dev.copal.diagnosis.diff;

import dev.copal.base.ByteString;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.ThreadLife;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Compares what two processes wrote to a descriptor, line by line and then word by word. */
final class Outputs {
  private static final Pattern WORD =
      Pattern.compile("0x\\p{XDigit}+|(?=\\d*[a-f])[0-9a-f]{8,}|\\d+(?:\\.\\d+)?|[A-Za-z]+|\\S");
  private static final Pattern NUMBER = Pattern.compile("0x\\p{XDigit}+|\\d+");
  private static final int SHOWN_AROUND = 60;
  private static final long SMALLEST_BARE_ADDRESS = 1L << 32;

  record Difference(Explainer.Shown first, Explainer.Shown second) {}

  /** One run's part. {@code whole} is false if its trace may lack the end. */
  record Text(Run run, ThreadLife process, WrittenOutput written, boolean whole) {}

  private record Word(int offset, ByteString text, boolean path) {}

  private final Text first;
  private final Text second;
  private final int descriptor;
  private final PassedOver passed;

  /** By the words before it without their numbers: a log has a time in each of many lines. */
  private final Map<String, Excuse> knownSources = new HashMap<>();

  Outputs(Text first, Text second, int descriptor, PassedOver passed) {
    this.first = first;
    this.second = second;
    this.descriptor = descriptor;
    this.passed = passed;
  }

  @Nullable Difference compare() {
    List<WrittenOutput.Line> lines = first.written().lines(!first.whole());
    List<WrittenOutput.Line> otherLines = second.written().lines(!second.whole());
    if (!texts(lines).equals(texts(otherLines)) && hasThreads(first)) {
      List<WrittenOutput.Line> unmatched = without(lines, otherLines);
      otherLines = without(otherLines, lines);
      lines = unmatched;
      passed.add(Excuse.LINES_IN_ANY_ORDER);
    }
    for (int i = 0; i < Math.max(lines.size(), otherLines.size()); i++) {
      WrittenOutput.Line line = i < lines.size() ? lines.get(i) : null;
      WrittenOutput.Line other = i < otherLines.size() ? otherLines.get(i) : null;
      if (line == null || other == null) {
        return (line == null ? first : second).whole()
            ? new Difference(shown(first, line, 0), shown(second, other, 0))
            : null;
      }
      Difference difference = line.text().equals(other.text()) ? null : compare(line, other);
      if (difference != null) {
        return difference;
      }
    }
    return null;
  }

  private @Nullable Difference compare(WrittenOutput.Line line, WrittenOutput.Line otherLine) {
    List<Word> words = words(first, line);
    List<Word> otherWords = words(second, otherLine);
    boolean excused = false;
    for (int i = 0; i < Math.min(words.size(), otherWords.size()); i++) {
      Word word = words.get(i);
      Word other = otherWords.get(i);
      if (!word.text().equals(other.text())) {
        Excuse source = sourceOf(line, word, otherLine, other);
        if (source == null) {
          int same = word.text().mismatch(other.text());
          return new Difference(
              shown(first, line, word.offset() + Math.min(same, word.text().size() - 1)),
              shown(second, otherLine, other.offset() + Math.min(same, other.text().size() - 1)));
        }
        passed.add(source);
        excused = true;
      }
    }
    // Padding may follow the length of a number that was passed over.
    if (excused && words.size() == otherWords.size()) {
      return null;
    }
    int at = line.text().mismatch(otherLine.text());
    return new Difference(shown(first, line, at), shown(second, otherLine, at));
  }

  private @Nullable Excuse sourceOf(
      WrittenOutput.Line line, Word word, WrittenOutput.Line otherLine, Word other) {
    Lead lead = first.written().lead(line.offset() + word.offset() + word.text().size() - 1);
    Lead otherLead =
        second.written().lead(otherLine.offset() + other.offset() + other.text().size() - 1);
    if (word.path() && other.path()) {
      return Excuse.PRINTED_PATH;
    } else if (isAddress(first.run(), word.text().toString())
        && isAddress(second.run(), other.text().toString())) {
      return Excuse.PRINTED_ADDRESS;
    }
    String thread = threadNamed(first.run(), word.text().toString());
    if (thread != null && thread.equals(threadNamed(second.run(), other.text().toString()))) {
      return Excuse.PRINTED_ID;
    }
    return knownSources.computeIfAbsent(
        shape(
            line.text()
                .slice(
                    Math.max(0, word.offset() - SHOWN_AROUND), word.offset() + word.text().size())),
        _ -> {
          Excuse source = Incidental.sourceOf(first.run(), lead);
          return source != null ? source : Incidental.sourceOf(second.run(), otherLead);
        });
  }

  private static @Nullable String threadNamed(Run run, String word) {
    return word.matches("\\d{1,9}")
        ? run.names.get(run.recording.processes().thread(Integer.parseInt(word), Recording.NEVER))
        : null;
  }

  private static boolean isAddress(Run run, String word) {
    boolean marked = word.startsWith("0x");
    String digits = marked ? word.substring(2) : word;
    for (int radix : marked ? List.of(16) : List.of(10, 16)) {
      long value =
          digits.matches(radix == 10 ? "\\d{1,18}" : "0*\\p{XDigit}{1,15}")
              ? Long.parseLong(digits, radix)
              : 0;
      // The memory may be gone by the time that the buffer is written.
      if ((marked || value >= SMALLEST_BARE_ADDRESS)
          && run.recording.spaces().mappings().stream()
              .anyMatch(life -> life.mapping().start() <= value && value < life.mapping().end())) {
        return true;
      }
    }
    return false;
  }

  private static List<Word> words(Text text, WrittenOutput.Line line) {
    ProcessImage image = text.run().finalImage(text.process());
    String executable = image.executable();
    List<ByteString> paths = new ArrayList<>(List.of(ByteString.of(executable)));
    image.arguments().stream().limit(1).map(ByteString::of).forEach(paths::add);
    paths.add(ByteString.of(executable.substring(0, Math.max(0, executable.lastIndexOf('/')))));
    List<Word> words = new ArrayList<>();
    Matcher matcher = line.text().match(WORD);
    for (int at = 0; matcher.find(at); ) {
      int start = matcher.start();
      Optional<ByteString> path =
          paths.stream()
              .filter(each -> each.indexOf('/', 0) >= 0 && line.text().hasAt(start, each))
              .findFirst();
      words.add(
          new Word(start, path.orElse(line.text().slice(start, matcher.end())), path.isPresent()));
      at = start + words.getLast().text().size();
    }
    return words;
  }

  private Explainer.Shown shown(Text text, WrittenOutput.@Nullable Line line, int at) {
    if (line == null) {
      long end = Math.min(text.process().endTime(), text.run().recording.endTime() - 1);
      return new Explainer.Shown(end, new Outcome.WritesNoMore(descriptor), null);
    }
    int from = Math.max(0, at - SHOWN_AROUND);
    int to = Math.min(line.text().size(), at + SHOWN_AROUND);
    Lead lead = text.written().lead(line.offset() + at);
    Outcome writes =
        new Outcome.Writes(
            line.text().slice(from, to), from > 0, to < line.text().size(), descriptor);
    return new Explainer.Shown(lead.time(), writes, lead);
  }

  private static boolean hasThreads(Text text) {
    return text.run().threads.values().stream()
            .filter(life -> life.pid() == text.process().pid())
            .count()
        > 1;
  }

  /** The lines that the others lack, with those of one shape together so that like meets like. */
  private static List<WrittenOutput.Line> without(
      List<WrittenOutput.Line> lines, List<WrittenOutput.Line> others) {
    Map<ByteString, Integer> counts = new HashMap<>();
    others.forEach(line -> counts.merge(line.text(), 1, Integer::sum));
    List<WrittenOutput.Line> left = new ArrayList<>();
    for (WrittenOutput.Line line : lines) {
      if (counts.merge(line.text(), -1, Integer::sum) < 0) {
        left.add(line);
      }
    }
    left.sort(
        Comparator.comparing((WrittenOutput.Line line) -> shape(line.text()))
            .thenComparing(WrittenOutput.Line::text));
    return left;
  }

  private static String shape(ByteString text) {
    return text.match(NUMBER).replaceAll("#");
  }

  private static List<ByteString> texts(List<WrittenOutput.Line> lines) {
    return lines.stream().map(WrittenOutput.Line::text).toList();
  }
}
