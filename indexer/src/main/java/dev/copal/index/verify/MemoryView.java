package dev.copal.index.verify;

import static dev.copal.trace.model.Mapping.PAGE_SIZE;

import dev.copal.index.verify.PageStore.Page;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One address space of a {@link PageStore}, behind caches of the pages last read and written. */
final class MemoryView {
  static final int UNMAPPED = -1;

  private static final int ENTRIES = 1024;
  private static final int PAGE_BITS = Integer.numberOfTrailingZeros(PAGE_SIZE);
  private static final long NO_PAGE = Long.MAX_VALUE;
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private final PageStore store;

  /** Two for each entry: for reading, and for writing. */
  private final long[] numbers = new long[2 * ENTRIES];

  private final byte[][] pages = new byte[2 * ENTRIES][];
  private int space;

  /** Changes whenever code that has been checked may have. It is never 0. */
  long codeVersion;

  MemoryView(PageStore store) {
    this.store = store;
    forget();
  }

  void switchTo(int other) {
    if (other != space) {
      space = other;
      forget();
    }
  }

  /** Must follow any change to the store that does not go through this view. */
  void forget() {
    Arrays.fill(numbers, NO_PAGE);
    codeVersion++;
  }

  /**
   * Makes a write of up to 8 bytes, or finds that a read agrees, if that can be done at once.
   * Otherwise it does nothing and returns false.
   */
  boolean quickly(long address, int size, boolean write, long value) {
    long number = address >> PAGE_BITS;
    int entry = entryOf(number) + (write ? 1 : 0);
    int offset = (int) address & (PAGE_SIZE - 1);
    if (numbers[entry] != number || offset > PAGE_SIZE - Long.BYTES) {
      return false;
    }
    long held = (long) LONGS.get(pages[entry], offset);
    long difference = (held ^ value) & (-1L >>> -(size * Byte.SIZE));
    if (write) {
      LONGS.set(pages[entry], offset, held ^ difference);
      return true;
    }
    return difference == 0;
  }

  /** As on the CPU, every private page is copied before any byte is stored. */
  void write(long address, byte[] bytes, int size) {
    for (long page = (address | (PAGE_SIZE - 1)) + 1; page - address < size; page += PAGE_SIZE) {
      forWriting(page);
    }
    for (int done = 0; done < size; ) {
      int offset = (int) (address + done) & (PAGE_SIZE - 1);
      int part = Math.min(size - done, PAGE_SIZE - offset);
      System.arraycopy(bytes, done, forWriting(address + done), offset, part);
      done += part;
    }
  }

  boolean holds(long address, byte[] bytes, int size) {
    for (int done = 0; done < size; ) {
      int offset = (int) (address + done) & (PAGE_SIZE - 1);
      int part = Math.min(size - done, PAGE_SIZE - offset);
      byte[] page = forReading(address + done);
      if (page == null || !Arrays.equals(page, offset, offset + part, bytes, done, done + part)) {
        return false;
      }
      done += part;
    }
    return true;
  }

  /** A byte, zero-extended, or {@link #UNMAPPED}. */
  int byteAt(long address) {
    byte[] page = forReading(address);
    return page == null ? UNMAPPED : Byte.toUnsignedInt(page[(int) address & (PAGE_SIZE - 1)]);
  }

  /** Has later writes to the page of an address change {@link #codeVersion}. */
  void watchCode(long address) {
    Page page = store.forReading(space, address);
    if (page != null && !page.holdsCode) {
      page.holdsCode = true;
      Arrays.fill(numbers, NO_PAGE);
    }
  }

  private byte @Nullable [] forReading(long address) {
    long number = address >> PAGE_BITS;
    int entry = entryOf(number);
    if (numbers[entry] != number) {
      Page page = store.forReading(space, address);
      if (page == null) {
        return null;
      }
      numbers[entry] = number;
      pages[entry] = page.bytes;
    }
    return pages[entry];
  }

  private byte[] forWriting(long address) {
    long number = address >> PAGE_BITS;
    int entry = entryOf(number);
    if (numbers[entry + 1] == number) {
      return pages[entry + 1];
    }
    Page page = store.forWriting(space, address);
    numbers[entry] = number;
    pages[entry] = page.bytes;
    if (page.holdsCode) {
      // Whatever runs from it next is checked again, and so watches it again.
      page.holdsCode = false;
      codeVersion++;
    }
    numbers[entry + 1] = number;
    pages[entry + 1] = page.bytes;
    return page.bytes;
  }

  private static int entryOf(long number) {
    return 2 * ((int) (number ^ (number >> 10)) & (ENTRIES - 1));
  }
}
