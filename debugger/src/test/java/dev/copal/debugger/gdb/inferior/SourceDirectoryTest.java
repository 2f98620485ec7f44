package dev.copal.debugger.gdb.inferior;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.ByteString;
import dev.copal.trace.store.KeptSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SourceDirectoryTest {
  @Test
  void aTraceCannotWriteOutsideTheCopyNorAddToTheScript(@TempDir Path scratch) throws IOException {
    List<KeptSource> sources =
        Stream.of(
                "/absent/../../escaped.c",
                "../escaped.c",
                "/absent\nshell/x.c",
                "/absent/.gdbinit",
                "/absent/ok.c")
            .map(
                file ->
                    new KeptSource(
                        file,
                        "/absent/../../made",
                        ByteString.of("text"),
                        KeptSource.Match.MATCHES))
            .toList();
    List<String> complaints = new ArrayList<>();
    String script = SourceDirectory.fill(sources, scratch.resolve("copy"), complaints::add);
    assertThat(script.lines()).hasSize(2).allMatch(line -> line.startsWith("set substitute-path "));
    assertThat(complaints).hasSize(3);
    try (Stream<Path> made = Files.walk(scratch)) {
      assertThat(made.map(path -> scratch.relativize(path).toString()))
          .containsExactly("", "copy", "copy/absent", "copy/absent/ok.c");
    }
  }
}
