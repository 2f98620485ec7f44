package dev.copal.base;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** A {@link ByteString} as the path of a file whose name is not text. */
class BytePathsTest {
  private static final ByteString PATH =
      ByteString.of("/caf")
          .concat(ByteString.of(new byte[] {(byte) 0xe9}))
          .concat(ByteString.of(".c"));

  @Test
  void isComparedByItsBytes() {
    assertThat(PATH.startsWith("/caf") && PATH.endsWith(".c")).isTrue();
    assertThat(PATH.endsWith("longer than the path")).isFalse();
    assertThat(PATH.spells(PATH.decode())).isFalse();
    assertThat(PATH.slice(5).spells(".c")).isTrue();
    assertThat(PATH.at(4)).isEqualTo(0xe9);
  }

  @Test
  void isShownWithAnEscapeOrAReplacement() {
    assertThat(PATH).hasToString("/caf\\xe9.c");
    assertThat(PATH.decode()).isEqualTo("/caf\uFFFD.c");
  }
}
