package dev.copal.debugger.gdb.inferior;

import dev.copal.index.Recording;
import dev.copal.program.Program;
import dev.copal.program.names.Symbols;
import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.dwarf.Skeleton;
import dev.copal.symbols.dwarf.SplitFile;
import dev.copal.symbols.elf.DebugFiles;
import dev.copal.symbols.elf.ElfFile;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.store.AddedDebugFiles;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Copies debug files out of a trace. gdb 13 looks only on its own disk for those that are named by
 * build id, as dwz's shared files are.
 */
public final class DebugDirectory {
  public static final Path SYSTEM = Path.of("/usr/lib/debug");

  /** Where split DWARF goes, inside the directory that is filled. */
  public static final String SPLIT = "split";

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

  /**
   * Copies the files that were added to the trace. gdb looks for split DWARF in its debug
   * directories too, but only if the compiler gave it a relative name.
   */
  public static void fillWithAdded(Program program, Path directory) throws IOException {
    AddedDebugFiles added = program.trace().addedDebugFiles();
    if (added.fingerprint().isEmpty()) {
      return;
    }
    Path split = directory.resolve(SPLIT);
    for (MemoryObject object : program.recording().spaces().objects()) {
      if (object.kind() != MemoryObject.Kind.ELF) {
        continue;
      }
      for (var kind : List.of(AddedDebugFiles.Kind.DEBUG, AddedDebugFiles.Kind.DWZ)) {
        Optional<MemorySegment> file = added.read(kind, object.id());
        if (file.isPresent()) {
          copy(file.get(), directory);
        }
      }
      // gdb 13 crashes on a package of DWARF 5.
      write(
          added
              .read(AddedDebugFiles.Kind.DWP, object.id())
              .filter(file -> SplitFile.isGnuPackage(new ElfFile(file))),
          split,
          Symbols.moduleName(object) + ".dwp");
      for (Skeleton unit : program.symbols().file(object).skeletons()) {
        write(added.read(AddedDebugFiles.Kind.DWO, unit.id()), split, unit.name());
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
    copy(recording.trace().contents().whole(object), directory);
  }

  private static void copy(MemorySegment whole, Path directory) throws IOException {
    Optional<String> id = ObjectFile.open(whole).buildId();
    if (id.isPresent()) {
      write(Optional.of(whole), directory, nameOf(id.get()));
    }
  }

  /** The name comes from the trace, so one that leads out of the directory is not written. */
  private static void write(Optional<MemorySegment> contents, Path directory, String name)
      throws IOException {
    Path file = DebugFiles.resolve(directory, name).map(Path::normalize).orElse(null);
    if (contents.isEmpty()
        || file == null
        || !file.startsWith(directory.normalize())
        || Files.exists(file)) {
      return;
    }
    MemorySegment whole = contents.get();
    disarm(whole);
    Files.createDirectories(Objects.requireNonNull(file.getParent()));
    try (OutputStream out = Files.newOutputStream(file)) {
      for (long at = 0; at < whole.byteSize(); at += PIECE) {
        out.write(
            whole
                .asSlice(at, Math.min(PIECE, whole.byteSize() - at))
                .toArray(ValueLayout.JAVA_BYTE));
      }
    }
  }
}
