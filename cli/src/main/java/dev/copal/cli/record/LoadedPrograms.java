package dev.copal.cli.record;

import dev.copal.dbt.DebugFileFinder;
import dev.copal.program.calls.LoadedFunctions;
import dev.copal.program.heap.Allocator;
import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.elf.DebugFiles;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Looks at each ELF file that a guest loads: for its debug files, and for where its functions
 * start.
 */
final class LoadedPrograms implements DebugFileFinder {
  /** Null if calls are not being noted. */
  final @Nullable LoadedFunctions functions;

  private boolean sawSplitDwarf;

  LoadedPrograms(boolean notesCalls) {
    functions = notesCalls ? new LoadedFunctions(Allocator::isNamed) : null;
  }

  boolean sawSplitDwarf() {
    return sawSplitDwarf;
  }

  @Override
  public DebugPaths find(int object, String name, Path readable) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment contents = FunctionSearch.map(readable, arena);
      DebugFiles found = DebugFiles.find(Path.of(name), contents);
      Path debugFile = found.debug().orElse(null);
      MemorySegment debug = debugFile == null ? null : FunctionSearch.map(debugFile, arena);
      sawSplitDwarf = sawSplitDwarf || ObjectFile.open(contents, debug, null).isSplit();
      if (functions != null) {
        functions.add(object, contents, debug);
      }
      return new DebugPaths(debugFile, found.supplementary().orElse(null));
    } catch (IOException e) {
      return new DebugPaths(null, null);
    }
  }

  @Override
  public void seeImage(int object, byte[] contents) {
    if (functions != null) {
      functions.add(object, MemorySegment.ofArray(contents), null);
    }
  }
}
