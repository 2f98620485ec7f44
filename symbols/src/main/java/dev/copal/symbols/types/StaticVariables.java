package dev.copal.symbols.types;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Attribute;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.DieNames;
import dev.copal.symbols.dwarf.Dwarf;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.dwarf.Unit;
import dev.copal.symbols.dwarf.expression.Op;
import dev.copal.symbols.elf.ElfFile;
import dev.copal.symbols.elf.Malformed;
import dev.copal.symbols.elf.SectionReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The variables that have a fixed address, by the last part of their names. */
public final class StaticVariables {
  private record Placed(Die die, long address, boolean threadLocal) {}

  private final Map<String, List<Placed>> byName = new HashMap<>();

  public StaticVariables(Dwarf dwarf, ElfFile elf) {
    for (Unit unit : dwarf.units()) {
      for (Die variable : unit.all(Tag.VARIABLE)) {
        Malformed.salvage(() -> add(variable, elf));
      }
    }
  }

  private void add(Die variable, ElfFile elf) {
    Attribute location = variable.own(At.LOCATION);
    Placed placed =
        location != null && location.isBlock() ? place(variable, location.block()) : null;
    String name = placed == null ? null : variable.name();
    if (placed != null && name != null && (placed.threadLocal || isLoaded(placed.address, elf))) {
      byName.computeIfAbsent(name, _ -> new ArrayList<>(1)).add(placed);
    }
  }

  /** A variable that the linker discarded has the address zero. */
  private static boolean isLoaded(long address, ElfFile elf) {
    return address != 0 && elf.segments().stream().anyMatch(segment -> segment.contains(address));
  }

  private static @Nullable Placed place(Die variable, SectionReader in) {
    int op = in.hasMore() ? in.u8() : Op.NOP;
    if (op == Op.ADDR || op == Op.ADDRX) {
      long address = op == Op.ADDR ? in.u64() : variable.unit().indexedAddress(in.uleb());
      return in.hasMore() ? null : new Placed(variable, address, false);
    } else if (Op.isFixedConstant(op)) {
      long offset = Op.readFixedConstant(op, in);
      int last = in.remaining() == 1 ? in.u8() : Op.NOP;
      boolean threadLocal = last == Op.FORM_TLS_ADDRESS || last == Op.GNU_PUSH_TLS_ADDRESS;
      return threadLocal ? new Placed(variable, offset, true) : null;
    }
    return null;
  }

  public List<StaticVariable> named(String name) {
    int scopeEnd = name.lastIndexOf("::");
    Map<Long, StaticVariable> byAddress = new TreeMap<>();
    for (Placed placed :
        byName.getOrDefault(scopeEnd < 0 ? name : name.substring(scopeEnd + 2), List.of())) {
      Malformed.salvage(
          () -> {
            String full = DieNames.qualified(placed.die, true);
            if (full != null && (full.equals(name) || full.endsWith("::" + name))) {
              Die type = placed.die.type();
              byAddress.putIfAbsent(
                  placed.address,
                  new StaticVariable(
                      full,
                      Types.nameOf(type, null),
                      placed.address,
                      Types.sizeOf(type, null),
                      placed.threadLocal));
            }
          });
    }
    return List.copyOf(byAddress.values());
  }
}
