package dev.copal.symbols.elf;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The tables that the loader uses, which are there even when the section headers are gone. */
public final class DynamicSection {
  static final int SYMBOL_SIZE = 24;

  private static final long DT_PLTRELSZ = 2;
  private static final long DT_HASH = 4;
  private static final long DT_STRTAB = 5;
  private static final long DT_SYMTAB = 6;
  private static final long DT_RELA = 7;
  private static final long DT_RELASZ = 8;
  private static final long DT_SONAME = 14;
  private static final long DT_JMPREL = 23;
  private static final long DT_GNU_HASH = 0x6ffffef5;
  private static final long DT_VERSYM = 0x6ffffff0;

  private final ElfFile elf;
  private final Map<Long, Long> tags = new HashMap<>();

  public DynamicSection(ElfFile elf) {
    this.elf = elf;
    elf.programHeader(ElfFile.PT_DYNAMIC)
        .ifPresent(header -> Malformed.salvage(() -> readTags(header.extent().address())));
  }

  private void readTags(long address) {
    SectionReader in = elf.loadedAt(".dynamic", address).at(0);
    for (long tag = in.u64(); tag != 0; tag = in.u64()) {
      tags.putIfAbsent(tag, in.u64());
    }
  }

  private Section table(String name, long tag) {
    Long address = tags.get(tag);
    return address == null ? elf.empty(name) : elf.loadedAt(name, address);
  }

  Section strings() {
    return table(".dynstr", DT_STRTAB);
  }

  Section symbols() {
    return table(".dynsym", DT_SYMTAB);
  }

  Section versions() {
    return table(".gnu.version", DT_VERSYM);
  }

  SectionReader relocations() {
    return table(".rela.dyn", DT_RELA).at(0).take(tags.getOrDefault(DT_RELASZ, 0L));
  }

  SectionReader pltRelocations() {
    return table(".rela.plt", DT_JMPREL).at(0).take(tags.getOrDefault(DT_PLTRELSZ, 0L));
  }

  public Optional<String> soname() {
    return Optional.ofNullable(tags.get(DT_SONAME)).map(offset -> strings().at(offset).string());
  }

  long symbolCount() {
    if (elf.has(".dynsym")) {
      return elf.section(".dynsym").size() / SYMBOL_SIZE;
    }
    if (tags.containsKey(DT_HASH)) {
      return table(".hash", DT_HASH).at(Integer.BYTES).u32();
    }
    return tags.containsKey(DT_GNU_HASH) ? countHashed(table(".gnu.hash", DT_GNU_HASH).at(0)) : 0;
  }

  /** The last symbol is the one that ends the chain of the highest bucket. */
  private static long countHashed(SectionReader in) {
    long buckets = in.u32();
    long firstHashed = in.u32();
    long filterWords = in.u32();
    in.skip(Integer.BYTES + filterWords * Long.BYTES);
    long last = 0;
    for (long i = 0; i < buckets; i++) {
      last = Math.max(last, in.u32());
    }
    if (last < firstHashed) {
      return firstHashed;
    }
    in.skip((last - firstHashed) * Integer.BYTES);
    while ((in.u32() & 1) == 0) {
      last++;
    }
    return last + 1;
  }
}
