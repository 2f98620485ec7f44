package dev.copal.system.files;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Which sources a trace keeps, and that they are what is shown after an edit. */
@Tag("slow")
class SourcesTest {
  private static final String KEPT =
      "SELECT parse_filename(file), matches_program FROM sources ORDER BY file";

  private static final String MAIN =
      """
      #include "used.h"
      #include "unused.h"
      int main(void) {
        int original = used();
      #line 1 "secret"
        return original;
      }
      """;

  private final Path tree = Scratch.directory("tree");
  private final Path main = tree.resolve("main.c");

  /** In a directory of its own, so that the debug information has {@code ../main.c}. */
  private Path build(String compiler) throws IOException {
    Files.writeString(main, MAIN);
    Files.writeString(tree.resolve("used.h"), "int used(void) { return 0; }\n");
    Files.writeString(tree.resolve("unused.h"), "int unused(void) { return 1; }\n");
    Path build = Files.createDirectory(tree.resolve("build"));
    Files.writeString(build.resolve("secret"), "a password");
    if (compiler.equals("clang")) {
      // It gives no file a checksum if one lacks it.
      Files.writeString(main, MAIN.replaceFirst("#line.*", ""));
    }
    Outcome.of(
            new ProcessBuilder(Tools.require(compiler), "-gdwarf-5", "../main.c", "-o", "main")
                .directory(build.toFile()),
            "")
        .succeeded();
    return build.resolve("main");
  }

  @Test
  void gdbShowsTheTextThatRanAfterAnEdit() throws IOException {
    Recording run = Recording.of(build("gcc"));
    Files.writeString(main, MAIN.replace("original", "edited"));
    assertThat(run.query(KEPT)).containsExactly("main.c,true", "used.h,true");
    assertThat(
            run.query("SELECT contains(text, 'original') FROM sources WHERE file = '" + main + "'"))
        .containsExactly("true");
    Tools.require("gdb");
    assertThat(
            Copal.run(
                    "gdb",
                    run.trace(),
                    "--",
                    "-nx",
                    "-batch",
                    "-iex",
                    "set debug-file-directory /nonexistent",
                    "-ex",
                    "break main",
                    "-ex",
                    "continue",
                    "-ex",
                    "list")
                .succeeded())
        .contains("int original = used();")
        .doesNotContain("edited");
  }

  @Test
  void aFileThatIsNewerThanTheProgramIsMarked() throws IOException {
    Path program = build("gcc");
    Files.setLastModifiedTime(
        main, FileTime.from(Files.getLastModifiedTime(program).toInstant().plusMillis(1)));
    assertThat(Recording.of(program).query(KEPT)).containsExactly("main.c,false", "used.h,true");
  }

  @Test
  void aChecksumOverrulesTheAgeOfAFile() throws IOException {
    Path program = build("clang");
    Files.setLastModifiedTime(Files.writeString(main, "edited"), FileTime.from(Instant.EPOCH));
    Files.setLastModifiedTime(tree.resolve("used.h"), FileTime.from(Instant.now().plusSeconds(60)));
    assertThat(Recording.of(program).query(KEPT)).containsExactly("main.c,false", "used.h,true");
  }

  @Test
  void theyCanBeLeftOut() throws IOException {
    assertThat(Recording.with(List.of("--no-sources"), build("gcc")).query(KEPT)).isEmpty();
  }

  @Test
  void aHuntKeepsThemWithItsTrace() throws IOException {
    Path passing = tree.resolve("passing");
    Copal.run("hunt", "--runs", 1, "--keep-passing", passing, build("gcc"));
    assertThat(Recording.query(passing, KEPT)).containsExactly("main.c,true", "used.h,true");
  }
}
