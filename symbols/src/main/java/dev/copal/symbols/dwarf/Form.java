package dev.copal.symbols.dwarf;

import dev.copal.symbols.elf.SectionReader;

/** How attribute values are stored: the {@code DW_FORM} numbers and their sizes. */
public final class Form {
  static final int ADDR = 0x01;
  static final int BLOCK2 = 0x03;
  static final int BLOCK4 = 0x04;
  static final int DATA2 = 0x05;
  static final int DATA4 = 0x06;
  static final int DATA8 = 0x07;
  static final int STRING = 0x08;
  static final int BLOCK = 0x09;
  static final int BLOCK1 = 0x0a;
  static final int DATA1 = 0x0b;
  static final int FLAG = 0x0c;
  public static final int SDATA = 0x0d;
  static final int STRP = 0x0e;
  static final int UDATA = 0x0f;
  static final int REF_ADDR = 0x10;
  static final int REF1 = 0x11;
  static final int REF2 = 0x12;
  static final int REF4 = 0x13;
  static final int REF8 = 0x14;
  static final int REF_UDATA = 0x15;
  static final int SEC_OFFSET = 0x17;
  static final int EXPRLOC = 0x18;
  static final int FLAG_PRESENT = 0x19;
  static final int STRX = 0x1a;
  static final int ADDRX = 0x1b;
  static final int REF_SUP4 = 0x1c;
  static final int STRP_SUP = 0x1d;
  static final int DATA16 = 0x1e;
  static final int LINE_STRP = 0x1f;
  static final int REF_SIG8 = 0x20;
  public static final int IMPLICIT_CONST = 0x21;
  static final int LOCLISTX = 0x22;
  static final int RNGLISTX = 0x23;
  static final int REF_SUP8 = 0x24;
  static final int STRX1 = 0x25;
  static final int STRX2 = 0x26;
  static final int STRX3 = 0x27;
  static final int STRX4 = 0x28;
  static final int ADDRX1 = 0x29;
  static final int ADDRX2 = 0x2a;
  static final int ADDRX3 = 0x2b;
  static final int ADDRX4 = 0x2c;
  static final int GNU_ADDR_INDEX = 0x1f01;
  static final int GNU_STR_INDEX = 0x1f02;
  static final int GNU_REF_ALT = 0x1f20;
  static final int GNU_STRP_ALT = 0x1f21;

  private Form() {}

  /** Passes one value. Returns its number, or its position if it is a string or a block. */
  static long read(SectionReader in, int form, int offsetSize, int version) {
    int position = in.position();
    return switch (form) {
      case FLAG_PRESENT, IMPLICIT_CONST -> 1;
      case DATA1, FLAG, REF1, STRX1, ADDRX1 -> in.u8();
      case DATA2, REF2, STRX2, ADDRX2 -> in.u16();
      case STRX3, ADDRX3 -> in.unsigned(3);
      case DATA4, REF4, REF_SUP4, STRX4, ADDRX4 -> in.u32();
      case ADDR, DATA8, REF8, REF_SIG8, REF_SUP8 -> in.u64();
      case SDATA -> in.sleb();
      case UDATA, REF_UDATA, STRX, ADDRX, LOCLISTX, RNGLISTX, GNU_ADDR_INDEX, GNU_STR_INDEX ->
          in.uleb();
      case STRP, SEC_OFFSET, STRP_SUP, LINE_STRP, GNU_REF_ALT, GNU_STRP_ALT ->
          in.unsigned(offsetSize);
      case REF_ADDR -> in.unsigned(version == 2 ? Long.BYTES : offsetSize);
      case STRING -> {
        in.skipString();
        yield position;
      }
      default -> {
        in.skip(blockLength(in, form));
        yield position;
      }
    };
  }

  static long blockLength(SectionReader in, int form) {
    return switch (form) {
      case BLOCK1 -> in.u8();
      case BLOCK2 -> in.u16();
      case BLOCK4 -> in.u32();
      case BLOCK, EXPRLOC -> in.uleb();
      case DATA16 -> 16;
      default -> throw in.malformed("unexpected form 0x" + Integer.toHexString(form));
    };
  }
}
