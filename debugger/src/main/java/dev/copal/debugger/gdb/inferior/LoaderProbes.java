package dev.copal.debugger.gdb.inferior;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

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
  private static final String PROBE = "rtld\0init_start\0";

  private LoaderProbes() {}

  public static boolean mayBeLoader(MemoryObject object) {
    String name = Symbols.moduleName(object);
    return name.startsWith("ld-") || name.startsWith("ld.so");
  }

  static boolean areIn(Recording recording, MemoryObject object) {
    return mayBeLoader(object) && contents(recording, object).contains(PROBE);
  }

  static byte[] without(Recording recording, MemoryObject loader) {
    return contents(recording, loader).replace(PROBE, PROBE.replace('_', '-')).getBytes(ISO_8859_1);
  }

  private static String contents(Recording recording, MemoryObject object) {
    return new String(
        recording.trace().contents().whole(object).toArray(ValueLayout.JAVA_BYTE), ISO_8859_1);
  }
}
