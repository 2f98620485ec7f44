package dev.copal.symbols.elf;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The headers of an x86-64 ELF file. Anything else reads as a file with nothing in it. */
public final class ElfFile {
  static final int SHT_SYMTAB = 2;
  static final int SHT_RELA = 4;
  static final int PT_DYNAMIC = 2;
  public static final int PT_TLS = 7;

  private static final int SHT_NOTE = 7;
  private static final int SHT_NOBITS = 8;
  private static final int SHF_ALLOC = 2;
  private static final int SHF_EXECINSTR = 4;
  private static final int SHN_XINDEX = 0xffff;
  private static final int PT_LOAD = 1;
  private static final int PT_NOTE = 4;
  private static final int PF_X = 1;
  private static final int PF_W = 2;
  private static final int NT_GNU_BUILD_ID = 3;
  private static final long NOTE_OWNER_GNU = 0x00554e47;
  private static final long MAGIC_64_BIT_LITTLE_ENDIAN = 0x0102_464c_457fL;
  private static final int EM_X86_64 = 62;
  private static final int E_MACHINE = 18;
  private static final int E_ENTRY = 24;
  private static final int E_PHOFF = 32;
  private static final int E_SHOFF = 40;
  private static final int E_PHNUM = 56;
  private static final int E_SHNUM = 60;
  private static final int FILE_HEADER_SIZE = 64;
  private static final int PROGRAM_HEADER_SIZE = 56;
  private static final int SECTION_HEADER_SIZE = 64;
  private static final int SH_SIZE = 32;
  private static final int SH_OFFSET = 24;

  public record ProgramHeader(int type, LoadSegment extent, long alignment) {}

  public record SectionHeader(
      String name, int type, long flags, long address, long offset, long size, long link) {
    boolean isLoaded() {
      return (flags & SHF_ALLOC) != 0;
    }

    boolean isCode() {
      return (flags & SHF_EXECINSTR) != 0;
    }

    public boolean contains(long elfAddress) {
      return elfAddress >= address && elfAddress - address < size;
    }
  }

  private final MemorySegment bytes;
  private final Map<String, String> problems = new ConcurrentHashMap<>();
  private final List<ProgramHeader> programHeaders = new ArrayList<>();
  private final List<SectionHeader> sectionHeaders = new ArrayList<>();
  private final Map<String, Section> opened = new ConcurrentHashMap<>();
  private final List<LoadSegment> segments;
  private final List<SectionHeader> code;
  private final Section header;
  private final boolean valid;

  public ElfFile(MemorySegment bytes) {
    this.bytes = bytes;
    header = slice("ELF header", 0, Math.min(FILE_HEADER_SIZE, bytes.byteSize()), 0);
    valid =
        header.size() == FILE_HEADER_SIZE
            && header.at(0).unsigned(6) == MAGIC_64_BIT_LITTLE_ENDIAN
            && header.at(E_MACHINE).u16() == EM_X86_64;
    if (valid) {
      Malformed.salvage(this::readProgramHeaders);
      Malformed.salvage(this::readSectionHeaders);
    } else {
      problems.put(header.name(), "not an x86-64 ELF file");
    }
    segments =
        programHeaders.stream().filter(h -> h.type == PT_LOAD).map(ProgramHeader::extent).toList();
    code = sectionHeaders.stream().filter(SectionHeader::isCode).toList();
  }

  private void readProgramHeaders() {
    long size = (long) header.at(E_PHNUM).u16() * PROGRAM_HEADER_SIZE;
    SectionReader in = slice("program headers", header.at(E_PHOFF).u64(), size, 0).at(0);
    while (in.hasMore()) {
      int type = (int) in.u32();
      long flags = in.u32();
      long offset = in.u64();
      long address = in.u64();
      in.skip(Long.BYTES); // the physical address
      var extent =
          new LoadSegment(
              offset, address, in.u64(), in.u64(), (flags & PF_W) != 0, (flags & PF_X) != 0);
      programHeaders.add(new ProgramHeader(type, extent, in.u64()));
    }
  }

  private void readSectionHeaders() {
    long start = header.at(E_SHOFF).u64();
    if (start == 0) {
      return;
    }
    SectionReader counts = header.at(E_SHNUM);
    long count = counts.u16();
    long namesIndex = counts.u16();
    // Numbers that do not fit the file header are in the first section header.
    SectionReader first = slice("section headers", start, SECTION_HEADER_SIZE, 0).at(SH_SIZE);
    long largeCount = first.u64();
    count = count == 0 ? largeCount : count;
    namesIndex = namesIndex == SHN_XINDEX ? first.u32() : namesIndex;
    Section table = slice("section headers", start, count * SECTION_HEADER_SIZE, 0);
    SectionReader namesHeader = table.at(namesIndex * SECTION_HEADER_SIZE + SH_OFFSET);
    Section names = slice(".shstrtab", namesHeader.u64(), namesHeader.u64(), 0);
    for (SectionReader all = table.at(0); all.hasMore(); ) {
      SectionReader in = all.take(SECTION_HEADER_SIZE);
      long nameOffset = in.u32();
      String name = Malformed.orElse(() -> names.at(nameOffset).string(), "");
      sectionHeaders.add(
          new SectionHeader(
              name, (int) in.u32(), in.u64(), in.u64(), in.u64(), in.u64(), in.u32()));
    }
  }

