package dev.copal.program.names;

import dev.copal.index.Recording;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.dwarf.expression.Unavailable;
import dev.copal.symbols.elf.Symbol;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds a module's thread-local block, in one address space at one time. The executable's is fixed
 * by the ABI. A library's is in glibc's tables, whose layout glibc publishes for debuggers in its
 * {@code _thread_db_} symbols. Each answer is empty if the thread has no such block yet, or the C
 * library does not say.
 */
public record ThreadStorage(Recording recording, Symbols symbols, int space, long time) {
  private static final List<String> PUBLISHERS = List.of("libc.", "libc-", "libpthread", "ld-");
  private static final int DESCRIBED_OFFSET_AT = 8;
  private static final int VECTOR_AT = 8;
  private static final int FIRST_MAP_AT = 8;
  private static final int DYNAMIC_AT = 16;
  private static final int NEXT_MAP_AT = 24;

  /** The size of an entry of a thread's vector of blocks, and of a slot or its list's header. */
  private static final int ENTRY_BYTES = 16;

  /** Of a module, for the thread with a thread pointer. */
  public OptionalLong block(LoadedModule module, long thread) {
    try {
      return thread == 0
          ? OptionalLong.empty()
          : isExecutable(module)
              ? OptionalLong.of(thread - symbols.file(module).executableTlsOffset())
              : block(linkMapOf(module), thread);
    } catch (Unavailable _) {
      return OptionalLong.empty();
    }
  }

  /** Of the library that has an entry in the loader's list. */
  public OptionalLong block(long linkMap, long thread) {
    try {
      long staticOffset = word(linkMap + offsetOf("link_map_l_tls_offset"));
      if (staticOffset > 0) {
        return thread == 0 ? OptionalLong.empty() : OptionalLong.of(thread - staticOffset);
      }
      long module = word(linkMap + offsetOf("link_map_l_tls_modid"));
      long vector = word(thread + VECTOR_AT);
      // An older vector may still hold the block of an unloaded library under this number.
      long block =
          module <= 0 || word(vector) < generationOf(module)
              ? 0
              : word(vector + module * ENTRY_BYTES);
      return block == 0 || block == -1 ? OptionalLong.empty() : OptionalLong.of(block);
    } catch (Unavailable _) {
      return OptionalLong.empty();
    }
  }

  /** A thread-local variable, and where one thread's copy of it starts. */
  public record Copy(LoadedModule module, Symbol symbol, long address) {}

  /** The variable of one thread that holds an address. */
  public @Nullable Copy variableAt(long address, long thread) {
    for (LoadedModule module :
        loaded().filter(each -> symbols.file(each).executableTlsOffset() > 0).toList()) {
      ObjectFile file = symbols.file(module);
      long offset = address - block(module, thread).orElse(Long.MAX_VALUE);
      Symbol symbol =
          offset >= 0 && offset < file.executableTlsOffset()
              ? file.threadLocalAt(offset).orElse(null)
              : null;
      if (symbol != null) {
        return new Copy(module, symbol, address - offset + symbol.address());
      }
    }
    return null;
  }

  private boolean isExecutable(LoadedModule module) {
    return module.equals(recording.spaces().modulesOf(space).getFirst());
  }

  private long linkMapOf(LoadedModule module) {
    Set<Long> seen = new HashSet<>();
    for (long map = word(address("_r_debug") + FIRST_MAP_AT);
        map != 0 && seen.add(map);
        map = word(map + NEXT_MAP_AT)) {
      if (module.equals(recording.spaces().moduleAt(space, word(map + DYNAMIC_AT), time))) {
        return map;
      }
    }
    throw Unavailable.unavailable();
  }

  private long generationOf(long module) {
    long list = word(address("_rtld_global") + offsetOf("rtld_global__dl_tls_dtv_slotinfo_list"));
    long slot = module;
    for (long length = word(list); slot >= length; length = word(list)) {
      if (length <= 0 || module > Short.MAX_VALUE) {
        throw Unavailable.unavailable();
      }
      slot -= length;
      list = word(list + Long.BYTES);
    }
    return word(list + (slot + 1) * ENTRY_BYTES);
  }

  private long offsetOf(String field) {
    return read(address("_thread_db_" + field) + DESCRIBED_OFFSET_AT, Integer.BYTES);
  }

  private long address(String name) {
    return loaded()
        .filter(
            module -> PUBLISHERS.stream().anyMatch(Symbols.moduleName(module.object())::startsWith))
        .flatMap(
            module ->
                symbols.file(module).symbolsNamed(name).stream()
                    .map(symbol -> symbol.address() + symbols.loadBias(module)))
        .findFirst()
        .orElseThrow(Unavailable::unavailable);
  }

  private Stream<LoadedModule> loaded() {
    return recording.spaces().modulesOf(space).stream()
        .filter(module -> module.executable() && module.livesAt(time));
  }

  private long word(long address) {
    return read(address, Long.BYTES);
  }

  private long read(long address, int size) {
    MemoryBytes bytes = recording.memory().read(space, address, size, time);
    if (!bytes.allKnown()) {
      throw Unavailable.unavailable();
    }
    return bytes.value();
  }
}
