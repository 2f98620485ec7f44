package dev.copal.debugger.gdb.inferior;

import dev.copal.debugger.gdb.protocol.Refusal;
import dev.copal.debugger.gdb.protocol.Replies;
import dev.copal.debugger.gdb.protocol.Snapshot;
import dev.copal.index.lookup.Tick;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.program.navigation.Schedule;
import dev.copal.trace.model.MemoryObject;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The libraries that the loader lists at a time, from its {@code r_debug} and link maps. */
final class Libraries {
  /** {@code name} is what gdb will ask for; {@code linkMap} is 0 before the loader has made one. */
  record Library(String name, long linkMap, LoadedModule module) {}

  private static final int MAP_AT = 8;
  private static final int BREAK_AT = 16;
  private static final int STATE_AT = 24;
  private static final int NEXT_NAMESPACE_AT = 40;
  private static final int VERSION_WITH_NAMESPACES = 2;
  private static final int ADDING = 1;

  private static final int NAME_AT = 8;
  private static final int DYNAMIC_AT = 16;
  private static final int NEXT_AT = 24;

  private final Executable executable;
  private final List<Library> all = new ArrayList<>();
  private long mainLinkMap;

  Libraries(Executable executable, Snapshot now) {
    this.executable = executable;
    try {
      readNamespaces(now);
    } catch (Refusal _) {
      // The program has damaged the list, or the loader is changing it. The rest is not known.
    }
    executable.loader().ifPresent(loader -> add(new Library(executable.loaderName(), 0, loader)));
  }

  List<Library> all() {
    return all;
  }

  boolean isMain(long linkMap) {
    return linkMap == 0 || linkMap == mainLinkMap;
  }

  String xml(Inferior.Naming naming) {
    StringBuilder xml = new StringBuilder("<library-list-svr4 version=\"1.0\"");
    xml.append(mainLinkMap == 0 ? ">" : " main-lm=\"0x%x\">".formatted(mainLinkMap));
    for (Library library : all) {
      xml.append(
          "<library name=\"%s\" lm=\"0x%x\" l_addr=\"0x%x\" l_ld=\"0x%x\" lmid=\"0x0\"/>"
              .formatted(
                  Replies.attribute(naming.of(library.name(), library.module().object())),
                  library.linkMap(),
                  executable.bias(library.module()),
                  executable.dynamicSection(library.module())));
    }
    return xml.append("</library-list-svr4>").toString();
  }

  private void readNamespaces(Snapshot now) {
    Set<Long> seen = new HashSet<>();
    for (long debug = executable.debugStructure(now); debug != 0 && seen.add(debug); ) {
      Snapshot settled = settled(now, debug);
      for (long map = settled.word(debug + MAP_AT);
          map != 0 && seen.add(map);
          map = settled.word(map + NEXT_AT)) {
        readEntry(settled, map);
      }
      boolean more = now.value(debug, Integer.BYTES) >= VERSION_WITH_NAMESPACES;
      debug = more ? now.word(debug + NEXT_NAMESPACE_AT) : 0;
    }
  }

  /**
   * gdb reads the list when the loader calls a function, before and after each change. By the call
   * before an addition the first new library may be listed, and gdb would keep it when it passes
   * that call backwards. So it gets the list of the call before.
   */
  private Snapshot settled(Snapshot now, long debug) {
    Tick tick = now.recording().tickAt(now.time());
    if (tick == null
        || now.value(debug + STATE_AT, Integer.BYTES) != ADDING
        || tick.pc() != now.word(debug + BREAK_AT)) {
      return now;
    }
    var scope = Schedule.scopeOf(executable.image());
    Tick before = now.recording().executions().last(scope, now.time(), tick.pc());
    long time = before != null ? before.time() : executable.image().startTime() + 1;
    return new Snapshot(now.recording(), now.space(), time);
  }

  private void readEntry(Snapshot now, long map) {
    LoadedModule module =
        now.recording().spaces().moduleAt(now.space(), now.word(map + DYNAMIC_AT), now.time());
    if (mainLinkMap == 0) {
      mainLinkMap = map;
    }
    if (module != null && !module.equals(executable.module()) && isFile(module.object())) {
      String name = now.text(now.word(map + NAME_AT));
      // gdb would look for a relative name on its own disk.
      add(
          new Library(
              Replies.printable(name.startsWith("/") ? name : module.object().path()),
              map,
              module));
    }
  }

  private void add(Library library) {
    if (all.stream().noneMatch(other -> other.module().equals(library.module()))) {
      all.add(library);
    }
  }

  private static boolean isFile(MemoryObject object) {
    return object.path().startsWith("/");
  }
}