  /** Whatever part of the range the file has. */
  private Section slice(String name, long offset, long size, long address) {
    long start = Math.clamp(offset, 0, bytes.byteSize());
    long length = Math.clamp(size, 0, Math.min(bytes.byteSize() - start, Integer.MAX_VALUE - 8));
    if (size != 0 && (start != offset || length != size)) {
      problems.putIfAbsent(name, name + ": reaches past the end of the file");
    }
    ByteBuffer buffer = bytes.asSlice(start, offset < 0 ? 0 : length).asByteBuffer();
    return new Section(name, buffer.order(ByteOrder.LITTLE_ENDIAN), address, problems);
  }

  public boolean isValid() {
    return valid;
  }

  public Collection<String> problems() {
    return problems.values();
  }

  public long entry() {
    return valid ? header.at(E_ENTRY).u64() : 0;
  }

  public List<LoadSegment> segments() {
    return segments;
  }

  public List<SectionHeader> sectionHeaders() {
    return sectionHeaders;
  }

  public Optional<ProgramHeader> programHeader(int type) {
    return programHeaders.stream().filter(h -> h.type == type).findFirst();
  }

  /** Tells real code from what the linker discarded, whose debug information points near zero. */
  public boolean isCode(long address) {
    for (SectionHeader section : code) {
      if (section.contains(address)) {
        return true;
      }
    }
    return false;
  }

  public boolean has(String name) {
    return find(name).isPresent();
  }

  private Optional<SectionHeader> find(String name) {
    return named(name).findFirst();
  }

  private Stream<SectionHeader> named(String name) {
    String oldCompressedName = ".z" + name.substring(1);
    return sectionHeaders.stream()
        .filter(h -> h.type != SHT_NOBITS && h.size != 0)
        .filter(h -> h.name.equals(name) || h.name.equals(oldCompressedName));
  }

  /** The section with this name, decompressed once; empty if there is none. */
  public Section section(String name) {
    Section known = opened.get(name);
    return known != null
        ? known
        : opened.computeIfAbsent(
            name, _ -> find(name).map(this::read).orElseGet(() -> empty(name)));
  }

  /** Every section of a name. An object that no linker has seen can have one for each type. */
  public List<Section> sections(String name) {
    return named(name).map(this::read).toList();
  }

  Section empty(String name) {
    return slice(name, 0, 0, 0);
  }

  Section read(SectionHeader section) {
    long size = section.type == SHT_NOBITS ? 0 : section.size;
    return Compression.expand(slice(section.name, section.offset, size, section.address), section);
  }

  /** The file's bytes from an ELF address to the end of its segment; empty if there are none. */
  Section loadedAt(String name, long address) {
    for (LoadSegment segment : segments) {
      long into = address - segment.address();
      if (into >= 0 && into < segment.fileSize()) {
        return slice(name, segment.fileOffset() + into, segment.fileSize() - into, address);
      }
    }
    return empty(name);
  }

  public Optional<String> buildId() {
    Stream<Section> inSections =
        sectionHeaders.stream().filter(h -> h.type == SHT_NOTE).map(this::read);
    Stream<Section> inSegments =
        programHeaders.stream()
            .filter(h -> h.type == PT_NOTE)
            .map(h -> slice("notes", h.extent.fileOffset(), h.extent.fileSize(), 0));
    return Stream.concat(inSections, inSegments)
        .map(notes -> Malformed.orElse(() -> buildIdIn(notes.at(0)), ""))
        .filter(id -> !id.isEmpty())
        .findFirst();
  }

  private static String buildIdIn(SectionReader in) {
    while (in.hasMore()) {
      long ownerSize = in.u32();
      long size = in.u32();
      long type = in.u32();
      SectionReader owner = in.take((ownerSize + 3) & ~3L);
      if (type == NT_GNU_BUILD_ID && ownerSize == 4 && owner.u32() == NOTE_OWNER_GNU) {
        return HexFormat.of().formatHex(in.bytes(size));
      }
      in.skip(Math.min((size + 3) & ~3L, in.remaining()));
    }
    return "";
  }
}
