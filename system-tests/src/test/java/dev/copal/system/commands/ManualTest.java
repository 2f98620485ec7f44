package dev.copal.system.commands;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs the examples of the README and the tutorial as they are written, and checks all links. */
class ManualTest {
  /** A command with any lines that continue it, and then what it prints. */
  private static final Pattern EXAMPLE =
      Pattern.compile("(?m)^\\$ ((?:[^\"\n]|\"[^\"]*\")*)\n((?:(?!\\$ ).*\n)*)");

  private final Path directory = Scratch.directory("manual");

  @BeforeEach
  void standInForTheRepository() throws IOException {
    for (String entry : List.of("copal", "docs", "samples")) {
      Files.createSymbolicLink(directory.resolve(entry), Copal.ROOT.resolve(entry));
    }
    Stream.of("cc", "gdb", "python3").forEach(Tools::require);
  }

  @Tag("slow")
  @Test
  void theReadmesCommandsWork() throws IOException {
    assertThat(run("set -e\n" + blocks("README.md", "sh")))
        .contains("log_out", "499500", "No errors found", "No crash", "PYTHONHOME");
    assertThat(directory.resolve("out/syscalls")).isNotEmptyDirectory();
  }

  @Test
  void theTutorialPrintsWhatItShows() throws IOException {
    List<MatchResult> examples =
        EXAMPLE.matcher(blocks("docs/guide/tutorial.md", "console")).results().toList();
    assertThat(examples).hasSizeGreaterThan(5);
    for (MatchResult example : examples) {
      String expected =
          Stream.of(blurred(example.group(2)).split("(?m)^\\.\\.\\.\n", -1))
              .map(Pattern::quote)
              .collect(Collectors.joining("(?s:.*)"));
      assertThat(blurred(run(example.group(1)))).as(example.group(1)).matches(expected);
    }
  }

  @Test
  void linksLeadToFiles() throws IOException {
    List<Path> pages;
    try (Stream<Path> docs = Files.walk(Copal.ROOT.resolve("docs"))) {
      Stream<Path> others =
          Stream.of("README.md", "CHANGELOG.md", "samples/README.md").map(Copal.ROOT::resolve);
      pages = Stream.concat(others, docs.filter(page -> page.toString().endsWith(".md"))).toList();
    }
    Pattern link = Pattern.compile("]\\((?!https?:)([^)#]+)");
    for (Path page : pages) {
      assertThat(link.matcher(Files.readString(page)).results().map(found -> found.group(1)))
          .as(page.toString())
          .allMatch(target -> Files.exists(page.resolveSibling(target)));
    }
  }

  private static String blocks(String page, String language) throws IOException {
    return Pattern.compile("(?s)```" + language + "\n(.*?)```")
        .matcher(Files.readString(Copal.ROOT.resolve(page)))
        .results()
        .map(block -> block.group(1))
        .collect(Collectors.joining());
  }

  /** Without times, addresses and process ids, or the padding that depends on them. */
  private static String blurred(String text) {
    return text.replaceAll("0x\\p{XDigit}{5,}|\\d{5,}|(?<=pid )\\d+", "N")
        .replaceAll("([ -])\\1+", "$1");
  }

  private String run(String script) {
    ProcessBuilder shell = new ProcessBuilder("sh", "-c", script).directory(directory.toFile());
    shell.environment().put("COPAL_SAMPLES_DIR", directory.resolve("built").toString());
    return Outcome.of(shell, "").succeeded();
  }
}
