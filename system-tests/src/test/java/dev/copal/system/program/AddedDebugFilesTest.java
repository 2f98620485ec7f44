package dev.copal.system.program;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Debug information that is not in the executable, and code that has too few names or too many. */
@Tag("slow")
class AddedDebugFilesTest {
  private static final String STACK =
      "SELECT s.function FROM signals, stack_at(time) s WHERE s.module = 'shop' AND s.line > 0"
          + " ORDER BY depth";
  private static final String QUANTITY =
      "SELECT l.value FROM signals, locals_at(time, depth := 1) l WHERE l.name = 'quantity'";
  private static final String CALLED =
      "SELECT function FROM calls WHERE module = 'shop' AND end_time IS NULL ORDER BY time DESC"
          + " LIMIT 1";

  private final Path build = Scratch.directory("build");

  @BeforeEach
  void copySource() throws IOException {
    Files.copy(Guests.RESOURCES.resolve("debuginfo/split_dwarf_locals.c"), build.resolve("shop.c"));
  }

  @ParameterizedTest
  @CsvSource({
    "gcc -O1 -gdwarf-5, true",
    "clang -gdwarf-4, true",
    "gcc -O1 -gdwarf-4, dwp -e shop && rm shop.dwo",
    "clang -gdwarf-5, llvm-dwp -e shop -o shop.dwp && rm shop.dwo"
  })
  void splitDwarfOutlivesItsBuild(String compiler, String pack) {
    Stream.of("gdb", "clang", "dwp", "llvm-dwp").forEach(Tools::require);
    shell(compiler + " -gsplit-dwarf -c shop.c && " + compiler + " -o shop shop.o && " + pack);
    Recording recording = Recording.of(build.resolve("shop"));
    Scratch.delete(build);
    assertThat(recording.outcome().err()).doesNotContain("lacks");
    assertDescribed(recording.trace());
    // gdb is not given a package of DWARF 5, so there it has only symbols.
    assertThat(gdb(recording.trace()))
        .contains(pack.startsWith("llvm-dwp") ? " in total ()" : "quantity = 3");
  }

  @Test
  void aMissingOrStaleFileIsReportedAndCanBeAddedLater() throws IOException {
    shell(
        "gcc -g -O1 -gsplit-dwarf -o shop shop.c && mkdir away && mv shop.dwo away/kept && sed"
            + " s/quantity/amount/g shop.c >other.c && gcc -g -gsplit-dwarf -c -o shop.o other.c");
    Recording recording = Recording.of(build.resolve("shop"));
    assertThat(recording.outcome().err()).contains("lacks the split DWARF in shop.dwo");
    assertThat(Copal.run("info", recording.trace()).succeeded())
        .contains("shop.dwo is not in the trace");
    Copal.run("add-debug", recording.trace(), "--from", build.resolve("away")).succeeded();
    assertDescribed(recording.trace());

    try (Stream<Path> files = Files.list(recording.trace().resolve("debug-files"))) {
      Path file = files.findFirst().orElseThrow();
      byte[] bytes = Files.readAllBytes(file);
      bytes[bytes.length - 100] ^= 1;
      Files.write(file, bytes);
      assertThat(Copal.run("verify", recording.trace()).err())
          .hasLineCount(1)
          .contains(file.getFileName().toString(), "damaged");
    }
  }

  @Test
  void strippedCodeIsNamedByOffsetUntilItsDebugFileIsAdded() {
    Tools.require("gdb");
    String address = buildStripped();
    Recording recording = Recording.of(build.resolve("shop"));
    assertThat(recording.query(CALLED)).containsExactly("shop+0x" + address);

    shell("gcc -g -O0 -o other shop.c");
    Outcome refused = Copal.run("add-debug", recording.trace(), "--from", build.resolve("other"));
    assertThat(refused.status()).isEqualTo(1);
    assertThat(refused.err()).hasLineCount(1).contains("nothing was added");

    assertThat(Copal.run("add-debug", recording.trace(), "--from", build).succeeded())
        .hasLineCount(1)
        .contains("shop.debug");
    Scratch.delete(build);
    assertDescribed(recording.trace());
    assertThat(gdb(recording.trace())).contains("quantity = 3");
  }

