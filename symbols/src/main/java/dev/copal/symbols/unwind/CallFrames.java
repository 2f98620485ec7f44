package dev.copal.symbols.unwind;

import dev.copal.base.Lazy;
import dev.copal.base.syscalls.ByteRange;
import dev.copal.symbols.elf.ElfFile;
import dev.copal.symbols.elf.Malformed;
import dev.copal.symbols.elf.RangeIndex;
import dev.copal.symbols.elf.Section;
import dev.copal.symbols.elf.SectionReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The unwind tables. */
public final class CallFrames {
  private static final int PE_ABSOLUTE = 0x00;
  private static final int PE_ULEB128 = 0x01;
  private static final int PE_UDATA2 = 0x02;
  private static final int PE_UDATA4 = 0x03;
  private static final int PE_UDATA8 = 0x04;
  private static final int PE_SLEB128 = 0x09;
  private static final int PE_SDATA2 = 0x0a;
  private static final int PE_SDATA4 = 0x0b;
  private static final int PE_SDATA8 = 0x0c;
  private static final int PE_FORMAT = 0x0f;
  private static final int PE_PC_RELATIVE = 0x10;
  private static final int PE_BASE = 0x70;

  /** A common information entry: what the descriptions of many functions share. */
  record Common(
      long codeFactor, long dataFactor, int encoding, boolean augmented, int start, int end) {}

  /** A frame description entry, with the positions of its instructions in the section. */
  record Description(Section section, Common common, long address, long size, int start, int end) {}

  private final Lazy<RangeIndex<Description>> loaded;
  private final Lazy<RangeIndex<Description>> debug;

  public CallFrames(ElfFile elf, ElfFile described) {
    loaded = new Lazy<>(() -> index(elf, elf.section(".eh_frame"), true));
    debug = new Lazy<>(() -> index(elf, described.section(".debug_frame"), false));
  }

  public @Nullable CfaRule ruleAt(long address) {
    CfaProgram.Row row = rowAt(address);
    if (row == null) {
      return null;
    }
    return row.expression() != null
        ? new CfaRule.Computed()
        : new CfaRule.RegisterOffset(row.register(), row.offset());
  }

  public CfaProgram.@Nullable Row rowAt(long address) {
    CfaProgram program = programFor(address);
    try {
      return program == null ? null : program.rowAt(address);
    } catch (Malformed e) {
      return null;
    }
  }

  /** The code that the entry for an address describes: a function, or its hot or cold part. */
  public Optional<ByteRange> extentAt(long address) {
    return Optional.ofNullable(find(address))
        .map(entry -> new ByteRange(entry.address(), entry.size()));
  }

  @Nullable CfaProgram programFor(long address) {
    Description description = find(address);
    return description == null ? null : new CfaProgram(description);
  }

  private @Nullable Description find(long address) {
    Description found = loaded.get().find(address);
    return found != null ? found : debug.get().find(address);
  }

  private static RangeIndex<Description> index(ElfFile elf, Section section, boolean eh) {
    List<RangeIndex.Entry<Description>> entries = new ArrayList<>();
    Map<Long, Common> commons = new HashMap<>();
    Malformed.salvage(
        () -> {
          for (SectionReader all = section.at(0); all.hasMore(); ) {
            SectionReader in = all.takeRecord();
            if (!in.hasMore()) {
              continue;
            }
            int position = in.position();
            long id = in.signed(eh ? Integer.BYTES : in.offsetSize());
            if (id == (eh ? 0 : -1)) {
              continue;
            }
            Common common =
                commons.computeIfAbsent(
                    eh ? position - id : id, at -> readCommon(section.at(at).takeRecord(), eh));
            long address = pointer(in, common.encoding);
            long size = pointer(in, common.encoding & PE_FORMAT);
            in.skip(common.augmented ? in.uleb() : 0);
            if (elf.isCode(address)) {
              var entry =
                  new Description(section, common, address, size, in.position(), in.limit());
              entries.add(new RangeIndex.Entry<>(address, address + size, entry));
            }
          }
        });
    return new RangeIndex<>(entries);
  }

  private static Common readCommon(SectionReader in, boolean eh) {
    int version = in.skip(eh ? Integer.BYTES : in.offsetSize()).u8();
    String augmentation = in.string();
    in.skip(version >= 4 ? 2 : 0); // the sizes of addresses and segments
    long codeFactor = in.uleb();
    long dataFactor = in.sleb();
    in.uleb(); // the return address's register
    int encoding = PE_ABSOLUTE;
    boolean augmented = augmentation.startsWith("z");
    SectionReader data = in.take(augmented ? in.uleb() : 0);
    for (int i = augmented ? 1 : 0; i < augmentation.length(); i++) {
      switch (augmentation.charAt(i)) {
        case 'R' -> encoding = data.u8();
        case 'L' -> data.skip(1);
        case 'P' -> pointer(data, data.u8() & PE_FORMAT);
        case 'S' -> {}
        default -> throw in.malformed("unknown augmentation");
      }
    }
    return new Common(codeFactor, dataFactor, encoding, augmented, in.position(), in.limit());
  }

  static long pointer(SectionReader in, int encoding) {
    long base =
        switch (encoding & PE_BASE) {
          case PE_ABSOLUTE -> 0;
          case PE_PC_RELATIVE -> in.address();
          default -> throw in.malformed("unknown pointer base");
        };
    return base
        + switch (encoding & PE_FORMAT) {
          case PE_ABSOLUTE, PE_UDATA8, PE_SDATA8 -> in.u64();
          case PE_ULEB128 -> in.uleb();
          case PE_SLEB128 -> in.sleb();
          case PE_UDATA2 -> in.u16();
          case PE_UDATA4 -> in.u32();
          case PE_SDATA2 -> in.signed(Short.BYTES);
          case PE_SDATA4 -> in.signed(Integer.BYTES);
          default -> throw in.malformed("unknown pointer format");
        };
  }
}
