package dev.copal.diagnosis.narrator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.program.addresses.Pointee;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WordsTest {
  @ParameterizedTest
  @CsvSource({
    "0xff, 1, 255",
    "0xffff, 2, -1",
    "0xfffffffe, 4, -2",
    "0x7fffffff, 8, 2147483647",
    "0xfffffffe, 8, 0xfffffffe",
    "0x4847464544434241, 8, 0x4847464544434241 (the text \"ABCDEFGH\")"
  })
  void aValueIsDecimalIfSmallAndShowsAnyTextInIt(long value, int size, String words) {
    assertThat(Words.value(value, size)).isEqualTo(words);
  }

  @Test
  void countsAreGroupedAndAgreeWithTheirNoun() {
    assertThat(Words.count(1, "call")).isEqualTo("1 call");
    assertThat(Words.count(12345, "call")).isEqualTo("12,345 calls");
  }

  @Test
  void anAddressIsNamedByWhatItPointsTo() {
    assertThat(Words.in(new Pointee.InSymbol("table", 16))).isEqualTo("in `table+0x10`");
    assertThat(Words.in(new Pointee.InLocal("total", 0))).isEqualTo("in `total`");
    assertThat(Words.in(new Pointee.OnStack(7))).isEqualTo("on stack of thread 7");
  }
}
