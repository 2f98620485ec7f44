package dev.copal.trace.store;

import dev.copal.trace.store.arrow.BatchBuilder;
import dev.copal.trace.store.arrow.Column;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;

/**
 * The debug files that were put into a trace after its run had ended. Each is an Arrow file of one
 * row. The list is read once, so that one opening of a trace gives every address one name.
 */
public final class AddedDebugFiles {
  static final String DIRECTORY = "debug-files";
  private static final String SUFFIX = ".arrows";
  private static final Column CONTENTS = Column.bytes("contents");
  private static final int COMPRESSION_LEVEL = 3;
  private static final long MOST_BYTES = 1 << 30;

  /** What a file is, which also says what its number means. */
  public enum Kind {
    /** A separate debug file, by the id of the ELF object that it describes. */
    DEBUG,
    /** A dwz file, likewise. */
    DWZ,
    /** A package of split DWARF, likewise. */
    DWP,
    /** The split DWARF of one unit, by that unit's id. */
    DWO
  }

  private final Path directory;
  private final SortedMap<String, Long> sizes = new TreeMap<>();

  AddedDebugFiles(Path trace) {
    directory = trace.resolve(DIRECTORY);
    File[] files = Files.isSymbolicLink(directory) ? null : directory.toFile().listFiles();
    for (File file : files == null ? new File[0] : files) {
      if (file.getName().endsWith(SUFFIX)) {
        sizes.put(file.getName(), file.length());
      }
    }
  }

  public boolean has(Kind kind, long number) {
    return sizes.containsKey(nameOf(kind, number));
  }

  public boolean hasAny(Kind kind) {
    return sizes.keySet().stream().anyMatch(name -> name.endsWith(suffixOf(kind)));
  }

  public Optional<MemorySegment> read(Kind kind, long number) {
    return has(kind, number) ? Optional.of(read(nameOf(kind, number))) : Optional.empty();
  }

  /** Throws if any file is damaged. */
  public void check() {
    sizes.keySet().forEach(this::read);
  }

  /** Changes when a file is added or replaced. Empty if there are none. */
  public String fingerprint() {
    return sizes.isEmpty() ? "" : sizes.toString();
  }

  /** Stores a file, for those who open the trace from now on. */
  public void add(Kind kind, long number, Path file) throws IOException {
    if (Files.size(file) > MOST_BYTES) {
      throw new IOException(file + " is larger than 1 GiB");
    }
    if (!Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)) {
      Files.createDirectory(directory);
    }
    Path fresh = directory.resolve(UUID.randomUUID() + ".unfinished");
    try {
      Disk.write(
          fresh,
          BatchBuilder.schema(List.of(CONTENTS)),
          new BatchBuilder(1, COMPRESSION_LEVEL).bytes(Files.readAllBytes(file)).build());
      Files.move(fresh, directory.resolve(nameOf(kind, number)), StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(fresh);
    }
  }

  private MemorySegment read(String name) {
    return MemorySegment.ofArray(Disk.onlyBatch(directory.resolve(name)).bytes(CONTENTS));
  }

  private static String nameOf(Kind kind, long number) {
    return Long.toHexString(number) + suffixOf(kind);
  }

  private static String suffixOf(Kind kind) {
    return "." + kind.name().toLowerCase(Locale.ROOT) + SUFFIX;
  }
}
