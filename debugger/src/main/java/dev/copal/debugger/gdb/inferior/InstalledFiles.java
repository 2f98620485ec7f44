package dev.copal.debugger.gdb.inferior;

import dev.copal.index.Recording;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.store.Contents;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * Names files for a gdb on this machine that has no sysroot. One that is installed here, the same
 * to the byte, keeps its path: gdb then finds its pretty-printers, and does not list every place
 * where it looks for debug files. Any other gets {@code target:}, and so comes from the trace. So
 * does all that lies outside the system's directories, which may be rebuilt while gdb runs.
 */
public final class InstalledFiles {
  private record Named(String path, int object) {}

  private final Recording recording;
  private final Map<Named, Boolean> same = new HashMap<>();

  public InstalledFiles(Recording recording) {
    this.recording = recording;
  }

  public String name(String path, MemoryObject object) {
    boolean usable =
        isInstalled(path, object)
            && hasItsDebugFile(object)
            && !LoaderProbes.areIn(recording, object);
    return usable ? path : "target:" + path;
  }

  public synchronized boolean isInstalled(String path, MemoryObject object) {
    return (path.startsWith("/usr/") || path.startsWith("/lib"))
        && same.computeIfAbsent(new Named(path, object.id()), _ -> holds(new File(path), object));
  }

  private boolean hasItsDebugFile(MemoryObject object) {
    MemoryObject debug = recording.spaces().object(object.debugObject());
    return debug == null || DebugDirectory.isByBuildId(debug) || isInstalled(debug.path(), debug);
  }

  private boolean holds(File file, MemoryObject object) {
    if (!file.isFile() || file.length() != object.size()) {
      return false;
    }
    try (InputStream in = new FileInputStream(file)) {
      for (long at = 0; at < object.size(); at += Contents.LARGEST_CHUNK) {
        byte[] recorded = new byte[(int) Math.min(Contents.LARGEST_CHUNK, object.size() - at)];
        recording.trace().contents().read(object.id(), at, recorded, 0, recorded.length);
        if (!Arrays.equals(recorded, in.readNBytes(recorded.length))) {
          return false;
        }
      }
      return true;
    } catch (IOException _) {
      return false;
    }
  }
}
