package dev.copal.program.sources;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.copal.base.ByteString;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Instant;
import java.util.regex.Pattern;

/**
 * What this machine has at a path that debug information names. That can be any path, so being
 * named is not enough: the file must also be plainly source, by its name, its kind and its
 * contents.
 */
public sealed interface DiskSource {
  int LARGEST_FILE = 16 << 20;

  /** Languages that are compiled to machine code. C++'s own headers have no extension. */
  Pattern SOURCE_NAME =
      Pattern.compile(
          "(?is).*\\.(c|h|cc|hh|cpp|hpp|cxx|hxx|c\\+\\+|h\\+\\+|cppm|tcc|ipp|tpp|inl|inc|def|i|ii"
              + "|cu|cuh|s|asm|y|yy|l|ll|rs|go|zig|d|nim|swift|m|mm|ml|hs|adb|ads|pas|pyx|f|f\\d\\d)"
              + "|.*/include/c\\+\\+/[\\w./-]*/\\w+");

  record Found(ByteString text, Instant modified) implements DiskSource {}

  /** Why a file is not read. */
  enum Refused implements DiskSource {
    NAME,
    LINK_TARGET,
    ABSENT,
    UNREADABLE,
    NOT_REGULAR,
    TOO_LARGE,
    NOT_TEXT
  }

  static boolean isNamedLikeSource(String file) {
    return SOURCE_NAME.matcher(file).matches();
  }

  /** A relative path starts at this process's directory. */
  static DiskSource read(String file) {
    try {
      return isNamedLikeSource(file) ? readResolved(Path.of(file).toRealPath()) : Refused.NAME;
    } catch (NoSuchFileException | InvalidPathException _) {
      return Refused.ABSENT;
    } catch (IOException _) {
      return Refused.UNREADABLE;
    }
  }

  /** Looks before it opens, since opening a FIFO blocks and opening a device can act. */
  private static DiskSource readResolved(Path path) throws IOException {
    BasicFileAttributes attributes =
        Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS);
    if (!isNamedLikeSource(path.toString())) {
      return Refused.LINK_TARGET;
    } else if (!attributes.isRegularFile()) {
      return Refused.NOT_REGULAR;
    } else if (attributes.size() > LARGEST_FILE) {
      return Refused.TOO_LARGE;
    }
    try (InputStream in = Files.newInputStream(path, NOFOLLOW_LINKS)) {
      ByteString text = ByteString.of(in.readNBytes((int) attributes.size()));
      return text.indexOf(0, 0) >= 0
          ? Refused.NOT_TEXT
          : new Found(text, attributes.lastModifiedTime().toInstant());
    }
  }
}
