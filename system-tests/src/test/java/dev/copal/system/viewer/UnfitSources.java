package dev.copal.system.viewer;

import dev.copal.system.support.Outcome;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Files that must not be shown, and a guest whose line table names them. */
final class UnfitSources {
  static final String PRIVATE = "not for the page";
  static final Path FILES = Scratch.directory("files");

  static final Map<String, String> REASONS =
      Map.of(
          "key", "is not named like a source file",
          "link.c", "links to a file that is not named like source",
          "fifo.c", "is not a regular file",
          "huge.c", "is larger than 16 MB",
          "binary.c", "is not text",
          "gone.c", "is not on this machine");

  private UnfitSources() {}

  /** Makes them, and gives the guest's source, which has no {@code main}. */
  static Path create() throws IOException {
    Files.writeString(FILES.resolve("key"), PRIVATE);
    Files.writeString(FILES.resolve("unnamed.c"), PRIVATE);
    Files.writeString(FILES.resolve("binary.c"), PRIVATE + "\0");
    Files.createSymbolicLink(FILES.resolve("link.c"), FILES.resolve("key"));
    Outcome.of(List.of(Tools.require("mkfifo"), FILES.resolve("fifo.c").toString())).succeeded();
    try (RandomAccessFile huge = new RandomAccessFile(FILES.resolve("huge.c").toFile(), "rw")) {
      huge.setLength(1L << 32);
    }
    StringBuilder source = new StringBuilder("void unfit(void) {\n volatile int n = 0;\n");
    for (String name : REASONS.keySet()) {
      source.append("#line 1 \"" + FILES.resolve(name) + "\"\nn++;\n");
    }
    return Files.writeString(FILES.resolve("<b>guest.c"), source + "}\n");
  }
}
