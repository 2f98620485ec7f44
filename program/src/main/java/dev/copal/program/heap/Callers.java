package dev.copal.program.heap;

import dev.copal.program.calls.Call;
import dev.copal.program.calls.CallFrame;
import dev.copal.program.names.OwnCode;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.trace.model.Block;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Finds the line that a programmer would say made or freed a block. */
final class Callers {
  /** A stream's buffer is libc's own, and would otherwise look like a leak by the first printf. */
  private static final String STREAM_BUFFER = "_IO_file_doallocate";

  /** It is in the executable and under every stack, but no one would say that it allocated. */
  private static final String ENTRY_POINT = "_start";

  private final Symbols symbols;
  private final Map<Integer, Optional<SourcePlace>> bySite = new ConcurrentHashMap<>();

  Callers(Symbols symbols) {
    this.symbols = symbols;
  }

  /** The first place outside the runtime, or the immediate caller if there is none. */
  SourcePlace of(CallFrame allocator) {
    CallFrame frame = isForStreamBuffer(allocator) ? null : allocator;
    for (; frame != null && frame.site() != null; frame = frame.parent()) {
      Block site = frame.site();
      Optional<SourcePlace> place = bySite.computeIfAbsent(site.id(), _ -> outsideRuntime(site));
      if (place.isPresent()) {
        return place.get();
      }
    }
    Block site = allocator.site();
    return site == null ? SourcePlace.UNKNOWN : symbols.of(site, site.instructionCount() - 1);
  }

  private static boolean isForStreamBuffer(CallFrame allocator) {
    CallFrame parent = allocator.parent();
    Call call = parent == null ? null : parent.call();
    return call != null && STREAM_BUFFER.equals(call.callee().name());
  }

  private Optional<SourcePlace> outsideRuntime(Block site) {
    if (OwnCode.isRuntime(symbols.moduleOf(site))) {
      return Optional.empty();
    }
    return symbols.frames(symbols.code(site, site.endPc() - 1)).stream()
        .filter(place -> place.isOwn() && !ENTRY_POINT.equals(place.function()))
        .findFirst();
  }
}
