package dev.copal.distribution;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Outcome;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchiveIT {
  private static final Path MODULE = Copal.ROOT.resolve("distribution");
  private static final Path TREE = MODULE.resolve("target/" + System.getProperty("copal.archive"));

  @Test
  void recordsQueriesAndExportsWhereverItIsUnpacked() {
    Outcome outcome =
        Outcome.of(List.of("sh", MODULE + "/src/test/resources/use-archive.sh", TREE + ".tar.gz"));

    String expected =
        """
        café
        printed
        true
        PAR1
        ARROW1
        query.aot
        record.aot
        copal %s
        """
            .formatted(System.getProperty("copal.version"));
    assertThat(outcome).isEqualTo(new Outcome(0, expected, ""));
  }

  @Test
  void hasTheManualTheCompletionsAndTheNotices() {
    for (String file :
        List.of(
            "share/man/man1/copal.1",
            "share/man/man1/copal-record.1",
            "share/doc/copal/CHANGELOG.md",
            "share/doc/copal/docs/guide/sql.md",
            "share/bash-completion/completions/copal",
            "share/zsh/site-functions/_copal",
            "share/doc/copal/docs/guide/tutorial/settings.c",
            "licenses/README.md",
            "licenses/DuckDB.txt",
            "lib/java/legal/java.base/LICENSE")) {
      assertThat(TREE.resolve(file)).isNotEmptyFile();
    }
    assertThat(TREE.resolve("licenses"))
        .isDirectoryRecursivelyContaining("glob:**/arrow-vector-*/NOTICE")
        .isDirectoryRecursivelyContaining("glob:**/caffeine-*/LICENSE")
        .isDirectoryRecursivelyContaining("glob:**/commons-io-*/LICENSE.txt");
    assertThat(TREE.resolve("lib/java/bin/javac")).doesNotExist();
  }
}
