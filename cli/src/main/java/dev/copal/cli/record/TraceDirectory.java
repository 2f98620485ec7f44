package dev.copal.cli.record;

import dev.copal.cli.CommandFailure;
import dev.copal.cli.TraceLocation;
import dev.copal.cli.TraceLock;
import dev.copal.trace.store.Disk;
import dev.copal.trace.store.Manifest;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The directory of a new trace. No other command replaces it until this is closed. */
public final class TraceDirectory implements AutoCloseable {
  /** A trace holds all of the program's secrets. */
  private static final Set<PosixFilePermission> PRIVATE =
      PosixFilePermissions.fromString("rwx------");

  /** Holds the old trace while it is not certain that there will be a new one. */
  private static final String SET_ASIDE = "copal-replaced";

  private final Path path;
  private final TraceLock lock;
  private boolean keepsOld;

  private TraceDirectory(Path path) {
    this.path = path;
    lock = TraceLock.take(path);
  }

  /** Fails if the directory may not be used, without changing anything. */
  public static void check(Path directory, boolean force) throws IOException {
    if (!Files.exists(directory, LinkOption.NOFOLLOW_LINKS)) {
      return;
    }
    if (!Manifest.isGenuineIn(directory) && !isEmptyDirectory(directory)) {
      throw new CommandFailure(
          directory + " already exists and is not a trace, so it is never replaced");
    } else if (!force) {
      throw new CommandFailure(directory + " already exists (--force replaces it)");
    }
  }

  /**
   * With {@code force}, removes the trace that is there, but no other file that lies beside it.
   * Null is the next numbered directory.
   */
  static TraceDirectory create(@Nullable Path directory, boolean force) throws IOException {
    return create(directory, force, false);
  }

  /** If the recording {@code mayLeaveNothing}, the old trace comes back on closing in that case. */
  public static TraceDirectory create(
      @Nullable Path directory, boolean force, boolean mayLeaveNothing) throws IOException {
    if (directory == null) {
      return createNext();
    }
    check(directory, force);
    if (!force || !Files.isDirectory(directory)) {
      return createNew(directory);
    }
    TraceDirectory replaced = new TraceDirectory(directory);
    try {
      Files.setPosixFilePermissions(directory, PRIVATE);
      Disk.delete(directory.resolve(SET_ASIDE));
      if (mayLeaveNothing) {
        moveTrace(directory, Files.createDirectory(directory.resolve(SET_ASIDE)));
        replaced.keepsOld = true;
      }
      deleteTrace(directory);
      return replaced;
    } catch (IOException e) {
      replaced.close();
      throw e;
    }
  }

  /** Another command may be after the same number. */
  private static TraceDirectory createNext() throws IOException {
    Path directory = TraceLocation.next();
    while (true) {
      try {
        return createNew(directory);
      } catch (FileAlreadyExistsException taken) {
        Path later = TraceLocation.next();
        if (later.equals(directory)) {
          throw taken;
        }
        directory = later;
      }
    }
  }

  public Path path() {
    return path;
  }

  @Override
  public void close() throws IOException {
    try (lock) {
      if (keepsOld) {
        if (!Manifest.isGenuineIn(path)) {
          deleteTrace(path);
          moveTrace(path.resolve(SET_ASIDE), path);
        }
        Disk.delete(path.resolve(SET_ASIDE));
      }
    }
  }

  private static void moveTrace(Path from, Path to) throws IOException {
    for (String entry : Trace.ENTRIES) {
      if (Files.exists(from.resolve(entry), LinkOption.NOFOLLOW_LINKS)) {
        Files.move(from.resolve(entry), to.resolve(entry));
      }
    }
  }

  private static TraceDirectory createNew(Path directory) throws IOException {
    Path parent = directory.toAbsolutePath().getParent();
    if (parent != null && !Files.isDirectory(parent)) {
      Files.createDirectories(parent);
    }
    return new TraceDirectory(
        Files.createDirectory(directory, PosixFilePermissions.asFileAttribute(PRIVATE)));
  }

  public static void deleteTrace(Path directory) throws IOException {
    for (String entry : Trace.ENTRIES) {
      Disk.delete(directory.resolve(entry));
    }
  }

  private static boolean isEmptyDirectory(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      return false;
    }
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.findAny().isEmpty();
    }
  }
}
