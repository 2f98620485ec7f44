package dev.copal.debugger.gdb.inferior;

import dev.copal.index.Recording;
import dev.copal.symbols.ObjectFile;
import dev.copal.trace.model.MemoryObject;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;

/**
 * Copies debug files out of a trace. gdb 13 looks only on its own disk for those that are named by
 * build id, as dwz's shared files are.
 */
public final class DebugDirectory {
  public static final Path SYSTEM = Path.of("/usr/lib/debug");
  private static final int PIECE = 1 << 20;
  private static final MemorySegment SCRIPTS =
      MemorySegment.ofArray("debug_gdb_scripts\0".getBytes(StandardCharsets.US_ASCII));

  private DebugDirectory() {}

  static String nameOf(String buildId) {
    return ".build-id/" + buildId.substring(0, 2) + "/" + buildId.substring(2) + ".debug";
  }

  /** Leaves out the files that this machine has, and those that were found by a debug link. */
  public static void fill(Recording recording, Path directory) throws IOException {
    for (MemoryObject object : recording.spaces().objects()) {
      if (isByBuildId(object) && !isInstalled(object)) {
        copy(recording, object, directory);
      }
      MemoryObject supplement = recording.spaces().object(object.supplementObject());
      if (supplement != null && !isInstalled(supplement)) {
        copy(recording, supplement, directory);
      }
    }
  }

  static boolean isByBuildId(MemoryObject object) {
    return object.kind() == MemoryObject.Kind.DEBUG && object.path().contains("/.build-id/");
  }

  /**
   * gdb trusts its debug directories, and would run the scripts in a file there. So their section
   * is renamed, wherever gdb might find the name.
   */
  static void disarm(MemorySegment file) {
    long length = SCRIPTS.byteSize();
    byte first = SCRIPTS.get(ValueLayout.JAVA_BYTE, 0);
    for (long at = 0; at <= file.byteSize() - length; at++) {
      if (file.get(ValueLayout.JAVA_BYTE, at) == first
          && MemorySegment.mismatch(file, at, at + length, SCRIPTS, 0, length) < 0) {
        file.set(ValueLayout.JAVA_BYTE, at, (byte) '_');
      }
    }
  }

  private static boolean isInstalled(MemoryObject object) {
    return object.path().startsWith(SYSTEM + "/.build-id/") && new File(object.path()).isFile();
  }

  private static void copy(Recording recording, MemoryObject object, Path directory)
      throws IOException {
    MemorySegment whole = recording.trace().contents().whole(object);
    Optional<Path> file = ObjectFile.open(whole).buildId().map(id -> directory.resolve(nameOf(id)));
    if (file.isEmpty() || Files.exists(file.get())) {
      return;
    }
    disarm(whole);
    Files.createDirectories(Objects.requireNonNull(file.get().getParent()));
    try (OutputStream out = Files.newOutputStream(file.get())) {
      for (long at = 0; at < whole.byteSize(); at += PIECE) {
        out.write(
            whole
                .asSlice(at, Math.min(PIECE, whole.byteSize() - at))
                .toArray(ValueLayout.JAVA_BYTE));
      }
    }
  }
}
