package dev.copal.program.calls;

import dev.copal.trace.model.Block;
import dev.copal.trace.store.ByteReader;
import dev.copal.trace.store.ByteWriter;
import dev.copal.trace.store.ChangeCodec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A {@link CallIndex} as bytes: its frames, its boundaries, its callees, then its stretches.
 * Frames, calls and callees are numbered from 1 as they first appear, and 0 is none.
 */
final class CallIndexCodec {
  private CallIndexCodec() {}

  static byte[] pack(CallIndex index) {
    return new Writer().write(index);
  }

  static CallIndex unpack(byte[] bytes, IntFunction<Block> blocks) {
    return new Reader(new ByteReader(bytes), blocks).read();
  }

  private static final class Writer {
    private final ByteWriter out = new ByteWriter();
    private final IdentityHashMap<CallFrame, Integer> frames = new IdentityHashMap<>();
    private final Map<Call, Integer> calls = new HashMap<>();
    private final Map<Callee, Integer> callees = new HashMap<>();

    byte[] write(CallIndex index) {
      list(index.frames, this::frame);
      list(index.boundaries, this::boundary);
      list(index.callees, this::callee);
      list(index.unwatched, this::callee);
      list(index.stretches, out::blob);
      return out.toArray();
    }

    private void boundary(StackSnapshot boundary) {
      list(boundary.strands(), this::strand);
      out.unsigned(boundary.parked().size());
      for (var space : boundary.parked().entrySet()) {
        out.unsigned(space.getKey());
        list(space.getValue(), this::reference);
      }
    }

    private void strand(ThreadStack strand) {
      ChangeCodec.writeThread(out, strand.thread);
      reference(strand.top);
      transfer(strand.transfer);
      out.signed(strand.sp);
      out.signed(strand.leftSp);
    }

    private void frame(CallFrame frame) {
      out.text(frame.kind.name());
      reference(frame.parent);
      transfer(frame.entry);
      out.signed(frame.sp);
      call(frame.call);
      out.flag(frame.inherited);
      frames.put(frame, frames.size() + 1);
    }

    private void call(@Nullable Call call) {
      if (call == null) {
        out.unsigned(0);
      } else if (out.isFirstMention(calls, call)) {
        out.signed(call.time());
        ChangeCodec.writeThread(out, call.thread());
        callee(call.callee());
        out.signed(call.endTime());
        out.flag(call.returned());
        out.signed(call.result());
      }
    }

    private void callee(Callee callee) {
      if (out.isFirstMention(callees, callee)) {
        out.textOrNull(callee.name());
        out.signed(callee.pc());
      }
    }

    private void transfer(@Nullable Transfer transfer) {
      out.flag(transfer != null);
      if (transfer != null) {
        out.text(transfer.kind().name());
        out.unsigned(transfer.site() == null ? 0 : transfer.site().id() + 1);
        out.signed(transfer.time());
        out.signed(transfer.sp());
        out.signed(transfer.value());
        out.text(transfer.route().name());
        out.textOrNull(transfer.name());
        transfer(transfer.suspended());
      }
    }

    private void reference(@Nullable CallFrame frame) {
      out.unsigned(frame == null ? 0 : Objects.requireNonNull(frames.get(frame)));
    }

    private <T> void list(List<T> values, Consumer<T> write) {
      out.unsigned(values.size());
      values.forEach(write);
    }
  }

  private static final class Reader {
    private final ByteReader in;
    private final IntFunction<Block> blocks;
    private final List<CallFrame> frames = new ArrayList<>();
    private final List<Call> calls = new ArrayList<>();
    private final List<Callee> callees = new ArrayList<>();

    Reader(ByteReader in, IntFunction<Block> blocks) {
      this.in = in;
      this.blocks = blocks;
    }

    CallIndex read() {
      for (int left = in.count(); left > 0; left--) {
        frames.add(frame());
      }
      return new CallIndex(
          list(this::boundary), list(this::callee), list(this::callee), list(in::blob));
    }

    private StackSnapshot boundary() {
      List<ThreadStack> strands = list(this::strand);
      Map<Integer, List<CallFrame>> parked = new TreeMap<>();
      for (int left = in.count(); left > 0; left--) {
        parked.put(in.unsignedInt(), list(() -> Objects.requireNonNull(reference())));
      }
      return new StackSnapshot(strands, parked);
    }

    private ThreadStack strand() {
      ThreadStack strand = new ThreadStack(ChangeCodec.readThread(in));
      strand.top = reference();
      strand.transfer = transfer();
      strand.sp = in.signed();
      strand.leftSp = in.signed();
      return strand;
    }

    private CallFrame frame() {
      CallFrame.Kind kind = CallFrame.Kind.valueOf(in.text());
      CallFrame parent = reference();
      Transfer entry = Objects.requireNonNull(transfer());
      return new CallFrame(kind, parent, entry, in.signed(), call(), in.flag());
    }

    private @Nullable Call call() {
      int number = in.unsignedInt();
      if (number > calls.size()) {
        Call call = new Call(in.signed(), ChangeCodec.readThread(in), callee(), Call.NO_ARGUMENTS);
        call.end(in.signed(), in.flag(), in.signed());
        calls.add(call);
      }
      return number == 0 ? null : calls.get(number - 1);
    }

    private Callee callee() {
      return in.mentioned(callees, () -> new Callee(in.textOrNull(), in.signed()));
    }

    private @Nullable Transfer transfer() {
      if (!in.flag()) {
        return null;
      }
      Transfer.Kind kind = Transfer.Kind.valueOf(in.text());
      int site = in.unsignedInt();
      return new Transfer(
          kind,
          site == 0 ? null : blocks.apply(site - 1),
          in.signed(),
          in.signed(),
          in.signed(),
          Transfer.Route.valueOf(in.text()),
          in.textOrNull(),
          transfer());
    }

    private @Nullable CallFrame reference() {
      int number = in.unsignedInt();
      return number == 0 ? null : frames.get(number - 1);
    }

    private <T> List<T> list(Supplier<T> read) {
      List<T> values = new ArrayList<>();
      for (int left = in.count(); left > 0; left--) {
        values.add(read.get());
      }
      return values;
    }
  }
}
