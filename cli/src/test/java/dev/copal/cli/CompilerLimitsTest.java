package dev.copal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class CompilerLimitsTest {
  private static final Pattern METHOD = Pattern.compile("(dev/copal/[\\w/]+)\\*?\\.(\\w+|\\*)");

  /** The JVM ignores a pattern that matches nothing, so a rename would only show as a slowdown. */
  @Test
  void theyNameMethodsThatExist() throws IOException, ClassNotFoundException {
    String limits = Files.readString(Path.of("src/main/jvm/query-compilers.txt"));
    List<MatchResult> named =
        METHOD.matcher(limits).results().filter(each -> !each.group(1).endsWith("/")).toList();
    assertThat(named).isNotEmpty();
    for (MatchResult pattern : named) {
      Class<?> type = Class.forName(pattern.group(1).replace('/', '.'));
      assertThat(type.getDeclaredMethods())
          .as(pattern.group())
          .anyMatch(
              each -> pattern.group(2).equals("*") || each.getName().equals(pattern.group(2)));
    }
  }
}
