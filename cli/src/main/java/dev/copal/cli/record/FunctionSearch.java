package dev.copal.cli.record;

import com.github.icedland.iced.x86.Code;
import dev.copal.base.NearNames;
import dev.copal.dbt.FunctionFinder;
import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.elf.DebugFiles;
import dev.copal.symbols.elf.PltEntry;
import dev.copal.symbols.elf.Symbol;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Looks for a function in the files that a guest loads, and remembers what it saw. */
final class FunctionSearch implements FunctionFinder {
  /** glibc's and musl's loaders both call this for debuggers. */
  private static final String LOADER_HOOK = "_dl_debug_state";

  private static final int MOST_NEAR_NAMES = 6;

  final String name;

  private final NearNames nearNames;
  private final Set<String> near = new LinkedHashSet<>();
  private volatile boolean found;

  FunctionSearch(String name) {
    this.name = name;
    nearNames = new NearNames(name);
  }

  @Override
  public List<Code> find(String path, Path readable) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment contents = map(readable, arena);
      Path debug = DebugFiles.find(Path.of(path), contents).debug().orElse(null);
      return find(ObjectFile.open(contents, debug == null ? null : map(debug, arena), null));
    } catch (IOException e) {
      return List.of();
    }
  }

  boolean wasFound() {
    return found;
  }

  /** What to say if it was not found. */
  synchronized String unknown() {
    List<String> names = nearNames.among(near.stream()).stream().limit(MOST_NEAR_NAMES).toList();
    return "no function named '%s' has been loaded%s"
        .formatted(
            name,
            names.isEmpty()
                ? " (it may be inlined, or stripped)"
                : " (did you mean " + String.join(", ", names) + "?)");
  }

  static MemorySegment map(Path path, Arena arena) throws IOException {
    try (FileChannel file = FileChannel.open(path)) {
      return file.map(FileChannel.MapMode.READ_ONLY, 0, file.size(), arena);
    }
  }

  private synchronized List<Code> find(ObjectFile file) {
    Map<Long, Code> codes = new TreeMap<>();
    for (Symbol symbol : file.symbolsNamed(name)) {
      if (isFunction(file, symbol)) {
        found = true;
        Role role = symbol.rawName().contains(".part.") ? Role.PART : Role.ENTRY;
        add(
            codes,
            file,
            symbol.kind() == Symbol.Kind.IFUNC ? Role.RESOLVER : role,
            symbol.address(),
            symbol.size());
      }
    }
    for (PltEntry stub : file.pltEntries()) {
      if (name.equals(stub.name())) {
        add(codes, file, Role.STUB, stub.address(), 0);
      }
    }
    for (Symbol hook : file.symbolsNamed(LOADER_HOOK)) {
      add(codes, file, Role.LOADER_HOOK, hook.address(), hook.size());
    }
    if (!found) {
      near.addAll(
          nearNames.among(
              file.symbols().stream()
                  .filter(symbol -> isFunction(file, symbol))
                  .map(Symbol::name)));
    }
    return List.copyOf(codes.values());
  }

  private static boolean isFunction(ObjectFile file, Symbol symbol) {
    return switch (symbol.kind()) {
      case FUNCTION, IFUNC -> !symbol.isColdPart();
      case LABEL -> file.functionAt(symbol.address()).isPresent();
      case OBJECT, TLS -> false;
    };
  }

  private static void add(
      Map<Long, Code> codes, ObjectFile file, Role role, long address, long size) {
    file.offsetOfAddress(address)
        .ifPresent(offset -> codes.putIfAbsent(offset, new Code(role, offset, size)));
  }
}
