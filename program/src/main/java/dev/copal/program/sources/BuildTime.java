package dev.copal.program.sources;

import dev.copal.base.ByteString;
import dev.copal.symbols.dwarf.CompiledFile;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.store.KeptSource.Match;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Instant;
import java.util.HexFormat;

/**
 * When a module was built, which tells whether a source file has been edited since.
 *
 * @param exact false if its file has been replaced or removed, and this is only when it was loaded
 */
record BuildTime(Instant latest, boolean exact) {
  static BuildTime of(MemoryObject module, Instant loaded) {
    try {
      Path file = Path.of(module.path());
      Instant modified = Files.getLastModifiedTime(file).toInstant();
      if (!modified.isAfter(loaded) && Files.size(file) == module.size()) {
        return new BuildTime(modified, true);
      }
    } catch (IOException | InvalidPathException _) {
      // Only the time of loading is known.
    }
    return new BuildTime(loaded, false);
  }

  /** Whether the module was built from this text: by its checksum if there is one, else by age. */
  Match judge(CompiledFile compiled, DiskSource.Found found) {
    if (compiled.md5() != null) {
      return compiled.md5().equals(md5(found.text())) ? Match.MATCHES : Match.DIFFERS;
    } else if (found.modified().isAfter(latest)) {
      return Match.DIFFERS;
    }
    // A relative path may lead to another file than the compiler's.
    return exact && compiled.path().startsWith("/") ? Match.MATCHES : Match.UNKNOWN;
  }

  private static String md5(ByteString text) {
    try {
      return HexFormat.of().formatHex(MessageDigest.getInstance("MD5").digest(text.toArray()));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }
}
