package dev.copal.index.lookup.memory;

import dev.copal.index.lookup.memory.AccessSearch.Found;
import dev.copal.index.lookup.memory.ByteAncestry.ObjectChange;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Comparator;
import java.util.Iterator;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Queue;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The accesses of a forward sweep, a segment at a time, merged with changes to objects. */
final class AccessIterator implements Iterator<Access> {
  private final AccessSearch.Sweep sweep;
  private final Queue<ObjectChange> changes;
  private final Function<ObjectChange, Found> asAccess;

  /** The rows of the present segment that are still to come, each with the span that found it. */
  private final TreeMap<Integer, Span> rows = new TreeMap<>();

  private @Nullable AccessLog log;

  AccessIterator(
      AccessSearch.Sweep sweep,
      Collection<ObjectChange> changes,
      Function<ObjectChange, Found> asAccess) {
    this.sweep = sweep;
    this.changes =
        new ArrayDeque<>(
            changes.stream().sorted(Comparator.comparingLong(ObjectChange::stamp)).toList());
    this.asAccess = asAccess;
  }

  @Override
  public boolean hasNext() {
    while (rows.isEmpty() && sweep.advance()) {
      AccessLog next = sweep.log();
      for (Span span : sweep.spans()) {
        next.walk(
            span,
            false,
            (row, _, _) -> {
              rows.putIfAbsent(row, span);
              return true;
            });
        sweep.resume(span);
      }
      log = next;
    }
    return !rows.isEmpty() || !changes.isEmpty();
  }

  @Override
  public Access next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    if (log == null
        || rows.isEmpty()
        || (!changes.isEmpty() && changes.element().stamp() < log.stamp(rows.firstKey()))) {
      return asAccess.apply(changes.remove()).access();
    }
    Map.Entry<Integer, Span> row = rows.pollFirstEntry();
    return log.access(row.getKey(), row.getValue().shift());
  }
}
