package dev.copal.debugger.gdb.inferior;

import dev.copal.debugger.gdb.protocol.Refusal;
import dev.copal.debugger.gdb.protocol.Snapshot;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.program.names.Symbols;
import dev.copal.trace.model.Register;
import java.util.List;

/**
 * Finds a module's thread-local block. The executable's is fixed by the ABI. A library's is in
 * glibc's tables, whose layout glibc publishes for debuggers in its {@code _thread_db_} symbols.
 */
record ThreadLocals(Symbols symbols, Executable executable, Libraries libraries, Snapshot now) {
  private static final List<String> PUBLISHERS = List.of("libc.", "libc-", "libpthread", "ld-");
  private static final int DESCRIBED_OFFSET_AT = 8;
  private static final int VECTOR_AT = 8;

  /** The size of an entry of a thread's vector of blocks, and of a slot or its list's header. */
  private static final int ENTRY_BYTES = 16;

  long block(int tid, long linkMap) {
    long thread = now.registers(tid).slots()[Register.FS_BASE];
    if (thread == 0) {
      throw notAllocated();
    } else if (libraries.isMain(linkMap)) {
      return thread - symbols.file(executable.module()).executableTlsOffset();
    }
    long staticOffset = now.word(linkMap + offsetOf("link_map_l_tls_offset"));
    if (staticOffset > 0) {
      return thread - staticOffset;
    }
    long module = now.word(linkMap + offsetOf("link_map_l_tls_modid"));
    long vector = now.word(thread + VECTOR_AT);
    // An older vector may still hold the block of an unloaded library under this number.
    if (module <= 0 || now.word(vector) < generationOf(module)) {
      throw notAllocated();
    }
    long block = now.word(vector + module * ENTRY_BYTES);
    if (block == 0 || block == -1) {
      throw notAllocated();
    }
    return block;
  }

  private long generationOf(long module) {
    long list =
        now.word(address("_rtld_global") + offsetOf("rtld_global__dl_tls_dtv_slotinfo_list"));
    long slot = module;
    for (long length = now.word(list); slot >= length; length = now.word(list)) {
      if (length <= 0 || module > Short.MAX_VALUE) {
        throw notAllocated();
      }
      slot -= length;
      list = now.word(list + Long.BYTES);
    }
    return now.word(list + (slot + 1) * ENTRY_BYTES);
  }

  private long offsetOf(String field) {
    return now.value(address("_thread_db_" + field) + DESCRIBED_OFFSET_AT, Integer.BYTES);
  }

  private long address(String name) {
    return libraries.all().stream()
        .map(Libraries.Library::module)
        .filter(ThreadLocals::mayPublish)
        .flatMapToLong(module -> executable.address(module, name).stream())
        .findFirst()
        .orElseThrow(() -> new Refusal("the C library lacks " + name));
  }

  private static boolean mayPublish(LoadedModule module) {
    return PUBLISHERS.stream().anyMatch(Symbols.moduleName(module.object())::startsWith);
  }

  private static Refusal notAllocated() {
    return new Refusal("this thread has no storage for that variable yet");
  }
}
