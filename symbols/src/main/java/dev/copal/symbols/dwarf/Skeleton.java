package dev.copal.symbols.dwarf;

import dev.copal.symbols.elf.Malformed;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a linked file says of a unit whose entries are elsewhere.
 *
 * @param id is the same in the split unit, and tells builds apart
 * @param name of the {@code .dwo} file, which may be relative to {@code directory}
 */
public record Skeleton(long id, String name, String directory) {
  private static final int AT_DWO_NAME = 0x76;
  private static final int AT_GNU_DWO_NAME = 0x2130;

  /** Names the files of some units in a few words. There must be one at least. */
  public static String describe(List<Skeleton> units) {
    return "the split DWARF in "
        + units.getFirst().name()
        + (units.size() > 1 ? " and " + (units.size() - 1) + " more" : "");
  }

  static Optional<Skeleton> of(Unit unit) {
    return Malformed.orElse(() -> Optional.ofNullable(read(unit)), Optional.empty());
  }

  private static @Nullable Skeleton read(Unit unit) {
    Die root = unit.root();
    Attribute link = root.own(unit.version() < 5 ? AT_GNU_DWO_NAME : AT_DWO_NAME);
    String name = link == null ? null : link.string();
    return name == null
        ? null
        : new Skeleton(
            unit.splitId(), name, Objects.requireNonNullElse(root.string(At.COMP_DIR), ""));
  }
}
