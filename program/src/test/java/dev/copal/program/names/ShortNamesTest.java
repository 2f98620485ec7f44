package dev.copal.program.names;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShortNamesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          __memmove_avx_unaligned_erms | memmove
          __libc_malloc | malloc
          std::map<int, std::vector<int> >::at | std::map::at
          <app::Tree<K> as core::ops::Drop>::drop | app::Tree::drop
          Stream::operator<< | Stream::operator<<
          """)
  void aFunctionIsNamedAsItsCallerWritesIt(String function, String name) {
    assertThat(ShortNames.of(function)).isEqualTo(name);
  }
}
