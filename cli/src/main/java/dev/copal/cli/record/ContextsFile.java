package dev.copal.cli.record;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParseException;
import dev.copal.cli.CommandFailure;
import dev.copal.dbt.Contexts;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** A {@link Contexts} as a file of JSON, with the function that it is of and a checksum. */
final class ContextsFile {
  private static final int VERSION = 2;
  private static final long MOST_BYTES = 64 << 20;
  private static final Gson JSON =
      new GsonBuilder().setPrettyPrinting().disableHtmlEscaping().create();

  private record Stored(
      int copalProfile, @Nullable String function, long checksum, @Nullable Contexts contexts) {}

  private ContextsFile() {}

  /** An empty profile if there is no such file yet, but could be. */
  static Contexts read(Path file, String function) throws IOException {
    if (!Files.exists(file)) {
      Path parent = file.toAbsolutePath().getParent();
      if (parent == null || !Files.isWritable(parent)) {
        throw new CommandFailure(
            "the profile " + file + " could not be written: check its directory");
      }
      return Contexts.empty();
    }
    Stored stored =
        Files.isRegularFile(file) && Files.size(file) <= MOST_BYTES ? parse(file) : null;
    Contexts profile = stored == null ? null : stored.contexts();
    if (stored == null
        || profile == null
        || stored.copalProfile() != VERSION
        || stored.checksum() != checksumOf(profile)) {
      throw new CommandFailure("the profile " + file + " is damaged, or is no profile of copal's");
    } else if (!function.equals(stored.function())) {
      throw new CommandFailure(
          "the profile %s is of %s, not of %s".formatted(file, stored.function(), function));
    }
    return profile;
  }

  /** The old one stays whole until the new one is. */
  static void write(Path file, String function, Contexts profile) throws IOException {
    Path fresh = Files.createTempFile(file.toAbsolutePath().getParent(), ".profile", null);
    try {
      Files.writeString(
          fresh, JSON.toJson(new Stored(VERSION, function, checksumOf(profile), profile)) + "\n");
      Files.move(fresh, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(fresh);
    }
  }

  private static @Nullable Stored parse(Path file) throws IOException {
    try {
      return JSON.fromJson(Files.readString(file), Stored.class);
    } catch (JsonParseException | CharacterCodingException _) {
      return null;
    }
  }

  /** Of the contents and not of the text, so that other white space or line ends do no harm. */
  private static long checksumOf(Contexts profile) {
    CRC32C checksum = new CRC32C();
    checksum.update(JSON.toJson(profile).getBytes(StandardCharsets.UTF_8));
    return checksum.getValue();
  }
}
