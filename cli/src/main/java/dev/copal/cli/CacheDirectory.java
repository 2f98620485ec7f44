package dev.copal.cli;

import dev.copal.trace.store.Disk;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/**
 * The directory, under {@code ~/.cache/copal}, in which a user keeps the ahead-of-time caches for
 * one copy of copal. It has a link to that copy, by which the caches of a copy that is gone can be
 * told.
 */
final class CacheDirectory {
  private static final String LINK = "runtime";

  /** Belongs to this process's effective user. */
  private static final Path OWN_PROCESS = Path.of("/proc/self");

  private CacheDirectory() {}

  /**
   * Makes the directory, for the user alone, unless it is there. It first removes the directories
   * of copies that are gone.
   *
   * @param runtime the directory that holds the jar
   * @throws IOException also if it is there but is another user's, since a cache is code
   */
  static void prepare(Path directory, Path runtime) throws IOException {
    if (!Files.isDirectory(directory)) {
      removeOrphans(directory.resolveSibling(""));
      Files.createDirectories(
          directory,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      try {
        Files.createSymbolicLink(directory.resolve(LINK), runtime);
      } catch (FileAlreadyExistsException _) {
        // Another command has just made it.
      }
    }
    if (!Files.getAttribute(directory, "unix:uid")
        .equals(Files.getAttribute(OWN_PROCESS, "unix:uid"))) {
      throw new IOException(directory + " belongs to another user");
    }
  }

  private static void removeOrphans(Path parent) {
    try (DirectoryStream<Path> directories = Files.newDirectoryStream(parent)) {
      for (Path directory : directories) {
        Path link = directory.resolve(LINK);
        if (Files.isSymbolicLink(link) && !Files.exists(link)) {
          Disk.delete(directory);
        }
      }
    } catch (IOException | DirectoryIteratorException _) {
      // There is none yet, or what is left only takes room.
    }
  }
}