  @Test
  void debuginfodIsAskedOnlyIfTheUserNamesAServer() throws IOException, InterruptedException {
    buildStripped();
    int port;
    try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = socket.getLocalPort();
    }
    String url = "http://127.0.0.1:" + port;
    Path trace = build.resolve("trace");
    assertThat(withServer(url, "record", "-o", trace, "--", build.resolve("shop")).err())
        .containsOnlyOnce("cannot fetch debug files from " + url);

    var command =
        new ProcessBuilder(
            Tools.require("debuginfod"),
            "-p",
            "" + port,
            "-d",
            ":memory:",
            "-c",
            "1",
            "-F",
            build.resolve("away").toString());
    command.environment().remove("DEBUGINFOD_URLS");
    command.environment().put("LD_PRELOAD", Guests.executable("debuginfo/loopback.c").toString());
    Process server =
        command.redirectErrorStream(true).redirectOutput(build.resolve("log").toFile()).start();
    try {
      awaitIndex(
          url
              + "/buildid/"
              + Recording.query(trace, "SELECT build_id FROM modules WHERE module = 'shop'")
                  .getFirst()
              + "/debuginfo");
      assertThat(withServer("", "add-debug", trace).succeeded())
          .isEqualTo("found nothing to add\n");
      assertThat(withServer(url, "add-debug", trace).succeeded())
          .contains("debuginfo for " + build.resolve("shop"));
      assertDescribed(trace);
      withServer(url, "record", "--force", "-o", trace, "--", build.resolve("shop"));
      assertDescribed(trace);
    } finally {
      server.destroyForcibly().waitFor();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lld", "gold"})
  void foldedFunctionsAreNamedByTheirCallSites(String linker) {
    Stream.of("lld", linker).forEach(name -> Tools.require("ld." + name));
    Recording recording =
        Recording.of(
            Guests.compile(
                Guests.RESOURCES.resolve("debuginfo/folded_functions.c"), "-fuse-ld=" + linker));
    assertThat(
            recording.query(
                "SELECT count(DISTINCT pc) FROM calls WHERE function IN ('account_balance',"
                    + " 'sensor_reading')"))
        .containsExactly("1");
    assertThat(
            recording.query(
                "SELECT c.function, s.function, s.line, l.name, l.type FROM calls c,"
                    + " stack_at(c.time) s, locals_at(c.time) l WHERE s.depth = 0 AND c.function IN"
                    + " ('account_balance', 'sensor_reading') ORDER BY c.time"))
        .containsExactly(
            "account_balance,account_balance,8,account,struct account *",
            "sensor_reading,sensor_reading,11,sensor,struct sensor *");
    // The last call faults at its first instruction, so it has a frame but no row.
    assertThat(
            recording.query(
                "SELECT s.function, s.line, l.name FROM signals, stack_at(time) s, locals_at(time)"
                    + " l WHERE depth = 0"))
        .containsExactly("sensor_reading,11,sensor");
  }

  private static void assertDescribed(Path trace) {
    assertThat(Recording.query(trace, STACK)).containsExactly("price_of", "total", "main");
    assertThat(Recording.query(trace, QUANTITY)).containsExactly("3");
    assertThat(Recording.query(trace, CALLED)).containsExactly("total");
  }

  /** Gives the ELF address of the function that crashes. */
  private String buildStripped() {
    return shell(
            "gcc -g -O1 -o shop shop.c && mkdir away && objcopy --only-keep-debug shop"
                + " away/shop.debug && nm shop | sed -n 's/^0*//; s/ W total$//p' && strip shop")
        .strip();
  }

  private static String gdb(Path trace) {
    return Copal.run(
            "gdb", trace, "--", "-nx", "-batch", "-ex", "continue", "-ex", "backtrace full")
        .out();
  }

  private static Outcome withServer(String url, Object... arguments) {
    ProcessBuilder command = Copal.command(arguments);
    command.environment().put("DEBUGINFOD_URLS", url);
    command.environment().put("DEBUGINFOD_CACHE_PATH", Scratch.directory("cache").toString());
    return Outcome.of(command, "");
  }

  private static void awaitIndex(String url) throws InterruptedException {
    for (int tries = 0; tries < 600; tries++) {
      try (InputStream _ = URI.create(url).toURL().openStream()) {
        return;
      } catch (IOException notYet) {
        Thread.sleep(100);
      }
    }
    throw new AssertionError("debuginfod never served " + url);
  }

  private String shell(String script) {
    return Outcome.of(new ProcessBuilder("sh", "-c", script).directory(build.toFile()), "")
        .succeeded();
  }
}
