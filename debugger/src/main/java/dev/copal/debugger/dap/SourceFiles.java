package dev.copal.debugger.dap;

import dev.copal.program.Program;
import dev.copal.program.sources.Sources;
import dev.copal.trace.store.KeptSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.eclipse.lsp4j.debug.Source;

/**
 * Tells an editor where to find a file: on disk while that has the text that ran, and else in the
 * trace.
 */
final class SourceFiles {
  private final Program program;
  private final Handles<KeptSource> kept = new Handles<>("source");
  private final Map<String, Integer> references = new HashMap<>();

  SourceFiles(Program program) {
    this.program = program;
  }

  Source of(String file) {
    Source source = new Source();
    source.setName(file.substring(file.lastIndexOf('/') + 1));
    source.setPath(file);
    program
        .sources()
        .kept(file)
        .ifPresent(
            copy -> {
              if (!Sources.isOnDisk(copy)) {
                source.setSourceReference(references.computeIfAbsent(file, _ -> kept.add(copy)));
                source.setOrigin("from the trace");
              }
              if (copy.match() == KeptSource.Match.DIFFERS) {
                source.setOrigin("changed since the program was built");
              }
            });
    return source;
  }

  String text(int reference) {
    return kept.get(reference).text().toString();
  }

  /** The file of the program that an editor means. */
  Optional<String> fileOf(Source source) {
    Integer reference = source.getSourceReference();
    return reference != null && reference > 0
        ? Optional.of(kept.get(reference).file())
        : Optional.ofNullable(source.getPath())
            .flatMap(
                path ->
                    program
                        .sourcePaths()
                        .nearest(path)
                        .filter(file -> !areDifferentFiles(path, file)));
  }

  /** A project often has several files of one name. */
  private static boolean areDifferentFiles(String one, String other) {
    try {
      return Files.mismatch(Path.of(one), Path.of(other)) >= 0;
    } catch (IOException oneIsNotHere) {
      return false;
    }
  }
}
