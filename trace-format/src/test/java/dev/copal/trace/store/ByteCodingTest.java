package dev.copal.trace.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ByteCodingTest {
  /** The examples of the DWARF standard's section on LEB128, and the largest value. */
  @ParameterizedTest
  @CsvSource({"2, 02", "127, 7f", "128, 8001", "12857, b964", "-1, ffffffffffffffffff01"})
  void unsignedIntegersAreLeb128(long value, String hex) {
    ByteWriter out = new ByteWriter(0);
    out.unsigned(value);
    assertThat(out.toArray()).asHexString().isEqualToIgnoringCase(hex);
    assertThat(reader(hex).unsigned()).isEqualTo(value);
  }

  @ParameterizedTest
  @CsvSource({
    "0, 00",
    "-1, 01",
    "1, 02",
    "-65, 8101",
    "-9223372036854775808, ffffffffffffffffff01"
  })
  void signedIntegersAreZigzagCoded(long value, String hex) {
    ByteWriter out = new ByteWriter(0);
    out.signed(value);
    assertThat(out.toArray()).asHexString().isEqualToIgnoringCase(hex);
    assertThat(reader(hex).signed()).isEqualTo(value);
  }

  @ParameterizedTest
  @CsvSource({
    "80, an unfinished integer at offset 1",
    "036162, a count beyond the end at offset 1",
    "ffffffff0f, an integer out of range at offset 5"
  })
  void malformedBytesAreRefusedWithTheirOffset(String hex, String message) {
    assertThatIllegalArgumentException().isThrownBy(reader(hex)::blob).withMessage(message);
  }

  @Test
  void aRepeatedValueIsSpelledOutOnce() {
    List<String> words = List.of("a", "b", "a", "c", "b");
    ByteWriter out = new ByteWriter();
    Map<String, Integer> numbers = new HashMap<>();
    for (String word : words) {
      if (out.isFirstMention(numbers, word)) {
        out.text(word);
      }
    }
    assertThat(out.toArray()).asHexString().isEqualTo("0101610201620103016302");
    ByteReader in = new ByteReader(out.toArray());
    List<String> known = new ArrayList<>();
    assertThat(Stream.generate(() -> in.mentioned(known, in::text)).limit(words.size()))
        .isEqualTo(words);
  }

  private static ByteReader reader(String hex) {
    return new ByteReader(HexFormat.of().parseHex(hex));
  }
}
