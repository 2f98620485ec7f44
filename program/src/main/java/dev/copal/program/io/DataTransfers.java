package dev.copal.program.io;

import static dev.copal.program.io.SystemCallFacts.argument;
import static dev.copal.program.io.SystemCallFacts.resultOf;

import dev.copal.base.syscalls.SyscallFact.ReadsDescriptor;
import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The reads and writes of all descriptors. Thread-safe. */
public final class DataTransfers {
  /** With this flag a socket's read counts bytes that it does not store. */
  private static final int MSG_TRUNC = 0x20;

  private final Recording recording;
  private final OpenDescriptors descriptors;

  public DataTransfers(Recording recording, OpenDescriptors descriptors) {
    this.recording = recording;
    this.descriptors = descriptors;
  }

  /** Those that some calls made, in order. This reads nothing. */
  public static List<DataTransfer> of(List<SystemCall> calls) {
    List<DataTransfer> transfers = new ArrayList<>();
    for (SystemCall call : calls) {
      if (resultOf(call) < 0) {
        continue;
      }
      int source = Buffers.source(call);
      if (source >= 0) {
        transfers.add(new DataTransfer(call, source, false));
      }
      int destination = Buffers.destination(call);
      if (destination >= 0) {
        transfers.add(new DataTransfer(call, destination, true));
      }
    }
    return transfers;
  }

  public @Nullable String path(DataTransfer transfer) {
    DescriptorLife life = descriptors.usedBy(transfer.call(), transfer.descriptor());
    return life == null ? null : life.path();
  }

  /** The recorded command's stream that it was written to, if any. */
  public @Nullable StandardStream stream(DataTransfer transfer) {
    DescriptorLife life =
        transfer.isWrite() ? descriptors.usedBy(transfer.call(), transfer.descriptor()) : null;
    return life == null ? null : life.stream();
  }

  public long size(DataTransfer transfer) {
    return new Buffers(recording.memory()).byteCount(transfer.call(), resultOf(transfer.call()));
  }

  /** Null if they did not pass through memory, or the trace does not have them all. */
  public byte @Nullable [] bytes(DataTransfer transfer) {
    SystemCall call = transfer.call();
    ReadsDescriptor reads = SystemCallFacts.find(call, ReadsDescriptor.class);
    if (reads != null && (argument(call, reads.flags()) & MSG_TRUNC) != 0) {
      return null;
    }
    List<Write.Piece> pieces = new Buffers(recording.memory()).of(call, resultOf(call));
    long time =
        transfer.isWrite() ? Math.max(call.time(), recording.firstTime()) : call.endTime() + 1;
    byte[] bytes = Buffers.contents(recording.memory(), call.thread().space(), pieces, time);
    return bytes != null && bytes.length == size(transfer) ? bytes : null;
  }
}
