package dev.copal.sql.export;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.copal.trace.model.Register;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Tenet's text format, in a file for each thread. A line ends with the address of the instruction
 * about to run, and has what changed since the line before:
 *
 * <pre>
 * mw=0x7fffffffe3b8:3611400000000000,rsp=0x7fffffffe3b8,rip=0x401106
 * </pre>
 *
 * Accesses go out as they come, because one instruction can touch gigabytes.
 */
final class TenetFiles implements Closeable {
  /** Tenet knows only the general registers, which take the first slots. */
  static final int REGISTERS = 16;

  /**
   * Tenet's time to parse a field grows with the square of its size, but only in proportion to the
   * number of fields in a line. So a longer access is cut into several fields.
   */
  private static final int LARGEST_FIELD = 1024;

  private static final byte[] DIGITS = "0123456789abcdef".getBytes(US_ASCII);
  private static final byte[] READ = field("mr");
  private static final byte[] WRITTEN = field("mw");
  private static final byte[] RIP = field("rip");
  private static final byte[][] NAMES =
      IntStream.range(0, REGISTERS)
          .mapToObj(slot -> field(Register.at(slot).name()))
          .toArray(byte[][]::new);

  private static final class ThreadFile {
    final long[] shown = new long[REGISTERS];
    long lastTime = -1;
    long flushed;
    long endOfLastLine;
  }

  private final Path directory;
  private final Map<Integer, ThreadFile> threads = new HashMap<>();
  private final ByteBuffer buffer = ByteBuffer.allocate(1 << 20);
  private ThreadFile thread = new ThreadFile();
  private int tid = -1;

  TenetFiles(Path directory) {
    this.directory = directory;
  }

  /** Says whose the next instructions and accesses are. */
  void select(int next) throws IOException {
    if (next != tid) {
      flush();
      tid = next;
      thread = threads.computeIfAbsent(next, _ -> new ThreadFile());
    }
  }

  /** Ends a line, unless this is more of the same instruction. The first has every register. */
  void instruction(long time, long pc, long[] registers) throws IOException {
    if (time == thread.lastTime) {
      return;
    }
    for (int slot = 0; slot < REGISTERS; slot++) {
      if (thread.endOfLastLine == 0 || registers[slot] != thread.shown[slot]) {
        thread.shown[slot] = registers[slot];
        put(NAMES[slot], registers[slot], ',');
      }
    }
    put(RIP, pc, '\n');
    thread.lastTime = time;
    thread.endOfLastLine = thread.flushed + buffer.position();
  }

  void access(boolean write, long address, byte[] bytes, int size) throws IOException {
    for (int start = 0; start < size; ) {
      int end = size;
      if (end - start > LARGEST_FIELD) {
        // Tenet keeps memory in aligned words, so the cut goes between two of them.
        end = start + LARGEST_FIELD - Math.floorMod(address + start, Long.BYTES);
      }
      put(write ? WRITTEN : READ, address + start, ':');
      for (; start < end; start++) {
        put(DIGITS[(bytes[start] >> 4) & 0xf]);
        put(DIGITS[bytes[start] & 0xf]);
      }
      put((byte) ',');
    }
  }

  long bytesWritten() {
    return threads.values().stream().mapToLong(each -> each.endOfLastLine).sum();
  }

  /** Drops what follows each thread's last instruction: Tenet has no line without one. */
  @Override
  public void close() throws IOException {
    flush();
    for (Map.Entry<Integer, ThreadFile> each : threads.entrySet()) {
      Path file = fileOf(each.getKey());
      if (each.getValue().endOfLastLine == 0) {
        Files.deleteIfExists(file);
      } else {
        try (FileChannel channel = FileChannel.open(file, WRITE)) {
          channel.truncate(each.getValue().endOfLastLine);
        }
      }
    }
  }

  private void put(byte[] name, long value, char separator) throws IOException {
    for (byte letter : name) {
      put(letter);
    }
    for (int shift = (Long.SIZE - 1 - Long.numberOfLeadingZeros(value | 1)) & -4;
        shift >= 0;
        shift -= 4) {
      put(DIGITS[(int) (value >>> shift) & 0xf]);
    }
    put((byte) separator);
  }

  private void put(byte character) throws IOException {
    if (!buffer.hasRemaining()) {
      flush();
    }
    buffer.put(character);
  }

  /** Opens the file each time, because a trace can have more threads than we have descriptors. */
  private void flush() throws IOException {
    if (buffer.position() == 0) {
      return;
    }
    thread.flushed += buffer.position();
    try (FileChannel channel = FileChannel.open(fileOf(tid), CREATE, APPEND)) {
      buffer.flip();
      while (buffer.hasRemaining()) {
        channel.write(buffer);
      }
    } finally {
      buffer.clear();
    }
  }

  private Path fileOf(int thread) {
    return directory.resolve("trace." + thread + ".log");
  }

  private static byte[] field(String name) {
    return (name + "=0x").getBytes(US_ASCII);
  }
}
