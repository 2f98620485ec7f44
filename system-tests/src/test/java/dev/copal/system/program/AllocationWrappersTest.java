package dev.copal.system.program;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Guests;
import dev.copal.system.support.Recording;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AllocationWrappersTest {
  private static final Path SOURCE = Guests.RESOURCES.resolve("analysis/wrappers.cpp");

  @ParameterizedTest
  @ValueSource(strings = {"-O0", "-O2"})
  void aBlockIsChargedToTheLineThatWantedIt(String level) throws IOException {
    List<String> lines = Files.readAllLines(SOURCE);
    List<String> expected = new ArrayList<>();
    for (int i = 0; i < lines.size(); i++) {
      Matcher size = Pattern.compile("// (\\d+)$").matcher(lines.get(i));
      if (size.find()) {
        expected.add(size.group(1) + "," + (i + 1));
      }
    }
    Recording recording = Recording.of(Guests.compile(SOURCE, level));
    assertThat(
            recording.query(
                "SELECT size, line FROM allocations WHERE file = source_file('wrappers.cpp')"))
        .containsExactlyInAnyOrderElementsOf(expected);
    assertThat(recording.query("SELECT free_line FROM allocations WHERE size = 101"))
        .containsExactly("" + (lines.indexOf("  xfree(kept); // FREE") + 1));
  }
}
