package dev.copal.base.syscalls;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Collects the rows of the table, by the numbers of their calls. */
final class TableBuilder {
  private final Map<Integer, SyscallRow> rows = new HashMap<>();

  /** Adds calls of which there is nothing to say but what they write. */
  void add(Rule rule, int... numbers) {
    add(rule, List.of(), numbers);
  }

  void add(Rule rule, SyscallFact fact, int... numbers) {
    add(rule, List.of(fact), numbers);
  }

  void add(Rule rule, List<SyscallFact> facts, int... numbers) {
    SyscallRow row = new SyscallRow(rule, facts, Long.BYTES);
    for (int number : numbers) {
      if (rows.put(number, row) != null) {
        throw new IllegalStateException("two rows for system call " + number);
      }
    }
  }

  /** Gives one more fact to calls that have their rows. */
  void also(SyscallFact fact, int... numbers) {
    for (int number : numbers) {
      rows.put(number, Objects.requireNonNull(rows.get(number)).with(fact));
    }
  }

  SyscallRow row(int number) {
    return rows.getOrDefault(number, SyscallRow.UNKNOWN);
  }

  Set<Integer> numbers() {
    return Set.copyOf(rows.keySet());
  }
}
