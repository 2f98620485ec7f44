package dev.copal.diagnosis.shadow;

import dev.copal.trace.model.Block;
import dev.copal.trace.replay.RecipeStep;
import dev.copal.trace.replay.jit.ExecutableMemory;
import dev.copal.x86.flow.DecodedInstruction;
import dev.copal.x86.flow.FlowDecoder;
import org.jspecify.annotations.Nullable;

/**
 * A block with what the shadow needs to run it. Positions are indexes into {@link #steps}, with two
 * words to a step.
 */
public final class ShadowBlock {
  /** How far what some code does is held against the program. */
  public enum Scrutiny {
    /** The program's own, and the libraries that it brings. */
    PROGRAM,
    /** The language's libraries, which read past the ends of strings and know their own heap. */
    RUNTIME,
    /** The loader, generated code and Go. The shadow is only carried along. */
    NONE
  }

  final Block block;
  final Scrutiny scrutiny;

  /** Its recipe with the steps for the flags. */
  final long[] steps;

  /** The position of each instruction's first step, and last the end. */
  final int[] starts;

  /** For each instruction, the registers that it and those after it use. */
  final long[] registersFrom;

  /** By position. Most blocks have none. */
  @Nullable Note @Nullable [] notes;

  ExecutableMemory.@Nullable Code code;

  /** Where each instruction starts in the code. */
  int[] offsets = {};

  private final FlowDecoder decoder;
  private final @Nullable DecodedInstruction[] decoded;

  ShadowBlock(Block block, Scrutiny scrutiny, FlowDecoder decoder) {
    this.block = block;
    this.scrutiny = scrutiny;
    this.decoder = decoder;
    steps = block.recipe(true).steps;
    starts = new int[block.instructionCount() + 1];
    registersFrom = new long[starts.length];
    decoded = new DecodedInstruction[block.instructionCount()];
    for (int instruction = 1, at = 0; instruction < starts.length; instruction++) {
      while (at < steps.length && RecipeStep.instruction(steps[at]) < instruction) {
        at += 2;
      }
      starts[instruction] = at;
    }
  }

  public Block block() {
    return block;
  }

  public Scrutiny scrutiny() {
    return scrutiny;
  }

  @Nullable Note noteAt(int position) {
    return notes == null ? null : notes[position / 2];
  }

  void note(int position, Note note) {
    @Nullable Note[] all = notes != null ? notes : new Note[steps.length / 2];
    notes = all;
    all[position / 2] = note;
  }

  int sitesBefore(int position) {
    int sites = 0;
    for (int at = 0; at < position; at += 2) {
      sites += RecipeStep.sites(steps[at]);
    }
    return sites;
  }

  /** Null if the instruction cannot be decoded. */
  @Nullable DecodedInstruction decode(int instruction) {
    return decoder.decode(block.codeOf(instruction), block.pcOf(instruction));
  }

  /** Likewise, and it is kept. */
  @Nullable DecodedInstruction decoded(int instruction) {
    if (decoded[instruction] == null) {
      decoded[instruction] = decode(instruction);
    }
    return decoded[instruction];
  }

  /** Whether an instruction's results come from the log, rather than from its steps. */
  boolean isOpaque(int instruction) {
    for (int at = starts[instruction]; at < starts[instruction + 1]; at += 2) {
      if (noteAt(at) instanceof Note.Mixes) {
        return true;
      }
    }
    return false;
  }
}
