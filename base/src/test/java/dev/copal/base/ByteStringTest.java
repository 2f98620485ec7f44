package dev.copal.base;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ByteStringTest {
  private static ByteString hex(String digits) {
    return ByteString.of(HexFormat.of().parseHex(digits));
  }

  @ParameterizedTest
  @CsvSource({
    "636166c3a9, café",
    "636166e9, caf\\xe9",
    "e282, \\xe2\\x82",
    "eda080, \\xed\\xa0\\x80",
    "ff41f09f9982, \\xffA🙂"
  })
  void onlyTheBytesThatAreNotUtf8AreSpelledOut(String digits, String text) {
    assertThat(hex(digits)).hasToString(text);
  }

  @Test
  void aTerminatorEndsAPieceAndStartsNone() {
    assertThat(hex("61000062006300").split(0))
        .map(ByteString::toString)
        .containsExactly("a", "", "b", "c");
    assertThat(hex("610062").split(0)).map(ByteString::toString).containsExactly("a", "b");
    assertThat(ByteString.EMPTY.split(0)).isEmpty();
  }

  @Test
  void searchingAgreesWithStrings() {
    Random random = new Random(1);
    for (int i = 0; i < 2000; i++) {
      String whole = Integer.toBinaryString(random.nextInt(1 << 12));
      String part = Integer.toBinaryString(random.nextInt(1 << 4));
      int from = random.nextInt(whole.length() + 1);
      assertThat(ByteString.of(whole).indexOf(ByteString.of(part), from))
          .isEqualTo(whole.indexOf(part, from));
    }
  }

  @Test
  void aMatchCountsBytes() {
    Matcher number = ByteString.of("é=42").match(Pattern.compile("\\d+"));
    assertThat(number.results()).map(MatchResult::start).containsExactly(3);
  }

  @Test
  void bytesAreUnsignedAndCannotBeChanged() {
    byte[] bytes = {(byte) 0x80};
    ByteString string = ByteString.of(bytes);
    bytes[0] = 0;
    string.toArray()[0] = 0;
    assertThat(string).isEqualTo(hex("80")).isGreaterThan(hex("7f"));
  }
}
