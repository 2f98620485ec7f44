package dev.copal.base.syscalls;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;

/** The table's numbers and sizes against the headers, as far as those are new enough. */
class HeadersTest {
  private static final Map<String, String> TYPES =
      Map.of(
          "SHORT",
          "short",
          "INT",
          "int",
          "LONG",
          "long",
          "PAGE",
          "char[PAGE_SIZE]",
          "SIGSET",
          "sigset_t");

  @Test
  void namesEveryCallInTheHeader() throws Exception {
    Path header = Path.of("/usr/include/x86_64-linux-gnu/asm/unistd_64.h");
    Assumptions.assumeTrue(
        Files.exists(header) || "true".equals(System.getenv("CI")), "no " + header);
    Matcher call = Pattern.compile("#define __NR_(\\w+) (\\d+)").matcher(Files.readString(header));
    int count = 0;
    for (; call.find(); count++) {
      assertThat(SyscallTable.name(Long.parseLong(call.group(2)))).isEqualTo(call.group(1));
    }
    assertThat(count).isGreaterThan(350);
  }

  @Test
  void sizesMatch() throws Exception {
    Map<String, Long> sizes = new HashMap<>();
    for (Field field : Sizes.class.getDeclaredFields()) {
      String name = field.getName();
      String type = TYPES.getOrDefault(name, "struct " + name.toLowerCase(Locale.ROOT));
      sizes.put("sizeof(" + type + ")", field.getLong(null));
    }
    assertMatch(sizes);
  }

  @Test
  void commandsMatch() throws Exception {
    Map<String, Long> commands = new HashMap<>(SocketIoctls.ETHTOOL.numbers());
    for (int number : SyscallTable.ROWS.numbers()) {
      if (SyscallTable.ROWS.row(number).rule() instanceof Commands table) {
        commands.putAll(table.numbers());
      }
    }
    assertMatch(commands);
  }

  private static void assertMatch(Map<String, Long> table) throws Exception {
    Map<String, Long> headers = Headers.evaluate(table.keySet());
    assertThat(table).containsAllEntriesOf(headers);
    assertThat(headers).as("known to the headers").hasSizeGreaterThan(table.size() * 85 / 100);
  }
}
