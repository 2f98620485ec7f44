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
  private static final int MOST_SUCCESSORS = 255;
  private static final int[] NO_SUCCESSORS = {};

  /** A sequence in both forms. */
  @SuppressWarnings("ArrayRecordComponent")
  public record Sequence(Block[] blocks, int[] runs, int runCount, byte[] choices, byte[] edges) {}

  private SequenceCodec() {}

  /** Codes a sequence of block numbers that are given out in the order of first appearance. */
  public static Sequence pack(Block[] blocks, int[] runs, int runCount) {
    Successors successors = new Successors(blocks.length + 1);
    byte[] choices = new byte[runCount];
    ByteWriter edges = new ByteWriter(4 * blocks.length + 16);
    int seen = 0;
    int previous = -1;
    for (int run = 0; run < runCount; run++) {
      int block = runs[run];
      int place = successors.find(previous + 1, block);
      if (place >= 0) {
        choices[run] = (byte) (place + 1);
      } else {
        if (block == seen) {
          long difference = (long) blocks[block].id() - (previous < 0 ? 0 : blocks[previous].id());
          edges.unsigned(((difference << 1) ^ (difference >> 63)) * 2 + 1);
          seen++;
        } else {
          edges.unsigned((seen - 1L - block) * 2);
        }
        successors.add(previous + 1, block);
      }
      previous = block;
    }
    return new Sequence(blocks, runs, runCount, choices, edges.toArray());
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
    return new Sequence(blocks.toArray(Block[]::new), runs, runs.length, choices, packedEdges);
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

  /** For each block, the blocks that have followed it. Most have no more than two. */
  private static final class Successors {
    private static final int HINT_MULTIPLIER = 2531;

    /** By a hash of both blocks, where a search last ended: returns have hundreds of successors. */
    private final byte[] hints = new byte[1 << 15];

    private final int[] firstTwo;
    private final int[][] others;

    Successors(int blocks) {
      firstTwo = new int[2 * blocks];
      Arrays.fill(firstTwo, -1);
      others = new int[blocks][];
      Arrays.fill(others, NO_SUCCESSORS);
    }

    int get(int block, int place) {
      return place < 2 ? firstTwo[2 * block + place] : others[block][place - 2];
    }

    int find(int block, int successor) {
      // Without a branch, which would be as unpredictable as the guest's was.
      int difference = firstTwo[2 * block] ^ successor;
      int place = (difference | -difference) >>> 31;
      if (firstTwo[2 * block + place] == successor) {
        return place;
      }
      int[] rest = others[block];
      int hint = (block * HINT_MULTIPLIER + successor) & (hints.length - 1);
      int hinted = hints[hint] & 0xff;
      if (hinted < rest.length && rest[hinted] == successor) {
        return hinted + 2;
      }
      for (int i = 0; i < rest.length; i++) {
        if (rest[i] == successor) {
          hints[hint] = (byte) i;
          return i + 2;
        }
      }
      return -1;
    }

    void add(int block, int successor) {
      if (firstTwo[2 * block] < 0) {
        firstTwo[2 * block] = successor;
      } else if (firstTwo[2 * block + 1] < 0) {
        firstTwo[2 * block + 1] = successor;
      } else if (others[block].length < MOST_SUCCESSORS - 2) {
        int count = others[block].length;
        others[block] = Arrays.copyOf(others[block], count + 1);
        others[block][count] = successor;
      }
    }
  }
}
