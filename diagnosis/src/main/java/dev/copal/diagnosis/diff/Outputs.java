package dev.copal.diagnosis.diff;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.ThreadLife;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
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

  private record Word(int offset, String text, boolean path) {}

  private final Text first;
  private final Text second;
  private final String destination;
  private final PassedOver passed;

  /** By the words before it without their numbers: a log has a time in each of many lines. */
  private final Map<String, String> knownSources = new HashMap<>();

  Outputs(Text first, Text second, String destination, PassedOver passed) {
    this.first = first;
    this.second = second;
    this.destination = destination;
    this.passed = passed;
  }

  @Nullable Difference compare() {
    List<WrittenOutput.Line> lines = first.written().lines(!first.whole());
    List<WrittenOutput.Line> otherLines = second.written().lines(!second.whole());
    if (!texts(lines).equals(texts(otherLines)) && hasThreads(first)) {
      List<WrittenOutput.Line> unmatched = without(lines, otherLines);
      otherLines = without(otherLines, lines);
      lines = unmatched;
      passed.add("outputs of several threads whose lines were compared in any order");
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
        String source = sourceOf(line, word, otherLine, other);
        if (source == null) {
          int same = Arrays.mismatch(word.text().toCharArray(), other.text().toCharArray());
          return new Difference(
              shown(first, line, word.offset() + Math.min(same, word.text().length() - 1)),
              shown(second, otherLine, other.offset() + Math.min(same, other.text().length() - 1)));
        }
        passed.add(source + " in the output");
        excused = true;
      }
    }
    // Padding may follow the length of a number that was passed over.
    if (excused && words.size() == otherWords.size()) {
      return null;
    }
    int at = Arrays.mismatch(line.text().toCharArray(), otherLine.text().toCharArray());
    return new Difference(shown(first, line, at), shown(second, otherLine, at));
  }

  private @Nullable String sourceOf(
      WrittenOutput.Line line, Word word, WrittenOutput.Line otherLine, Word other) {
    Lead lead = first.written().lead(line.offset() + word.offset() + word.text().length() - 1);
    Lead otherLead =
        second.written().lead(otherLine.offset() + other.offset() + other.text().length() - 1);
    if (word.path() && other.path()) {
      return "paths of the program";
    } else if (isAddress(first.run(), word.text()) && isAddress(second.run(), other.text())) {
      return "addresses";
    }
    String thread = threadNamed(first.run(), word.text());
    if (thread != null && thread.equals(threadNamed(second.run(), other.text()))) {
      return "process ids";
    }
    return knownSources.computeIfAbsent(
        shape(
            line.text()
                .substring(
                    Math.max(0, word.offset() - SHOWN_AROUND),
                    word.offset() + word.text().length())),
        _ -> {
          String source = Incidental.sourceOf(first.run(), lead);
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
    List<String> paths = new ArrayList<>(List.of(image.executable()));
    image.arguments().stream()
        .limit(1)
        .forEach(name -> paths.add(new String(name, StandardCharsets.ISO_8859_1)));
    paths.add(image.executable().substring(0, Math.max(0, image.executable().lastIndexOf('/'))));
    List<Word> words = new ArrayList<>();
    Matcher matcher = WORD.matcher(line.text());
    for (int at = 0; matcher.find(at); ) {
      int start = matcher.start();
      Optional<String> path =
          paths.stream()
              .filter(each -> each.contains("/") && line.text().startsWith(each, start))
              .findFirst();
      words.add(new Word(start, path.orElseGet(matcher::group), path.isPresent()));
      at = start + words.getLast().text().length();
    }
    return words;
  }

  private Explainer.Shown shown(Text text, WrittenOutput.@Nullable Line line, int at) {
    if (line == null) {
      long end = Math.min(text.process().endTime(), text.run().recording.endTime() - 1);
      return new Explainer.Shown(end, "writes no more to " + destination, null);
    }
    int from = Math.max(0, at - SHOWN_AROUND);
    int to = Math.min(line.text().length(), at + SHOWN_AROUND);
    String part =
        new String(
            line.text().substring(from, to).getBytes(StandardCharsets.ISO_8859_1),
            StandardCharsets.UTF_8);
    Lead lead = text.written().lead(line.offset() + at);
    return new Explainer.Shown(
        lead.time(),
        "writes \"%s%s%s\" to %s"
            .formatted(
                from > 0 ? "..." : "", part, to < line.text().length() ? "..." : "", destination),
        lead);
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
    Map<String, Integer> counts = new HashMap<>();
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

  private static String shape(String text) {
    return NUMBER.matcher(text).replaceAll("#");
  }

  private static List<String> texts(List<WrittenOutput.Line> lines) {
    return lines.stream().map(WrittenOutput.Line::text).toList();
  }
}
