package dev.copal.program.calls;

import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.trace.model.Block;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Turns a thread's frames into lines. Each frame says where the function around it waits. */
final class Backtrace {
  private record Spot(
      long pc,
      long sp,
      @Nullable CodeAddress code,
      long time,
      boolean replaced,
      Map<Integer, Long> unwound) {}

  private final Symbols symbols;
  private final StartingFrames start;
  private final int space;
  private final long firstTime;
  private final List<StackFrame> lines = new ArrayList<>();

  Backtrace(Symbols symbols, StartingFrames start, int space, long firstTime) {
    this.start = start;
    this.firstTime = firstTime;
    this.symbols = symbols;
    this.space = space;
  }

  List<StackFrame> of(StackHistory.Position position, long pc, long sp, long time) {
    stopped(position.top(), position.transfer(), pc, sp, time, Map.of());
    for (CallFrame frame = position.top(); frame != null; frame = frame.parent) {
      Transfer entry = frame.entry;
      Block site = entry.site();
      if (frame.kind == CallFrame.Kind.SIGNAL) {
        lines.add(new StackFrame(StackFrame.BY_SIGNAL, null, 0));
        stopped(
            frame.parent,
            entry.suspended(),
            entry.value(),
            entry.sp(),
            entry.time(),
            start.registersAt(entry, space));
      } else if (site != null) {
        waiting(frame.parent, site, entry, frame.sp);
      } else if (frame.parent != null && frame.parent.call != null) {
        // A signal handler made up this call.
        String name = frame.parent.call.callee().name();
        lines.add(new StackFrame(SourcePlace.UNKNOWN.withFunction(name), null, 0));
      }
    }
    return lines;
  }

  /** An instruction that is about to run, which may be beyond the innermost frame. */
  private void stopped(
      @Nullable CallFrame top,
      @Nullable Transfer transfer,
      long pc,
      long sp,
      long time,
      Map<Integer, Long> unwound) {
    while (transfer != null && transfer.kind() == Transfer.Kind.RESUME) {
      transfer = transfer.suspended();
    }
    CodeAddress code = symbols.code(space, pc, Math.max(time, firstTime));
    Spot spot = new Spot(pc, sp, code, time, false, unwound);
    Block site = transfer == null ? null : transfer.site();
    if (transfer != null && site != null && hasLeft(transfer, site, code)) {
      // The callee has not run yet, so there is no call to name it.
      String called =
          transfer.name() != null || code == null
              ? transfer.name()
              : symbols.nameUsedBy(site, code).orElse(null);
      add(null, spot, called);
      waiting(top, site, transfer, transfer.sp());
    } else {
      add(top, spot);
    }
  }

  private boolean hasLeft(Transfer transfer, Block site, @Nullable CodeAddress now) {
    if (transfer.kind() != Transfer.Kind.JUMP || transfer.route() != Transfer.Route.DIRECT) {
      return true;
    }
    if (now == null) {
      return symbols.moduleOf(site) != null;
    }
    return now.file().isPlt(now.elfAddress());
  }

  private void waiting(@Nullable CallFrame frame, Block site, Transfer transfer, long calleeSp) {
    CodeAddress code = symbols.code(site, site.endPc() - 1);
    boolean pushed = transfer.kind() == Transfer.Kind.CALL;
    boolean replaced = transfer.kind() == Transfer.Kind.JUMP;
    long sp = pushed ? calleeSp + Long.BYTES : calleeSp;
    add(
        frame,
        new Spot(
            site.endPc(), sp, code, transfer.time(), replaced, start.registersAt(transfer, space)));
  }

  private void add(@Nullable CallFrame frame, Spot spot) {
    add(frame, spot, frame == null || frame.call == null ? null : frame.call.callee().name());
  }

  private void add(@Nullable CallFrame frame, Spot spot, @Nullable String called) {
    Call call = frame == null ? null : frame.call;

    CodeAddress code =
        spot.code() == null || called == null ? spot.code() : spot.code().inCallOf(called);
    var activation =
        new StackFrame.Activation(
            spot.pc(),
            spot.sp(),
            code,
            spot.time(),
            spot.replaced(),
            call == null ? OptionalLong.empty() : OptionalLong.of(call.time()),
            frame == null || frame.kind == CallFrame.Kind.SIGNAL
                ? OptionalLong.empty()
                : OptionalLong.of(frame.callerSp()),
            spot.unwound());
    List<SourcePlace> places = symbols.frames(code);
    for (int depth = 0; depth < places.size(); depth++) {
      SourcePlace place = places.get(depth);
      if (call != null
          && place.function() == null
          && place.module() != null
          && places.size() == 1) {
        place = place.withFunction(call.callee().name());
      }
      lines.add(new StackFrame(place, activation, depth));
    }
  }
}
