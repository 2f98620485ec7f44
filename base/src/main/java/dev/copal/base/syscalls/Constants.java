package dev.copal.base.syscalls;

import dev.copal.base.Resources;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * A set of names for a number, from {@code constants.txt}: flags, or a choice of one. Immutable.
 */
public final class Constants {
  /** A name holds if the bits of the mask have this value. */
  record Entry(String name, long value, long mask) {}

  private static final long ALL_BITS = -1;

  static final Map<String, Constants> SETS = read();

  final List<Entry> entries;

  private Constants(List<Entry> entries) {
    this.entries = entries;
  }

  public static Constants named(String set) {
    return Objects.requireNonNull(SETS.get(set), set);
  }

  static Constants choiceOf(Map<String, Long> numbers) {
    return new Constants(
        new TreeMap<>(numbers)
            .entrySet().stream()
                .map(each -> new Entry(each.getKey(), each.getValue(), ALL_BITS))
                .toList());
  }

  /** The names that a number has. Last come the bits that have none, in hex. */
  public List<String> namesOf(long number) {
    List<String> names = new ArrayList<>();
    long named = 0;
    for (Entry entry : entries) {
      if ((number & entry.mask) == entry.value && (named & entry.mask) == 0) {
        names.add(entry.name);
        named |= entry.mask;
      }
    }
    if ((number & ~named) != 0) {
      names.add("0x" + Long.toHexString(number & ~named));
    }
    return names;
  }

  /** As in {@code O_RDONLY|O_CLOEXEC}. */
  public String text(long number) {
    List<String> names = namesOf(number);
    return names.isEmpty() ? "0" : String.join("|", names);
  }

  private static Map<String, Constants> read() {
    Map<String, Constants> sets = new HashMap<>();
    String text = Resources.text(Constants.class, "constants.txt").replaceAll("#.*", "").strip();
    for (String set : text.split("\\n+(?=\\S)", -1)) {
      List<String> words = List.of(set.split("\\s+", -1));
      boolean choice = words.getFirst().equals("choice");
      sets.put(
          words.get(1),
          new Constants(words.stream().skip(2).map(word -> entry(word, choice)).toList()));
    }
    return sets;
  }

  private static Entry entry(String word, boolean choice) {
    String[] parts = word.split("[=/]", -1);
    long value = Long.decode(parts[1]);
    if (parts.length > 2) {
      return new Entry(parts[0], value, Long.decode(parts[2]));
    }
    return new Entry(parts[0], value, choice || value == 0 ? ALL_BITS : value);
  }
}
