package dev.copal.debugger.dap;

import dev.copal.base.Cancellation;
import dev.copal.program.Program;
import dev.copal.program.navigation.NoSuchPosition;
import dev.copal.program.navigation.Position;
import dev.copal.program.navigation.Stepper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.eclipse.lsp4j.debug.Capabilities;
import org.eclipse.lsp4j.debug.ConfigurationDoneArguments;
import org.eclipse.lsp4j.debug.ContinueArguments;
import org.eclipse.lsp4j.debug.ContinueResponse;
import org.eclipse.lsp4j.debug.DataBreakpointInfoArguments;
import org.eclipse.lsp4j.debug.DataBreakpointInfoResponse;
import org.eclipse.lsp4j.debug.DisassembleArguments;
import org.eclipse.lsp4j.debug.DisassembleResponse;
import org.eclipse.lsp4j.debug.DisconnectArguments;
import org.eclipse.lsp4j.debug.EvaluateArguments;
import org.eclipse.lsp4j.debug.EvaluateArgumentsContext;
import org.eclipse.lsp4j.debug.EvaluateResponse;
import org.eclipse.lsp4j.debug.ExceptionBreakpointsFilter;
import org.eclipse.lsp4j.debug.InitializeRequestArguments;
import org.eclipse.lsp4j.debug.NextArguments;
import org.eclipse.lsp4j.debug.OutputEventArguments;
import org.eclipse.lsp4j.debug.OutputEventArgumentsCategory;
import org.eclipse.lsp4j.debug.PauseArguments;
import org.eclipse.lsp4j.debug.ProgressEndEventArguments;
import org.eclipse.lsp4j.debug.ProgressStartEventArguments;
import org.eclipse.lsp4j.debug.ProgressUpdateEventArguments;
import org.eclipse.lsp4j.debug.ReadMemoryArguments;
import org.eclipse.lsp4j.debug.ReadMemoryResponse;
import org.eclipse.lsp4j.debug.ReverseContinueArguments;
import org.eclipse.lsp4j.debug.ScopesArguments;
import org.eclipse.lsp4j.debug.ScopesResponse;
import org.eclipse.lsp4j.debug.SetBreakpointsArguments;
import org.eclipse.lsp4j.debug.SetBreakpointsResponse;
import org.eclipse.lsp4j.debug.SetDataBreakpointsArguments;
import org.eclipse.lsp4j.debug.SetDataBreakpointsResponse;
import org.eclipse.lsp4j.debug.SetExceptionBreakpointsArguments;
import org.eclipse.lsp4j.debug.SetExceptionBreakpointsResponse;
import org.eclipse.lsp4j.debug.SetFunctionBreakpointsArguments;
import org.eclipse.lsp4j.debug.SetFunctionBreakpointsResponse;
import org.eclipse.lsp4j.debug.SetInstructionBreakpointsArguments;
import org.eclipse.lsp4j.debug.SetInstructionBreakpointsResponse;
import org.eclipse.lsp4j.debug.SetVariableArguments;
import org.eclipse.lsp4j.debug.SetVariableResponse;
import org.eclipse.lsp4j.debug.SourceArguments;
import org.eclipse.lsp4j.debug.SourceResponse;
import org.eclipse.lsp4j.debug.StackTraceArguments;
import org.eclipse.lsp4j.debug.StackTraceResponse;
import org.eclipse.lsp4j.debug.StepBackArguments;
import org.eclipse.lsp4j.debug.StepInArguments;
import org.eclipse.lsp4j.debug.StepOutArguments;
import org.eclipse.lsp4j.debug.SteppingGranularity;
import org.eclipse.lsp4j.debug.StoppedEventArguments;
import org.eclipse.lsp4j.debug.ThreadsResponse;
import org.eclipse.lsp4j.debug.VariablesArguments;
import org.eclipse.lsp4j.debug.VariablesResponse;
import org.eclipse.lsp4j.debug.services.IDebugProtocolClient;
import org.eclipse.lsp4j.debug.services.IDebugProtocolServer;
import org.eclipse.lsp4j.jsonrpc.ResponseErrorException;
import org.eclipse.lsp4j.jsonrpc.debug.messages.DebugResponseMessage;
import org.eclipse.lsp4j.jsonrpc.messages.Message;
import org.jspecify.annotations.Nullable;

/**
 * Answers an editor's requests, one at a time on a thread of its own. A move is answered at once
 * and ends in a {@code stopped} event; only {@code pause} and {@code disconnect} overtake it.
 */
final class Adapter implements IDebugProtocolServer, AutoCloseable {
  private static final Pattern GO_TO = Pattern.compile("\\s*goto\\s+(\\d{1,18})\\s*");
  private static final long LISTENER_POLL_NANOS = 50_000;
  private static final String SCAN = "scan";
  private static final String CRASHES = "crashes";
  private static final String SIGNALS = "signals";

