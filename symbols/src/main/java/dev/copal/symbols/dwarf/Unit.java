package dev.copal.symbols.dwarf;

import dev.copal.base.Lazy;
import dev.copal.symbols.elf.Malformed;
import dev.copal.symbols.elf.RangeIndex;
import dev.copal.symbols.elf.Section;
import dev.copal.symbols.elf.SectionReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A compilation unit, or a partial or type unit. Only its header is read at first. */
public final class Unit {
  private static final int UT_COMPILE = 1;
  private static final int UT_TYPE = 2;
  private static final int UT_SKELETON = 4;
  private static final int UT_SPLIT_COMPILE = 5;
  private static final int UT_SPLIT_TYPE = 6;
  private static final int AT_GNU_DWO_ID = 0x2131;
  private static final int AT_GNU_ADDR_BASE = 0x2133;

  /** What follows the length in the header of a DWARF 5 table of string offsets. */
  private static final int STRING_TABLE_HEADER = 4;

  private static final long LANG_RUST = 0x1c;
  private static final long LANG_GO = 0x16;
  private static final Set<Long> LANG_CXX = Set.of(0x04L, 0x19L, 0x1aL, 0x21L, 0x2aL, 0x2bL);
  private static final Set<Long> LANG_FORTRAN = Set.of(0x07L, 0x08L, 0x0eL, 0x22L, 0x23L, 0x2dL);
  private static final Set<Long> LANG_C = Set.of(0x01L, 0x02L, 0x0cL, 0x1dL, 0x2cL);

  private final Dwarf dwarf;
  private final Section section;
  private final int start;
  private final int firstEntry;
  private final int end;
  private final int version;
  private final int offsetSize;
  private final long signature;
  private final long typeOffset;
  private final Lazy<Abbreviations> abbreviations;
  private final Lazy<DieTree> tree = new Lazy<>(() -> new DieTree(this));
  private final Lazy<LineTable> lines = new Lazy<>(() -> new LineTable(this));
  private final Lazy<RangeIndex<FunctionScope>> functions = new Lazy<>(this::indexFunctions);
  private final Lazy<Boolean> typed = new Lazy<>(this::findAnyType);

  /** Reads the header at {@code start}, of which {@code in} holds what follows the length. */
  Unit(Dwarf dwarf, Section section, int start, SectionReader in) {
    this.dwarf = dwarf;
    this.section = section;
    this.start = start;
    end = in.limit();
    offsetSize = in.offsetSize();
    version = in.u16();
    if (version < 2 || version > 5) {
      throw in.malformed("unknown DWARF version " + version);
    }
    int kind = section.name().contains("_types") ? UT_TYPE : UT_COMPILE;
    int addressSize;
    long layouts;
    if (version == 5) {
      kind = in.u8();
      kind = kind == UT_SPLIT_TYPE ? UT_TYPE : kind;
      addressSize = in.u8();
      layouts = in.offset();
    } else {
      layouts = in.offset();
      addressSize = in.u8();
    }
    if (addressSize != Long.BYTES) {
      throw in.malformed("addresses are not 64 bits wide");
    }
    signature = kind == UT_TYPE || kind == UT_SKELETON || kind == UT_SPLIT_COMPILE ? in.u64() : 0;
    typeOffset = kind == UT_TYPE ? in.offset() : 0;
    firstEntry = in.position();
    abbreviations = new Lazy<>(() -> new Abbreviations(dwarf.section(".debug_abbrev").at(layouts)));
  }

  public Dwarf dwarf() {
    return dwarf;
  }

  Section section() {
    return section;
  }

  public int start() {
    return start;
  }

  int end() {
    return end;
  }

  int version() {
    return version;
  }

  public int offsetSize() {
    return offsetSize;
  }

  public boolean definesType() {
    return typeOffset != 0;
  }

  long signature() {
    return signature;
  }

  /** What a skeleton and its split unit have in common. */
  long splitId() {
    return version < 5 ? Malformed.orElse(() -> root().number(AT_GNU_DWO_ID, 0), 0L) : signature;
  }

