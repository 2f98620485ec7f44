package dev.copal.base.syscalls;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that the table knows of one system call: the rule for what it writes, and its facts. */
public final class SyscallRow {
  /** The row of a call that the table lacks. */
  static final SyscallRow UNKNOWN = new SyscallRow(Rules.UNKNOWN, List.of(), Long.BYTES);

  private final Rule rule;
  private final List<SyscallFact> facts;
  private final int pointerBytes;

  SyscallRow(Rule rule, List<SyscallFact> facts, int pointerBytes) {
    this.rule = rule;
    this.facts = facts;
    this.pointerBytes = pointerBytes;
  }

  SyscallRow with(SyscallFact fact) {
    return new SyscallRow(
        rule, Stream.concat(facts.stream(), Stream.of(fact)).toList(), pointerBytes);
  }

  Rule rule() {
    return rule;
  }

  /** The row of the i386 call of this name. Its facts are the same, but the rule does not fit. */
  SyscallRow forI386() {
    return new SyscallRow(Rules.UNKNOWN, facts, Integer.BYTES);
  }

  /** The size of a pointer or a {@code size_t} in the call's structures: 8, or 4 for i386. */
  public int pointerBytes() {
    return pointerBytes;
  }

  public boolean has(SyscallFact.Trait trait) {
    return facts.contains(trait);
  }

  /** The facts that hold for a call with these arguments. None of them is a {@code ForCommand}. */
  public List<SyscallFact> facts(long[] arguments) {
    List<SyscallFact> holding = new ArrayList<>(facts.size());
    for (SyscallFact fact : facts) {
      if (!(fact instanceof SyscallFact.ForCommand only)) {
        holding.add(fact);
      } else if ((int) arguments[only.argument()] == only.command()) {
        holding.add(only.fact());
      }
    }
    return holding;
  }

  /** The fact of one type that holds for a call with these arguments, if there is one. */
  public <T extends SyscallFact> @Nullable T find(Class<T> type, long[] arguments) {
    for (SyscallFact fact : facts(arguments)) {
      if (type.isInstance(fact)) {
        return type.cast(fact);
      }
    }
    return null;
  }
}
