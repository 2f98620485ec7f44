package dev.copal.sql.effects;

import dev.copal.sql.duckdb.Chunk;
import dev.copal.sql.duckdb.VectorWriter;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import dev.copal.trace.replay.Effects;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A chunk's rows while they are gathered, a column to an array. Readers fill in the arrays. */
final class RowBuffer {
  final long[] times = new long[Chunk.CAPACITY];

  /** As {@link Sites} numbers them. */
  final int[] sites = new int[Chunk.CAPACITY];

  /** For a register, its first slot. */
  final long[] addresses = new long[Chunk.CAPACITY];

  final long[] sizes = new long[Chunk.CAPACITY];

  /** Above 8 bytes, where the row's bytes start in {@link #wide}. */
  final long[] values = new long[Chunk.CAPACITY];

  /**
   * Whether any column depends on {@link #sites}, or else on {@link #sizes} and {@link #values}.
   */
  final boolean needsSites;

  final boolean needsValues;

  int count;

  private final long[] pids = new long[Chunk.CAPACITY];
  private final long[] tids = new long[Chunk.CAPACITY];
  private final long[] scratch = new long[Chunk.CAPACITY];
  private final @Nullable String[] texts = new String[Chunk.CAPACITY];
  private final List<EffectColumn> columns;
  private final Sites siteTable;
  private final boolean needsThreads;
  private final boolean needsBytes;
  private byte[] wide = new byte[0];
  private int wideUsed;

  RowBuffer(List<EffectColumn> columns, Sites siteTable) {
    this.columns = columns;
    this.siteTable = siteTable;
    needsThreads = columns.contains(EffectColumn.PID) || columns.contains(EffectColumn.TID);
    needsBytes = columns.contains(EffectColumn.BYTES);
    needsSites = columns.stream().anyMatch(EffectColumn::isOfSite);
    needsValues =
        needsBytes || columns.contains(EffectColumn.SIZE) || columns.contains(EffectColumn.VALUE);
  }

  int room() {
    return Chunk.CAPACITY - count;
  }

  /** Says whose the rows from {@code first} on are. */
  void setThread(int first, GuestThread thread) {
    if (needsThreads) {
      Arrays.fill(pids, first, count, thread.pid());
      Arrays.fill(tids, first, count, thread.tid());
    }
  }

  /** Keeps the bytes of a row of more than 8, which the next batch of effects would overwrite. */
  void keepBytes(int row, Effects effects, int effect) {
    if (needsBytes) {
      int at = reserve(effects.size(effect));
      effects.copyBytes(effect, wide, at);
      values[row] = at;
    }
  }

  void add(long time, GuestThread thread, int site, long address, byte[] bytes) {
    times[count] = time;
    sites[count] = site;
    addresses[count] = address;
    sizes[count] = bytes.length;
    if (bytes.length <= Long.BYTES) {
      values[count] = KernelWrites.valueOf(bytes);
    } else if (needsBytes) {
      int at = reserve(bytes.length);
      System.arraycopy(bytes, 0, wide, at, bytes.length);
      values[count] = at;
    }
    setThread(count++, thread);
  }

  /** Writes the rows out, forgets them, and returns how many there were. */
  int flush(Chunk chunk) {
    int written = count;
    for (int position = 0; position < columns.size(); position++) {
      write(columns.get(position), chunk.column(position));
    }
    count = 0;
    wideUsed = 0;
    return written;
  }

  private int reserve(int length) {
    if (wide.length - wideUsed < length) {
      wide = Arrays.copyOf(wide, 2 * (wideUsed + length));
    }
    wideUsed += length;
    return wideUsed - length;
  }

  private void write(EffectColumn column, VectorWriter out) {
    switch (column) {
      case TIME -> out.setLongs(0, times, 0, count);
      case PID -> out.setLongs(0, pids, 0, count);
      case TID -> out.setLongs(0, tids, 0, count);
      case ADDRESS -> out.setLongs(0, addresses, 0, count);
      case SIZE -> out.setLongs(0, sizes, 0, count);
      case PC -> writePcs(out);
      case LINE -> writeLines(out);
      case VALUE -> writeValues(out);
      case BYTES -> writeBytes(out);
      case MODULE, FUNCTION, FILE, INSTRUCTION, REGISTER, SOURCE -> writeTexts(column, out);
    }
  }

  private void writePcs(VectorWriter out) {
    for (int row = 0; row < count; row++) {
      scratch[row] = siteTable.pc(sites[row]);
    }
    out.setLongs(0, scratch, 0, count);
  }

  private void writeLines(VectorWriter out) {
    for (int row = 0; row < count; row++) {
      scratch[row] = siteTable.place(sites[row]).line();
      if (scratch[row] == 0) {
        out.setNull(row);
      }
    }
    out.setLongs(0, scratch, 0, count);
  }

  private void writeValues(VectorWriter out) {
    out.setLongs(0, values, 0, count);
    for (int row = 0; row < count; row++) {
      if (sizes[row] > Long.BYTES) {
        out.setNull(row);
      }
    }
  }

  private void writeBytes(VectorWriter out) {
    for (int row = 0; row < count; row++) {
      if (sizes[row] > Long.BYTES) {
        out.setBytes(row, wide, (int) values[row], (int) sizes[row]);
      } else {
        out.setBytesOf(row, values[row], (int) sizes[row]);
      }
    }
  }

  private void writeTexts(EffectColumn column, VectorWriter out) {
    for (int row = 0; row < count; row++) {
      texts[row] =
          switch (column) {
            case MODULE -> siteTable.place(sites[row]).module();
            case FUNCTION -> siteTable.place(sites[row]).function();
            case FILE -> siteTable.place(sites[row]).file();
            case INSTRUCTION -> siteTable.instruction(sites[row]);
            case REGISTER -> Register.at((int) addresses[row]).name();
            case SOURCE -> KernelWrites.source(siteTable.isKernel(sites[row]));
            default -> throw new IllegalArgumentException(column + " is not text");
          };
    }
    out.setStrings(texts, count);
  }
}
