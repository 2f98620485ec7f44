package dev.copal.dbt.guest;

import dev.copal.base.ByteString;
import dev.copal.base.syscalls.ByteRange;
import dev.copal.base.syscalls.GuestReader;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.MemoryAreas;
import dev.copal.dbt.linux.PageMap;
import dev.copal.dbt.linux.Proc;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MappingTable;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An address space's bytes, whatever their protection. Its files in {@code /proc} stay open, since
 * they could not be opened again once the guest has made itself non-dumpable.
 */
public final class GuestMemory implements GuestReader, AutoCloseable {
  /** Reads a mapped object by other means than {@code /proc}. Returns nothing if it cannot. */
  @FunctionalInterface
  public interface ObjectReader {
    byte[] read(int object, long offset, int length);
  }

  private static final int NO_PROCESS = 0;
  private static final int STRING_PIECE = 256;
  private static final int KEPT_AT_A_TIME = 1 << 20;

  private final Descriptor file;
  private final @Nullable PageMap pages;
  private final MemoryAreas areas;

  /** Not known while the guest runs natively. */
  private @Nullable MappingTable mappings;

  private @Nullable ObjectReader hiddenObjects;

  private GuestMemory(Descriptor file, int pid) {
    this.file = file;
    this.pages = PageMap.open(pid);
    this.areas = new MemoryAreas(pid);
  }

  /** It takes a process and no other thread, since {@link #areas} needs that id to last. */
  public static @Nullable GuestMemory open(int pid) {
    Descriptor file = Descriptor.open(Proc.path(pid, "mem"), true);
    return file == null ? null : new GuestMemory(file, pid);
  }

  /** For a process whose memory we cannot or need not read. */
  public static GuestMemory unreadable() {
    return new GuestMemory(
        Objects.requireNonNull(Descriptor.open(ByteString.of("/dev/null"), false)), NO_PROCESS);
  }

  void describedBy(MappingTable table) {
    mappings = table;
  }

  void forgetMappings() {
    mappings = null;
    hiddenObjects = null;
  }

  /** Gives it a way to read the memory that {@code /proc} hides. */
  public void fallBackOn(ObjectReader reader) {
    hiddenObjects = reader;
  }

  @Override
  public byte[] read(long address, int length) {
    byte[] bytes = file.read(address, length);
    while (bytes.length < length && hiddenObjects != null) {
      long at = address + bytes.length;
      int left = length - bytes.length;
      Mapping mapping = mappingAt(at);
      if (mapping == null) {
        break;
      }
      int wanted = (int) Math.min(left, mapping.end() - at);
      byte[] hidden = hiddenObjects.read(mapping.object(), mapping.offsetOf(at), wanted);
      bytes = joined(bytes, hidden);
      if (hidden.length < wanted) {
        break;
      }
      bytes = joined(bytes, file.read(at + wanted, left - wanted));
    }
    return bytes;
  }

  /** Reads private memory into an array, and returns how many bytes could be read. */
  public int readPrivate(long address, byte[] into, int at, int length) {
    return file.read(address, into, at, length);
  }

  @Override
  public long writable(long address, long length) {
    long done = 0;
    while (mappings != null && done < length) {
      Mapping mapping = mappings.at(address + done);
      if (mapping == null || !mapping.allows(Mapping.WRITE)) {
        return done;
      }
      done = mapping.end() - address;
    }
    return length;
  }

  /**
   * How many bytes, from an address that we cannot read, the kernel may have been able to write all
   * the same. A device's memory is an example. It is zero where a write would fault too.
   */
  public long hiddenFrom(long address) {
    Mapping mapping = mappingAt(address);
    boolean hidden =
        mapping != null
            && mapping.allows(Mapping.WRITE)
            && (mapping.shared() || !mapping.allows(Mapping.READ));
    return mapping != null && hidden ? mapping.end() - address : 0;
  }

  /** The mappings as the kernel has them, or none if it does not say. */
  public List<MemoryAreas.Area> areas() {
    return areas.read();
  }

  /** Whether {@link #privatePages} is exact. Without a page map it gives every page. */
  public boolean hasPageMap() {
    return pages != null;
  }

  /** The pages of a private mapping that may differ from what it started as. */
  public RangeSet privatePages(long start, long end) {
    RangeSet found = new RangeSet();
    if (pages == null) {
      found.add(start, end);
      return found;
    }
    for (PageMap.PageRun run : pages.ownPages(start, end)) {
      found.add(run.start(), run.end());
      // A page under MADV_GUARD_INSTALL counts as swapped, but has no contents.
      for (long page = run.start(); run.swapped() && page < run.end(); page += Mapping.PAGE_SIZE) {
        if (file.read(page, 1).length == 0) {
          found.remove(page, page + Mapping.PAGE_SIZE);
        }
      }
    }
    return found;
  }

  /**
   * The pages of a mapping that still show its file or other object. Guard pages and pages that
   * were copied on write do not.
   */
  public List<ByteRange> pagesShowingObject(long start, long end) {
    RangeSet others = new RangeSet();
    if (pages != null) {
      pages.ownPages(start, end).forEach(run -> others.add(run.start(), run.end()));
    }
    return others.missing(start, end);
  }

  /** Takes back a {@code MADV_FREE}: the kernel keeps a page that has been written since. */
  public void keepPages(long start, long end) {
    for (ByteRange range : privatePages(start, end).all()) {
      for (long at = range.address(); at < range.end(); at += KEPT_AT_A_TIME) {
        file.write(at, file.read(at, (int) Math.min(KEPT_AT_A_TIME, range.end() - at)));
      }
    }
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

  /** A C string, without its terminator. */
  public ByteString readString(long address) {
    ByteArrayOutputStream string = new ByteArrayOutputStream();
    while (true) {
      byte[] piece = read(address + string.size(), STRING_PIECE);
      int length = 0;
      while (length < piece.length && piece[length] != 0) {
        length++;
      }
      string.write(piece, 0, length);
      if (length < STRING_PIECE) {
        return ByteString.of(string.toByteArray());
      }
    }
  }

  /** Adds what is now at an address as a write by the kernel, or a warning where it is hidden. */
  public void noteWritten(long address, int length, List<Change> changes) {
    byte[] bytes = read(address, length);
    if (bytes.length > 0) {
      changes.add(new Change.MemoryWrite(address, bytes));
    }
    long end = address + bytes.length;
    if (bytes.length < length && hiddenFrom(end) > 0) {
      changes.add(
          new Change.Warning("what the kernel wrote at 0x%x cannot be read".formatted(end)));
    }
  }

  public void write(long address, byte[] bytes) {
    if (!file.write(address, bytes)) {
      throw new RecordingFailure(
          "cannot write to the guest's memory at 0x" + Long.toHexString(address));
    }
  }

  private @Nullable Mapping mappingAt(long address) {
    return mappings == null ? null : mappings.at(address);
  }

  private static byte[] joined(byte[] first, byte[] second) {
    byte[] both = Arrays.copyOf(first, first.length + second.length);
    System.arraycopy(second, 0, both, first.length, second.length);
    return both;
  }

  @Override
  public void close() {
    file.close();
    areas.close();
    if (pages != null) {
      pages.close();
    }
  }
}
