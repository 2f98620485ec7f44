package dev.copal.dbt.memory;

import dev.copal.base.syscalls.GuestReader;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.trace.model.TraceSink;
import dev.copal.trace.store.Contents;
import java.util.Arrays;

/** Sends contents to the trace in chunks, leaving out those that are all zeros. */
final class ContentCopier {
  private static final byte[] ZEROS = new byte[Contents.LARGEST_CHUNK];

  private final TraceSink sink;
  private final TraceSink.Holding holding;
  private final int object;

  ContentCopier(TraceSink sink, TraceSink.Holding holding, int object) {
    this.sink = sink;
    this.holding = holding;
    this.object = object;
  }

  static boolean isZero(byte[] chunk) {
    return Arrays.equals(chunk, 0, chunk.length, ZEROS, 0, chunk.length);
  }

  /** Zeros too. */
  void whole(Descriptor file) {
    byte[] chunk = file.read(0, Contents.LARGEST_CHUNK);
    for (long offset = 0; chunk.length > 0; chunk = file.read(offset, Contents.LARGEST_CHUNK)) {
      sink.store(holding, object, offset, chunk);
      offset += chunk.length;
    }
  }

  /** Passes over holes, which a large sparse file is mostly made of. */
  void fromFile(Descriptor file, long start, long end) {
    for (long offset = file.nextData(start); offset < end; ) {
      long next = Math.min(end, offset + Contents.LARGEST_CHUNK);
      if (!from(file::read, offset, next)) {
        return;
      }
      offset = file.nextData(next);
    }
  }

  /** Returns false if the source ended first. */
  boolean from(GuestReader source, long start, long end) {
    for (long offset = start; offset < end; offset += Contents.LARGEST_CHUNK) {
      int wanted = (int) Math.min(end - offset, Contents.LARGEST_CHUNK);
      byte[] chunk = source.read(offset, wanted);
      if (!isZero(chunk)) {
        sink.store(holding, object, offset, chunk);
      }
      if (chunk.length < wanted) {
        return false;
      }
    }
    return true;
  }
}
