package dev.copal.program.names;

import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Which program a trace ran.
 *
 * @param id of the first executable
 * @param modules the id of each module but the runtime's, by name
 */
public record Build(String program, String id, Map<String, String> modules) {
  /** Why runs of the two cannot be compared, as in "different programs (ls and cat)". */
  public Optional<String> conflictWith(Build other) {
    if (!id.equals(other.id) && !program.equals(other.program)) {
      return Optional.of("different programs (" + program + " and " + other.program + ")");
    }
    return modules.keySet().stream()
        .filter(name -> other.modules.containsKey(name))
        .filter(name -> !Objects.equals(modules.get(name), other.modules.get(name)))
        .findFirst()
        .map(name -> "different builds of " + name);
  }
}
