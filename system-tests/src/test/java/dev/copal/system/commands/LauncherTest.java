package dev.copal.system.commands;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Outcome;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LauncherTest {
  private static final Path ROOT = Path.of(System.getProperty("copal.root"));

  @TempDir Path directory;

  @Test
  void runsThroughALinkAndIgnoresTheCallersJavaOptions() throws Exception {
    Path link = Files.createSymbolicLink(directory.resolve("a link"), ROOT.resolve("copal"));
    Outcome outcome = run("JAVA_TOOL_OPTIONS=-XX:+Nonsense \"$1\" --version", link);
    assertThat(outcome.out()).matches("copal \\d+\\.\\d+\\.\\d+\n");
    assertThat(outcome.err()).isEmpty();
  }

  @Test
  void leavesStandardInputAloneAndReportsWrongArguments() throws Exception {
    Outcome outcome =
        run(
            "echo kept | { \"$1\" nonsense; status=$?; cat; exit $status; }",
            ROOT.resolve("copal"));
    assertThat(outcome.status()).isEqualTo(2);
    assertThat(outcome.out()).isEqualTo("kept\n");
    assertThat(outcome.err()).startsWith("copal: ").contains("nonsense").hasLineCount(1);
  }

  /** On a copy of the launcher, with a stand-in for Maven that counts its runs. */
  @Test
  void buildsOnceForEachChangeOfTheSources() throws Exception {
    Outcome outcome =
        run(
            """
            set -e
            unset COPAL_NO_BUILD
            mkdir -p bin 'a b/cli/src/main'
            cp -r "$1/cli/src/main/sh" 'a b/cli/src/main'
            cp "$1/copal" 'a b'
            touch 'a b/pom.xml' 'a b/cli/src/main/A.java'
            cat >bin/mvn <<'END'
            #!/bin/sh
            echo noise
            echo >>../builds
            mkdir -p cli/target/runtime
            cp "$REAL/cli/target/runtime/copal.jar" cli/target/runtime
            END
            chmod +x bin/mvn
            export PATH="$PWD/bin:$PATH" REAL="$1" COPAL_NO_TRAINING=1
            'a b/copal' --version >first & 'a b/copal' --version >second; wait
            wc -l <builds
            rm 'a b/cli/src/main/A.java'
            'a b/copal' --version >third
            wc -l <builds
            cat first second third | cut -d' ' -f1
            """,
            ROOT);
    assertThat(outcome).isEqualTo(new Outcome(0, "1\n2\ncopal\ncopal\ncopal\n", ""));
  }

  /** In a script, because this JVM may be in a locale that cannot name these files. */
  @Test
  void namesAProgramWhateverItsPathHolds() throws Exception {
    Outcome outcome =
        run(
            """
            set -e
            trap 'rm -r "$odd"' EXIT
            odd=$(printf 'a b\\047c"d*[e]? \\303\\251\\n-f')
            mkdir "$odd"
            cp /bin/true "$odd/new$odd"
            cp /bin/true "$odd/literal\\012"
            export LC_ALL=C TMPDIR="$PWD/$odd"
            "$1" record -o "$odd/trace" -- sh -c '"$0/new$0"; "$0/literal\\012"' "$odd"
            "$1" sql "$odd/trace" --format csv "SELECT count(*) AS named FROM processes
              JOIN modules USING (pid) WHERE path = executable AND path LIKE '%[e]%'"
            """,
            ROOT.resolve("copal"));
    assertThat(outcome).isEqualTo(new Outcome(0, "named\n2\n", ""));
  }

  @Test
  void refusesNamesThatJavaWouldChange() throws Exception {
    Outcome outcome =
        run(
            """
            latin1=$(printf 'caf\\351')
            mkdir here && cd here
            "$1" record -o "$latin1" /bin/true; echo $?
            mkdir "$latin1" && (cd "$latin1" && "$1" record /bin/true); echo $?
            rmdir "$latin1"; ls
            """,
            ROOT.resolve("copal"));
    assertThat(outcome.out()).isEqualTo("125\n125\n");
    assertThat(outcome.err()).matches("(copal: .*caf. is not valid UTF-8\n){2}");
  }

  @Test
  void saysThatJavaCannotRunFromAPathWithAColon() throws Exception {
    Outcome outcome = run("mkdir a:b && cp \"$1\" a:b && a:b/copal info", ROOT.resolve("copal"));
    assertThat(outcome.status()).isEqualTo(1);
    assertThat(outcome.err()).contains("a:b", "colon").hasLineCount(1);
  }

  private Outcome run(String script, Path argument) {
    ProcessBuilder shell = new ProcessBuilder("sh", "-c", script, "sh", argument.toString());
    return Outcome.of(shell.directory(directory.toFile()), "");
  }
}
