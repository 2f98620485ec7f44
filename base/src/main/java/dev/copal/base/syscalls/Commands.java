package dev.copal.base.syscalls;

import static dev.copal.base.syscalls.Rules.NOTHING;
import static dev.copal.base.syscalls.Rules.UNKNOWN;

import java.util.HashMap;
import java.util.Map;
import java.util.function.ToLongFunction;

/**
 * The rule of a call that does different things according to a command argument, as {@code fcntl}
 * and {@code prctl} do. It holds a rule for each command.
 */
final class Commands implements Rule {
  private final ToLongFunction<Invocation> selector;
  private final Rule otherwise;
  private final Map<Long, Rule> rules = new HashMap<>();
  private final Map<String, Long> numbers = new HashMap<>();

  Commands(ToLongFunction<Invocation> selector, Rule otherwise) {
    this.selector = selector;
    this.otherwise = otherwise;
  }

  /** Selects by an {@code int} argument; a command with no row is unknown. */
  static Commands by(int argument) {
    return new Commands(call -> call.unsigned(argument), UNKNOWN);
  }

  /**
   * Adds a row.
   *
   * @param commands {@code NAME=number} pairs between spaces, which a test checks against the
   *     kernel's headers
   */
  Commands on(String commands, Rule rule) {
    for (String command : commands.strip().split("\\s+", -1)) {
      int equals = command.indexOf('=');
      Long number = Long.decode(command.substring(equals + 1));
      if (rules.put(number, rule) != null) {
        throw new IllegalStateException("two rows for " + command);
      }
      numbers.put(command.substring(0, equals), number);
    }
    return this;
  }

  Commands nothing(String commands) {
    return on(commands, NOTHING);
  }

  /** The number of each command here. */
  Map<String, Long> ownNumbers() {
    return Map.copyOf(numbers);
  }

  /** The number of each command here and in the tables that this one leads to directly. */
  Map<String, Long> numbers() {
    Map<String, Long> found = new HashMap<>(numbers);
    for (Rule rule : rules.values()) {
      if (rule instanceof Commands nested) {
        found.putAll(nested.numbers());
      }
    }
    return found;
  }

  @Override
  public Effect enter(Invocation call) {
    return rules.getOrDefault(selector.applyAsLong(call), otherwise).enter(call);
  }
}
