package dev.copal.dbt.guest;

import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.PageMap;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.syscalls.GuestReader;
import dev.copal.dbt.syscalls.Range;
import dev.copal.trace.Change;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An address space's bytes, whatever their protection. The file stays open, since it could not be
 * opened again once the guest has made itself non-dumpable.
 */
public final class GuestMemory implements GuestReader, AutoCloseable {
  private static final int STRING_PIECE = 256;

  private final Descriptor file;

  private final @Nullable PageMap pages;

  private GuestMemory(Descriptor file, @Nullable PageMap pages) {
    this.file = file;
    this.pages = pages;
  }

  public static @Nullable GuestMemory open(int tid) {
    Descriptor file = Descriptor.open(Proc.path(tid, "mem"), true);
    return file == null ? null : new GuestMemory(file, PageMap.open(tid));
  }

  @Override
  public byte[] read(long address, int length) {
    return file.read(address, length);
  }

  /** The pages of a private mapping that may differ from what it started as. */
  public List<Range> privatePages(long start, long end) {
    return pages == null
        ? List.of(new Range(start, end - start))
        : pages.ownPages(start, end).stream()
            .map(run -> new Range(run.start(), run.end() - run.start()))
            .toList();
  }

  /** Zero where memory cannot be read. */
  public long readLong(long address) {
    return padded(address, Long.BYTES).getLong();
  }

  public int readInt(long address) {
    return padded(address, Integer.BYTES).getInt();
  }

  /** Little-endian, with zeros where memory cannot be read. */
  public ByteBuffer padded(long address, int length) {
    return ByteBuffer.wrap(Arrays.copyOf(read(address, length), length))
        .order(ByteOrder.LITTLE_ENDIAN);
  }

  /** A C string, with a character for each byte. */
  public String readString(long address) {
    ByteArrayOutputStream string = new ByteArrayOutputStream();
    while (true) {
      byte[] piece = read(address + string.size(), STRING_PIECE);
      int length = 0;
      while (length < piece.length && piece[length] != 0) {
        length++;
      }
      string.write(piece, 0, length);
      if (length < STRING_PIECE) {
        return string.toString(StandardCharsets.ISO_8859_1);
      }
    }
  }

  /** Adds what is now at an address, as far as it can be read, as a write by the kernel. */
  public void noteWritten(long address, int length, List<Change> changes) {
    byte[] bytes = read(address, length);
    if (bytes.length > 0) {
      changes.add(new Change.MemoryWrite(address, bytes));
    }
  }

  public void write(long address, byte[] bytes) {
    if (!file.write(address, bytes)) {
      throw new RecordingFailure(
          "cannot write to the guest's memory at 0x" + Long.toHexString(address));
    }
  }

  @Override
  public void close() {
    file.close();
    if (pages != null) {
      pages.close();
    }
  }
}