  /** What there is once a trace is open. */
  private record Session(
      Program program,
      SourceFiles sources,
      Breakpoints breakpoints,
      Cursor cursor,
      Inspection inspection,
      MemoryRequests memory,
      Function<Cursor, StoppedEventArguments> start) {}

  final CompletableFuture<Boolean> over = new CompletableFuture<>();

  private final DapServer.Recorder recorder;
  private final Function<Throwable, String> describe;
  private final ExecutorService worker =
      Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().factory());
  private final Cancellation cancellation = new Cancellation();
  private final LaunchedProgram launched = new LaunchedProgram();

  private @Nullable IDebugProtocolClient client;
  private @Nullable Session session;
  private int firstLine = 1;
  private boolean showsProgress;
  private boolean inScan;
  private volatile boolean moving;

  Adapter(DapServer.Recorder recorder, Function<Throwable, String> describe) {
    this.recorder = recorder;
    this.describe = describe;
  }

  void connect(IDebugProtocolClient editor) {
    client = editor;
  }

  /** Hears of each message once it has been sent or received. */
  void passed(Message message) {
    if (message instanceof DebugResponseMessage reply && "disconnect".equals(reply.getMethod())) {
      over.complete(true);
    }
  }

  String describe(Throwable failure) {
    return switch (failure) {
      case UnsupportedOperationException _ -> "copal does not support this request";
      case ResponseErrorException _ -> String.valueOf(failure.getMessage());
      case CompletionException _, InvocationTargetException _ when failure.getCause() != null ->
          describe(failure.getCause());
      case IllegalArgumentException _, NoSuchPosition _ -> String.valueOf(failure.getMessage());
      case RuntimeException _ when failure.getCause() instanceof InvocationTargetException inner ->
          describe(inner);
      default -> describe.apply(failure);
    };
  }

  @Override
  public CompletableFuture<Capabilities> initialize(InitializeRequestArguments request) {
    return answer(
        () -> {
          firstLine = Boolean.FALSE.equals(request.getLinesStartAt1()) ? 0 : 1;
          showsProgress = Boolean.TRUE.equals(request.getSupportsProgressReporting());
          var can = new Capabilities();
          Stream.<Consumer<Boolean>>of(
                  can::setSupportsConfigurationDoneRequest,
                  can::setSupportsStepBack,
                  can::setSupportsFunctionBreakpoints,
                  can::setSupportsConditionalBreakpoints,
                  can::setSupportsDataBreakpoints,
                  can::setSupportsInstructionBreakpoints,
                  can::setSupportsLogPoints,
                  can::setSupportsEvaluateForHovers,
                  can::setSupportsReadMemoryRequest,
                  can::setSupportsDisassembleRequest,
                  can::setSupportsSteppingGranularity,
                  can::setSupportsDelayedStackTraceLoading)
              .forEach(setter -> setter.accept(true));
          can.setExceptionBreakpointFilters(
              new ExceptionBreakpointsFilter[] {
                filter(CRASHES, "Signals that end a process", true),
                filter(SIGNALS, "All signals", false)
              });
          return can;
        });
  }

  @Override
  public CompletableFuture<Void> launch(Map<String, Object> arguments) {
    return perform(
        () -> {
          if (session != null) {
            throw new IllegalArgumentException("a trace is already open");
          }
          var options = new LaunchOptions(Objects.requireNonNullElse(arguments, Map.of()));
          Long time = options.number("time");
          Long pid = options.number("pid");
          boolean stopOnEntry = options.flag("stopOnEntry");
          Program program = Program.open(traceOf(options), this::showProgress);
          Position start =
              program
                  .schedule()
                  .find(pid == null ? null : (Integer) Math.clamp(pid, 0, Integer.MAX_VALUE), time);
          var sources = new SourceFiles(program);
          var breakpoints =
              new Breakpoints(program, sources, firstLine, event -> client().output(event));
          var cursor = new Cursor(program, breakpoints, start);
          session =
              new Session(
                  program,
                  sources,
                  breakpoints,
                  cursor,
                  new Inspection(program, cursor, sources, firstLine),
                  new MemoryRequests(program, cursor, sources, firstLine),
                  time != null
                      ? at -> at.stay("entry")
                      : stopOnEntry ? Cursor::enter : at -> at.run(false));
          client().initialized();
        });
  }

  @Override
  public CompletableFuture<Void> attach(Map<String, Object> arguments) {
    return launch(arguments);
  }

  private Path traceOf(LaunchOptions options) {
    String program = options.text("program");
    String trace = options.text("trace");
    if (program == null) {
      return options
          .directory()
          .resolve(
              Optional.ofNullable(trace)
                  .orElseThrow(
                      () ->
                          new IllegalArgumentException(
                              "give 'trace', a directory, or 'program', to record")));
    }
    try {
      return launched.record(
          recorder, options, program, text -> print(OutputEventArgumentsCategory.STDOUT, text));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      throw new CancellationException();
    }
  }

  @Override
  public CompletableFuture<Void> configurationDone(ConfigurationDoneArguments request) {
    return move(cursor -> session().start.apply(cursor), null);
  }

  @Override
  public CompletableFuture<Void> disconnect(DisconnectArguments request) {
    cancellation.setRequested(true);
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public CompletableFuture<Void> pause(PauseArguments request) {
    launched.interrupt();
    cancellation.setRequested(moving);
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public CompletableFuture<SetBreakpointsResponse> setBreakpoints(SetBreakpointsArguments request) {
    return fill(
        new SetBreakpointsResponse(),
        reply -> reply.setBreakpoints(pausable(() -> session().breakpoints.setLines(request))));
  }

  @Override
  public CompletableFuture<SetVariableResponse> setVariable(SetVariableArguments request) {
    throw new IllegalArgumentException("a recording cannot be changed");
  }

  private <T> T pausable(Supplier<T> work) {
    moving = true;
    try {
      return cancellation.governs(work::get);
    } finally {
      moving = false;
      cancellation.setRequested(false);
    }
  }

  @Override
  public CompletableFuture<SetFunctionBreakpointsResponse> setFunctionBreakpoints(
      SetFunctionBreakpointsArguments request) {
    return fill(
        new SetFunctionBreakpointsResponse(),
        reply ->
            reply.setBreakpoints(session().breakpoints.setFunctions(request.getBreakpoints())));
  }

  @Override
  public CompletableFuture<SetInstructionBreakpointsResponse> setInstructionBreakpoints(
      SetInstructionBreakpointsArguments request) {
    return fill(
        new SetInstructionBreakpointsResponse(),
        reply ->
            reply.setBreakpoints(session().breakpoints.setInstructions(request.getBreakpoints())));
  }

  @Override
  public CompletableFuture<SetDataBreakpointsResponse> setDataBreakpoints(
      SetDataBreakpointsArguments request) {
    return fill(
        new SetDataBreakpointsResponse(),
        reply -> reply.setBreakpoints(session().breakpoints.setData(request.getBreakpoints())));
  }

  @Override
  public CompletableFuture<SetExceptionBreakpointsResponse> setExceptionBreakpoints(
      SetExceptionBreakpointsArguments request) {
    return fill(
        new SetExceptionBreakpointsResponse(),
        _ -> {
          session().cursor.stopsAtCrashes = List.of(request.getFilters()).contains(CRASHES);
          session().cursor.stopsAtSignals = List.of(request.getFilters()).contains(SIGNALS);
        });
  }

  @Override
  public CompletableFuture<DataBreakpointInfoResponse> dataBreakpointInfo(
      DataBreakpointInfoArguments request) {
    return answer(() -> session().inspection.dataBreakpointInfo(request));
  }

  @Override
  public CompletableFuture<ContinueResponse> continue_(ContinueArguments request) {
    var reply = new ContinueResponse();
    reply.setAllThreadsContinued(true);
    return move(cursor -> cursor.run(false), reply);
  }

  @Override
  public CompletableFuture<Void> reverseContinue(ReverseContinueArguments request) {
    return move(cursor -> cursor.run(true), null);
  }

  @Override
  public CompletableFuture<Void> next(NextArguments request) {
    return step(Stepper.Stride.OVER, request.getGranularity(), request.getThreadId(), false);
  }

  @Override
  public CompletableFuture<Void> stepIn(StepInArguments request) {
    return step(Stepper.Stride.INTO, request.getGranularity(), request.getThreadId(), false);
  }

  @Override
  public CompletableFuture<Void> stepOut(StepOutArguments request) {
    return step(Stepper.Stride.OUT, null, request.getThreadId(), false);
  }

  @Override
  public CompletableFuture<Void> stepBack(StepBackArguments request) {
    return step(Stepper.Stride.OVER, request.getGranularity(), request.getThreadId(), true);
  }

  @Override
  public CompletableFuture<ThreadsResponse> threads() {
    return answer(
        () -> {
          if (session != null) {
            return session.inspection.threads();
          }
          var none = new ThreadsResponse();
          none.setThreads(new org.eclipse.lsp4j.debug.Thread[0]);
          return none;
        });
  }

  @Override
  public CompletableFuture<StackTraceResponse> stackTrace(StackTraceArguments request) {
    return answer(() -> session().inspection.stack(request));
  }

  @Override
  public CompletableFuture<ScopesResponse> scopes(ScopesArguments request) {
    return answer(() -> session().inspection.scopes(request.getFrameId()));
  }

  @Override
  public CompletableFuture<VariablesResponse> variables(VariablesArguments request) {
    return answer(() -> session().inspection.variables(request));
  }

  @Override
  public CompletableFuture<EvaluateResponse> evaluate(EvaluateArguments request) {
    Matcher goTo = GO_TO.matcher(request.getExpression());
    if (!EvaluateArgumentsContext.REPL.equals(request.getContext()) || !goTo.matches()) {
      return answer(
          () -> session().inspection.evaluate(request.getExpression(), request.getFrameId()));
    }
    var reply = new EvaluateResponse();
    reply.setResult("");
    return move(cursor -> cursor.jump(Long.parseLong(goTo.group(1))), reply);
  }

  @Override
  public CompletableFuture<SourceResponse> source(SourceArguments request) {
    return fill(
        new SourceResponse(),
        reply -> {
          Integer reference =
              request.getSource() == null ? null : request.getSource().getSourceReference();
          reply.setContent(
              session()
                  .sources
                  .text(Objects.requireNonNullElse(reference, request.getSourceReference())));
        });
  }

  @Override
  public CompletableFuture<ReadMemoryResponse> readMemory(ReadMemoryArguments request) {
    return answer(() -> session().memory.read(request));
  }

  @Override
  public CompletableFuture<DisassembleResponse> disassemble(DisassembleArguments request) {
    return answer(() -> session().memory.disassemble(request));
  }

  @Override
  public void close() {
    worker.shutdownNow();
    launched.close();
  }

  private CompletableFuture<Void> step(
      Stepper.Stride stride, @Nullable SteppingGranularity granularity, int tid, boolean backward) {
    return move(
        cursor ->
            cursor.step(
                granularity == SteppingGranularity.INSTRUCTION
                    ? Stepper.Stride.INSTRUCTION
                    : stride,
                cursor.thread(tid).tid(),
                backward),
        null);
  }

  @SuppressWarnings("NullAway") // The library's replies without a body are null.
  private <T> CompletableFuture<T> move(
      Function<Cursor, StoppedEventArguments> how, @Nullable T reply) {
    CompletableFuture<T> replied = new CompletableFuture<>();
    worker.execute(
        () -> {
          Session open = session;
          awaitListener(replied);
          if (open == null) {
            replied.completeExceptionally(new IllegalArgumentException("no trace is open"));
            return;
          }
          moving = true;
          replied.complete(reply);
          StoppedEventArguments stop;
          try {
            stop = cancellation.governs(() -> how.apply(open.cursor));
          } catch (RuntimeException e) {
            if (!cancellation.isRequested()) {
              print(OutputEventArgumentsCategory.IMPORTANT, describe(e) + "\n");
            }
            stop = open.cursor.stay("pause");
          }
          moving = false;
          cancellation.setRequested(false);
          open.inspection.moved();
          client().stopped(stop);
        });
    return replied;
  }

  /**
   * Once the library waits for a reply, completing it sends it on this thread, and so before any
   * later event.
   */
  private static void awaitListener(CompletableFuture<?> reply) {
    while (reply.getNumberOfDependents() == 0) {
      LockSupport.parkNanos(LISTENER_POLL_NANOS);
    }
  }

  private <T> CompletableFuture<T> answer(Supplier<T> reply) {
    return CompletableFuture.supplyAsync(reply, worker);
  }

  private <T> CompletableFuture<T> fill(T reply, Consumer<T> filler) {
    return answer(
        () -> {
          filler.accept(reply);
          return reply;
        });
  }

  private CompletableFuture<Void> perform(Runnable action) {
    return CompletableFuture.runAsync(action, worker);
  }

  private Session session() {
    return Optional.ofNullable(session)
        .orElseThrow(() -> new IllegalArgumentException("no trace is open"));
  }

  private IDebugProtocolClient client() {
    return Objects.requireNonNull(client);
  }

  private void print(String category, String text) {
    var event = new OutputEventArguments();
    event.setCategory(category);
    event.setOutput(text);
    client().output(event);
  }

  private synchronized void showProgress(int done, int total) {
    if (!showsProgress || (done == total && !inScan)) {
      return;
    }
    if (!inScan) {
      var start = new ProgressStartEventArguments();
      start.setProgressId(SCAN);
      start.setTitle("Reading the trace");
      client().progressStart(start);
    }
    inScan = done < total;
    if (inScan) {
      var update = new ProgressUpdateEventArguments();
      update.setProgressId(SCAN);
      update.setPercentage(100.0 * done / total);
      client().progressUpdate(update);
    } else {
      var end = new ProgressEndEventArguments();
      end.setProgressId(SCAN);
      client().progressEnd(end);
    }
  }

  private static ExceptionBreakpointsFilter filter(String id, String label, boolean byDefault) {
    var filter = new ExceptionBreakpointsFilter();
    filter.setFilter(id);
    filter.setLabel(label);
    filter.setDefault_(byDefault);
    return filter;
  }
}
