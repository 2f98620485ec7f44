package dev.copal.program;

import dev.copal.base.Lazy;
import dev.copal.base.Progress;
import dev.copal.index.Recording;
import dev.copal.program.addresses.Addresses;
import dev.copal.program.calls.CallSpans;
import dev.copal.program.calls.Calls;
import dev.copal.program.calls.InlinedCalls;
import dev.copal.program.calls.InstructionCounts;
import dev.copal.program.heap.Heap;
import dev.copal.program.io.DataTransfers;
import dev.copal.program.io.OpenDescriptors;
import dev.copal.program.io.Output;
import dev.copal.program.lines.LineHits;
import dev.copal.program.lines.SourcePaths;
import dev.copal.program.names.Builds;
import dev.copal.program.names.OwnCode;
import dev.copal.program.names.Symbols;
import dev.copal.program.navigation.BreakpointHits;
import dev.copal.program.navigation.Schedule;
import dev.copal.program.navigation.Stepper;
import dev.copal.program.navigation.StopSite;
import dev.copal.program.origin.Origins;
import dev.copal.program.sources.SourceKeeper;
import dev.copal.program.sources.Sources;
import dev.copal.program.syscalls.SyscallTexts;
import dev.copal.program.threads.ThreadNames;
import dev.copal.program.time.RealTime;
import dev.copal.program.values.Expressions;
import dev.copal.program.values.Values;
import dev.copal.trace.store.Trace;
import java.nio.file.Path;
import java.util.OptionalDouble;
import java.util.function.Supplier;

/**
 * A recorded run in its source's terms. Every tool asks this one object, so that they all agree and
 * share what has been worked out. Opening it reads only the journal: each part does its work when
 * it is first asked. It needs no closing, and is thread-safe.
 *
 * <pre>
 * Program program = Program.open(directory, Progress.NONE);
 * List&lt;StackFrame&gt; stack = program.calls().stackAt(tid, time);
 * </pre>
 */
public final class Program {
  private final Progress progress;
  private final Recording recording;
  private final Symbols symbols;
  private final OwnCode ownCode;
  private final Calls calls;
  private final CallSpans callSpans;
  private final InlinedCalls inlinedCalls;
  private final InstructionCounts instructionCounts;
  private final LineHits lineHits;
  private final SourcePaths sourcePaths;
  private final Heap heap;
  private final Values values;
  private final Expressions expressions;
  private final Addresses addresses;
  private final Output output;
  private final OpenDescriptors descriptors;
  private final DataTransfers transfers;
  private final SyscallTexts syscallTexts;
  private final RealTime realTime;
  private final Sources sources;
  private final Supplier<ThreadNames> threadNames;
  private final Origins origins;
  private final Supplier<Schedule> schedule;
  private volatile OptionalDouble scanned = OptionalDouble.empty();

  private Program(Trace trace, Progress progress) {
    this.progress = progress;
    recording = Recording.of(trace, this::report);
    symbols = new Symbols(recording);
    ownCode = new OwnCode(recording, symbols);
    calls = new Calls(recording, symbols, this::report);
    callSpans = new CallSpans(recording, calls);
    inlinedCalls = new InlinedCalls(recording, symbols, calls, this::report);
    instructionCounts = new InstructionCounts(recording, calls);
    lineHits = new LineHits(recording, symbols);
    sourcePaths = new SourcePaths(recording, symbols);
    heap = new Heap(recording, symbols, calls);
    values = new Values(recording, symbols, callSpans);
    sources = new Sources(recording.trace());
    expressions = new Expressions(recording, symbols, calls, callSpans, heap, values, sources);
    addresses = new Addresses(recording, symbols, calls, heap, values);
    descriptors = new OpenDescriptors(recording);
    transfers = new DataTransfers(recording, descriptors);
    output = new Output(recording, descriptors);
    syscallTexts = new SyscallTexts(recording);
    realTime = new RealTime(recording.trace());

    threadNames = new Lazy<>(() -> new ThreadNames(recording.trace().history()));
    origins = new Origins(recording, calls);
    schedule = new Lazy<>(() -> new Schedule(recording));
  }

  /**
   * Opens a trace. {@code progress} hears of each scan that a question turns out to need.
   *
   * @throws TraceException if the directory is not a trace that can be read
   */
  public static Program open(Path directory, Progress progress) {
    return of(Trace.open(directory), progress);
  }

  public static Program of(Trace trace, Progress progress) {
    return new Program(trace, progress);
  }

  /** The machine's history: processes, registers, memory and system calls. */
  public Recording recording() {
    return recording;
  }

  public Trace trace() {
    return recording.trace();
  }

  public Symbols symbols() {
    return symbols;
  }

  public OwnCode ownCode() {
    return ownCode;
  }

  public Calls calls() {
    return calls;
  }

  public CallSpans callSpans() {
    return callSpans;
  }

  public InlinedCalls inlinedCalls() {
    return inlinedCalls;
  }

  public InstructionCounts instructionCounts() {
    return instructionCounts;
  }

  public LineHits lineHits() {
    return lineHits;
  }

  public SourcePaths sourcePaths() {
    return sourcePaths;
  }

  public Heap heap() {
    return heap;
  }

  public Values values() {
    return values;
  }

  public Expressions expressions() {
    return expressions;
  }

  public Addresses addresses() {
    return addresses;
  }

  public Output output() {
    return output;
  }

  public OpenDescriptors descriptors() {
    return descriptors;
  }

  public DataTransfers transfers() {
    return transfers;
  }

  public SyscallTexts syscallTexts() {
    return syscallTexts;
  }

  public RealTime realTime() {
    return realTime;
  }

  public ThreadNames threadNames() {
    return threadNames.get();
  }

  public Sources sources() {
    return sources;
  }

  /** For the command that has just recorded the trace. */
  public SourceKeeper sourceKeeper() {
    return new SourceKeeper(recording, symbols, realTime);
  }

  public Origins origins() {
    return origins;
  }

  public Schedule schedule() {
    return schedule.get();
  }

  public Stepper stepper() {
    return new Stepper(recording, schedule(), symbols, calls, callSpans);
  }

  public BreakpointHits hitsOf(StopSite breakpoint) {
    return new BreakpointHits(recording, calls, lineHits, stepper(), expressions, breakpoint);
  }

  /** Which build of the program ran. */
  public Builds builds() {
    return new Builds(recording, symbols);
  }

  /** For a scan by an analysis outside this class. */
  public Progress progress() {
    return this::report;
  }

  /** How far the scan that is under way has come, from 0 to 1. Empty if there is none. */
  public OptionalDouble scanProgress() {
    return scanned;
  }

  private void report(int done, int total) {
    scanned = done == total ? OptionalDouble.empty() : OptionalDouble.of((double) done / total);
    progress.report(done, total);
  }
}
