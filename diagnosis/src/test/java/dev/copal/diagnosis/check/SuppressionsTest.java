package dev.copal.diagnosis.check;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.diagnosis.findings.Deed;
import dev.copal.diagnosis.findings.Finding;
import dev.copal.diagnosis.findings.FindingKind;
import dev.copal.diagnosis.findings.Subject;
import dev.copal.diagnosis.findings.Witness;
import dev.copal.program.names.CodeKind;
import dev.copal.program.names.SourcePlace;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SuppressionsTest {
  private static final SourcePlace PLACE =
      new SourcePlace("libx.so.1", "ns::cache_put<int>", "/src/lib/cache.c", 41, CodeKind.PROGRAM);
  private static final Finding LEAK =
      new Finding(
          FindingKind.LEAK,
          Subject.memory(1),
          1,
          new Witness(Deed.LOSES, 1, 1, 1, PLACE, List.of(PLACE), null, null, 0, null, null),
          null,
          List.of());

  @ParameterizedTest
  @ValueSource(
      strings = {
        "leak ns::cache_put",
        "leak:*cache_*",
        "* libx.so*",
        "LEAK\tlib/cache.c:41  # known",
        "\ufeff# first\r\n\r\n  leak\u00a0cache.c\r\n"
      })
  void hides(String text) {
    assertThat(Suppressions.parse("f", text).hides(LEAK)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "data-race *",
        "leak cache.c:4",
        "leak ache.c",
        "leak cache.c*cache.c",
        "# leak *"
      })
  void shows(String text) {
    assertThat(Suppressions.parse("f", text).hides(LEAK)).isFalse();
  }

  @Test
  void aWrongLineIsNamed() {
    assertThatThrownBy(() -> Suppressions.parse("f", "leak a\nleek b"))
        .hasMessageStartingWith("f:2: 'leek' is no kind");
    assertThatThrownBy(() -> Suppressions.parse("f", "leak"))
        .hasMessageStartingWith("f:1: a line must have a kind and a pattern");
    assertThatThrownBy(() -> Suppressions.parse("f", "l\0e\0"))
        .hasMessage("f is not text in UTF-8");
  }
}
