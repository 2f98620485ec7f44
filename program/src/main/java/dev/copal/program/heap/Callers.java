package dev.copal.program.heap;

import dev.copal.program.calls.Call;
import dev.copal.program.calls.CallFrame;
import dev.copal.program.calls.Calls;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.OwnCode;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.symbols.dwarf.FunctionScope;
import dev.copal.trace.model.Block;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Finds the line that a programmer would say made or freed a block. */
final class Callers {
  /** A stream's buffer is libc's own, and would otherwise look like a leak by the first printf. */
  private static final String STREAM_BUFFER = "_IO_file_doallocate";

  /** It is in the executable and under every stack, but no one would say that it allocated. */
  private static final String ENTRY_POINT = "_start";

  private record Candidate(SourcePlace place, Wrappers.Kind kind) {}

  private final Symbols symbols;
  private final Calls calls;
  private final Map<Integer, List<Candidate>> bySite = new ConcurrentHashMap<>();

  Callers(Symbols symbols, Calls calls) {
    this.calls = calls;
    this.symbols = symbols;
  }

  /**
   * The first place outside the runtime and the {@link Wrappers}. Failing that it is the first
   * wrapper, or else the immediate caller.
   *
   * @param address of the block that was made, or 0
   */
  SourcePlace of(CallFrame allocator, long address, long size) {
    SourcePlace wrapper = null;
    CallFrame frame = isForStreamBuffer(allocator) ? null : allocator;
    for (; frame != null && frame.site() != null; frame = frame.parent()) {
      Block site = frame.site();
      List<Candidate> candidates = candidatesAt(site);
      for (int i = 0; i < candidates.size(); i++) {
        Candidate candidate = candidates.get(i);
        if (candidate.kind() == Wrappers.Kind.NONE
            || (candidate.kind() == Wrappers.Kind.IF_RETURNED
                && !returns(frame.parent(), address, size))) {
          return candidate.place();
        }
        wrapper = wrapper == null ? candidate.place() : wrapper;
      }
    }
    Block site = allocator.site();
    return wrapper != null
        ? wrapper
        : site == null ? SourcePlace.UNKNOWN : symbols.of(site, site.instructionCount() - 1);
  }

  /** A wrapper may keep a header before what it returns. */
  private boolean returns(@Nullable CallFrame frame, long address, long size) {
    Call call = frame == null ? null : frame.call();
    if (call == null || address == 0) {
      return false;
    }
    calls.complete(call);
    return call.returned() && call.result() >= address && call.result() - address <= size;
  }

  private static boolean isForStreamBuffer(CallFrame allocator) {
    CallFrame parent = allocator.parent();
    Call call = parent == null ? null : parent.call();
    return call != null && STREAM_BUFFER.equals(call.callee().name());
  }

  private List<Candidate> candidatesAt(Block site) {
    List<Candidate> known = bySite.get(site.id());
    return known != null ? known : bySite.computeIfAbsent(site.id(), _ -> outsideRuntime(site));
  }

  /** Innermost first. */
  private List<Candidate> outsideRuntime(Block site) {
    CodeAddress code =
        OwnCode.isRuntime(symbols.moduleOf(site)) ? null : symbols.code(site, site.endPc() - 1);
    if (code == null) {
      return List.of();
    }
    List<SourcePlace> places = symbols.frames(code);
    List<FunctionScope> scopes = code.file().scopesAt(code.elfAddress());
    List<Candidate> found = new ArrayList<>();
    for (int depth = 0; depth < places.size(); depth++) {
      SourcePlace place = places.get(depth);
      if (place.isOwn() && !ENTRY_POINT.equals(place.function())) {
        FunctionScope scope = depth < scopes.size() ? scopes.get(depth) : null;
        found.add(
            new Candidate(
                place,
                Wrappers.kindOf(place.function(), scope, depth < places.size() - 1, code.file())));
      }
    }
    return found;
  }
}
