package dev.copal.rerun.rebuilt;

import dev.copal.base.ByteString;
import dev.copal.base.syscalls.BufferLayout;
import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.program.io.Buffers;
import dev.copal.program.io.DescriptorLife;
import dev.copal.program.io.StandardStream;
import dev.copal.rerun.Request;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Shows what the new run prints. What it writes elsewhere goes nowhere, and is compared with the
 * recorded bytes, however those were cut into calls.
 */
final class Outputs {
  /** The recorded bytes of one descriptor that the new run has yet to write. */
  private final class Expected {
    private final Iterator<SystemCall> writes;
    private ByteString piece = ByteString.EMPTY;
    private long offset;
    private boolean differs;

    Expected(List<SystemCall> writes) {
      this.writes = writes.iterator();
    }

    /** Passes as many of some bytes as are the recorded ones, and says how many that is. */
    int agreeWith(ByteString bytes) {
      int done = 0;
      while (!differs && done < bytes.size()) {
        if (piece.isEmpty() && writes.hasNext()) {
          Request write = Request.recorded(recording, writes.next());
          piece = write.sent(write.result());
        }
        int mismatch = piece.mismatch(bytes.slice(done));
        int same = mismatch < 0 ? piece.size() : mismatch;
        differs = same == 0;
        piece = piece.slice(same);
        done += same;
      }
      offset += done;
      return done;
    }

    boolean hasMore() {
      return !differs && (!piece.isEmpty() || writes.hasNext());
    }
  }

  private final Recording recording;
  private final Script script;
  private final RebuiltReplay.Listener listener;
  private final Remarks remarks;
  private final Map<DescriptorLife, Expected> expected = new HashMap<>();

  Outputs(Recording recording, Script script, RebuiltReplay.Listener listener, Remarks remarks) {
    this.recording = recording;
    this.script = script;
    this.listener = listener;
    this.remarks = remarks;
  }

  /**
   * Takes the bytes of a {@link CallRole#OUTPUT} call. {@code who} names the writer and its place.
   */
  void write(DescriptorLife life, ByteString bytes, Supplier<String> who) {
    if (life.stream() != null) {
      listener.print(life.stream(), bytes);
      return;
    }
    Expected stream = expectedOf(life);
    int same = stream.agreeWith(bytes);
    if (stream.differs) {
      // Whoever has added a printf wants to see it, also where the output was redirected.
      boolean shown = CallRole.isStandardOutput(life.number());
      remarks.once(
          life,
          () ->
              "%s, writes other bytes to %s from byte %d on; %s"
                  .formatted(
                      who.get(),
                      nameOf(life),
                      stream.offset,
                      (shown ? "they are shown here, and " : "")
                          + "whoever reads there gets the recorded ones"));
      if (shown) {
        listener.print(StandardStream.STDERR, bytes.slice(same));
      }
    }
  }

  /** Takes the bytes of a {@link CallRole#MATCHED} call that writes to a descriptor. */
  void send(DescriptorLife life, Request recorded, Request live, Supplier<String> who) {
    BufferLayout layout = Buffers.layoutOf(live.call());
    long size = layout == BufferLayout.MESSAGES ? Long.MAX_VALUE : recorded.result();
    if (life.stream() != null && layout == BufferLayout.NO_MEMORY) {
      remarks.once(
          "copied",
          () ->
              "%s, prints with %s, whose bytes no recording has".formatted(who.get(), live.name()));
    } else if (life.stream() != null) {
      listener.print(life.stream(), live.sent(size));
    } else {
      int mismatch = live.sent(size).mismatch(recorded.sent(size));
      if (mismatch >= 0 && CallRole.isSocket(life)) {
        // The recorded reply would be one to another question.
        throw new Mismatch("sends other bytes than it did, from byte %d on".formatted(mismatch));
      } else if (mismatch >= 0) {
        remarks.once(
            life,
            () ->
                "%s, writes other bytes to %s; whoever reads there gets the recorded ones"
                    .formatted(who.get(), nameOf(life)));
      }
    }
  }

  /** Once the run has ended by itself. */
  void tellWhatIsMissing() {
    for (DescriptorLife life : script.writes().keySet()) {
      Expected stream = expectedOf(life);
      if (stream.hasMore()) {
        remarks.once(
            life,
            () ->
                "the program wrote only the first %d of the recorded bytes to %s"
                    .formatted(stream.offset, nameOf(life)));
      }
    }
  }

  private Expected expectedOf(DescriptorLife life) {
    return expected.computeIfAbsent(
        life, _ -> new Expected(script.writes().getOrDefault(life, List.of())));
  }

  private static String nameOf(DescriptorLife life) {
    return life.path() == null ? "descriptor " + life.number() : life.path();
  }
}
