package dev.copal.symbols.containers;

import dev.copal.base.Cancellation;
import dev.copal.symbols.values.Value;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.LongStream;

/**
 * Walks linked nodes, and gives their addresses. A cycle, a wild link or an early end is {@link
 * Unavailable#corrupt}.
 */
final class Nodes {
  private final Value container;
  private final Set<Long> seen = new HashSet<>();
  private final Deque<Long> ancestors = new ArrayDeque<>();
  private long current;

  private Nodes(Value container) {
    this.container = container;
  }

  /** Of a list, each of whose nodes has the next one's address at an offset. */
  static LongStream inChain(Value container, long first, int nextAt, long count) {
    var nodes = new Nodes(container);
    return LongStream.range(0, count)
        .map(index -> nodes.visit(index == 0 ? first : nodes.link(nextAt)));
  }

  /** Of a binary tree, from left to right. A node's right link follows its left one. */
  static LongStream inOrder(Value container, long root, int leftAt, long count) {
    var nodes = new Nodes(container);
    return LongStream.range(0, count)
        .map(index -> nodes.leftmost(index == 0 ? root : nodes.link(leftAt + Long.BYTES), leftAt));
  }

  private long leftmost(long top, int leftAt) {
    for (long node = top; node != 0; node = link(leftAt)) {
      ancestors.push(visit(node));
    }
    Innards.require(!ancestors.isEmpty());
    current = ancestors.pop();
    return current;
  }

  private long link(int offset) {
    return Innards.wordAt(container, current + offset);
  }

  private long visit(long node) {
    Cancellation.check();
    long home = container.address().orElse(0);
    // A list's last node leads back to the container.
    Innards.require(seen.add(node) && Long.compareUnsigned(node - home, container.size()) >= 0);
    Innards.requireMapped(container, node, 1, Long.BYTES);
    current = node;
    return node;
  }
}
