package dev.copal.symbols.dwarf;

import dev.copal.symbols.elf.Section;
import dev.copal.symbols.elf.SectionReader;
import org.jspecify.annotations.Nullable;

/** One value of a debugging entry or a line table header, still in its stored form. */
public record Attribute(Unit unit, Section section, int form, long number) {
  public boolean isConstant() {
    return switch (form) {
      case Form.DATA1, Form.DATA2, Form.DATA4, Form.DATA8 -> true;
      case Form.SDATA, Form.UDATA, Form.IMPLICIT_CONST -> true;
      default -> false;
    };
  }

  public boolean isBlock() {
    return switch (form) {
      case Form.BLOCK, Form.BLOCK1, Form.BLOCK2, Form.BLOCK4, Form.EXPRLOC, Form.DATA16 -> true;
      default -> false;
    };
  }

  public SectionReader block() {
    SectionReader in = section.at(number);
    return in.take(Form.blockLength(in, form));
  }

  long address() {
    return form == Form.ADDR ? number : unit.indexedAddress(number);
  }

  /** Null if this is no string, or one in a supplementary file that is missing. */
  public @Nullable String string() {
    Dwarf dwarf = unit.dwarf();
    return switch (form) {
      case Form.STRING -> section.at(number).string();
      case Form.STRP -> dwarf.section(".debug_str").at(number).string();
      case Form.LINE_STRP -> dwarf.section(".debug_line_str").at(number).string();
      case Form.STRX, Form.STRX1, Form.STRX2, Form.STRX3, Form.STRX4, Form.GNU_STR_INDEX ->
          unit.indexedString(number);
      case Form.STRP_SUP, Form.GNU_STRP_ALT ->
          dwarf.supplementary().map(d -> d.section(".debug_str").at(number).string()).orElse(null);
      default -> null;
    };
  }

  /** Null if this is no reference, or one into a supplementary file that is missing. */
  public @Nullable Die reference() {
    Dwarf dwarf = unit.dwarf();
    return switch (form) {
      case Form.REF1, Form.REF2, Form.REF4, Form.REF8, Form.REF_UDATA -> unit.dieAt(number);
      case Form.REF_ADDR -> dwarf.dieAt(number);
      case Form.REF_SIG8 -> dwarf.typeWithSignature(number);
      case Form.REF_SUP4, Form.REF_SUP8, Form.GNU_REF_ALT ->
          dwarf.supplementary().map(d -> d.dieAt(number)).orElse(null);
      default -> null;
    };
  }
}
