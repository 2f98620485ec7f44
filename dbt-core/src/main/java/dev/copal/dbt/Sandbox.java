package dev.copal.dbt;

import dev.copal.base.syscalls.GuestReader;
import dev.copal.dbt.linux.HostCpu;
import dev.copal.dbt.linux.InheritedFilter;
import dev.copal.dbt.sandbox.Executor;
import dev.copal.dbt.sandbox.SandboxMemory;
import dev.copal.dbt.sandbox.SandboxThread;
import dev.copal.instrument.Style;
import dev.copal.instrument.Translator;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MappingTable;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Setup;
import dev.copal.trace.model.TraceSink;
import dev.copal.trace.store.Trace;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Runs the code of a trace again, where it can reach nothing. There is no kernel here: a thread
 * halts at each system call or fault, and whoever drives the sandbox says what happened next, in
 * the {@link Change}s of a trace. The thread that made it must make every call.
 */
public final class Sandbox implements AutoCloseable {
  private final HostCpu cpu;
  private final Setup setup;
  private final Translator translator;
  private final SandboxMemory memory;
  private final Executor executor;
  private final Map<GuestThread, SandboxThread> threads = new LinkedHashMap<>();

  /** An empty one, in which objects start as a trace has them, and no block has one of its ids. */
  public Sandbox(Trace trace) {
    try {
      cpu = new HostCpu();
    } catch (UnsupportedOperationException e) {
      throw new RecordingFailure("this machine cannot run the trace: " + e.getMessage());
    }
    setup = trace.manifest().setup();
    InheritedFilter.probe();
    translator = new Translator(setup.vectorBytes(), cpu.hasWideFarPointers(), true);
    translator.startIdsAt(trace.blocks().idLimit());
    translator.setStyle(Style.SKIPPING);
    memory = new SandboxMemory(trace.contents());
    executor = new Executor(memory, translator, cpu);
  }

  /** Says so if this is another CPU than the trace's, which may be why it runs differently. */
  public Optional<String> otherCpu() {
    return setup.cpu().isEmpty() || setup.cpu().equals(cpu.name())
        ? Optional.empty()
        : Optional.of(
            "it was recorded on %s, and this CPU is %s".formatted(setup.cpu(), cpu.name()));
  }

  /** Empties it, for a later part of the same trace. */
  public void reset(Trace part) {
    threads.clear();
    memory.reset(part.contents());
  }

  /** From now on each run needs a log, which gets its effects. */
  public void setLogging(boolean logging) {
    translator.setStyle(logging ? Style.EXPANDING : Style.SKIPPING);
  }

  /** The blocks that logs mention, by id. */
  public Block[] blocks() {
    return translator.blocks();
  }

  /** Does what a step of the kernel did. */
  public void apply(GuestThread thread, List<? extends Change> changes) {
    // Within a step, mappings change before any bytes are written.
    for (Change change : changes) {
      if (!(change instanceof Change.Effect)) {
        describe(change);
        memory.apply(thread.space(), change);
      }
    }
    for (Change change : changes) {
      switch (change) {
        case Change.MemoryWrite _ -> memory.apply(thread.space(), change);
        case Change.RegisterWrite(int slot, long value) ->
            executor.setRegister(thread(thread), slot, value);
        case Change.RegistersSet set -> executor.setRegisters(thread(thread), set.registers());
        default -> {}
      }
    }
    for (Change change : changes) {
      if (change instanceof Change.ThreadExit) {
        end(thread::equals);
      } else if (change instanceof Change.Exec) {
        end(other -> other.pid() == thread.pid() && !other.equals(thread));
      }
    }
  }

  /** Gives a space mappings whose bytes are read from {@code past} when they are first touched. */
  public void mapUnfilled(int space, List<Mapping> mappings, GuestReader past) {
    executor.translateOnlyWhatRuns();
    memory.mapUnfilled(space, mappings, past);
  }

  /** Those that live, the oldest first. */
  public List<GuestThread> threads() {
    return List.copyOf(threads.keySet());
  }

  /** Whether a thread lives, and has been given its registers. */
  public boolean knows(GuestThread thread) {
    SandboxThread found = threads.get(thread);
    return found != null && found.known;
  }

  public long pc(GuestThread thread) {
    return thread(thread).pc;
  }

  public void jump(GuestThread thread, long pc) {
    thread(thread).pc = pc;
  }

  /** All its slots: see {@link Register}. */
  public long[] registers(GuestThread thread) {
    return executor.registers(thread(thread));
  }

  /** Likewise, but quicker, and only those up to {@code gs_base} count. */
  public long[] general(GuestThread thread) {
    return thread(thread).general();
  }

  /** As many of the bytes as are mapped. */
  public byte[] read(int space, long address, int length) {
    return memory.read(space, address, length);
  }

  /** Not to be changed. */
  public MappingTable mappings(int space) {
    return memory.mappings(space);
  }

  /** Every object that has been described. */
  public Collection<MemoryObject> objects() {
    return memory.described();
  }

  /** Replaces the entries that the next instructions with {@link Inputs} are given. */
  public void feed(long[] inputs) {
    executor.feed(inputs);
  }

  /** How many instructions have run in it. */
  public long instructions() {
    return executor.instructions();
  }

  /** Runs at least one instruction, unless the first halts the thread, and no more than some. */
  public Halt run(GuestThread thread, long most, Set<Long> breakpoints, @Nullable RawSegment log) {
    return executor.run(thread(thread), Math.clamp(most, 0, 1 << 30), breakpoints, log);
  }

  /**
   * Takes a thread past a {@code syscall} instruction, or past an {@code xsave} with what that
   * wrote. False if it is at neither.
   */
  public boolean pass(
      GuestThread thread, List<Change.MemoryWrite> writes, @Nullable RawSegment log) {
    return executor.pass(thread(thread), writes, log);
  }

  /** Runs part of an instruction. False if that does not come out as it was recorded. */
  public boolean runUnfinished(
      GuestThread thread, Event.Unfinished part, @Nullable RawSegment log) {
    return executor.runUnfinished(thread(thread), part, log);
  }

  /**
   * For a thread that is known to have run the code that it is at, although its mapping is not
   * executable. False if nothing is mapped there.
   */
  public boolean allowFetching(GuestThread thread) {
    return executor.allowFetching(thread(thread));
  }

  /** Stores a space's private pages as a source, and returns the changes that restore them. */
  public List<Change> storePages(int space, TraceSink sink, int source) {
    return memory.storePages(space, sink, source);
  }

  /** Stores an object as it is now, unless that is as it started. Returns whether it did. */
  public boolean storeIfChanged(int object, TraceSink sink) {
    return memory.storeIfChanged(object, sink);
  }

  @Override
  public void close() {
    memory.close();
  }

  private void describe(Change change) {
    if (change instanceof Change.Described(MemoryObject object) && object.isVdso()) {
      translator.setVdso(object.id());
    }
  }

  private SandboxThread thread(GuestThread identity) {
    return threads.computeIfAbsent(identity, _ -> new SandboxThread(identity.space()));
  }

  private void end(Predicate<GuestThread> ended) {
    for (GuestThread thread : threads().stream().filter(ended).toList()) {
      threads.remove(thread);
      if (threads.keySet().stream().noneMatch(other -> other.space() == thread.space())) {
        memory.end(thread.space());
      }
    }
  }
}
