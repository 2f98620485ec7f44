package dev.copal.system.export;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.sql.export.Destination;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.arrow.compression.CommonsCompressionFactory;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowFileReader;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Reads exports back, and compares them with the views. */
@Tag("slow")
class ExportTest {
  private static Path trace;
  private static Connection database;

  /** From shortly before the second segment to shortly after its start. */
  private static long first;

  private static long last;

  @BeforeAll
  static void record() throws SQLException {
    trace = Recording.ofGuest("export/workers.c").trace();
    database = dev.copal.sql.Copal.open(trace);
    long cut = dev.copal.trace.store.Trace.open(trace).segments().get(1).startTime();
    first = cut - 150_000;
    last = cut + 150_000;
  }

  @AfterAll
  static void close() throws SQLException {
    database.close();
  }

  @Test
  void parquetHasTheRowsThatOverlapTheRangeInOrder() throws Exception {
    Path out = Scratch.directory("export").resolve("it's [a] 0x1 *?{b}\\c");
    ProcessBuilder command = Copal.command("export", trace, out, "--time", first + ".." + last);
    Copal.addJavaOption(command, "-Dcopal.export.part=100000");
    Outcome outcome = Outcome.of(command, "");
    assertThat(outcome.succeeded()).isEmpty();
    assertThat(outcome.err()).matches("copal: exporting \\d+ views .*, about \\d+\\.\\d .B\n");
    assertThat(out.getParent().toFile().list()).containsExactly(out.getFileName().toString());

    Path plain = Files.move(out, out.resolveSibling("plain"));
    assertThat(plain.resolve("executions").toFile().list()).hasSize(2);
    for (String view : List.of("executions", "register_writes", "memory_reads", "memory_writes")) {
      assertThat(digest(parquet(plain, view)))
          .as(view)
          .isEqualTo(digest(view + " WHERE time BETWEEN " + first + " AND " + last));
    }
    for (String[] span :
        List.of(
            new String[] {"page_effects", "first_time", "last_time"},
            new String[] {"address_effects", "first_time", "last_time"},
            new String[] {"syscalls", "time", "end_time"},
            new String[] {"threads", "start_time", "end_time"})) {
      String overlapping =
          "%s WHERE %s <= %d AND coalesce(%s, %d) >= %d"
              .formatted(span[0], span[1], last, span[2], last, first);
      assertThat(rows("FROM " + parquet(plain, span[0])))
          .as(span[0])
          .isNotEmpty()
          .containsExactlyInAnyOrderElementsOf(rows("FROM " + overlapping));
      assertThat(rows("SELECT " + span[1] + " FROM " + parquet(plain, span[0])))
          .map(Long::valueOf)
          .isSorted();
    }
    assertThat(rows("FROM " + parquet(plain, "signals"))).isEmpty();
    for (String view : plain.toFile().list()) {
      String describe = "SELECT column_name, column_type FROM (DESCRIBE FROM %s)";
      assertThat(rows(describe.formatted(parquet(plain, view))))
          .isEqualTo(rows(describe.formatted(view)))
          .noneMatch(column -> column.matches(".* (INTEGER|U.*INT.*|HUGEINT)"));
    }
  }

  @Test
  void arrowHasTheSameRows() throws Exception {
    Path out = Scratch.directory("export");
    Outcome outcome =
        Copal.run(
            "export",
            trace,
            out,
            "--format=arrow",
            "--views=Memory_Writes,signals,processes",
            "--time=..0x50000");
    outcome.succeeded();
    assertThat(outcome.err()).hasLineCount(1);
    assertThat(out.toFile().list())
        .containsExactlyInAnyOrder("memory_writes", "signals", "processes");
    assertThat(arrow(out.resolve("memory_writes"), "time", "function", "address", "value"))
        .isEqualTo(
            rows("SELECT time, function, address, value FROM memory_writes WHERE time <= 0x50000"));
    assertThat(arrow(out.resolve("signals"), "name")).isEmpty();
    assertThat(arrow(out.resolve("processes"), "executable"))
        .isEqualTo(rows("SELECT executable FROM processes"));
  }

  @Test
  void badRequestsGetOneLineAndLeaveNothing() throws IOException {
    Path parent = Scratch.directory("export");
    Path out = parent.resolve("out");
    assertRefused(1, "there is no view 'nope'", trace, out, "--views", "syscalls,nope");
    assertRefused(2, "ends before it starts", trace, out, "--time", "9..1");
    assertRefused(2, "'x' is not a number", trace, out, "--time", "x..");
    assertRefused(2, "only for parquet and arrow", trace, out, "--views=calls", "--format=tenet");
    assertRefused(1, "no trace given", out);
    assertThat(parent).isEmptyDirectory();

    Path precious = Files.writeString(parent.resolve("precious"), "mine");
    assertRefused(1, "already exists", trace, parent);
    assertThat(parent.toFile().list()).containsExactly("precious");
    assertThat(precious).hasContent("mine");
  }

