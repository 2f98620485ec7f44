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
    Successors successors = new Successors(packedEdges.length + 1);
    ByteReader edges = new ByteReader(packedEdges);
    List<Block> blocks = new ArrayList<>();
    int[] runs = new int[choices.length];
    int previous = -1;
    for (int run = 0; run < runs.length; run++) {
      int choice = choices[run] & 0xff;
      int block;
      if (choice != 0) {
        block = successors.get(previous + 1, choice - 1);
      } else {
        block = readEdge(edges, blocks, previous, blockById);
        successors.add(previous + 1, block);
      }
      runs[run] = block;
      previous = block;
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
   * For each block, the blocks that have followed it. All lists are in one array, so that finding
   * one takes no branch that the CPU could mispredict.
   */
  private static final class Successors {
    /** For each block, where its list starts and how long it is. */
    private final int[] lists;

    private int[] all;
    private int used;

    Successors(int blocks) {
      lists = new int[2 * blocks];
      all = new int[2 * blocks];
    }

    int get(int block, int place) {
      if (place >= lists[2 * block + 1]) {
        throw new IllegalArgumentException("a run follows an edge that was never taken");
      }
      return all[lists[2 * block] + place];
    }

    /** A list has room for a power of two, and moves when that is full. */
    void add(int block, int successor) {
      int count = lists[2 * block + 1];
      if (count == MOST_SUCCESSORS) {
        return;
      } else if (count != 1 && Integer.bitCount(count) <= 1) {
        int room = Math.max(2, 2 * count);
        if (all.length < used + room) {
          all = Arrays.copyOf(all, 2 * (used + room));
        }
        System.arraycopy(all, lists[2 * block], all, used, count);
        lists[2 * block] = used;
        used += room;
      }
      all[lists[2 * block] + count] = successor;
      lists[2 * block + 1]++;
    }
  }
}
