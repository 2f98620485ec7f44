package dev.copal.program.origin;

import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.program.io.Buffers;
import dev.copal.program.io.ChannelRead;
import dev.copal.program.io.ReadSources;
import java.util.function.Function;

/**
 * Gives the source of the bytes that a system call stored. Bytes from a pipe or a socket pair lead
 * on to the memory of the process that sent them. Thread-safe.
 */
final class Pipes {
  private final ReadSources sources;

  Pipes(Recording recording) {
    sources = new ReadSources(recording);
  }

  /** The source of each byte of memory that a call wrote. */
  Function<Cell, Source> writtenBy(SystemCall call) {
    String name = call.entry().name();
    ReadSources.ReadSource source = sources.of(call);
    if (source == null) {
      return _ -> new Source.End(OriginStep.Kind.SYSCALL, name);
    }
    String note = name + " from descriptor " + source.descriptor();
    ChannelRead read = source.channelRead();
    if (read == null) {
      String path = source.path() == null ? "" : " (" + source.path() + ")";
      return _ -> new Source.End(OriginStep.Kind.SYSCALL, note + path);
    }
    return cell -> received(read, cell.position(), note);
  }

  private static Source received(ChannelRead read, long address, String note) {
    ChannelRead.Sender sender = read.senderOf(address);
    if (sender == null) {
      String why = read.filled(address) ? "; no recorded write matches these bytes" : "";
      return new Source.End(OriginStep.Kind.SYSCALL, note + why);
    }
    SystemCall send = sender.call();
    String sendNote = send.entry().name() + " to descriptor " + Buffers.destination(send);
    return new Source.Received(
        Cell.ofMemory(send.thread().space(), sender.address()), send.time(), note, sendNote);
  }
}
