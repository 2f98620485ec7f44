package dev.copal.debugger.gdb.inferior;

import dev.copal.debugger.gdb.protocol.Replies;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.symbols.ObjectFile;
import dev.copal.trace.model.MemoryObject;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Which of the trace's files gdb means by a path. The path never reaches this machine's disk. */
record FileNames(Inferior inferior) {
  @Nullable MemoryObject find(String asked) {
    String path = normalized(asked);
    Map<String, MemoryObject> loaded = loaded();
    if (loaded.containsKey(path)) {
      return loaded.get(path);
    }
    for (var file : loaded.entrySet()) {
      MemoryObject debug = object(file.getValue().debugObject());
      if (debug != null
          && (path.equals(debug.path())
              || leadsToDebugFile(path, file.getKey(), file.getValue()))) {
        return debug;
      }
      MemoryObject supplement = object(file.getValue().supplementObject());
      if (supplement != null && path.endsWith(baseName(supplement.path()))) {
        return supplement;
      }
    }
    return null;
  }

  /** The files of this time, under the names that gdb was given and under their own. */
  private Map<String, MemoryObject> loaded() {
    Map<String, MemoryObject> files = new LinkedHashMap<>();
    files.put(normalized(inferior.executableName()), inferior.executable().module().object());
    inferior
        .libraries()
        .all()
        .forEach(
            library -> files.putIfAbsent(normalized(library.name()), library.module().object()));
    inferior
        .executable()
        .loader()
        .ifPresent(
            loader ->
                files.putIfAbsent(normalized(inferior.executable().loaderName()), loader.object()));
    for (LoadedModule module : inferior.executable().modules()) {
      if (module.livesAt(inferior.position().time())) {
        files.putIfAbsent(normalized(Replies.printable(module.object().path())), module.object());
      }
    }
    return files;
  }

  /** gdb looks by build id, and by the name in the file's debug link, first in its directory. */
  private boolean leadsToDebugFile(String path, String name, MemoryObject object) {
    String directory = name.substring(0, name.lastIndexOf('/') + 1);
    if (!path.startsWith(directory) && !path.contains("/.build-id/")) {
      return false;
    }
    ObjectFile file = inferior.symbols().file(object);
    return file.debugLink().filter(link -> path.equals(normalized(directory + link))).isPresent()
        || file.buildId().filter(id -> path.endsWith(DebugDirectory.nameOf(id))).isPresent();
  }

  private @Nullable MemoryObject object(int id) {
    return inferior.recording().spaces().object(id);
  }

  private static String baseName(String path) {
    return "/" + path.substring(path.lastIndexOf('/') + 1);
  }

  private static String normalized(String path) {
    Deque<String> parts = new ArrayDeque<>();
    for (String part : path.split("/", -1)) {
      if (part.equals("..")) {
        parts.pollLast();
      } else if (!part.isEmpty() && !part.equals(".")) {
        parts.add(part);
      }
    }
    return "/" + String.join("/", parts);
  }
}
