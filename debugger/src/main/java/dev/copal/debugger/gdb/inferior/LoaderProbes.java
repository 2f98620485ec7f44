package dev.copal.debugger.gdb.inferior;

import dev.copal.base.ByteString;
import dev.copal.index.Recording;
import dev.copal.program.names.Symbols;
import dev.copal.trace.model.MemoryObject;
import java.lang.foreign.ValueLayout;

/**
 * Hides the SystemTap probes that some builds of glibc's loader have. With them gdb edits its list
 * of libraries at each event, which is right only forward. If one is missing it uses none, and
 * reads the whole list each time.
 */
public final class LoaderProbes {
  private static final ByteString PROBE = ByteString.of("rtld\0init_start\0");

  private LoaderProbes() {}

  public static boolean mayBeLoader(MemoryObject object) {
    String name = Symbols.moduleName(object);
    return name.startsWith("ld-") || name.startsWith("ld.so");
  }

  static boolean areIn(Recording recording, MemoryObject object) {
    return mayBeLoader(object) && contents(recording, object).indexOf(PROBE, 0) >= 0;
  }

  static byte[] without(Recording recording, MemoryObject loader) {
    ByteString file = contents(recording, loader);
    byte[] changed = file.toArray();
    for (int at = file.indexOf(PROBE, 0); at >= 0; at = file.indexOf(PROBE, at + 1)) {
      changed[at + PROBE.indexOf('_', 0)] = '-';
    }
    return changed;
  }

  private static ByteString contents(Recording recording, MemoryObject object) {
    return ByteString.of(recording.trace().contents().whole(object).toArray(ValueLayout.JAVA_BYTE));
  }
}
