package dev.copal.symbols.elf;

import dev.copal.base.Lazy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The GOT slots of a file, and the PLT stubs that jump through them. */
public final class Linkage {
  private static final int R_X86_64_GLOB_DAT = 6;
  private static final int R_X86_64_JUMP_SLOT = 7;
  private static final int R_X86_64_IRELATIVE = 37;
  private static final int RELOCATION_SIZE = 24;
  private static final Set<String> PLT_SECTIONS =
      Set.of(".plt", ".plt.sec", ".plt.got", ".plt.bnd", ".iplt");
  private static final int SHORT_STUB = 8;
  private static final int LONG_STUB = 16;
  private static final byte[] ENDBR64 = HexFormat.of().parseHex("f30f1efa");
  private static final byte[] MOV_R11D = HexFormat.of().parseHex("41bb");
  private static final byte[] BND = HexFormat.of().parseHex("f2");
  private static final byte[] JMP_THROUGH_RIP = HexFormat.of().parseHex("ff25");
  private static final byte[] PUSH_IMMEDIATE = HexFormat.of().parseHex("68");

  private final DynamicSection dynamic;
  private final Lazy<SymbolTable> symbols;
  private final Map<Long, GotSlot> slots = new TreeMap<>();
  private final RangeIndex<PltEntry> stubs;

  public Linkage(ElfFile elf, DynamicSection dynamic, Lazy<SymbolTable> symbols) {
    this.dynamic = dynamic;
    this.symbols = symbols;
    Malformed.salvage(() -> readSlots(dynamic.relocations()));
    Malformed.salvage(() -> readSlots(dynamic.pltRelocations()));
    if (elf.programHeader(ElfFile.PT_DYNAMIC).isEmpty()) {
      for (ElfFile.SectionHeader header : elf.sectionHeaders()) {
        if (header.type() == ElfFile.SHT_RELA && header.isLoaded()) {
          Malformed.salvage(() -> readSlots(elf.read(header).at(0)));
        }
      }
    }
    List<RangeIndex.Entry<PltEntry>> found = new ArrayList<>();
    for (String name : PLT_SECTIONS) {
      Malformed.salvage(() -> readStubs(elf.section(name), found));
    }
    stubs = new RangeIndex<>(found);
  }

  public static List<ElfFile.SectionHeader> pltSections(ElfFile elf) {
    return elf.sectionHeaders().stream().filter(h -> PLT_SECTIONS.contains(h.name())).toList();
  }

  private void readSlots(SectionReader in) {
    Section names = dynamic.strings();
    Section table = dynamic.symbols();
    while (in.hasMore()) {
      long address = in.u64();
      long type = in.u32();
      long symbol = in.u32();
      long addend = in.u64();
      if (type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT) {
        String raw = names.at(table.at(symbol * DynamicSection.SYMBOL_SIZE).u32()).string();
        slots.put(address, new GotSlot(address, SymbolNames.plain(raw)));
      } else if (type == R_X86_64_IRELATIVE) {
        slots.put(address, new GotSlot(address, resolvedBy(addend)));
      }
    }
  }

  private @Nullable String resolvedBy(long resolver) {
    return symbols.get().aliasesAt(resolver).stream()
        .filter(symbol -> symbol.kind() == Symbol.Kind.IFUNC)
        .map(Symbol::name)
        .findFirst()
        .orElse(null);
  }

  /** Linkers do not state the size of a stub reliably, so try each place where one can start. */
  private void readStubs(Section section, List<RangeIndex.Entry<PltEntry>> found) {
    int end = section.size();
    for (int start = (end / SHORT_STUB - 1) * SHORT_STUB; start >= 0; start -= SHORT_STUB) {
      GotSlot slot = slotOfStub(section.at(start));
      if (slot != null) {
        var stub = new PltEntry(section.address() + start, Math.min(LONG_STUB, end - start), slot);
        found.add(new RangeIndex.Entry<>(stub.address(), stub.address() + stub.size(), stub));
        end = start;
      }
    }
  }

  private @Nullable GotSlot slotOfStub(SectionReader in) {
    // With .plt.sec, the half of a stub that stays in .plt only pushes its relocation's number.
    if (accept(in, ENDBR64) && accept(in, PUSH_IMMEDIATE)) {
      long index = in.u32();
      return slots.get(dynamic.pltRelocations().skip(index * RELOCATION_SIZE).u64());
    }
    if (accept(in, MOV_R11D)) {
      in.skip(Integer.BYTES);
    }
    accept(in, BND);
    if (!accept(in, JMP_THROUGH_RIP)) {
      return null;
    }
    long displacement = in.signed(Integer.BYTES);
    return slots.get(in.address() + displacement);
  }

  private static boolean accept(SectionReader in, byte[] opcode) {
    int start = in.position();
    if (in.remaining() >= opcode.length && Arrays.equals(in.bytes(opcode.length), opcode)) {
      return true;
    }
    in.seek(start);
    return false;
  }

  public @Nullable GotSlot slotAt(long address) {
    return slots.get(address);
  }

  public List<GotSlot> slots() {
    return List.copyOf(slots.values());
  }

  public RangeIndex<PltEntry> stubs() {
    return stubs;
  }
}
