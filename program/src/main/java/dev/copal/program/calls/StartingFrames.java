package dev.copal.program.calls;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadState;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.Symbols;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Timed;
import dev.copal.trace.store.BlockTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The frames that are on the stacks when a trace starts late. They have no {@link Call}, since the
 * trace does not have their start. Nor does it have the blocks that called them, so each gets a
 * block made up of the call's last byte, with an id after all real ones.
 */
final class StartingFrames {
  private record Interrupted(int space, long sp, long pc) {}

  /** No {@code _start} is longer. It may be stripped of its name. */
  private static final int START_BYTES = 64;

  final StackSnapshot boundary;

  private final Recording recording;
  private final BlockTable blocks;
  private final long before;
  private final List<Block> sites = new ArrayList<>();
  private final List<Map<Integer, Long>> registersAtSites = new ArrayList<>();
  private final Map<Interrupted, Map<Integer, Long>> registersAtSignals = new HashMap<>();

  StartingFrames(Recording recording, Symbols symbols) {
    this.recording = recording;
    blocks = recording.trace().blocks();
    before = recording.firstTime() - 1;
    List<ThreadStack> strands = new ArrayList<>();
    for (Timed timed : recording.trace().opening().state()) {
      GuestThread thread = timed.thread();
      ThreadState state =
          timed.change() instanceof Change.ThreadFound
              ? recording.registers().of(thread.tid(), recording.firstTime())
              : null;
      if (state != null) {
        strands.add(strand(thread, new Unwinder(recording, symbols, thread.space()), state));
      }
    }
    boundary = new StackSnapshot(strands, Map.of());
  }

  int idLimit() {
    return blocks.idLimit() + sites.size();
  }

  /** A block of the trace, or one made up here. */
  Block block(int id) {
    return id < blocks.idLimit() ? blocks.get(id) : sites.get(id - blocks.idLimit());
  }

  /** The registers of the function that made a transfer before the trace; else none. */
  Map<Integer, Long> registersAt(Transfer transfer, int space) {
    Block site = transfer.site();
    if (transfer.time() > before) {
      return Map.of();
    }
    return site != null
        ? registersAtSites.get(site.id() - blocks.idLimit())
        : registersAtSignals.getOrDefault(
            new Interrupted(space, transfer.sp(), transfer.value()), Map.of());
  }

  private ThreadStack strand(GuestThread thread, Unwinder unwinder, ThreadState state) {
    List<Unwinder.Level> levels = unwinder.levels(state);
    ThreadStack strand = new ThreadStack(thread);
    if (wasEnteredByLoader(thread, levels.getLast().code())) {
      long sp = levels.getLast().sp();
      Transfer jump = Transfer.of(Transfer.Kind.JUMP, null, before, sp, 0);
      strand.top = new CallFrame(CallFrame.Kind.CALL, null, jump, sp, null, false);
    }
    for (int i = levels.size() - 1; i > 0; i--) {
      Unwinder.Level outer = levels.get(i);
      Unwinder.Level inner = levels.get(i - 1);
      if (outer.way() == Unwinder.Way.SIGRETURN) {
        registersAtSignals.put(
            new Interrupted(thread.space(), outer.sp(), outer.pc()), outer.registers());
        Transfer back = Transfer.of(Transfer.Kind.RESUME, null, before, outer.sp(), outer.pc());
        strand.top =
            new CallFrame(CallFrame.Kind.SIGNAL, strand.top, back, inner.sp(), null, false);
        continue;
      }
      long slot = outer.sp() - Long.BYTES;
      Block site = outer.way() == Unwinder.Way.RETURN ? site(thread, unwinder, outer) : null;
      Transfer call = Transfer.of(Transfer.Kind.CALL, site, before, slot, 0);
      if (i == 1 && inner.sp() == slot && isAtEntry(inner)) {
        // The trace has this call from its first instruction on, so it is one like any other.
        strand.transfer = call;
      } else {
        strand.top = new CallFrame(CallFrame.Kind.CALL, strand.top, call, slot, null, false);
      }
    }
    strand.sp = levels.getFirst().sp();
    return strand;
  }

  /**
   * The loader's jump to a program's {@code _start} counts as a call, so depths count from there.
   */
  private boolean wasEnteredByLoader(GuestThread thread, @Nullable CodeAddress outermost) {
    return outermost != null
        && outermost.file().soname().isEmpty()
        && Long.compareUnsigned(outermost.elfAddress() - outermost.file().entry(), START_BYTES) < 0
        && recording.spaces().modulesOf(thread.space()).stream()
            .anyMatch(
                module ->
                    module.livesAt(before + 1)
                        && Symbols.moduleName(module.object()).startsWith("ld-"));
  }

  private static boolean isAtEntry(Unwinder.Level level) {
    CodeAddress code = level.code();
    if (code == null) {
      return false;
    }
    long address = code.elfAddress();
    return code.file().isPlt(address)
        || code.file()
            .functionAt(address)
            .filter(f -> f.address() == address && !f.isColdPart())
            .isPresent();
  }

  private Block site(GuestThread thread, Unwinder unwinder, Unwinder.Level caller) {
    long pc = caller.pc() - 1;
    Mapping page =
        Objects.requireNonNull(recording.spaces().pageAt(thread.space(), pc, before + 1));
    Block.Origin origin = new Block.Origin(pc, page.object(), page.offsetOf(pc));
    byte[] code = Objects.requireNonNullElse(unwinder.read(pc, 1), new byte[1]);
    Block site =
        new Block(idLimit(), origin, code, new byte[] {1}, Block.Exit.CALL, 0, new long[0]);
    sites.add(site);
    registersAtSites.add(caller.registers());
    return site;
  }
}
