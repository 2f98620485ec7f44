package dev.copal.dbt.memory;

import dev.copal.base.syscalls.ByteRange;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.PageNotes;
import dev.copal.dbt.guest.RangeSet;
import dev.copal.dbt.guest.Task;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import java.util.ArrayList;
import java.util.List;

/**
 * A page of a private mapping shows its file until it is copied. The trace sees that happen at the
 * first store, but the kernel also copies pages for {@code MAP_POPULATE}, {@code mlock}, a futex
 * and more, and throws copies away when the file is truncated. Rather than follow each cause, we
 * ask the page map whenever the file changes or could change.
 */
final class PrivateCopies {
  /** A larger mapping is scanned only after calls that map or lock, and not before every turn. */
  private static final long LARGEST_SCANNED_OFTEN = 16 << 20;

  private final RecorderContext context;

  PrivateCopies(RecorderContext context) {
    this.context = context;
  }

  /**
   * Brings every private mapping of part of an object up to date, for a change to that part.
   *
   * @param mayDiscard whether the change is of a kind that can throw copies away
   * @param changes those of the thread that makes it; other spaces get steps of their own
   */
  void beforeChange(
      Task task, int object, long start, long end, boolean mayDiscard, List<Change> changes) {
    for (AddressSpace space : context.tasks().spaces()) {
      List<Change> found = new ArrayList<>();
      for (Mapping mapping : space.mappings.all()) {
        if (mapping.object() != object || mapping.shared()) {
          continue;
        }
        long first = Math.max(start, mapping.offset()) & -Mapping.PAGE_SIZE;
        long last = Mapping.pages(Math.min(end, mapping.offsetOf(mapping.end())));
        if (first < last) {
          long toAddress = mapping.start() - mapping.offset();
          compare(space, first + toAddress, last + toAddress, mayDiscard, found);
        }
      }
      if (space.equals(task.space())) {
        changes.addAll(found);
      } else {
        log(space, found);
      }
    }
  }

  /**
   * Looks for copied pages of an object that has just got a writable shared mapping. From now on
   * any store may change the object.
   */
  void becameWritable(int object) {
    for (AddressSpace space : context.tasks().spaces()) {
      space.notes.mayFollowStores = true;
      List<Change> found = new ArrayList<>();
      for (Mapping mapping : space.mappings.all()) {
        if (mapping.object() == object && !mapping.shared()) {
          compare(space, mapping.start(), mapping.end(), false, found);
        }
      }
      log(space, found);
    }
  }

  /** Between turns: adds the new copies of objects that a store may change. */
  void findNew(AddressSpace space, List<Change> changes) {
    PageNotes notes = space.notes;
    if (notes.mayFollowStores) {
      notes.mayFollowStores = false;
      for (Mapping mapping : space.mappings.all()) {
        if (followsStores(mapping)) {
          notes.mayFollowStores = true;
          if (notes.remapped || mapping.end() - mapping.start() <= LARGEST_SCANNED_OFTEN) {
            compare(space, mapping.start(), mapping.end(), false, changes);
          }
        }
      }
    }
    notes.remapped = false;
  }

  boolean followsStores(Mapping mapping) {
    return !mapping.shared() && context.changeableCode().isWritable(mapping.object());
  }

  /** Logs changes to a space as a step of one of its threads. They must not concern mappings. */
  void log(AddressSpace space, List<Change> changes) {
    if (changes.isEmpty()) {
      return;
    }
    changes.forEach(space.notes::apply);
    context.tasks().all().stream()
        .filter(task -> task.hasSpace() && task.space().equals(space))
        .findFirst()
        .ifPresent(task -> context.log().step(task, task.pc(), changes));
  }

  private static void compare(
      AddressSpace space, long start, long end, boolean mayDiscard, List<Change> changes) {
    if (!space.memory.hasPageMap()) {
      return;
    }
    RangeSet copies = space.memory.privatePages(start, end);
    for (ByteRange copy : copies.all()) {
      for (ByteRange fresh : space.notes.copied.missing(copy.address(), copy.end())) {
        changes.add(new Change.Copied(fresh.address(), fresh.end()));
      }
    }
    if (mayDiscard) {
      copies
          .missing(start, end)
          .forEach(gone -> changes.add(new Change.Discarded(gone.address(), gone.end())));
    }
  }
}
