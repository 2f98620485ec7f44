package dev.copal.system.program;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Rows;
import dev.copal.system.support.Tools;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Names and addresses under each linker's layout, against the addresses that the guest prints. */
@Tag("slow")
class LinkersTest {
  private static final Path SOURCE = Guests.RESOURCES.resolve("analysis/linked.c");
  private static final String ADDRESSES =
      "SELECT concat_ws(',', address_of('total'), address_of('main'), address_of('own'),"
          + " address_of('sold'))";
  private static final String STACK =
      "SELECT s.function FROM signals, stack_at(time) s WHERE s.file LIKE '%linked.c' ORDER BY"
          + " depth";

  @ParameterizedTest
  @CsvSource({
    "bfd, -pie",
    "bfd, -pie -znoseparate-code",
    "bfd, -no-pie -znoseparate-code",
    "bfd, -static-pie -znoseparate-code",
    "gold, -pie",
    "gold, -no-pie",
    "gold, -static",
    "lld, -pie",
    "lld, -no-pie",
    "lld, -static",
    "mold, -pie",
    "mold, -no-pie",
    "mold, -static",
  })
  void aProgramIsWhereItSays(String linker, String flags) throws SQLException {
    Recording recording = Recording.of(link(linker, flags));
    try (Connection database = dev.copal.sql.Copal.open(recording.trace())) {
      assertPlaced(database, recording);
      assertThat(
              Rows.of(
                  database, "SELECT function, new_value FROM history('total') WHERE value = 20"))
          .containsExactly("main 20");
      assertThat(
              Rows.of(
                  database,
                  "SELECT function FROM calls WHERE caller = 'main' AND function NOT LIKE '%dl_%'"))
          .containsExactly("malloc", "quantity", "sell", "printf", "fflush");
      assertThat(Rows.of(database, "SELECT size FROM allocations WHERE caller = 'main'"))
          .containsExactly("16");
    }
  }

  /** A window finds the files already mapped, and its first frames by unwinding. */
  @ParameterizedTest
  @ValueSource(strings = {"bfd", "gold", "lld", "mold"})
  void aLibraryIsTooInAWindowAndInGdb(String linker) throws SQLException {
    String flags = linker.equals("bfd") ? "-fPIC -znoseparate-code" : "-fPIC";
    Path library = link(linker, flags + " -DLIBRARY -shared");
    Path program = link(linker, flags + " -DPROGRAM " + library);
    Recording whole = Recording.with(List.of("--aslr"), program);
    Recording window = Recording.with(List.of("--from", "sell"), program);
    for (Recording recording : List.of(whole, window)) {
      try (Connection database = dev.copal.sql.Copal.open(recording.trace())) {
        assertPlaced(database, recording);
        assertThat(Rows.of(database, "SELECT function, old_value, new_value FROM history('sold')"))
            .containsExactly("sell 1 21");
      }
    }
    Tools.require("gdb");
    String script = "printf \"%ld,%ld\\n\", &total, &sold";
    String[] printed = window.outcome().out().strip().split(",", -1);
    assertThat(Copal.run("gdb", window.trace(), "--", "-nx", "-batch", "-ex", script).succeeded())
        .contains("sell (amount=", printed[0] + "," + printed[3]);
  }

  private static void assertPlaced(Connection database, Recording recording) throws SQLException {
    assertThat(Rows.of(database, ADDRESSES)).containsExactly(recording.outcome().out().strip());
    assertThat(Rows.of(database, STACK)).containsExactly("quantity", "main");
    assertThat(Rows.of(database, "SELECT symbolize(address_of('total'), time) FROM signals"))
        .containsExactly("total");
  }

  private static Path link(String linker, String flags) {
    Tools.require("ld." + linker);
    List<String> all = new ArrayList<>(List.of(flags.split(" ", -1)));
    all.add("-fuse-ld=" + linker);
    return Guests.compile(SOURCE, all.toArray(String[]::new));
  }
}
