package dev.copal.trace.store;

import dev.copal.trace.model.Block;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;

/**
 * The order in which blocks ran, coded against predicted successors. Each run is one byte of {@code
 * choices}: 1 + its place among the blocks that have followed the previous one in this segment, or
 * 0 if it is not among the first 255 of them. Then {@code edges} names it: twice the distance back
 * from the newest block, or for a block new to the segment 1 + twice the zigzag difference between
 * its id and the previous run's. A path that repeats gives bytes that repeat, which zstd removes.
 */
public final class SequenceCodec {
  public static final int MOST_SUCCESSORS = 255;

  /** The blocks in the order of their first runs, and for each run its block's place among them. */
  @SuppressWarnings("ArrayRecordComponent")
  public record Sequence(Block[] blocks, int[] runs) {}

  private SequenceCodec() {}

  /** Names a block that is new to the segment. The first is coded against an id of 0. */
  public static void writeEdgeToNew(ByteWriter edges, int id, int previousId) {
    long difference = (long) id - previousId;
    edges.unsigned(((difference << 1) ^ (difference >> 63)) * 2 + 1);
  }

  /** Names a block that has run before, given how many others have had their first run since. */
  public static void writeEdgeToKnown(ByteWriter edges, int newerBlocks) {
    edges.unsigned(2L * newerBlocks);
  }

  public static Sequence unpack(byte[] choices, byte[] packedEdges, IntFunction<Block> blockById) {
    Graph graph = new Graph(packedEdges.length + 1);
    ByteReader edges = new ByteReader(packedEdges);
    List<Block> blocks = new ArrayList<>();
    int[] runs = new int[choices.length];
    for (int run = 0; run < runs.length; run++) {
      run = graph.follow(choices, runs, run);
      if (run < runs.length) {
        int choice = choices[run] & 0xff;
        runs[run] =
            choice != 0
                ? graph.catchUp(choice)
                : graph.add(readEdge(edges, blocks, graph.block(), blockById));
      }
    }
    return new Sequence(blocks.toArray(Block[]::new), runs);
  }

  private static int readEdge(
      ByteReader edges, List<Block> blocks, int previous, IntFunction<Block> blockById) {
    long edge = edges.unsigned();
    long number = edge >>> 1;
    if ((edge & 1) == 0) {
      if (number >= blocks.size()) {
        throw edges.malformed("an unknown block");
      }
      return blocks.size() - 1 - (int) number;
    }
    long difference = (number >>> 1) ^ -(number & 1);
    blocks.add(
        blockById.apply(
            Math.toIntExact(difference + (previous < 0 ? 0 : blocks.get(previous).id()))));
    return blocks.size() - 1;
  }

  /**
   * The edges that have been taken, laid out so that a run costs one load. A node is {@code | block
   * | count | the nodes that have followed it |}. One that is full is copied to a larger place, and
   * an edge to it is corrected when it turns out to lack a choice.
   */
  private static final class Graph {
    private static final int COUNT = 1;
    private static final int HEADER = 2;
    private static final int LEAST_ROOM = 2;

    /** By block plus one: its latest node. That of no block is the first. */
    private final int[] latest;

    private int[] nodes;
    private int used;
    private int node;

    /** Where the edge that led to the node is. */
    private int edge;

    Graph(int mostBlocks) {
      latest = new int[mostBlocks + 1];
      nodes = new int[(HEADER + LEAST_ROOM) * mostBlocks];
      edge = HEADER;
      node = place(-1, LEAST_ROOM);
    }

    int block() {
      return nodes[node];
    }

    /** Returns the first run whose edge the node does not have. */
    int follow(byte[] choices, int[] runs, int first) {
      int[] all = nodes;
      int at = node;
      int from = edge;
      int run = first;
      for (; run < runs.length; run++) {
        int choice = choices[run] & 0xff;
        if (choice == 0 || choice > all[at + COUNT]) {
          break;
        }
        from = at + COUNT + choice;
        at = all[from];
        runs[run] = all[at];
      }
      node = at;
      edge = from;
      return run;
    }

    /** Takes an edge that only the block's latest node has, and returns where it leads. */
    int catchUp(int choice) {
      int current = latest[block() + 1];
      if (choice > nodes[current + COUNT]) {
        throw new IllegalArgumentException("a run follows an edge that was never taken");
      }
      nodes[edge] = current;
      edge = current + COUNT + choice;
      node = nodes[edge];
      return block();
    }

    /** Takes a new edge to a block, and returns that. */
    int add(int block) {
      int from = latest[block() + 1];
      int count = nodes[from + COUNT];
      if (count >= LEAST_ROOM && count < MOST_SUCCESSORS && Integer.bitCount(count) == 1) {
        int larger = place(block(), 2 * count);
        System.arraycopy(nodes, from, nodes, larger, HEADER + count);
        from = larger;
      }
      node = latest[block + 1] != 0 ? latest[block + 1] : place(block, LEAST_ROOM);
      // The largest node has room for one more, which no choice names.
      edge = from + HEADER + count;
      nodes[edge] = node;
      nodes[from + COUNT] = Math.min(count + 1, MOST_SUCCESSORS);
      return block;
    }

    private int place(int block, int room) {
      if (nodes.length < used + HEADER + room) {
        nodes = Arrays.copyOf(nodes, 2 * (used + HEADER + room));
      }
      int start = used;
      nodes[start] = block;
      latest[block + 1] = start;
      used += HEADER + room;
      return start;
    }
  }
}
