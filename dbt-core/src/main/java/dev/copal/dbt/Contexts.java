package dev.copal.dbt;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The contexts in which a function has been called, after Artemis (Fei and Midkiff, PLDI 2006). A
 * context is a call site with a summary of each of the function's inputs. Nothing in it depends on
 * where things were loaded, so it holds for later runs of the same build.
 *
 * @param builds a checksum of each file that has the function
 * @param sites for each call site and input, a summary for each kind of value that it has had
 */
public record Contexts(Set<String> builds, Map<String, List<Map<String, Contexts.Bits>>> sites) {
  /** The first value seen, and the bits in which any other has differed from it. */
  public record Bits(long first, long differed) {}

  /**
   * One input of a call.
   *
   * @param kind "number", which a null pointer is too, or what it points into: the heap, a stack,
   *     or a file by its name; "unread" for a field whose pointer was not followed
   * @param bits the number, or the place in the file; else 0
   */
  public record Value(String kind, long bits) {}

  public static Contexts empty() {
    return new Contexts(new TreeSet<>(), new TreeMap<>());
  }

  /** Takes in a call, and says whether its context was new. */
  public boolean learn(String site, List<Value> values) {
    boolean novel = !sites.containsKey(site);
    List<Map<String, Bits>> inputs = sites.computeIfAbsent(site, _ -> new ArrayList<>());
    for (int i = 0; i < values.size(); i++) {
      if (i == inputs.size()) {
        inputs.add(new TreeMap<>());
      }
      Value value = values.get(i);
      Bits known = inputs.get(i).get(value.kind());
      Bits widened =
          known == null
              ? new Bits(value.bits(), 0)
              : new Bits(known.first(), known.differed() | (known.first() ^ value.bits()));
      inputs.get(i).put(value.kind(), widened);
      novel |= !widened.equals(known);
    }
    return novel;
  }

  /** The summary that a value is part of, once it has been learnt. */
  public Bits summary(String site, int input, Value value) {
    return Objects.requireNonNull(
        Objects.requireNonNull(sites.get(site)).get(input).get(value.kind()));
  }
}
