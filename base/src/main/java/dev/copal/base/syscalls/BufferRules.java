package dev.copal.base.syscalls;

import static dev.copal.base.syscalls.Sizes.IOVEC;
import static dev.copal.base.syscalls.Sizes.PAGE;

import dev.copal.base.linux.Errno;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * The rules for the buffers that a read fills in order: a single one, or those of an iovec array.
 */
record BufferRules(List<ByteRange> parts) {
  private static final int UIO_MAXIOV = 1024;

  /** The largest piece that a pipe or socket copies and then leaves uncounted if it faults. */
  private static final int LARGEST_PIECE = 64 * 1024;

  /** O_DIRECT needs buffers that start and end on a sector. */
  private static final int SECTOR = 512;

  static BufferRules single(long address, long length) {
    return new BufferRules(List.of(new ByteRange(address, Outcome.transferable(length))));
  }

  static BufferRules vector(CallerMemory memory, long address, long count) {
    List<ByteRange> parts = new ArrayList<>();
    if (count > 0 && count <= UIO_MAXIOV) {
      ByteBuffer vector = memory.struct(address, (int) count * IOVEC);
      while (vector.hasRemaining()) {
        parts.add(new ByteRange(vector.getLong(), Outcome.transferable(vector.getLong())));
      }
    }
    return new BufferRules(parts);
  }

  /**
   * Reports {@code count} bytes, or every buffer if the call faulted. A socket that decrypts in
   * place has filled them too when it finds a message to be bad.
   */
  void report(Outcome out, long count) {
    if (out.faulted() || out.failedWith(Errno.EBADMSG)) {
      parts.forEach(part -> out.wrote(part.address(), part.length()));
    } else if (count > 0) {
      subrange(0, count).forEach(part -> out.wrote(part.address(), part.length()));
      reportUncounted(out, count);
    }
  }

  /**
   * The effect of a read from any kind of descriptor. With O_DIRECT the device stores whole blocks,
   * past the end of the file and so past the result, and it may store some before it fails.
   */
  Rule.Effect read(CallerMemory memory) {
    Rule.Effect counted =
        Rules.together(List.of(out -> report(out, out.result()), watchEdge(memory)));
    if (!parts.stream().allMatch(part -> (part.address() | part.length()) % SECTOR == 0)) {
      return counted;
    }
    Watched watched = watch(memory);
    return out -> {
      counted.exit(out);
      if (out.result() > 0 && !subrange(out.result(), 1).isEmpty()) {
        watched.reportChanges(out, out.result() + LARGEST_PIECE);
      } else if (out.failedWith(Errno.EIO)) {
        watched.reportChanges(out, MemoryBeforeCall.LIMIT);
      }
    };
  }

  /**
   * The effect for buffers that run into unwritable memory. A call that faults there may still
   * succeed, with a result that leaves out the piece that it partly copied. So the memory before
   * that edge is compared with what it was.
   */
  Rule.Effect watchEdge(CallerMemory memory) {
    long room = 0;
    for (ByteRange part : parts) {
      long writable = memory.writable(part.address(), part.length());
      room += writable;
      if (writable < part.length()) {
        long first = Math.max(0, room - LARGEST_PIECE);
        Watched edge = new BufferRules(subrange(first, room - first)).watch(memory);
        return out -> edge.reportChanges(out, LARGEST_PIECE);
      }
    }
    return _ -> {};
  }

  /**
   * Takes a copy of the buffers, for a call that returns a count whether or not it fills them,
   * depending on the descriptor. Use the result at the exit stop in place of {@link #report}.
   */
  Watched watch(CallerMemory memory) {
    List<ByteRange> watched = subrange(0, MemoryBeforeCall.LIMIT);
    return new Watched(
        this,
        watched.stream()
            .map(part -> new MemoryBeforeCall(memory, part.address(), part.length()))
            .toList());
  }

  /** Buffers that are reported only if they changed. */
  record Watched(BufferRules buffers, List<MemoryBeforeCall> snapshots) {
    void report(Outcome out, long count) {
      boolean unwatched =
          count > MemoryBeforeCall.LIMIT && !buffers.subrange(MemoryBeforeCall.LIMIT, 1).isEmpty();
      if (unwatched
          || out.faulted()
          || snapshots.stream()
              .anyMatch(s -> s.changedPrefix(out.memory(), MemoryBeforeCall.LIMIT) > 0)) {
        buffers.report(out, count);
      }
    }

    /** Reports each buffer through its last changed byte, among the first bytes of them all. */
    void reportChanges(Outcome out, long within) {
      List<ByteRange> reach = buffers.subrange(0, Math.min(within, MemoryBeforeCall.LIMIT));
      for (int i = 0; i < reach.size(); i++) {
        ByteRange part = reach.get(i);
        out.wrote(part.address(), snapshots.get(i).changedPrefix(out.memory(), part.length()));
      }
    }
  }

  /** The same as {@link #watchEdge}, for a hole that only reading finds, such as a guard page. */
  private void reportUncounted(Outcome out, long count) {
    List<ByteRange> piece = subrange(count, LARGEST_PIECE);
    for (int i = 0; i < piece.size(); i++) {
      ByteRange part = piece.get(i);
      long last = part.address() + part.length() - 1;
      long nextPage = (part.address() | (PAGE - 1)) + 1;
      boolean crosses = nextPage <= last;
      long reach;
      if (crosses && !out.memory().isReadable(nextPage)) {
        reach = nextPage - part.address();
      } else if ((crosses || i > 0) && !out.memory().isReadable(last)) {
        reach = part.length();
      } else {
        continue;
      }
      piece.subList(0, i).forEach(whole -> out.wrote(whole.address(), whole.length()));
      out.wrote(part.address(), reach);
      return;
    }
  }

  private List<ByteRange> subrange(long offset, long length) {
    List<ByteRange> subrange = new ArrayList<>();
    long start = 0;
    for (ByteRange part : parts) {
      long from = Math.max(offset - start, 0);
      long to = Math.min(offset + length - start, part.length());
      if (from < to) {
        subrange.add(new ByteRange(part.address() + from, to - from));
      }
      start += part.length();
    }
    return subrange;
  }
}
