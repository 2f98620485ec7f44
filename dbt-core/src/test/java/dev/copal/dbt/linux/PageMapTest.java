package dev.copal.dbt.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.syscalls.Syscall;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class PageMapTest {
  private static final long PAGE = 4096;
  private static final int PAGES = 2000;
  private static final int MADV_NOHUGEPAGE = 15;

  /** More runs than one scan returns. Older kernels have only the second way. */
  @Test
  void bothWaysFindThePagesThatWereWritten() {
    long start = Libc.syscall(Syscall.MMAP, 0, PAGES * PAGE, 3, 0x22, -1, 0);
    Libc.syscall(Syscall.MADVISE, start, PAGES * PAGE, MADV_NOHUGEPAGE, 0);
    List<PageMap.PageRun> written = new ArrayList<>();
    for (long page = start; page < start + PAGES * PAGE; page += 4 * PAGE) {
      Libc.view(page, 2 * PAGE).fill((byte) 1);
      written.add(new PageMap.PageRun(page, page + 2 * PAGE, false));
    }
    try (PageMap map = PageMap.open((int) ProcessHandle.current().pid())) {
      assertThat(map.ownPages(start, start + PAGES * PAGE)).isEqualTo(written);
      assertThat(map.readEntries(start, start + PAGES * PAGE)).isEqualTo(written);
    } finally {
      Libc.syscall(Syscall.MUNMAP, start, PAGES * PAGE);
    }
  }
}
