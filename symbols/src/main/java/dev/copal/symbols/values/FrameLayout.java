package dev.copal.symbols.values;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Attribute;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.dwarf.expression.Op;
import dev.copal.symbols.elf.Malformed;
import dev.copal.symbols.elf.SectionReader;
import dev.copal.symbols.types.Types;
import dev.copal.symbols.unwind.CfaRule;
import java.util.HashSet;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The variables that have a fixed place in a function's frame, those of inlined calls included. */
public final class FrameLayout {
  /**
   * A variable's place. Where several share one, it is the largest.
   *
   * @param offset from the canonical frame address
   * @param outermost whether it is declared at the top level of the function
   */
  public record Slot(String name, long offset, long size, boolean array, boolean outermost) {}

  private final NavigableMap<Long, Slot> slots = new TreeMap<>();

  /**
   * The places of variables whose types are described elsewhere, and which may be the largest
   * there.
   */
  private final Set<Long> unsized = new HashSet<>();

  /** {@code rule} is that of the function's body. */
  public FrameLayout(Die function, CfaRule.RegisterOffset rule) {
    Malformed.salvage(
        () -> frameBase(function, rule).ifPresent(base -> collect(function, base, true)));
  }

  public @Nullable Slot startingAt(long offset) {
    return unsized.contains(offset) ? null : slots.get(offset);
  }

  /** The nearest one that starts below an offset. */
  public @Nullable Slot below(long offset) {
    Long start = slots.lowerKey(offset);
    return start == null ? null : slots.get(start);
  }

  /** Where the next variable above an offset starts, or else the return address. */
  public long nextStart(long offset) {
    return Math.min(Objects.requireNonNullElse(slots.higherKey(offset), 0L), -Long.BYTES);
  }

  private static OptionalLong frameBase(Die function, CfaRule.RegisterOffset rule) {
    Attribute base = function.own(At.FRAME_BASE);
    int op =
        base == null || !base.isBlock() || base.block().remaining() != 1
            ? Op.NOP
            : base.block().u8();
    return op == Op.CALL_FRAME_CFA
        ? OptionalLong.of(0)
        : op == Op.REG0 + rule.register() ? OptionalLong.of(-rule.offset()) : OptionalLong.empty();
  }

  private void collect(Die scope, long base, boolean outermost) {
    for (Die child : scope.children()) {
      switch (child.tag()) {
        case Tag.VARIABLE, Tag.FORMAL_PARAMETER -> add(child, base, outermost);
        case Tag.LEXICAL_BLOCK, Tag.INLINED_SUBROUTINE -> collect(child, base, false);
        default -> {}
      }
    }
  }

  private void add(Die variable, long base, boolean outermost) {
    Attribute location = variable.own(At.LOCATION);
    SectionReader in = location == null || !location.isBlock() ? null : location.block();
    if (in == null || !in.hasMore() || in.u8() != Op.FBREG) {
      return;
    }
    long offset = base + in.sleb();
    long size = in.hasMore() ? 0 : Types.sizeOf(variable.type(), null);
    if (size <= 0) {
      unsized.add(offset);
    } else {
      var slot =
          new Slot(
              Objects.requireNonNullElse(variable.name(), "a temporary"),
              offset,
              size,
              Types.is(variable.type(), Tag.ARRAY_TYPE),
              outermost);
      slots.merge(offset, slot, (one, other) -> other.size > one.size ? other : one);
    }
  }
}
