package dev.copal.symbols.dwarf;

import dev.copal.symbols.elf.Malformed;
import dev.copal.symbols.elf.RangeIndex;
import dev.copal.symbols.elf.SectionReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** The rows that a unit's line program produces. */
public final class LineTable {
  private static final int LNS_EXTENDED = 0;
  private static final int LNS_COPY = 1;
  private static final int LNS_ADVANCE_PC = 2;
  private static final int LNS_ADVANCE_LINE = 3;
  private static final int LNS_SET_FILE = 4;
  private static final int LNS_NEGATE_STMT = 6;
  private static final int LNS_CONST_ADD_PC = 8;
  private static final int LNS_FIXED_ADVANCE_PC = 9;
  private static final int LNS_SET_PROLOGUE_END = 10;
  private static final int LNE_END_SEQUENCE = 1;
  private static final int LNE_SET_ADDRESS = 2;
  private static final int LAST_OPCODE = 255;

  /** Rows for one stretch of code. The last only marks the end. */
  private static final class Sequence {
    long[] addresses = new long[8];
    int[] files = new int[8];
    int[] lines = new int[8];
    boolean[] statements = new boolean[8];
    final BitSet prologueEnds = new BitSet();
    int count;

    void add(long address, int file, int line, boolean statement) {
      if (count == addresses.length) {
        addresses = Arrays.copyOf(addresses, count * 2);
        files = Arrays.copyOf(files, count * 2);
        lines = Arrays.copyOf(lines, count * 2);
        statements = Arrays.copyOf(statements, count * 2);
      }
      addresses[count] = address;
      files[count] = file;
      lines[count] = line;
      statements[count++] = statement;
    }
  }

  private record Encoding(
      int instructionSize, boolean statement, int lineBase, int lineRange, int opcodeBase) {}

  private final LineFiles files;
  private final RangeIndex<Sequence> sequences;

  LineTable(Unit unit) {
    files = new LineFiles(unit);
    List<RangeIndex.Entry<Sequence>> found = new ArrayList<>();
    Malformed.salvage(() -> read(unit, found));
    sequences = new RangeIndex<>(found);
  }

  private void read(Unit unit, List<RangeIndex.Entry<Sequence>> found) {
    long offset = unit.root().number(At.STMT_LIST, -1);
    if (offset < 0) {
      return;
    }
    SectionReader in = unit.dwarf().section(".debug_line").at(offset).takeRecord();
    int version = in.u16();
    if (version < 2 || version > 5) {
      throw in.malformed("unknown version " + version);
    }
    in.skip(version == 5 ? 2 : 0); // the sizes of addresses and segments
    SectionReader header = in.take(in.offset());
    int instructionSize = header.u8();
    header.skip(version >= 4 ? 1 : 0); // operations per instruction
    var encoding =
        new Encoding(
            instructionSize, header.u8() != 0, (int) header.signed(1), header.u8(), header.u8());
    if (encoding.lineRange == 0) {
      throw header.malformed("the line range is zero");
    }
    byte[] operandCounts = header.bytes(encoding.opcodeBase - 1L);
    files.read(header, version, in.offsetSize());
    while (in.hasMore()) {
      Sequence rows = readSequence(in, encoding, operandCounts);
      if (unit.dwarf().isCode(rows.addresses[0])) {
        found.add(new RangeIndex.Entry<>(rows.addresses[0], rows.addresses[rows.count - 1], rows));
      }
    }
  }

