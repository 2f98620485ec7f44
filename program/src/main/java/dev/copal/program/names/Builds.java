package dev.copal.program.names;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.TraceException;
import java.lang.foreign.ValueLayout;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.CRC32C;

/** Tells builds apart, and names code in a way that holds in every run of one. For one thread. */
public final class Builds {
  private static final int OFFSET_BITS = 36;

  private final Recording recording;
  private final Symbols symbols;
  private final Map<Integer, String> ids = new HashMap<>();

  public Builds(Recording recording, Symbols symbols) {
    this.recording = recording;
    this.symbols = symbols;
  }

  /** The build that the trace ran. */
  public Build ofRun() {
    List<ProcessImage> images = recording.processes().all();
    List<MemoryObject> loaded =
        recording.spaces().modules().stream()
            .filter(LoadedModule::executable)
            .map(LoadedModule::object)
            .filter(object -> !OwnCode.isRuntime(Symbols.moduleName(object)))
            .toList();
    if (images.isEmpty() || loaded.isEmpty()) {
      throw new TraceException(recording.trace().directory() + " has recorded no program");
    }
    String path = images.getFirst().executable();
    MemoryObject executable =
        loaded.stream()
            .filter(object -> object.path().equals(path))
            .findFirst()
            .orElse(loaded.getFirst());
    Map<String, String> modules = new TreeMap<>();
    loaded.forEach(object -> modules.putIfAbsent(Symbols.moduleName(object), idOf(object)));
    return new Build(Symbols.moduleName(executable), idOf(executable), modules);
  }

  /** A number for a block's first instruction that is the same wherever its module is loaded. */
  public long keyOf(Block block) {
    MemoryObject object = recording.spaces().object(block.origin().object());
    return object == null || object.kind() != MemoryObject.Kind.ELF
        ? 0
        : ((long) idOf(object).hashCode() << OFFSET_BITS) + block.origin().offset();
  }

  /** What tells one build of a module from another: its build id, or else a checksum. */
  private String idOf(MemoryObject object) {
    return ids.computeIfAbsent(
        object.id(), _ -> symbols.file(object).buildId().orElseGet(() -> checksum(object)));
  }

  private String checksum(MemoryObject object) {
    CRC32C sum = new CRC32C();
    sum.update(recording.trace().contents().whole(object).toArray(ValueLayout.JAVA_BYTE));
    return Long.toHexString(sum.getValue());
  }
}
