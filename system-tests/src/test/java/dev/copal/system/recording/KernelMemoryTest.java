package dev.copal.system.recording;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.Progress;
import dev.copal.index.verify.Verdict;
import dev.copal.index.verify.Verifier;
import dev.copal.system.support.Recording;
import dev.copal.trace.model.Mapping;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What the kernel does to memory on its own, where {@link GuestsTest}'s verifying does not look.
 */
class KernelMemoryTest {
  /** Where mapping_rules.c makes the mappings that it wants compared. */
  private static final long FIRST = 8L << 30;

  private static final long END = 64L << 30;
  private static final long MEGABYTE = 1 << 20;

  @Test
  void mappingsAreThoseThatTheKernelLists() {
    Recording recording = Recording.ofGuest("guests/mapping_rules.c");
    String atExit = "(SELECT max(time) FROM syscalls WHERE name = 'exit_group')";
    String hex =
        recording
            .query("SELECT hex(memory_at(address_of('final_maps'), 16384, " + atExit + "))")
            .getFirst();
    List<String> listed =
        new String(HexFormat.of().parseHex(hex), StandardCharsets.ISO_8859_1)
            .lines()
            .filter(line -> line.matches("[0-9a-f]{9}-.*"))
            .toList();
    List<String> traced =
        recording.query(
            """
            SELECT printf('%%x-%%x %%s', start_address, end_address, permissions) FROM mappings
            WHERE pid = (SELECT pid FROM processes WHERE start_time = 0) AND end_time > %s
            ORDER BY start_address
            """
                .formatted(atExit));

    assertThat(megabytesAndPages(listed)).hasSizeGreaterThan(15);
    assertThat(megabytesAndPages(traced)).isEqualTo(megabytesAndPages(listed));
  }

  @Test
  void aCopiedPageKeepsItsBytesAndItsHistory() {
    assertThat(
            Recording.ofGuest("guests/kernel_copies.c")
                .query(
                    """
                    WITH last AS (SELECT max(time) AS t FROM syscalls WHERE name = 'exit_group'),
                      pages AS (SELECT t, value_at(address_of('copied_and_not'), 8, t) AS p FROM last)
                    SELECT string_at(p, t)[:3], string_at(p + 4096, t)[:3], w.function
                    FROM pages, last_write(p + 1, 1, t) w
                    """))
        .containsExactly("ama,yyy,copies");
  }

  /** Verifying excuses any difference in a shared file, which another process might have made. */
  @ParameterizedTest
  @ValueSource(strings = {"awkward_targets", "kernel_copies", "last_writes", "mapping_rules"})
  void noReadNeedsAnExcuse(String guest) {
    var trace = Recording.ofGuest("guests/" + guest + ".c").trace();
    Verdict verdict =
        Verifier.verify(dev.copal.index.Recording.open(trace, Progress.NONE), Progress.NONE);
    assertThat(((Verdict.Agrees) verdict).exempt().keySet())
        .isSubsetOf(Verdict.Exemption.UNKNOWN_CONTENTS);
  }

  @Test
  void whatIsReadIntoSecretMemoryIsShownOrOwnedUpTo() {
    assertThat(
            Recording.ofGuest("guests/awkward_targets.c")
                .query(
                    """
                    SELECT count(*) FROM syscalls WHERE name = 'read' AND result = 3 AND writes_known
                      AND string_at(arg1, end_time + 1, pid := pid) IS DISTINCT FROM 'key'
                    """))
        .containsExactly("0");
  }

  /**
   * Lines as in {@code maps}, cut into units so that it does not matter where ranges are joined.
   */
  private static List<String> megabytesAndPages(List<String> lines) {
    List<String> units = new ArrayList<>();
    for (String line : lines) {
      String[] fields = line.split("[ -]", 3);
      long end = Math.min(Long.parseUnsignedLong(fields[1], 16), END);
      for (long at = Math.max(Long.parseUnsignedLong(fields[0], 16), FIRST); at < end; ) {
        long size = at % MEGABYTE == 0 && end - at >= MEGABYTE ? MEGABYTE : Mapping.PAGE_SIZE;
        units.add("%x+%x %s".formatted(at, size, fields[2].substring(0, "rwxp".length())));
        at += size;
      }
    }
    return units;
  }
}
