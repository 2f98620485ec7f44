package dev.copal.cli.debug;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** Where gdb's socket goes. Its path must fit in a socket's address, and need no quoting. */
final class SocketDirectory {
  private static final Pattern SHORT_AND_PLAIN = Pattern.compile("[A-Za-z0-9/._-]{1,64}");

  private SocketDirectory() {}

  /** A new directory that only this user can enter. */
  static Path create() throws IOException {
    return Files.createTempDirectory(parent(System.getProperty("java.io.tmpdir")), "copal-gdb");
  }

  static Path parent(String temporary) {
    return Path.of(SHORT_AND_PLAIN.matcher(temporary).matches() ? temporary : "/tmp");
  }
}
