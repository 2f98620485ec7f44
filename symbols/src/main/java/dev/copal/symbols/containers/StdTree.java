package dev.copal.symbols.containers;

import dev.copal.symbols.values.Value;
import java.util.function.LongFunction;
import java.util.stream.LongStream;

/** The ordered maps and sets, which are red-black trees. */
final class StdTree {
  /**
   * A node of libstdc++ has its colour, parent, left and right; one of libc++ its left, right,
   * parent and a byte of colour.
   */
  private static final int GNU_LEFT_AT = 16;

  private static final int GNU_LINKS = 32;
  private static final int LLVM_LINKS = 25;

  private final Value tree;
  private final boolean llvm;
  private final long count;
  private final long root;

  private StdTree(Value tree) {
    this.tree = tree;
    llvm = Innards.isLibcxx(tree);
    count = Innards.count(Innards.word(tree, "_M_node_count", "__pair3_", "__size_"));
    root = Innards.word(tree, "_M_parent", "__pair1_", "__end_node_");
  }

  static Contents map(Value map) {
    var tree = new StdTree(map);
    LongFunction<Contents.Entry> entry =
        Innards.entryAfter(tree.llvm ? LLVM_LINKS : GNU_LINKS, map);
    return new Contents.Entries(tree.count, () -> tree.nodes().mapToObj(entry));
  }

  static Contents set(Value set) {
    var tree = new StdTree(set);
    LongFunction<Value> element = Innards.elementAfter(tree.llvm ? LLVM_LINKS : GNU_LINKS, set);
    return Contents.Elements.linked(tree.count, () -> tree.nodes().mapToObj(element));
  }

  private LongStream nodes() {
    return Nodes.inOrder(tree, root, llvm ? 0 : GNU_LEFT_AT, count);
  }
}
