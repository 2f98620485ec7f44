package dev.copal.program.io;

import dev.copal.base.syscalls.BufferLayout;
import dev.copal.base.syscalls.SyscallFact.ReadsDescriptor;
import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.memory.Memory;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Says where the bytes that a system call read came from. The first question about a read goes
 * through all the system calls of the trace. Thread-safe.
 */
public final class ReadSources {
  private static final int LONGEST_PATH = 4096;

  /**
   * What one call read from.
   *
   * @param path by which the descriptor was opened, if the trace has that
   * @param channelRead leads to the calls that sent the bytes, if the descriptor is a pipe or a
   *     socket pair that was made in the trace
   */
  public record ReadSource(
      int descriptor, @Nullable String path, @Nullable ChannelRead channelRead) {}

  private final Recording recording;
  private @Nullable Map<Long, DescriptorHistory.FileRead> readsByTime;

  public ReadSources(Recording recording) {
    this.recording = recording;
  }

  /** Null if the call is not one that reads from a descriptor into memory. */
  public @Nullable ReadSource of(SystemCall call) {
    ReadsDescriptor fact = SystemCallFacts.find(call, ReadsDescriptor.class);
    if (fact == null || fact.layout() == BufferLayout.NO_MEMORY) {
      return null;
    }
    int descriptor = Buffers.source(call);
    DescriptorHistory.FileRead read = reads().get(call.time());
    SystemCall opener = read == null ? null : read.file().opener();
    if (read == null || opener == null) {
      return new ReadSource(descriptor, null, null);
    }
    Memory memory = recording.memory();
    Channel channel = read.file().in();
    return channel == null
        ? new ReadSource(descriptor, SystemCallFacts.path(memory, opener, LONGEST_PATH), null)
        : new ReadSource(
            descriptor,
            null,
            new ChannelRead(MemoryReader.of(memory), call, channel, read.position()));
  }

  private synchronized Map<Long, DescriptorHistory.FileRead> reads() {
    if (readsByTime == null) {
      readsByTime = DescriptorHistory.of(recording).finish();
    }
    return readsByTime;
  }
}
