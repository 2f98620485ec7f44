package dev.copal.diagnosis.check;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.copal.diagnosis.findings.Finding;
import dev.copal.diagnosis.findings.FindingKind;
import dev.copal.program.names.ShortNames;
import dev.copal.program.names.SourcePlace;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The findings that a user has chosen not to see. A line has a kind and a pattern, which may match
 * a function, a file, a {@code file:line} or a module anywhere in a finding's stacks. A star in
 * either stands for anything.
 *
 * <pre>
 * leak        cache_*        # freed by the exit
 * data-race   stats.c:41
 * </pre>
 */
public final class Suppressions {
  public static final Suppressions NONE = new Suppressions(List.of());

  private static final long LARGEST_FILE = 1 << 20;

  /** {@code parts} are what lies between the stars of its pattern. */
  private record Rule(@Nullable FindingKind kind, List<String> parts) {
    boolean matches(String text) {
      if (parts.size() == 1) {
        return text.equals(parts.getFirst());
      }
      int at = text.startsWith(parts.getFirst()) ? parts.getFirst().length() : -1;
      for (String part : parts.subList(1, parts.size() - 1)) {
        at = at < 0 || text.indexOf(part, at) < 0 ? -1 : text.indexOf(part, at) + part.length();
      }
      return at >= 0 && text.substring(at).endsWith(parts.getLast());
    }
  }

  private final List<Rule> rules;

  private Suppressions(List<Rule> rules) {
    this.rules = rules;
  }

  /** Throws an IllegalArgumentException, with a message for the user, if a line is no rule. */
  public static Suppressions read(Path file) throws IOException {
    if (Files.isDirectory(file)) {
      throw new IllegalArgumentException(file + " is a directory");
    }
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes((int) LARGEST_FILE + 1);
    }
    if (bytes.length > LARGEST_FILE) {
      throw new IllegalArgumentException(file + " is larger than 1 MB");
    }
    return parse(file.toString(), new String(bytes, UTF_8));
  }

  static Suppressions parse(String name, String text) {
    if (text.contains("\0") || text.contains("\ufffd")) {
      throw new IllegalArgumentException(name + " is not text in UTF-8");
    }
    List<Rule> rules = new ArrayList<>();
    List<String> lines = text.replace("\ufeff", "").lines().toList();
    for (int number = 1; number <= lines.size(); number++) {
      String line =
          lines.get(number - 1).replaceAll("\\h", " ").replaceFirst("(^| )#.*", "").strip();
      try {
        if (!line.isEmpty()) {
          rules.add(rule(line));
        }
      } catch (IllegalArgumentException e) {
        throw new IllegalArgumentException(name + ":" + number + ": " + e.getMessage(), e);
      }
    }
    return new Suppressions(rules);
  }

  private static Rule rule(String line) {
    String[] words = line.split(" *[: ] *", 2);
    if (words.length < 2 || words[1].isEmpty()) {
      throw new IllegalArgumentException(
          "a line must have a kind and a pattern, as in 'leak cache_*'");
    }
    return new Rule(
        words[0].equals("*") ? null : FindingKind.withId(words[0]),
        List.of(words[1].split("\\*", -1)));
  }

  public boolean hides(Finding finding) {
    List<String> names =
        finding.story().stream()
            .flatMap(witness -> Stream.concat(Stream.of(witness.place()), witness.stack().stream()))
            .flatMap(Suppressions::namesOf)
            .toList();
    return rules.stream()
        .anyMatch(
            rule ->
                (rule.kind == null || rule.kind == finding.kind())
                    && names.stream().anyMatch(rule::matches));
  }

  private static Stream<String> namesOf(SourcePlace place) {
    List<String> names = new ArrayList<>();
    Optional.ofNullable(place.module()).ifPresent(names::add);
    Optional.ofNullable(place.function())
        .ifPresent(function -> names.addAll(List.of(function, ShortNames.of(function))));
    for (String file = place.file();
        file != null;
        file = file.contains("/") ? file.substring(file.indexOf('/') + 1) : null) {
      names.addAll(List.of(file, file + ":" + place.line()));
    }
    return names.stream();
  }
}
