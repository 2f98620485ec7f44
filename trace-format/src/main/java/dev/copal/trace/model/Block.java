package dev.copal.trace.model;

import dev.copal.trace.replay.Recipe;
import dev.copal.trace.replay.RecipeCodec;
import dev.copal.trace.store.ByteReader;
import dev.copal.trace.store.ByteWriter;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Instructions that run one after another, and the recipe for their effects. When a run ends early
 * at a fault, the instructions that did run are a block of their own.
 */
public final class Block {
  public static final int MOST_INSTRUCTIONS = 64;

  /** How control leaves a block's last instruction. */
  public enum Exit {
    NEXT,
    JUMP,
    BRANCH,
    INDIRECT_JUMP,
    CALL,
    INDIRECT_CALL,
    RETURN,
    SYSCALL,
    /** Some rounds of a {@code rep} instruction. They take no tick: the block that ends it does. */
    REPEAT
  }

  /**
   * Where code came from.
   *
   * @param object the {@link MemoryObject} mapped there, or {@link MemoryObject#NONE}
   * @param offset of the first instruction in that object
   */
  public record Origin(long pc, int object, long offset) {}

  private static final Exit[] EXITS = Exit.values();

  private final int id;
  private final Origin origin;
  private final byte[] code;
  private final byte[] lengths;
  private final Exit exit;
  private final int logWords;
  private final byte[] recipe;

  // Every segment asks for these of all its blocks, which would cost three more cache misses each.
  private final long pc;
  private final int size;
  private final int instructionCount;

  /** The journal that defines it, unless it is being recorded. */
  private final @Nullable Path file;

  private volatile @Nullable Recipe forMemory;
  private volatile @Nullable Recipe forRegisters;

  /**
   * Defines a block.
   *
   * @param lengths of each instruction in {@code code}
   * @param logWords how many words a run takes in the raw log: the id, its values, then padding
   * @param steps the recipe, as pairs of words: see {@code RecipeStep}
   */
  public Block(
      int id, Origin origin, byte[] code, byte[] lengths, Exit exit, int logWords, long[] steps) {
    this(id, origin, code, lengths, exit, logWords, RecipeCodec.pack(steps), null);
  }

  private Block(
      int id,
      Origin origin,
      byte[] code,
      byte[] lengths,
      Exit exit,
      int logWords,
      byte[] recipe,
      @Nullable Path file) {
    if (lengths.length == 0 || lengths.length > MOST_INSTRUCTIONS) {
      throw new IllegalArgumentException("a block of " + lengths.length + " instructions");
    }
    this.id = id;
    this.origin = origin;
    this.code = code;
    this.lengths = lengths;
    this.exit = exit;
    this.logWords = logWords;
    this.recipe = recipe;
    this.file = file;
    pc = origin.pc();
    size = code.length;
    instructionCount = lengths.length;
  }

  public int id() {
    return id;
  }

  public Origin origin() {
    return origin;
  }

  public long pc() {
    return pc;
  }

  /** The address after the last instruction. */
  public long endPc() {
    return pc + size;
  }

  public int instructionCount() {
    return instructionCount;
  }

  /** How far a run moves the clock: one tick for each instruction that it completes. */
  public int ticks() {
    return exit == Exit.REPEAT ? 0 : instructionCount;
  }

  public long pcOf(int instruction) {
    long address = pc;
    for (int i = 0; i < instruction; i++) {
      address += lengths[i];
    }
    return address;
  }

  public byte[] code() {
    return code.clone();
  }

  public byte[] codeOf(int instruction) {
    int start = (int) (pcOf(instruction) - pc());
    return Arrays.copyOfRange(code, start, start + lengths[instruction]);
  }

  public Exit exit() {
    return exit;
  }

  public int logWords() {
    return logWords;
  }

  /** The recipe, with or without its {@code RecipeStep#DETAIL}. */
  public Recipe recipe(boolean detail) {
    Recipe unpacked = detail ? forRegisters : forMemory;
    if (unpacked == null) {
      unpacked = new Recipe(steps(detail));
      if (detail) {
        forRegisters = unpacked;
      } else {
        forMemory = unpacked;
      }
    }
    return unpacked;
  }

  /** Likewise its steps alone, which are not kept. */
  public long[] steps(boolean detail) {
    try {
      return RecipeCodec.unpack(recipe, lengths.length, detail);
    } catch (IllegalArgumentException e) {
      throw file == null ? e : TraceException.damaged(file, e);
    }
  }

  /** Writes all but the id and the pc, which the journal's directory has. */
  public void write(ByteWriter out) {
    out.unsigned(origin.object());
    out.signed(origin.object() == MemoryObject.NONE ? 0 : origin.offset() - pc());
    out.unsigned(Arrays.asList(EXITS).indexOf(exit));
    out.blob(lengths);
    out.blob(code);
    out.blob(recipe);
  }

  public static Block read(Path file, ByteReader in, int id, long pc, long endPc) {
    int object = in.unsignedInt();
    long offset = pc + in.signed();
    Origin origin = new Origin(pc, object, object == MemoryObject.NONE ? 0 : offset);
    Exit exit = EXITS[in.unsignedInt()];
    byte[] lengths = in.blob();
    Block block = new Block(id, origin, in.blob(), lengths, exit, 0, in.blob(), file);
    boolean possible = block.endPc() == endPc && block.pcOf(lengths.length) == endPc;
    for (byte length : lengths) {
      possible &= length > 0;
    }
    if (!possible) {
      throw in.malformed("a block whose lengths do not add up");
    }
    return block;
  }
}
