package dev.copal.debugger.gdb.inferior;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.copal.debugger.gdb.protocol.Packet;
import dev.copal.debugger.gdb.protocol.Replies;
import dev.copal.trace.model.MemoryObject;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The {@code vFile} packets, over a read-only file system that has only what the trace holds. */
public final class HostFiles {
  private interface Reader {
    void read(long offset, byte[] into);
  }

  private record File(long size, Reader reader) {}

  private static final String NO_SUCH_FILE = "F-1,2";
  private static final String BAD_DESCRIPTOR = "F-1,9";
  private static final String TOO_MANY_FILES = "F-1,18";
  private static final String READ_ONLY = "F-1,1e";
  private static final int MOST_OPEN_FILES = 1 << 14;

  private static final int STATUS_BYTES = 64;
  private static final int MODE_AT = 8;
  private static final int LINKS_AT = 12;
  private static final int SIZE_AT = 28;
  private static final int READABLE_FILE = 0x8124;

  private final Inferior inferior;
  private final FileNames names;
  private final Map<Long, File> open = new HashMap<>();
  private long lastDescriptor;

  public HostFiles(Inferior inferior) {
    this.inferior = inferior;
    names = new FileNames(inferior);
  }

  public String answer(Packet packet) {
    return switch (packet.skip(":").field(':')) {
      case "setfs" -> "F0";
      case "open" -> open(packet.hexText(), packet.skip(",").number());
      case "close" -> open.remove(packet.number()) == null ? BAD_DESCRIPTOR : "F0";
      case "pread" ->
          read(open.get(packet.number()), packet.skip(",").size(), packet.skip(",").size());
      case "fstat" -> status(open.get(packet.number()), BAD_DESCRIPTOR);
      case "stat", "lstat" -> status(find(packet.hexText()), NO_SUCH_FILE);
      case "readlink" ->
          packet.hexText().matches("/proc/\\d+/exe")
              ? attached(inferior.executableName().getBytes(UTF_8))
              : NO_SUCH_FILE;
      case "pwrite", "unlink" -> READ_ONLY;
      default -> Replies.UNSUPPORTED;
    };
  }

  private String open(String path, long flags) {
    if (flags != 0) {
      return READ_ONLY;
    }
    File file = find(path);
    if (file == null || open.size() >= MOST_OPEN_FILES) {
      return file == null ? NO_SUCH_FILE : TOO_MANY_FILES;
    }
    open.put(++lastDescriptor, file);
    return "F" + Long.toHexString(lastDescriptor);
  }

  private @Nullable File find(String path) {
    if (path.matches("/proc/\\d+(/task/\\d+)?/maps")) {
      return inMemory(inferior.maps().getBytes(UTF_8));
    }
    MemoryObject object = names.find(path);
    if (object == null) {
      return null;
    }
    if (LoaderProbes.areIn(inferior.recording(), object)) {
      return inMemory(LoaderProbes.without(inferior.recording(), object));
    }
    var contents = inferior.recording().trace().contents();
    return new File(
        object.size(), (offset, into) -> contents.read(object.id(), offset, into, 0, into.length));
  }

  private static File inMemory(byte[] bytes) {
    return new File(
        bytes.length,
        (offset, into) -> System.arraycopy(bytes, (int) offset, into, 0, into.length));
  }

  private static String read(@Nullable File file, long count, long offset) {
    if (file == null) {
      return BAD_DESCRIPTOR;
    }
    long from = Math.min(offset, file.size());
    byte[] bytes =
        new byte[(int) Math.min(Math.min(count, Replies.MOST_BYTES), file.size() - from)];
    file.reader().read(from, bytes);
    return attached(bytes);
  }

  private static String status(@Nullable File file, String failure) {
    if (file == null) {
      return failure;
    }
    ByteBuffer status = ByteBuffer.allocate(STATUS_BYTES);
    return attached(
        status
            .putInt(MODE_AT, READABLE_FILE)
            .putInt(LINKS_AT, 1)
            .putLong(SIZE_AT, file.size())
            .array());
  }

  private static String attached(byte[] bytes) {
    return "F" + Integer.toHexString(bytes.length) + ";" + Replies.binary(bytes, 0, bytes.length);
  }
}
