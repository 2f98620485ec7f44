package dev.copal.sql.effects;

import dev.copal.index.lookup.Tick;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Timeline;
import dev.copal.x86.Disassembler;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Numbers the places that a segment's rows can come from: each instruction of each block, and then
 * the steps of the kernel as they are met. What is known of a site is worked out on first use.
 */
final class Sites {
  private static final long[] NOT_YET = {};

  private final Symbols symbols;
  private final CodeFilter filter;
  private final List<Tick> kernelSteps = new ArrayList<>();

  private Block[] blocks = {};
  private int[] firstSites = {};
  private long[] wanted = {};
  private long[] executionsWanted = {};
  private int instructionSites;
  private int[] blockNumbers = {};
  private long[] pcs = NOT_YET;
  private @Nullable SourcePlace[] knownPlaces = {};
  private @Nullable String[] knownTexts = {};

  Sites(Symbols symbols, CodeFilter filter) {
    this.symbols = symbols;
    this.filter = filter;
  }

  void open(Timeline timeline) {
    blocks = new Block[timeline.blockCount()];
    Arrays.setAll(blocks, timeline::block);
    firstSites = new int[blocks.length];
    wanted = new long[blocks.length];
    executionsWanted = new long[blocks.length];
    instructionSites = 0;
    for (int number = 0; number < blocks.length; number++) {
      firstSites[number] = instructionSites;
      instructionSites += blocks[number].instructionCount();
      wanted[number] = filter.matching(blocks[number]);
      executionsWanted[number] = blocks[number].ticks() == 0 ? 0 : wanted[number];
    }
    int capacity = instructionSites + timeline.eventCount();
    blockNumbers = new int[instructionSites];
    pcs = NOT_YET;
    knownPlaces = new SourcePlace[capacity];
    knownTexts = new String[instructionSites];
    kernelSteps.clear();
    for (int number = 0; number < blocks.length; number++) {
      int end = firstSites[number] + blocks[number].instructionCount();
      for (int site = firstSites[number]; site < end; site++) {
        blockNumbers[site] = number;
      }
    }
  }

  /** Whether any site may be unwanted. */
  boolean filters() {
    return filter.restricts();
  }

  int firstOf(int blockNumber) {
    return firstSites[blockNumber];
  }

  boolean isWanted(int blockNumber, int instruction) {
    return (wanted[blockNumber] >>> instruction & 1) != 0;
  }

  /** A bit for each wanted instruction that takes a tick. */
  long executionsWanted(int blockNumber) {
    return executionsWanted[blockNumber];
  }

  int addKernelStep(Tick step) {
    int site = instructionSites + kernelSteps.size();
    kernelSteps.add(step);
    return site;
  }

  boolean isKernel(int site) {
    return site >= instructionSites;
  }

  long pc(int site) {
    if (site >= pcs.length) {
      if (isKernel(site)) {
        return kernelSteps.get(site - instructionSites).pc();
      }
      pcs = new long[instructionSites];
      Arrays.setAll(pcs, each -> blockOf(each).pcOf(instructionOf(each)));
    }
    return pcs[site];
  }

  private Block blockOf(int site) {
    return blocks[blockNumbers[site]];
  }

  private int instructionOf(int site) {
    return site - firstSites[blockNumbers[site]];
  }

  SourcePlace place(int site) {
    SourcePlace place = knownPlaces[site];
    if (place == null) {
      place =
          isKernel(site)
              ? symbols.of(kernelSteps.get(site - instructionSites))
              : symbols.of(blockOf(site), instructionOf(site));
      knownPlaces[site] = place;
    }
    return place;
  }

  String instruction(int site) {
    String text = knownTexts[site];
    if (text == null) {
      text = Disassembler.text(blockOf(site).codeOf(instructionOf(site)), pc(site));
      knownTexts[site] = text;
    }
    return text;
  }
}
