package dev.copal.instrument;

import dev.copal.trace.model.Register;
import dev.copal.x86.Disassembler;
import dev.copal.x86.ir.IrPrinter;
import dev.copal.x86.ir.Lifted;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** A block's IR and translation as text, with our own addresses given by name. */
public final class Listing {
  private static final Translation.Placement SOMEWHERE =
      new Translation.Placement(Layout.STUBS + Routines.STUB_BYTES, Layout.STUBS, 0);
  private static final Pattern NUMBER = Pattern.compile("0x(\\p{XDigit}{12})\\b");

  private Listing() {}

  /**
   * The lines for the block that some code starts with: none if its first instruction is cut off.
   */
  public static List<String> of(GuestCode code, int vectorBytes) {
    Translator translator = new Translator(vectorBytes, true, true);
    Translation translation = translator.translate(code, SOMEWHERE);
    List<String> lines = new ArrayList<>();
    if (translation == null) {
      return lines;
    }
    lines.add("IR:");
    for (Lifted instruction : translator.lift(code)) {
      lines.add("  0x%x  %s".formatted(instruction.pc(), Disassembler.text(instruction.decoded())));
      IrPrinter.lines(instruction).forEach(line -> lines.add("      " + line));
    }
    lines.add("");
    lines.add(
        "Emitted code, logging " + translation.block().logWords() * Long.BYTES + " bytes a run:");
    for (Disassembler.Line line : Disassembler.listing(translation.code(), SOMEWHERE.address())) {
      long offset = line.address() - SOMEWHERE.address();
      if (offset == translation.checkedEntry() || offset == translation.entry()) {
        lines.add(offset == translation.entry() ? "entry:" : "checked_entry:");
      }
      lines.add("  +%-4d %s".formatted(offset, named(line, translation)));
    }
    return lines;
  }

  private static String named(Disassembler.Line line, Translation translation) {
    long end = line.address() + line.length() - SOMEWHERE.address();
    for (Translation.Link link : translation.links()) {
      if (link.offset() + Integer.BYTES == end) {
        return line.text().split(" ", 2)[0] + " translation_of(0x%x)".formatted(link.target());
      }
    }
    Map<Long, String> names = names();
    return NUMBER
        .matcher(line.text())
        .replaceAll(
            number -> {
              long address = Long.parseLong(number.group(1), 16);
              long offset = address - SOMEWHERE.address();
              return offset >= 0 && offset <= translation.code().length
                  ? "+" + offset
                  : names.getOrDefault(address, number.group());
            });
  }

  private static Map<Long, String> names() {
    Map<Long, String> names = new HashMap<>();
    for (int register = 0; register < Register.RFLAGS; register++) {
      names.put(Layout.spill(register), "spilled_" + Register.at(register).name());
    }
    names.put(Layout.LOG_POINTER, "log_pointer");
    names.put(Layout.LOG_POINTER + BlockEmitter.LOG_POINTER_TESTED_BYTE, "log_pointer+3");
    names.put(Layout.BRANCH_TARGET, "branch_target");
    names.put(Layout.LEAVE_CODE, "leave_code");
    names.put(Layout.REPEATING, "repeating");
    names.put(Layout.STACK_TOP, "own_stack");
    names.put(Layout.SCRATCH, "scratch");
    names.put(Layout.TABLE, "landings");
    names.put(Routines.LEAVE, "leave");
    names.put(Routines.QUICK_CALL, "make_call_or_leave");
    names.put(Layout.AFTER_CALL, "after_call");
    names.put(SOMEWHERE.stub(), "log_is_full");
    return names;
  }
}
