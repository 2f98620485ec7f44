package dev.copal.base.syscalls;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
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

  SyscallRow row(int number) {
    return rows.getOrDefault(number, SyscallRow.UNKNOWN);
  }

  Set<Integer> numbers() {
    return Set.copyOf(rows.keySet());
  }
}
