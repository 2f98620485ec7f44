package dev.copal.program.values;

import dev.copal.index.lookup.memory.Access;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.dwarf.expression.Location;
import dev.copal.symbols.eval.Evaluator;
import dev.copal.symbols.print.Leaf;
import dev.copal.symbols.print.ValuePrinter;
import dev.copal.symbols.values.Value;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What one write did to one member of an object. Its values are read when they are asked for. */
public final class MemberWrite {
  private final ThreadView view;
  private final History.Entry entry;
  private final Leaf leaf;
  private final long offset;

  private MemberWrite(ThreadView view, History.Entry entry, Leaf leaf, long offset) {
    this.view = view;
    this.entry = entry;
    this.leaf = leaf;
    this.offset = offset;
  }

  /** One for each member that a write touches. A write to padding alone has none. */
  static List<MemberWrite> of(ThreadView view, Value object, History.Entry entry) {
    long home = object.address().orElseThrow();
    long start = home + entry.write().address() - entry.watched();
    return Leaf.within(object, start, start + entry.write().size()).stream()
        .map(
            leaf -> new MemberWrite(view, entry, leaf, leaf.value().address().orElseThrow() - home))
        .filter(write -> !write.isBystander())
        .toList();
  }

  public Access write() {
    return entry.write();
  }

  /** As in {@code items[2].price}; null if the object has no members. */
  public @Nullable String member() {
    return leaf.path().isEmpty() ? null : leaf.path();
  }

  public String oldValue() {
    return ValuePrinter.print(value(false));
  }

  public String newValue() {
    return ValuePrinter.print(value(true));
  }

  /** The new value, if it is a number or a pointer. */
  public @Nullable Double number() {
    boolean numeric =
        EnumSet.of(Value.Kind.INTEGER, Value.Kind.REAL, Value.Kind.POINTER)
            .contains(leaf.value().kind());
    Number number = numeric ? Evaluator.number(value(true)) : null;
    return number != null ? number.doubleValue() : null;
  }

  /** Setting a bit field stores its neighbours again, as they were. */
  private boolean isBystander() {
    Access write = entry.write();
    return leaf.value().bitField() != null
        && Objects.equals(Evaluator.number(value(false)), Evaluator.number(value(true)))
        && !Arrays.equals(viewAt(write.time()).read(write.address(), write.size()), write.bytes());
  }

  private Value value(boolean after) {
    Access write = entry.write();
    Value member = leaf.value();
    ThreadView then = viewAt(write.time() + (after ? 1 : 0));
    EvaluationContext frame = then.executable().map(then::globalsOf).orElse(member.frame());
    long address = entry.watched() + offset;
    Long carried = after ? entry.newValue() : entry.oldValue();
    Location location = frame.memory(address);
    // These bytes are at hand, and need no look-up.
    if (carried != null) {
      location =
          new Location.Pending(address, Location.Bits.of(Variables.bytesOf(carried)).plus(offset));
    } else if (after
        && address >= write.address()
        && address + member.size() <= write.address() + write.size()) {
      int from = (int) (address - write.address());
      location =
          new Location.Pending(
              address,
              Location.Bits.of(
                  Arrays.copyOfRange(write.bytes(), from, from + (int) member.size())));
    }
    return new Value(member.type(), location, frame, member.bitField());
  }

  private ThreadView viewAt(long time) {
    return new ThreadView(view.recording(), view.symbols(), entry.write().tick().thread(), time);
  }
}
