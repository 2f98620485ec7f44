package dev.copal.symbols.types;

import dev.copal.symbols.dwarf.Declarations;
import dev.copal.symbols.dwarf.DieNames;
import dev.copal.symbols.dwarf.FixedPlace;
import dev.copal.symbols.elf.ElfFile;
import dev.copal.symbols.elf.Malformed;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Finds the variables that have a fixed address. */
public final class StaticVariables {
  private StaticVariables() {}

  public static List<StaticVariable> named(String name, Declarations declarations, ElfFile elf) {
    Map<Long, StaticVariable> byAddress = new TreeMap<>();
    declarations
        .anywhere(name)
        .forEach(
            die ->
                Malformed.salvage(
                    () -> {
                      FixedPlace place = FixedPlace.of(die);
                      String full = DieNames.qualified(die, true);
                      if (place != null
                          && (place.threadLocal() || isLoaded(place.address(), elf))
                          && full != null
                          && (full.equals(name) || full.endsWith("::" + name))) {
                        byAddress.putIfAbsent(
                            place.address(),
                            new StaticVariable(
                                full,
                                Types.of(die.type(), null),
                                place.address(),
                                place.threadLocal()));
                      }
                    }));
    return List.copyOf(byAddress.values());
  }

  /** A variable that the linker discarded has the address zero. */
  private static boolean isLoaded(long address, ElfFile elf) {
    return address != 0 && elf.segments().stream().anyMatch(segment -> segment.contains(address));
  }
}
