package dev.copal.dbt.linux;

import dev.copal.base.ByteString;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A process's {@code smaps}: its mappings as the kernel has them. Reading it walks every page
 * table, so it is for rare occasions.
 */
public final class MemoryAreas implements AutoCloseable {
  /** The flags that matter to a trace, with the kernel's abbreviations. */
  public enum Flag {
    LOCKED("lo"),
    MAY_WRITE("mw"),
    GROWS_DOWN("gd"),
    NOT_INHERITED("dc"),
    WIPED_IN_CHILD("wf"),
    DROPPABLE("dp"),
    HUGE_PAGES("ht"),
    DEVICE("io", "pf", "mm");

    @SuppressWarnings("ImmutableEnumChecker")
    private final List<String> names;

    Flag(String... names) {
      this.names = List.of(names);
    }
  }

  /**
   * One mapping.
   *
   * @param lazilyFreed whether it has pages that {@code MADV_FREE} lets the kernel drop
   */
  public record Area(Proc.Region region, List<String> flags, long pageSize, boolean lazilyFreed) {
    public boolean has(Flag flag) {
      return flag.names.stream().anyMatch(flags::contains);
    }

    public long start() {
      return region.start();
    }

    public long end() {
      return region.end();
    }
  }

  private static final int PIECE = 1 << 16;
  private static final int KILOBYTE = 1024;

  private final int tid;
  private final @Nullable Descriptor file;

  public MemoryAreas(int tid) {
    this.tid = tid;
    file = Descriptor.open(Proc.path(tid, "smaps"), false);
  }

  /** Empty if the file could not be opened, or the thread that it was opened for has gone. */
  public List<Area> read() {
    List<Area> areas = new ArrayList<>();
    ByteString heading = ByteString.EMPTY;
    long pageSize = 0;
    boolean lazilyFreed = false;
    for (ByteString line : text().split('\n')) {
      if (!line.isEmpty() && !Character.isUpperCase(line.at(0))) {
        heading = line;
      } else if (line.startsWith("KernelPageSize:")) {
        pageSize = bytes(line.decode());
      } else if (line.startsWith("LazyFree:")) {
        lazilyFreed = bytes(line.decode()) > 0;
      } else if (line.startsWith("VmFlags:")) {
        areas.add(
            new Area(
                Proc.region(tid, heading),
                List.of(line.decode().split(" ")),
                pageSize,
                lazilyFreed));
      }
    }
    return areas;
  }

  private ByteString text() {
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    while (file != null && text.size() % PIECE == 0) {
      byte[] piece = file.read(text.size(), PIECE);
      if (piece.length == 0) {
        break;
      }
      text.writeBytes(piece);
    }
    return ByteString.of(text.toByteArray());
  }

  private static long bytes(String line) {
    return Long.parseLong(line.substring(line.indexOf(':') + 1, line.indexOf(" kB")).strip())
        * KILOBYTE;
  }

  @Override
  public void close() {
    if (file != null) {
      file.close();
    }
  }
}
