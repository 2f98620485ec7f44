package dev.copal.dbt.guest;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.Mapping;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The translations that a code cache has of one mapped object, for checking them in a later run.
 */
public final class ObjectCode {
  /** A block can reach into the next page. */
  private static final int WINDOW = Mapping.PAGE_SIZE + CodeCache.LONGEST_BLOCK;

  /** The code that an address space has now. */
  public record Source(AddressSpace space, ChangeableCode changeableCode) {}

  private static final class Page {
    final List<CodeCache.PlacedBlock> blocks = new ArrayList<>();

    /** What all those blocks were found in, so that they need not be compared one by one again. */
    byte @Nullable [] checked;

    long checkedOffset;
  }

  /** The targets that are jumped to from outside the object. */
  final List<CodeCache.Target> entrances = new ArrayList<>();

  private final int object;
  private final Map<Long, Page> pages = new HashMap<>();

  ObjectCode(int object) {
    this.object = object;
  }

  void add(CodeCache.PlacedBlock placed) {
    Page page = pages.computeIfAbsent(placed.target().pc / Mapping.PAGE_SIZE, _ -> new Page());
    page.blocks.add(placed);
    page.checked = null;
  }

  /** Gives each translation whose code is not there any more, and forgets it. */
  void findChanged(Source source, Consumer<CodeCache.PlacedBlock> changed) {
    pages.forEach((number, page) -> check(number * Mapping.PAGE_SIZE, page, source, changed));
    pages.values().removeIf(page -> page.blocks.isEmpty());
  }

  private void check(
      long start, Page page, Source source, Consumer<CodeCache.PlacedBlock> changed) {
    Mapping mapping = source.space().mappings.at(start);
    long offset = mapping == null ? 0 : mapping.offsetOf(start);
    byte[] bytes =
        mapping == null
                || mapping.object() != object
                || !mapping.allows(Mapping.EXECUTE)
                || source.changeableCode().includes(mapping)
            ? new byte[0]
            : source.space().memory.read(start, (int) Math.min(WINDOW, mapping.end() - start));
    if (offset == page.checkedOffset && Arrays.equals(bytes, page.checked)) {
      return;
    }
    for (CodeCache.PlacedBlock placed : page.blocks) {
      if (placed.isLive() && !isIn(placed.translation().block(), start, offset, bytes)) {
        changed.accept(placed);
      }
    }
    page.blocks.removeIf(placed -> !placed.isLive());
    page.checked = bytes;
    page.checkedOffset = offset;
  }

  private static boolean isIn(Block block, long start, long offset, byte[] bytes) {
    int from = (int) (block.pc() - start);
    int to = (int) (block.endPc() - start);
    return from >= 0
        && to <= bytes.length
        && block.origin().offset() == offset + from
        && Arrays.equals(bytes, from, to, block.code(), 0, to - from);
  }
}
