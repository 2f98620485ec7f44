package dev.copal.index.tables;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A mask of bytes for each line, of as many pages as a limit allows. A row keeps a page's key. */
final class ExactPages {
  private static final long NO_ROOM = 0;

  private final int mostPages;
  private final List<long[]> pages = new ArrayList<>();

  ExactPages(int mostPages) {
    this.mostPages = mostPages;
  }

  /** The key of one more page. */
  long add() {
    if (pages.size() == mostPages) {
      return NO_ROOM;
    }
    pages.add(new long[Long.SIZE]);
    return pages.size();
  }

  /** Null if there was no room, and for the 0 of a new row. */
  long @Nullable [] of(long key) {
    return key == NO_ROOM ? null : pages.get((int) key - 1);
  }
}
