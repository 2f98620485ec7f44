package dev.copal.symbols.elf;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/**
 * The files on this machine that hold an ELF file's debug information.
 *
 * @param debug the separate debug file
 * @param supplementary the file into which dwz moved what several debug files share
 */
public record DebugFiles(Optional<Path> debug, Optional<Path> supplementary) {
  private static final Path SYSTEM_ROOT = Path.of("/usr/lib/debug");
  private static final int CHECKSUM_CHUNK = 1 << 30;

  /** Looks where gdb does. Only a candidate that a debug link names is read in full. */
  public static DebugFiles find(Path path, MemorySegment contents) {
    return find(path, contents, SYSTEM_ROOT);
  }

  /** Like {@link #find(Path, MemorySegment)}, with {@code root} for {@code /usr/lib/debug}. */
  public static DebugFiles find(Path path, MemorySegment contents, Path root) {
    var elf = new ElfFile(contents);
    if (elf.has(".debug_info")) {
      return new DebugFiles(Optional.empty(), supplementary(elf, path, root));
    }
    Optional<Path> debug =
        elf.buildId()
            .flatMap(id -> byBuildId(id, root))
            .or(() -> Malformed.orElse(() -> byLink(elf, path, root), Optional.empty()));
    return new DebugFiles(
        debug,
        debug.flatMap(
            file -> inspect(file, bytes -> supplementary(new ElfFile(bytes), file, root))));
  }

  /**
   * Whether a file is of the same build as a program: by its build id, or else by its debug link.
   */
  public static boolean belongsTo(ElfFile program, MemorySegment candidate) {
    if (program.buildId().isPresent()) {
      return program.buildId().equals(new ElfFile(candidate).buildId());
    }
    return program.has(".gnu_debuglink")
        && Malformed.orElse(() -> linkedChecksum(program) == checksum(candidate), false);
  }

  private static long linkedChecksum(ElfFile elf) {
    SectionReader link = elf.section(".gnu_debuglink").at(0);
    link.skipString();
    return link.seek((link.position() + 3) & ~3).u32();
  }

  private static Optional<Path> byBuildId(String id, Path root) {
    String name = ".build-id/" + id.substring(0, 2) + "/" + id.substring(2) + ".debug";
    return Optional.of(root.resolve(name)).filter(file -> hasBuildId(file, id));
  }

  private static boolean hasBuildId(Path file, String id) {
    return inspect(file, bytes -> new ElfFile(bytes).buildId()).filter(id::equals).isPresent();
  }

  private static Optional<Path> byLink(ElfFile elf, Path path, Path root) {
    if (!elf.has(".gnu_debuglink")) {
      return Optional.empty();
    }
    String name = elf.section(".gnu_debuglink").at(0).string();
    long checksum = linkedChecksum(elf);
    Path directory = directoryOf(path);
    Path mirror = root.resolve(directory.getRoot().relativize(directory));
    return Stream.of(directory, directory.resolve(".debug"), mirror)
        .flatMap(place -> resolve(place, name).stream())
        .filter(
            file -> inspect(file, bytes -> Optional.of(checksum(bytes))).orElse(-1L) == checksum)
        .findFirst();
  }

  private static Optional<Path> supplementary(ElfFile elf, Path path, Path root) {
    return Malformed.orElse(() -> SupplementaryLink.of(elf), Optional.<SupplementaryLink>empty())
        .flatMap(
            link ->
                resolve(directoryOf(path), link.name())
                    .filter(file -> isTarget(file, link))
                    .or(() -> byBuildId(link.id(), root)));
  }

  private static boolean isTarget(Path file, SupplementaryLink link) {
    return inspect(file, bytes -> Optional.of(link.leadsTo(new ElfFile(bytes)))).orElse(false);
  }

  private static Path directoryOf(Path file) {
    Path real;
    try {
      real = file.toRealPath();
    } catch (IOException e) {
      real = file.toAbsolutePath();
    }
    return Objects.requireNonNullElse(real.getParent(), real);
  }

  public static Optional<Path> resolve(Path directory, String name) {
    try {
      return Optional.of(directory.resolve(name));
    } catch (InvalidPathException e) {
      return Optional.empty();
    }
  }

  private static long checksum(MemorySegment bytes) {
    var crc = new CRC32();
    for (long done = 0; done < bytes.byteSize(); done += CHECKSUM_CHUNK) {
      long size = Math.min(CHECKSUM_CHUNK, bytes.byteSize() - done);
      crc.update(bytes.asSlice(done, size).asByteBuffer());
    }
    return crc.getValue();
  }

  /** Anything but a readable regular file counts as absent: opening a FIFO would block. */
  public static <T> Optional<T> inspect(Path file, Function<MemorySegment, Optional<T>> reader) {
    if (!Files.isRegularFile(file)) {
      return Optional.empty();
    }
    try (FileChannel channel = FileChannel.open(file);
        Arena arena = Arena.ofConfined()) {
      return reader.apply(channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena));
    } catch (IOException e) {
      return Optional.empty();
    }
  }
}
