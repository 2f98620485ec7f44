package dev.copal.diagnosis.check;

import dev.copal.diagnosis.findings.Caveat;
import dev.copal.diagnosis.findings.Deed;
import dev.copal.diagnosis.findings.FindingKind;
import dev.copal.diagnosis.shadow.Birth;
import dev.copal.diagnosis.shadow.HeapBlocks;
import dev.copal.diagnosis.shadow.ShadowMachine;
import dev.copal.diagnosis.shadow.ShadowMemory;
import dev.copal.diagnosis.shadow.ShadowRegisters;
import dev.copal.diagnosis.threads.Races;
import dev.copal.program.Program;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.CodeKind;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import dev.copal.trace.replay.Replay;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Where the check is, and what all of its parts do there. */
final class CheckState {
  private static final int[] ARGUMENTS = {
    Register.RDI, Register.RSI, Register.RDX, Register.RCX, Register.R8, Register.R9
  };

  private static final int REMEMBERED_BIRTHS = 1 << 16;

  final Program program;
  final ShadowMachine shadow;
  final Replay replay;
  final Sightings sightings;
  final Set<Caveat> caveats = EnumSet.noneOf(Caveat.class);

  private final SequencedSet<Birth> reportedBirths = new LinkedHashSet<>();

  CheckedThread thread;
  long segmentStart;

  CheckState(Program program, ShadowMachine shadow, Replay replay) {
    this.program = program;
    this.shadow = shadow;
    this.replay = replay;
    sightings = new Sightings(program);
    thread = new CheckedThread(new GuestThread(0, 0, -1), new CheckedSpace(shadow.newSpace(), 0));
  }

  ShadowMemory memory() {
    return shadow.memory();
  }

  HeapBlocks blocks() {
    return shadow.blocks();
  }

  ShadowRegisters registers() {
    return shadow.registers();
  }

  long register(int slot) {
    return replay.register(slot);
  }

  static int argumentSlot(int number) {
    return ARGUMENTS[number];
  }

  long argument(int number) {
    return register(ARGUMENTS[number]);
  }

  long argumentTag(int number) {
    return registers().tag(ARGUMENTS[number]);
  }

  /**
   * Reports those of a call's first arguments that are undefined. The upper half of an int means
   * nothing.
   */
  void requireArguments(int count) {
    for (int number = 0; number < count && !registers().allDefined(); number++) {
      Birth birth = registers().birthOf(ARGUMENTS[number], 0xffffffffL);
      if (birth != null) {
        registers().clear(ARGUMENTS[number]);
        reportUnset(Deed.PASSES, shadow.time(), birth, null);
      }
    }
  }

  /** Runs the function that is being entered without its shadow. */
  void runUnchecked(LibraryCall call) {
    thread.unchecked = new CheckedThread.Unchecked(call, register(Register.RSP));
  }

  /** Does something when the function that is being entered returns. */
  void onReturn(Runnable action) {
    long slot = register(Register.RSP);
    boolean tailCall = memory().state(slot) == ShadowMemory.WATCHED;
    Runnable outer = tailCall ? thread.returns.get(slot) : null;
    memory().fill(slot, 1, ShadowMemory.WATCHED);
    thread.returns.put(
        slot,
        outer == null
            ? action
            : () -> {
              action.run();
              outer.run();
            });
  }

  /** Whether the function that is being entered will return to the language's libraries. */
  boolean calledByRuntime(long returnAddress, long time) {
    CodeAddress caller = program.symbols().code(thread.id.space(), returnAddress, time);
    return caller == null || caller.kind() == CodeKind.RUNTIME;
  }

  /** Of the function that is being entered. */
  long returnAddress() {
    return memory().value(register(Register.RSP), Long.BYTES);
  }

  void report(
      FindingKind kind,
      Deed deed,
      long time,
      long address,
      long bytes,
      Supplier<Sighting.Detail> detail) {
    sightings.add(
        kind,
        thread.id.pid(),
        replay.timeline(),
        (int) Math.max(0, time - segmentStart),
        segmentStart,
        () -> new Sighting(kind, deed, time, address, bytes, detail.get()));
  }

  void reportUnset(Deed deed, long time, Birth birth, @Nullable String systemCall) {
    memory().forgive(birth);
    // Only the first use of a value is an error. The others follow from it.
    if (reportedBirths.size() == REMEMBERED_BIRTHS) {
      reportedBirths.removeFirst();
    }
    if (!reportedBirths.add(birth)) {
      return;
    }
    report(
        FindingKind.UNINITIALISED,
        deed,
        time,
        birth.address(),
        birth.size(),
        () -> new Sighting.OfUnset(birth, systemCall));
  }

  /** Reports the first undefined byte of a range that a function or the kernel reads. */
  void requireDefined(long address, long size, long time, @Nullable String systemCall) {
    long defined = memory().lengthWithout(ShadowMemory.UNDEFINED, address, size);
    if (defined < size) {
      reportUnset(Deed.PASSES, time, memory().birthAt(address + defined, 1, time), systemCall);
    }
  }

  /** Tells the search for races of a range that a function reads or writes. */
  void touch(long address, long size, boolean write, long time, long returnAddress) {
    Races races = thread.space.races;
    if (races != null) {
      races.range(address, size, write, time, calledByRuntime(returnAddress, time));
    }
  }

  /** The memory of a range now holds something else. */
  void forget(long address, long size) {
    if (thread.space.races != null) {
      thread.space.races.forget(address, size);
    }
  }
}
