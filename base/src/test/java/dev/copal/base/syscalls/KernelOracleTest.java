package dev.copal.base.syscalls;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** The table against the running kernel. Each line of scenarios.txt is a {@link Scenario}. */
class KernelOracleTest {
  private static final Pattern CONSTANT = Pattern.compile("\\b[A-Z][A-Z_0-9]+\\b");

  @TestFactory
  List<DynamicTest> reportsWhatTheKernelWrites(@TempDir Path directory) throws Exception {
    String text;
    try (var input = getClass().getResourceAsStream("scenarios.txt")) {
      text = new String(input.readAllBytes(), StandardCharsets.UTF_8);
    }
    Map<String, Long> constants =
        Headers.evaluate(
            CONSTANT.matcher(text).results().map(match -> match.group()).distinct().toList());
    Map<String, String> abbreviations = new HashMap<>();
    List<DynamicTest> tests = new ArrayList<>();
    for (String line : text.replace("\n  ", " ").lines().toList()) {
      String expanded =
          Pattern.compile("\\$\\w+")
              .matcher(line)
              .replaceAll(match -> abbreviations.get(match.group().substring(1)));
      int definition = expanded.indexOf(" := ");
      if (definition > 0) {
        abbreviations.put(
            expanded.substring(0, definition), expanded.substring(definition + " := ".length()));
      } else if (!line.isBlank() && !line.startsWith("#")) {
        tests.add(
            DynamicTest.dynamicTest(
                line, () -> new Scenario(expanded, constants).check(directory)));
      }
    }
    return tests;
  }
}
