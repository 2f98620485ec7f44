package dev.copal.system.export;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Reads Tenet's text as Tenet does, and compares the states that it gives with the views. */
class TenetExportTest {
  @Test
  void eachThreadHasALineForEachInstruction() throws Exception {
    Path trace = Recording.ofGuest("export/workers.c").trace();
    Path out = Scratch.directory("export").resolve("tenet");
    try (Connection database = dev.copal.sql.Copal.open(trace)) {
      long first = 1000;
      long last =
          Long.parseLong(
              ExportTest.rows(database, "SELECT max(start_time) + 400000 FROM threads").getFirst());
      Copal.run("export", trace, out, "--format", "tenet", "--time", first + ".." + last)
          .succeeded();
      String range = "time BETWEEN " + first + " AND " + last;
      List<String> tids =
          ExportTest.rows(database, "SELECT DISTINCT tid FROM executions WHERE " + range);
      assertThat(out.toFile().list()).hasSize(3).hasSameSizeAs(tids);
      for (String tid : tids) {
        List<String> lines = Files.readAllLines(out.resolve("trace." + tid + ".log"));
        compare(database, lines, "tid = " + tid + " AND " + range);
      }
    }
  }

  @Test
  void aLargeAccessIsCutIntoSmallFieldsThatGiveTheSameMemory() throws Exception {
    Recording recording = Recording.ofGuest("export/large.c");
    recording.outcome().succeeded();
    Path out = Scratch.directory("export").resolve("tenet");
    Copal.run("export", recording.trace(), out, "--format", "tenet").succeeded();

    Map<Long, Byte> memory = new HashMap<>();
    String text = Files.readString(out.resolve(out.toFile().list()[0]));
    for (String field : text.split("[,\n]", -1)) {
      assertThat(field.length()).isLessThan(2100);
      if (field.startsWith("mw=")) {
        String[] sides = field.substring("mw=".length()).split(":", -1);
        long address = Long.decode(sides[0]);
        for (byte value : HexFormat.of().parseHex(sides[1])) {
          memory.put(address++, value);
        }
      }
    }
    int size = 200_000;
    byte[] file = Arrays.copyOf(Files.readAllBytes(Guests.executable("export/large.c")), size);
    byte[] sevens = new byte[size];
    Arrays.fill(sevens, 0, 5000, (byte) 7);
    for (var array : Map.of("fetched", file, "copied", file, "filled", sevens).entrySet()) {
      String query = "SELECT address_of('" + array.getKey() + "') + 1";
      long start = Long.parseLong(recording.query(query).getFirst());
      byte[] found = new byte[size];
      for (int i = 0; i < size; i++) {
        found[i] = memory.getOrDefault(start + i, (byte) 0);
      }
      assertThat(Arrays.mismatch(found, array.getValue())).as(array.getKey()).isEqualTo(-1);
    }
  }

  private static void compare(Connection database, List<String> lines, String rows)
      throws Exception {
    List<String> times = ExportTest.rows(database, "SELECT time FROM executions WHERE " + rows);
    assertThat(lines).hasSameSizeAs(times);

    Map<String, String> registers = new HashMap<>();
    List<String> pcs = new ArrayList<>();
    Map<String, List<String>> accesses = Map.of("mr", new ArrayList<>(), "mw", new ArrayList<>());
    Random random = new Random(1);
    for (int line = 0; line < lines.size(); line++) {
      for (String item : lines.get(line).split(",", -1)) {
        String[] sides = item.split("=", -1);
        if (accesses.containsKey(sides[0])) {
          accesses.get(sides[0]).add(times.get(line) + " " + sides[1]);
        } else {
          registers.put(sides[0], sides[1]);
        }
      }
      pcs.add(registers.get("rip"));
      if (line == 0 || random.nextInt(lines.size()) < 20) {
        String expected =
            "SELECT register, printf('0x%x', value) FROM registers_at("
                + times.get(line)
                + ") WHERE register LIKE 'r%' AND register <> 'rflags'";
        assertThat(registers.entrySet())
            .map(register -> register.getKey() + " " + register.getValue())
            .containsExactlyInAnyOrderElementsOf(ExportTest.rows(database, expected));
      }
    }
    assertThat(pcs)
        .isEqualTo(
            ExportTest.rows(database, "SELECT printf('0x%x', pc) FROM executions WHERE " + rows));

    // An access is on the line of its thread's next instruction.
    String expected =
        """
        SELECT next.time, printf('0x%%x:%%s', address, lower(hex(bytes)))
        FROM (SELECT *, row_number() OVER () AS n FROM %1$s WHERE %2$s) access
        ASOF JOIN (SELECT time FROM executions WHERE %2$s) next ON next.time > access.time
        ORDER BY n
        """;
    assertThat(accesses.get("mr"))
        .isEqualTo(ExportTest.rows(database, expected.formatted("memory_reads", rows)));
    assertThat(accesses.get("mw"))
        .isEqualTo(ExportTest.rows(database, expected.formatted("memory_writes", rows)));
  }
}
