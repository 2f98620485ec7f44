package dev.copal.base.syscalls;

import static dev.copal.base.syscalls.Rules.UNKNOWN;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** The rule of each system call. */
final class TableBuilder {
  private final Map<Integer, Rule> rules = new HashMap<>();

  void add(Rule rule, int... numbers) {
    for (int number : numbers) {
      if (rules.put(number, rule) != null) {
        throw new IllegalStateException("two rows for system call " + number);
      }
    }
  }

  Rule rule(int number) {
    return rules.getOrDefault(number, UNKNOWN);
  }

  Set<Integer> numbers() {
    return Set.copyOf(rules.keySet());
  }
}
