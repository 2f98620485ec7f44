package dev.copal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** With a stand-in for the JVM, which counts its runs and makes empty caches. */
class TrainingTest {
  @TempDir Path caches;
  private int runs;
  private boolean canRecord = true;

  @Test
  void trainsOnceForEachIdentity() throws Exception {
    train("1", false);
    train("1", true);
    assertThat(runs).isEqualTo(4);
    train("2", false);
    assertThat(runs).isEqualTo(8);
    assertThat(caches.toFile().list())
        .containsExactlyInAnyOrder("record.aot", "query.aot", "trained", "training.lock");
    assertThat(caches.resolve("trained")).hasContent("2");
  }

  @Test
  void whereRecordingFailedOnlyTheNextRecordingTriesAgain() throws Exception {
    train("1", false);
    canRecord = false;
    train("2", false);
    assertThat(caches.resolve("trained")).hasContent("2 unrecorded");
    assertThat(caches.resolve("query.aot")).doesNotExist();
    canRecord = true;
    train("2", false);
    assertThat(caches.resolve("trained")).hasContent("2 unrecorded");
    train("2", true);
    assertThat(caches.resolve("trained")).hasContent("2");
  }

  @Test
  void aNewDirectoryIsPrivateAndDisplacesOnlyThoseOfCopiesThatAreGone() throws IOException {
    Path parent = caches.resolve("cache/copal");
    Path runtime = Files.createDirectory(caches.resolve("lib"));
    CacheDirectory.prepare(parent.resolve("kept"), runtime);
    CacheDirectory.prepare(parent.resolve("orphan"), caches.resolve("gone"));
    Files.createDirectory(parent.resolve("foreign"));
    CacheDirectory.prepare(parent.resolve("new"), runtime);
    assertThat(parent.toFile().list()).containsExactlyInAnyOrder("kept", "foreign", "new");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(parent.resolve("new"))))
        .isEqualTo("rwx------");
  }

  private void train(String identity, boolean recording) throws Exception {
    new Training(caches, this::run).train(identity, recording);
  }

  private boolean run(Path directory, List<String> arguments) throws IOException {
    runs++;
    for (String argument : arguments) {
      if (argument.startsWith("-XX:AOTCache=")) {
        Files.createFile(directory.resolve(argument.substring("-XX:AOTCache=".length())));
      }
    }
    return canRecord || !arguments.contains("record");
  }
}
