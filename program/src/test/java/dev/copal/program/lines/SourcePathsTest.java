package dev.copal.program.lines;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

class SourcePathsTest {
  private static final SortedSet<String> PATHS =
      new TreeSet<>(
          List.of("/src/a/util.c", "/src/b/util.c", "/src/myparser.c", "/src/parser.c", "main.c"));

  @Test
  void aNameMatchesWholeComponentsAtTheEnd() {
    assertThat(SourcePaths.match(PATHS, "parser.c")).contains("/src/parser.c");
    assertThat(SourcePaths.match(PATHS, "b/util.c")).contains("/src/b/util.c");
    assertThat(SourcePaths.match(PATHS, "./main.c")).contains("main.c");
    assertThat(SourcePaths.match(PATHS, "/src/a/util.c")).contains("/src/a/util.c");
    assertThat(SourcePaths.match(PATHS, "arser.c")).isEmpty();
  }

  @Test
  void errorsListCandidates() {
    assertThatThrownBy(() -> SourcePaths.match(PATHS, "util.c"))
        .hasMessage("'util.c' is ambiguous: /src/a/util.c, /src/b/util.c");
    assertThat(SourcePaths.unknown("parser.h", PATHS))
        .hasMessageContaining("did you mean /src/parser.c");
  }
}
