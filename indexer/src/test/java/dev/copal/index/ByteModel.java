package dev.copal.index;

import static dev.copal.trace.model.Mapping.PAGE_SIZE;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The oracle for memory: every byte carries the list of the accesses that it has had. */
final class ByteModel {
  /** An access, numbered in order. For a change to an object, only the time is compared. */
  record Touch(int number, long time, String text) {}

  record Cell(byte value, Touch touch, Cell earlier) {}

  /** One page of a space. Cells are by offset in the page; {@code written} is null until then. */
  private static final class Page {
    Mapping mapping;
    Map<Long, Cell> written;
    Map<Long, Cell> read = new HashMap<>();

    int object() {
      return mapping == null ? 0 : mapping.object();
    }

    boolean shared() {
      return mapping != null && mapping.shared();
    }

    Page copy() {
      Page copy = new Page();
      copy.mapping = mapping;
      copy.written = written == null ? null : new HashMap<>(written);
      copy.read = new HashMap<>(read);
      return copy;
    }
  }

  private record ObjectPage(int object, long offset, boolean write) {}

  private final Map<Integer, Map<Long, Page>> spaces = new HashMap<>();
  private final Map<ObjectPage, Map<Long, Cell>> objects = new HashMap<>();

  /** What an object starts as. */
  static byte contents(int object, long offset) {
    return object == 0 ? 0 : (byte) (object * 37L + offset * 11 + (offset >> 12));
  }

  void fork(int parent, int child) {
    pages(parent).forEach((address, page) -> pages(child).put(address, page.copy()));
  }

  Mapping mappingAt(int space, long address) {
    return page(space, address).mapping;
  }

  /** Null if nothing is there. */
  Byte value(int space, long address) {
    Page page = page(space, address);
    Cell cell = cell(space, address, true);
    if (cell != null) {
      return cell.value();
    }
    if (page.mapping == null) {
      return page.written == null ? null : (Byte) (byte) 0;
    }
    return contents(page.object(), page.mapping.offset() + address % PAGE_SIZE);
  }

  Cell cell(int space, long address, boolean write) {
    return cells(page(space, address), write).get(address % PAGE_SIZE);
  }

  void access(int space, long address, byte[] bytes, boolean write, Touch touch) {
    for (int i = 0; i < bytes.length; i++) {
      Page page = page(space, address + i);
      if (write && !page.shared() && page.written == null) {
        page.written = new HashMap<>(cells(page, true));
      }
    }
    for (int i = 0; i < bytes.length; i++) {
      push(cells(page(space, address + i), write), address + i, bytes[i], touch);
    }
  }

  void apply(int space, Change change, Touch touch) {
    switch (change) {
      case Change.Mapped(Mapping mapping) -> {
        for (long at : drop(space, mapping.start(), mapping.end())) {
          page(space, at).mapping = mapping.clip(at, at + PAGE_SIZE);
        }
      }
      case Change.Unmapped(long start, long end) -> drop(space, start, end);
      case Change.Discarded(long start, long end) -> {
        for (long at = start; at < end; at += PAGE_SIZE) {
          page(space, at).written = null;
          page(space, at).read.clear();
        }
      }
      case Change.Copied(long start, long end) -> {
        for (long at = start; at < end; at += PAGE_SIZE) {
          Page page = page(space, at);
          if (page.mapping != null && !page.shared() && page.written == null) {
            page.written = new HashMap<>(cells(page, true));
          }
        }
      }
      case Change.Protected(long start, long end, int protection) -> {
        for (long at = start; at < end; at += PAGE_SIZE) {
          Page page = page(space, at);
          page.mapping = page.mapping == null ? null : page.mapping.withProtection(protection);
        }
      }
      case Change.Moved(long start, long end, long to) -> {
        for (long at = start; at < end; at += PAGE_SIZE) {
          Page page = page(space, at);
          page.mapping = page.mapping == null ? null : page.mapping.movedBy(to - start);
          pages(space).put(at - start + to, pages(space).remove(at));
        }
      }
      case Change.ObjectWrite(int object, long start, long end, int source) -> {
        for (long at = start; at < end; at++) {
          push(objectCells(object, at & -PAGE_SIZE, true), at, contents(source, at), touch);
        }
      }
      default -> {}
    }
  }

  private static void push(Map<Long, Cell> cells, long address, byte value, Touch touch) {
    cells.compute(address % PAGE_SIZE, (_, earlier) -> new Cell(value, touch, earlier));
  }

  private Map<Long, Cell> cells(Page page, boolean write) {
    if (page.shared() || (write && page.written == null && page.object() != 0)) {
      return objectCells(page.object(), page.mapping.offset(), write);
    }
    if (write) {
      return page.written == null ? Map.of() : page.written;
    }
    return page.read;
  }

  private Map<Long, Cell> objectCells(int object, long offset, boolean write) {
    return objects.computeIfAbsent(new ObjectPage(object, offset, write), _ -> new HashMap<>());
  }

  private List<Long> drop(int space, long start, long end) {
    List<Long> dropped = new ArrayList<>();
    for (long at = start; at < end; at += PAGE_SIZE) {
      pages(space).remove(at);
      dropped.add(at);
    }
    return dropped;
  }

  private Page page(int space, long address) {
    return pages(space).computeIfAbsent(address & -PAGE_SIZE, _ -> new Page());
  }

  private Map<Long, Page> pages(int space) {
    return spaces.computeIfAbsent(space, _ -> new HashMap<>());
  }
}
