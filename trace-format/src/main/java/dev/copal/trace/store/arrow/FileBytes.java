package dev.copal.trace.store.arrow;

import dev.copal.trace.model.TraceException;
import java.io.EOFException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32C;

/**
 * A file's bytes. It is never mapped, since touching a mapping of a file that has shrunk meanwhile
 * can kill the JVM. Thread-safe.
 */
abstract class FileBytes {
  private static final int SMALLEST_LEFT_ON_DISK = 8 << 20;

  final Path path;
  final long size;

  private FileBytes(Path path, long size) {
    this.path = path;
    this.size = size;
  }

  static FileBytes of(Path path) throws IOException {
    RandomAccessFile file = new RandomAccessFile(path.toFile(), "r");
    OnDisk onDisk = new OnDisk(path, file);
    if (onDisk.size >= SMALLEST_LEFT_ON_DISK) {
      return onDisk;
    }
    try (file) {
      return new InMemory(path, onDisk.read(0, (int) onDisk.size));
    }
  }

  /** The range must lie within {@link #size}. */
  abstract byte[] read(long at, int length);

  abstract void addTo(CRC32C crc, long at, long length);

  private static final class InMemory extends FileBytes {
    private final byte[] bytes;

    InMemory(Path path, byte[] bytes) {
      super(path, bytes.length);
      this.bytes = bytes;
    }

    @Override
    byte[] read(long at, int length) {
      return Arrays.copyOfRange(bytes, (int) at, (int) at + length);
    }

    @Override
    void addTo(CRC32C crc, long at, long length) {
      crc.update(bytes, (int) at, (int) length);
    }
  }

  /** The garbage collector closes its file. A channel would also close on any interrupt. */
  private static final class OnDisk extends FileBytes {
    private static final int PIECE = 1 << 16;

    private final RandomAccessFile file;

    OnDisk(Path path, RandomAccessFile file) throws IOException {
      super(path, file.length());
      this.file = file;
    }

    @Override
    byte[] read(long at, int length) {
      byte[] bytes = new byte[length];
      fill(bytes, at, length);
      return bytes;
    }

    @Override
    void addTo(CRC32C crc, long at, long length) {
      byte[] piece = new byte[(int) Math.min(length, PIECE)];
      for (long done = 0; done < length; done += PIECE) {
        int wanted = (int) Math.min(length - done, PIECE);
        fill(piece, at + done, wanted);
        crc.update(piece, 0, wanted);
      }
    }

    private synchronized void fill(byte[] bytes, long at, int length) {
      try {
        file.seek(at);
        file.readFully(bytes, 0, length);
      } catch (EOFException e) {
        throw new TraceException(path + " was cut short while it was being read", e);
      } catch (IOException e) {
        throw new TraceException("cannot read " + path + ": " + e.getMessage(), e);
      }
    }
  }
}
