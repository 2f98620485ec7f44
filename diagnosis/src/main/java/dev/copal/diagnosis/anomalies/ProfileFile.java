package dev.copal.diagnosis.anomalies;

import dev.copal.program.names.Build;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.zip.CRC32C;

/**
 * A profile on disk. After its first line it is in {@link DataOutputStream}'s forms.
 *
 * <pre>
 * "copal-profile 2\n" | program | id | modules | runs | endings | points and values | CRC-32C
 * </pre>
 */
final class ProfileFile {
  private static final String MAGIC = "copal-profile ";
  private static final String HEADER = MAGIC + "2\n";

  private ProfileFile() {}

  static void checkDestination(Path file) throws IOException {
    if (Files.exists(file) && !headerOf(file).startsWith(MAGIC)) {
      throw new IOException(file + " already exists and is not a profile, so it is never replaced");
    } else if (!Files.isDirectory(directoryOf(file))) {
      throw new IOException(directoryOf(file) + ": no such directory");
    }
  }

  static void write(Profile profile, Path file) throws IOException {
    Build build = Objects.requireNonNull(profile.build, "nothing has been learned");
    checkDestination(file);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    out.writeBytes(HEADER);
    writeTexts(out, build.program(), build.id());
    out.writeInt(build.modules().size());
    for (var module : build.modules().entrySet()) {
      writeTexts(out, module.getKey(), module.getValue());
    }
    out.writeInt(profile.runs);
    out.writeInt(profile.endings.size());
    for (int ending : profile.endings) {
      out.writeInt(ending);
    }
    out.writeInt(profile.points.size());
    for (var each : profile.points.entrySet()) {
      Point point = each.getKey();
      writeTexts(out, point.kind().name(), point.function(), point.where(), point.subject());
      each.getValue().write(out);
    }
    out.writeInt(checksum(bytes.toByteArray(), bytes.size()));
    Path fresh = Files.createTempFile(directoryOf(file), ".copal-profile", null);
    try {
      Files.move(Files.write(fresh, bytes.toByteArray()), file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(fresh);
    }
  }

  static Profile read(Path file) throws IOException {
    String header = headerOf(file);
    if (!header.startsWith(MAGIC)) {
      throw new IOException(file + " is not a profile (--save makes one)");
    } else if (!header.equals(HEADER)) {
      throw new IOException(file + " is a profile of another version of copal: learn it again");
    }
    byte[] bytes = Files.readAllBytes(file);
    int end = bytes.length - Integer.BYTES;
    if (end < HEADER.length() || ByteBuffer.wrap(bytes).getInt(end) != checksum(bytes, end)) {
      throw new IOException(file + " is damaged: its checksum is wrong");
    }
    DataInputStream in =
        new DataInputStream(
            new ByteArrayInputStream(bytes, HEADER.length(), end - HEADER.length()));
    Profile profile = new Profile();
    profile.source = file.toString();
    Map<String, String> modules = new TreeMap<>();
    profile.build = new Build(readText(in), readText(in), modules);
    for (int left = in.readInt(); left > 0; left--) {
      modules.put(readText(in), readText(in));
    }
    profile.runs = in.readInt();
    for (int left = in.readInt(); left > 0; left--) {
      profile.endings.add(in.readInt());
    }
    for (int left = in.readInt(); left > 0; left--) {
      Point point =
          new Point(Point.Kind.valueOf(readText(in)), readText(in), readText(in), readText(in));
      profile.points.put(point, ValueRange.read(in));
    }
    return profile;
  }

  private static Path directoryOf(Path file) {
    return Objects.requireNonNullElse(file.toAbsolutePath().getParent(), file);
  }

  private static String headerOf(Path file) throws IOException {
    if (Files.exists(file) && !Files.isRegularFile(file)) {
      return "";
    }
    try (InputStream in = Files.newInputStream(file)) {
      return new String(in.readNBytes(HEADER.length()), StandardCharsets.ISO_8859_1);
    }
  }

  /** C++ names can be too long for writeUTF. */
  private static void writeTexts(DataOutputStream out, String... texts) throws IOException {
    for (String text : texts) {
      byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
      out.writeInt(bytes.length);
      out.write(bytes);
    }
  }

  private static String readText(DataInputStream in) throws IOException {
    return new String(in.readNBytes(in.readInt()), StandardCharsets.UTF_8);
  }

  private static int checksum(byte[] bytes, int length) {
    CRC32C sum = new CRC32C();
    sum.update(bytes, 0, length);
    return (int) sum.getValue();
  }
}
