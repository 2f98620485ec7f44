package dev.copal.symbols;

import dev.copal.symbols.elf.DynamicSection;
import dev.copal.symbols.elf.ElfFile;
import dev.copal.symbols.elf.Linkage;
import dev.copal.symbols.elf.LoadSegment;
import dev.copal.symbols.elf.SymbolTable;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Where the functions of a file start, and where its PLT is. It is quick to make, since it
 * demangles nothing, and needs none of the file's bytes afterwards. Places are offsets in the file.
 */
public final class FunctionStarts {
  private final List<LoadSegment> segments;
  private final List<ElfFile.SectionHeader> plt;

  /** The size of the function at each ELF address, or 0. */
  private final Map<Long, Long> sizes = new HashMap<>();

  private final Set<Long> chosen = new HashSet<>();

  /** {@code choice} is given each name, without its version or a suffix such as {@code .part.0}. */
  public FunctionStarts(
      MemorySegment contents, @Nullable MemorySegment debugContents, Predicate<String> choice) {
    ElfFile elf = new ElfFile(contents);
    ElfFile debug = debugContents == null ? null : new ElfFile(debugContents);
    segments = elf.segments();
    plt = Linkage.pltSections(elf);
    SymbolTable.forEachStart(
        elf,
        new DynamicSection(elf),
        debug != null && debug.buildId().equals(elf.buildId()) ? debug : null,
        (address, size, name) -> {
          sizes.merge(address, size, Math::max);
          if (choice.test(stem(name))) {
            chosen.add(address);
          }
        });
  }

  public boolean isStart(long offset) {
    return sizes.containsKey(addressOf(offset));
  }

  public boolean isChosen(long offset) {
    return !chosen.isEmpty() && chosen.contains(addressOf(offset));
  }

  /** Whether a function starts at one offset and holds another. */
  public boolean holds(long start, long offset) {
    return offset == start
        || (offset > start && offset - start < sizes.getOrDefault(addressOf(start), 0L));
  }

  public boolean isPlt(long offset) {
    long address = addressOf(offset);
    for (ElfFile.SectionHeader section : plt) {
      if (section.contains(address)) {
        return true;
      }
    }
    return false;
  }

  private long addressOf(long offset) {
    return LoadSegment.addressOf(segments, offset).orElse(-1);
  }

  private static String stem(String name) {
    int version = name.indexOf('@');
    int suffix = name.indexOf('.');
    int end = version < 0 || (suffix >= 0 && suffix < version) ? suffix : version;
    return end < 0 ? name : name.substring(0, end);
  }
}
