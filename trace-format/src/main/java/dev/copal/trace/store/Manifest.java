package dev.copal.trace.store;

import dev.copal.trace.model.Extent;
import dev.copal.trace.model.Setup;
import dev.copal.trace.model.TraceException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.OptionalLong;
import java.util.zip.CRC32C;

/**
 * The file that marks a directory as a trace: lines of {@code key=value}, ending in a checksum. It
 * is written when recording starts and replaced when it ends.
 *
 * @param segments how many the journal lists, or {@link #STILL_OPEN}
 * @param chunks how many rows of contents and of pieces there are, or {@link #STILL_OPEN}
 * @param cutShort what ended the trace before the program had run its course; empty if it is
 *     complete
 */
public record Manifest(
    int formatVersion, Setup setup, int segments, int chunks, String cutShort, Extent extent) {
  public static final int FORMAT_VERSION = 2;
  public static final int STILL_OPEN = -1;
  public static final String NOT_CLOSED = "the recorder is still running, or was killed";
  public static final String FILE = "copal-trace";

  /** Holds a block of the disk, so that even on a full one the manifest can be replaced. */
  public static final String SPARE = FILE + ".new";

  private static final int LONGEST_VALUE = 300;
  private static final String VERSION = "format_version=";
  private static final String CHECKSUM = "crc32c=";
  private static final int LARGEST_FILE = 1 << 16;

  public Manifest(int formatVersion, Setup setup, int segments, int chunks, String cutShort) {
    this(formatVersion, setup, segments, chunks, cutShort, Extent.WHOLE);
  }

  public int vectorBytes() {
    return setup.vectorBytes();
  }

  /** Whether the trace is a row of parts, each of which it could start with. */
  public boolean hasParts() {
    return setup.light() || extent.keepLast() != 0;
  }

  public boolean complete() {
    return cutShort.isEmpty();
  }

  /** Whether a directory is marked as a trace, of any version and in any state. */
  public static boolean existsIn(Path directory) {
    return Files.isRegularFile(directory.resolve(FILE), LinkOption.NOFOLLOW_LINKS);
  }

  /** Whether that mark is ours, and not some other file that has its name. */
  public static boolean isGenuineIn(Path directory) throws IOException {
    if (!existsIn(directory)) {
      return false;
    }
    try (InputStream in = Files.newInputStream(directory.resolve(FILE))) {
      return new String(in.readNBytes(VERSION.length()), StandardCharsets.UTF_8).equals(VERSION);
    }
  }

  public void write(Path directory) throws IOException {
    String body =
        String.join(
            "\n",
            VERSION + formatVersion,
            "vector_bytes=" + vectorBytes(),
            "chaos_seed=" + (setup.chaosSeed().isPresent() ? setup.chaosSeed().getAsLong() : ""),
            "segments=" + segments,
            "chunks=" + chunks,
            line("cut_short", cutShort)
                + (setup.cpu().isEmpty() ? "" : line("cpu", setup.cpu()))
                + (setup.light() ? line("light", 1) : "")
                + extent.lines());
    Path fresh = directory.resolve(SPARE);
    byte[] bytes = (body + checksumLine(body)).getBytes(StandardCharsets.UTF_8);
    try (FileChannel file =
        FileChannel.open(fresh, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
      for (ByteBuffer left = ByteBuffer.wrap(bytes); left.hasRemaining(); ) {
        file.write(left);
      }
      file.truncate(bytes.length);
    }
    Files.move(fresh, directory.resolve(FILE), StandardCopyOption.ATOMIC_MOVE);
  }

  public static void reserve(Path directory) throws IOException {
    Files.write(directory.resolve(SPARE), new byte[Disk.BLOCK]);
  }

  /** A long value loses its middle, so that the file fits the spare block. */
  public static String line(String key, Object value) {
    String text = value.toString().replaceAll("\\R", " ");
    if (text.length() > LONGEST_VALUE) {
      int half = LONGEST_VALUE / 2;
      text = text.substring(0, half) + "..." + text.substring(text.length() - half);
    }
    return key + "=" + text + "\n";
  }

  static Manifest read(Path directory) {
    Path file = directory.resolve(FILE);
    if (Files.isDirectory(directory) && !Files.isExecutable(directory)) {
      throw new TraceException("cannot read " + directory + ": permission denied");
    } else if (!existsIn(directory)) {
      throw new TraceException(
          directory + (Files.exists(directory) ? " is not a copal trace" : " does not exist"));
    }
    try {
      if (Files.size(file) > LARGEST_FILE) {
        throw TraceException.damaged(file, "it is too large");
      }
      return parse(file, new String(Files.readAllBytes(file), StandardCharsets.UTF_8));
    } catch (IOException e) {
      throw TraceException.unreadable(file, e);
    } catch (RuntimeException e) {
      throw TraceException.damaged(file, e);
    }
  }

  private static Manifest parse(Path file, String text) {
    Map<String, String> values = new HashMap<>();
    text.lines()
        .map(line -> line.split("=", 2))
        .filter(pair -> pair.length == 2)
        .forEach(pair -> values.put(pair[0], pair[1]));
    int version = Integer.parseInt(values.getOrDefault("format_version", ""));
    if (version < 1 || version > FORMAT_VERSION) {
      throw new TraceException(
          "%s has format version %d, and this copal reads versions 1 to %d"
              .formatted(file, version, FORMAT_VERSION));
    }
    String body = text.substring(0, Math.max(0, text.lastIndexOf(CHECKSUM)));
    if (!text.equals(body + checksumLine(body))) {
      throw TraceException.damaged(file, "wrong checksum");
    }
    String seed = values.getOrDefault("chaos_seed", "");
    return new Manifest(
        version,
        new Setup(
            Integer.parseInt(values.getOrDefault("vector_bytes", "")),
            seed.isEmpty() ? OptionalLong.empty() : OptionalLong.of(Long.parseLong(seed)),
            values.getOrDefault("cpu", ""),
            values.containsKey("light")),
        Integer.parseInt(values.getOrDefault("segments", "")),
        Integer.parseInt(values.getOrDefault("chunks", "")),
        values.getOrDefault("cut_short", ""),
        Extent.parse(values));
  }

  private static String checksumLine(String body) {
    CRC32C crc = new CRC32C();
    crc.update(body.getBytes(StandardCharsets.UTF_8));
    return CHECKSUM + HexFormat.of().toHexDigits((int) crc.getValue()) + "\n";
  }
}