  @Test
  void anExportWithoutRoomSaysSoAndLeavesNothing() {
    Path parent = Scratch.directory("export");
    ProcessBuilder export =
        Copal.command("export", trace, parent.resolve("out"), "--views=executions");
    export.command().addAll(0, List.of("sh", "-c", "ulimit -f 20; exec \"$@\" 2>&1", "sh"));
    Outcome refused = Outcome.of(export, "");
    assertThat(refused.status()).isOne();
    assertThat(refused.out()).endsWith("copal: cannot write " + parent + "/out: File too large\n");
    assertThat(parent).isEmptyDirectory();
  }

  @Test
  void anInterruptedExportLeavesNothing() throws Exception {
    Path parent = Scratch.directory("export");
    Process export = Copal.command("export", trace, parent.resolve("out")).start();
    assertThat(export.errorReader().readLine()).startsWith("copal: exporting");
    export.toHandle().destroy();
    assertThat(export.waitFor(5, TimeUnit.MINUTES)).isTrue();
    assertThat(export.exitValue()).isEqualTo(143);
    assertThat(export.errorReader().lines()).isEmpty();
    assertThat(parent).isEmptyDirectory();
  }

  @Test
  void whatGoesIntoADirectoryThatExistsIsPrivate() throws IOException {
    Path shared = Scratch.directory("export");
    try (Destination destination = Destination.create(shared)) {
      Path finished = destination.newDirectory();
      Files.createDirectory(finished.resolve("view"));
      Files.createFile(finished.resolve("file"));
      destination.publish(finished, Optional.empty());
    }
    assertThat(Stream.of("view", "file").map(shared::resolve))
        .map(entry -> PosixFilePermissions.toString(Files.getPosixFilePermissions(entry)))
        .containsExactly("rwx------", "rw-------");
  }

  private static void assertRefused(int status, String message, Object... arguments) {
    Outcome outcome = Copal.run(Stream.concat(Stream.of("export"), Stream.of(arguments)).toArray());
    assertThat(outcome.err()).hasLineCount(1).contains(message);
    assertThat(outcome.status()).isEqualTo(status);
  }

  private static String parquet(Path export, String view) {
    return "read_parquet('" + export.resolve(view) + "/*.parquet')";
  }

  /** Depends on the order of the rows too. */
  private static String digest(String from) throws SQLException {
    String digest =
        rows("SELECT count(*), bit_xor(hash(n, row)) FROM"
                + " (SELECT row_number() OVER () AS n, row FROM (FROM %s) row)".formatted(from))
            .getFirst();
    assertThat(digest).doesNotStartWith("0 ");
    return digest;
  }

  private static List<String> arrow(Path view, String... columns) throws IOException {
    File[] files = view.toFile().listFiles((_, name) -> name.endsWith(".arrow"));
    assertThat(files).hasSize(1);
    List<String> rows = new ArrayList<>();
    try (RootAllocator allocator = new RootAllocator();
        ArrowFileReader reader =
            new ArrowFileReader(
                FileChannel.open(files[0].toPath()),
                allocator,
                CommonsCompressionFactory.INSTANCE)) {
      VectorSchemaRoot batch = reader.getVectorSchemaRoot();
      assertThat(batch.getSchema().getFields()).map(field -> field.getName()).contains(columns);
      while (reader.loadNextBatch()) {
        for (int row = 0; row < batch.getRowCount(); row++) {
          List<String> values = new ArrayList<>();
          for (String column : columns) {
            values.add(String.valueOf(batch.getVector(column).getObject(row)));
          }
          rows.add(String.join(" ", values));
        }
      }
    }
    return rows;
  }

  /** Each row as its values with spaces between them. */
  static List<String> rows(Connection connection, String query) throws SQLException {
    List<String> rows = new ArrayList<>();
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(query)) {
      while (result.next()) {
        List<String> values = new ArrayList<>();
        for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
          values.add(String.valueOf(result.getString(column)));
        }
        rows.add(String.join(" ", values));
      }
    }
    return rows;
  }

  private static List<String> rows(String query) throws SQLException {
    return rows(database, query);
  }
}