  /** The unit in the linked file, which has the addresses and lines: its skeleton, or itself. */
  Unit linked() {
    Unit skeleton = dwarf.skeleton();
    return skeleton == null || definesType() ? this : skeleton;
  }

  /** Where the entries of a split unit's only table start, given the header after its length. */
  int afterHeader(int bytes) {
    return (offsetSize == Long.BYTES ? Integer.BYTES : 0) + offsetSize + bytes;
  }

  Die definedType() {
    return dieAt(typeOffset);
  }

  SectionReader entries() {
    return new SectionReader(section, end).seek(firstEntry);
  }

  Abbreviations.Layout layout(long code) {
    return abbreviations.get().get(code);
  }

  long readValue(SectionReader in, int form) {
    return Form.read(in, form, offsetSize, version);
  }

  DieTree tree() {
    return tree.get();
  }

  public LineTable lines() {
    return linked().lines.get();
  }

  Die root() {
    return new Die(this, 0);
  }

  public Die dieAt(long offsetInUnit) {
    int index = tree().indexOf(start + offsetInUnit);
    if (index < 0) {
      throw section.malformed("no entry at offset 0x" + Long.toHexString(start + offsetInUnit));
    }
    return new Die(this, index);
  }

  public List<Die> all(int tag) {
    DieTree entries = tree();
    List<Die> found = new ArrayList<>();
    for (int i = 0; i < entries.count(); i++) {
      if (entries.tag(i) == tag) {
        found.add(new Die(this, i));
      }
    }
    return found;
  }

  public boolean isC() {
    return LANG_C.contains(root().number(At.LANGUAGE, 0));
  }

  public boolean isCxx() {
    return LANG_CXX.contains(root().number(At.LANGUAGE, 0));
  }

  public boolean isFortran() {
    return LANG_FORTRAN.contains(root().number(At.LANGUAGE, 0));
  }

  public boolean isByGcc() {
    return Objects.requireNonNullElse(root().string(At.PRODUCER), "").startsWith("GNU ");
  }

  /** The source file that was compiled, as the compiler was given it. */
  public String name() {
    return Objects.requireNonNullElse(root().name(), "");
  }

  public boolean isRust() {
    return root().number(At.LANGUAGE, 0) == LANG_RUST;
  }

  public boolean isGo() {
    return root().number(At.LANGUAGE, 0) == LANG_GO;
  }

  /** False for assembly and for {@code -g1}, where every function looks as if it were void. */
  public boolean hasTypes() {
    return typed.get();
  }

  long baseAddress() {
    Attribute low = linked().root().own(At.LOW_PC);
    return low == null ? 0 : low.address();
  }

  public long indexedAddress(long index) {
    long base = linked().root().number(version < 5 ? AT_GNU_ADDR_BASE : At.ADDR_BASE, -1);
    SectionReader table = linked().dwarf.section(".debug_addr").at(base);
    return table.skip(index * Long.BYTES).u64();
  }

  String indexedString(long index) {
    long table =
        !dwarf.isSplit()
            ? root().number(At.STR_OFFSETS_BASE, -1)
            : version < 5 ? 0 : afterHeader(STRING_TABLE_HEADER);
    long offset = offsetInTable(dwarf.section(".debug_str_offsets"), table, index);
    return dwarf.section(".debug_str").at(offset).string();
  }

  long offsetInTable(Section tables, long table, long index) {
    return tables.at(table).skip(index * offsetSize).unsigned(offsetSize);
  }

  public @Nullable FunctionScope functionAt(long address) {
    return functions.get().find(address);
  }

  private boolean findAnyType() {
    return Stream.of(Tag.FORMAL_PARAMETER, Tag.VARIABLE, Tag.SUBPROGRAM)
        .flatMap(tag -> all(tag).stream())
        .anyMatch(entry -> entry.type() != null);
  }

  private RangeIndex<FunctionScope> indexFunctions() {
    return FunctionScope.index(all(Tag.SUBPROGRAM));
  }
}