  private static Sequence readSequence(SectionReader in, Encoding encoding, byte[] operandCounts) {
    var rows = new Sequence();
    long step = encoding.instructionSize;
    long address = 0;
    int file = 1;
    int line = 1;
    boolean statement = encoding.statement;
    while (true) {
      int opcode = in.u8();
      if (opcode >= encoding.opcodeBase) {
        int special = opcode - encoding.opcodeBase;
        address += step * (special / encoding.lineRange);
        line += encoding.lineBase + special % encoding.lineRange;
        rows.add(address, file, line, statement);
        continue;
      }
      switch (opcode) {
        case LNS_EXTENDED -> {
          SectionReader operands = in.take(in.uleb());
          int extended = operands.u8();
          if (extended == LNE_END_SEQUENCE) {
            rows.add(address, file, line, statement);
            return rows;
          } else if (extended == LNE_SET_ADDRESS) {
            address = operands.u64();
          }
        }
        case LNS_COPY -> rows.add(address, file, line, statement);
        case LNS_ADVANCE_PC -> address += step * in.uleb();
        case LNS_ADVANCE_LINE -> line += (int) in.sleb();
        case LNS_SET_FILE -> file = (int) in.uleb();
        case LNS_NEGATE_STMT -> statement = !statement;
        case LNS_CONST_ADD_PC ->
            address += step * ((LAST_OPCODE - encoding.opcodeBase) / encoding.lineRange);
        case LNS_SET_PROLOGUE_END -> rows.prologueEnds.set(rows.count);
        case LNS_FIXED_ADVANCE_PC -> address += in.u16();
        default -> {
          for (int i = 0; i < operandCounts[opcode - 1]; i++) {
            in.uleb();
          }
        }
      }
    }
  }

  @Nullable String file(long index) {
    return files.path(index);
  }

  /** Describes the file of one of this table's rows. */
  public CompiledFile fileOf(LineRow row) {
    return files.describe(row.file());
  }

  public @Nullable LineRow rowAt(long address) {
    Sequence rows = sequences.find(address);
    int index = rows == null ? -1 : RangeIndex.floor(rows.addresses, rows.count - 1, address);
    return rows == null || index < 0 ? null : row(rows, index);
  }

  /** The next address after one that is marked as the end of a prologue. gcc marks none. */
  public OptionalLong nextPrologueEnd(long address) {
    Sequence rows = sequences.find(address);
    int index =
        rows == null
            ? -1
            : rows.prologueEnds.nextSetBit(
                RangeIndex.floor(rows.addresses, rows.count - 1, address) + 1);
    return rows == null || index < 0 || index >= rows.count
        ? OptionalLong.empty()
        : OptionalLong.of(rows.addresses[index]);
  }

  /**
   * The row at an address in the sequence that starts nearest to a line. Functions that the linker
   * folded into one each keep their sequence, at the same address.
   */
  @Nullable LineRow rowAt(long address, long firstLine) {
    return sequences.values().stream()
        .filter(rows -> rows.addresses[0] <= address && address < rows.addresses[rows.count - 1])
        .min(Comparator.comparingLong(rows -> Math.abs(rows.lines[0] - firstLine)))
        .map(rows -> row(rows, RangeIndex.floor(rows.addresses, rows.count - 1, address)))
        .orElse(null);
  }

  /**
   * The rows that start a statement in a range, in order, after the last such row before it if
   * there is one. The range is cut at the end of its first address's sequence.
   */
  List<LineRow> statements(long start, long end) {
    List<LineRow> found = new ArrayList<>();
    Sequence rows = sequences.find(start);
    int i = rows == null ? -1 : RangeIndex.floor(rows.addresses, rows.count - 1, end - 1);
    for (; rows != null && i >= 0; i--) {
      LineRow row = rows.statements[i] && rows.lines[i] != 0 ? row(rows, i) : null;
      if (row != null) {
        found.add(row);
        if (row.address() < start) {
          break;
        }
      }
    }
    return found.reversed();
  }

  private @Nullable LineRow row(Sequence rows, int i) {
    String file = files.path(rows.files[i]);
    return file == null
        ? null
        : new LineRow(
            rows.addresses[i], rows.addresses[i + 1], file, rows.lines[i], rows.statements[i]);
  }

  /** Gives the rows of each sequence whose first address passes the test. */
  public void forEach(LongPredicate wanted, Consumer<LineRow> action) {
    for (Sequence rows : sequences.values()) {
      if (wanted.test(rows.addresses[0])) {
        long end = rows.addresses[rows.count - 1];
        for (int i = 0; i < rows.count - 1 && rows.addresses[i] < end; i++) {
          LineRow row = row(rows, i);
          if (row != null) {
            action.accept(row);
          }
        }
      }
    }
  }
}
