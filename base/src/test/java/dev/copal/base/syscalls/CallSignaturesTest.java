package dev.copal.base.syscalls;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.linux.Errno;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CallSignaturesTest {
  @Test
  void everyLineIsOfACallAndAsksForNamesThatExist() {
    CallSignatures.BY_CALL.forEach(
        (call, signatures) -> {
          assertThat(SyscallTable.number(call)).as(call).isNotNegative();
          for (CallSignature signature : signatures) {
            assertThat(signature.parameters()).as(call).hasSizeLessThanOrEqualTo(6);
            signature.parameters().stream()
                .filter(each -> !each.required().isEmpty())
                .forEach(
                    each ->
                        assertThat(each.names().entries)
                            .map(Constants.Entry::name)
                            .containsAll(each.required()));
          }
        });
  }

  @Test
  void theFirstLineThatFitsIsUsed() {
    assertThat(SyscallTable.signature("open", new long[] {0, 0x41, 0}).parameters()).hasSize(3);
    assertThat(SyscallTable.signature("open", new long[] {0, 0x10000, 0}).parameters()).hasSize(2);
    assertThat(SyscallTable.signature("syscall_999", new long[6])).isNull();
  }

  @Test
  void bitsWithNoNameAreNotDropped() {
    assertThat(Constants.named("OPEN").text(0x4008_0000))
        .isEqualTo("O_RDONLY|O_CLOEXEC|0x40000000");
    assertThat(Constants.named("SEEK").text(77)).isEqualTo("0x4d");
    assertThat(Constants.named("PROT").text(0)).isEqualTo("PROT_NONE");
    assertThat(Constants.named("AT").text(0)).isEqualTo("0");
  }

  @Test
  void theNumbersAreThoseOfTheHeaders() throws Exception {
    Map<String, Long> table = new HashMap<>();
    Constants.SETS
        .values()
        .forEach(set -> set.entries.forEach(entry -> table.put(entry.name(), entry.value())));
    for (long error = 1; error < 200; error++) {
      String name = Errno.name(-error);
      if (name != null) {
        table.put(name, error);
      }
    }
    Map<String, Long> headers = Headers.evaluate(table.keySet());
    assertThat(headers)
        .hasSizeGreaterThan(table.size() / 2)
        .allSatisfy(
            (name, value) ->
                assertThat(table.get(name).intValue()).as(name).isEqualTo(value.intValue()));
  }
}
