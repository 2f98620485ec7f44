package dev.copal.debugger.dap;

import dev.copal.base.Progress;
import dev.copal.program.Program;
import dev.copal.program.divert.CallingExpressions;
import dev.copal.program.divert.Diversion;
import dev.copal.program.divert.ProcessCopy;
import dev.copal.program.io.StandardStream;
import dev.copal.program.navigation.Stepper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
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
import org.eclipse.lsp4j.debug.InitializeRequestArguments;
import org.eclipse.lsp4j.debug.NextArguments;
import org.eclipse.lsp4j.debug.OutputEventArguments;
import org.eclipse.lsp4j.debug.OutputEventArgumentsCategory;
import org.eclipse.lsp4j.debug.PauseArguments;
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
import org.jspecify.annotations.Nullable;

/**
 * Hands each of an editor's requests to the part of the {@link Session} that answers it. A move is
 * answered at once and ends in a {@code stopped} event; only {@code pause} and {@code disconnect}
 * overtake it.
 */
final class Adapter implements IDebugProtocolServer, AutoCloseable {
  private static final Pattern GO_TO = Pattern.compile("\\s*goto\\s+(\\d{1,18})\\s*");

  private final DapServer.Recorder recorder;
  private final Diversion.Source diversions;
  private final Refusals refusals;
  private final Worker worker = new Worker();
  private final LaunchedProgram launched = new LaunchedProgram();

  private @Nullable IDebugProtocolClient client;
  private @Nullable Session session;
  private int firstLine = 1;
  private Progress progress = Progress.NONE;

  Adapter(DapServer.Recorder recorder, Diversion.Source diversions, Refusals refusals) {
    this.diversions = diversions;
    this.recorder = recorder;
    this.refusals = refusals;
  }

  void connect(IDebugProtocolClient editor) {
    client = editor;
  }

  @Override
  public CompletableFuture<Capabilities> initialize(InitializeRequestArguments request) {
    return worker.answer(
        () -> {
          firstLine = Boolean.FALSE.equals(request.getLinesStartAt1()) ? 0 : 1;
          if (Boolean.TRUE.equals(request.getSupportsProgressReporting())) {
            progress = new ProgressEvents(client());
          }
          return Features.all();
        });
  }

  @Override
  public CompletableFuture<Void> launch(Map<String, Object> arguments) {
    return worker.perform(
        () -> {
          if (session != null) {
            throw new IllegalArgumentException("a trace is already open");
          }
          var options = new LaunchOptions(Objects.requireNonNullElse(arguments, Map.of()));
          session =
              Session.open(
                  () -> Program.open(traceOf(options), progress),
                  options,
                  firstLine,
                  client()::output,
                  program -> new CallingExpressions(program, diversions, new DebugConsole()));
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
    return move(cursor -> session().start().apply(cursor), null);
  }

  @Override
  public CompletableFuture<Void> disconnect(DisconnectArguments request) {
    worker.pause();
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public CompletableFuture<Void> pause(PauseArguments request) {
    launched.interrupt();
    worker.pause();
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public CompletableFuture<SetBreakpointsResponse> setBreakpoints(SetBreakpointsArguments request) {
    return fill(
        new SetBreakpointsResponse(),
        reply -> reply.setBreakpoints(session().breakpoints().setLines(request)));
  }

  @Override
  public CompletableFuture<SetVariableResponse> setVariable(SetVariableArguments request) {
    throw new IllegalArgumentException("a recording cannot be changed");
  }

  @Override
  public CompletableFuture<SetFunctionBreakpointsResponse> setFunctionBreakpoints(
      SetFunctionBreakpointsArguments request) {
    return fill(
        new SetFunctionBreakpointsResponse(),
        reply ->
            reply.setBreakpoints(session().breakpoints().setFunctions(request.getBreakpoints())));
  }

  @Override
  public CompletableFuture<SetInstructionBreakpointsResponse> setInstructionBreakpoints(
      SetInstructionBreakpointsArguments request) {
    return fill(
        new SetInstructionBreakpointsResponse(),
        reply ->
            reply.setBreakpoints(
                session().breakpoints().setInstructions(request.getBreakpoints())));
  }

  @Override
  public CompletableFuture<SetDataBreakpointsResponse> setDataBreakpoints(
      SetDataBreakpointsArguments request) {
    return fill(
        new SetDataBreakpointsResponse(),
        reply -> reply.setBreakpoints(session().breakpoints().setData(request.getBreakpoints())));
  }

  @Override
  public CompletableFuture<SetExceptionBreakpointsResponse> setExceptionBreakpoints(
      SetExceptionBreakpointsArguments request) {
    return fill(
        new SetExceptionBreakpointsResponse(),
        _ -> {
          session().cursor().stopsAtCrashes =
              List.of(request.getFilters()).contains(Features.CRASHES);
          session().cursor().stopsAtSignals =
              List.of(request.getFilters()).contains(Features.SIGNALS);
        });
  }

  @Override
  public CompletableFuture<DataBreakpointInfoResponse> dataBreakpointInfo(
      DataBreakpointInfoArguments request) {
    return worker.answer(() -> session().inspection().dataBreakpointInfo(request));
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
    return worker.answer(
        () -> {
          if (session != null) {
            return session.inspection().threads();
          }
          var none = new ThreadsResponse();
          none.setThreads(new org.eclipse.lsp4j.debug.Thread[0]);
          return none;
        });
  }

  @Override
  public CompletableFuture<StackTraceResponse> stackTrace(StackTraceArguments request) {
    return worker.answer(() -> session().inspection().stack(request));
  }

  @Override
  public CompletableFuture<ScopesResponse> scopes(ScopesArguments request) {
    return worker.answer(() -> session().inspection().scopes(request.getFrameId()));
  }

  @Override
  public CompletableFuture<VariablesResponse> variables(VariablesArguments request) {
    return worker.answer(() -> session().inspection().variables(request));
  }

  @Override
  public CompletableFuture<EvaluateResponse> evaluate(EvaluateArguments request) {
    Matcher goTo = GO_TO.matcher(request.getExpression());
    boolean typed = EvaluateArgumentsContext.REPL.equals(request.getContext());
    if (!typed || !goTo.matches()) {
      return worker.answer(
          () ->
              worker.pausably(
                  () ->
                      session()
                          .inspection()
                          .evaluate(request.getExpression(), request.getFrameId(), typed)));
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
                  .sources()
                  .text(Objects.requireNonNullElse(reference, request.getSourceReference())));
        });
  }

  @Override
  public CompletableFuture<ReadMemoryResponse> readMemory(ReadMemoryArguments request) {
    return worker.answer(() -> session().memory().read(request));
  }

  @Override
  public CompletableFuture<DisassembleResponse> disassemble(DisassembleArguments request) {
    return worker.answer(() -> session().memory().disassemble(request));
  }

  @Override
  public void close() {
    worker.close();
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
    return worker.answerEarly(
        (CompletableFuture<T> replied) -> {
          Session open = session();
          StoppedEventArguments stop =
              worker.pausably(
                  () -> {
                    replied.complete(reply);
                    return moveOrStay(open.cursor(), how);
                  });
          open.inspection().moved();
          client().stopped(stop);
        });
  }

  /** The editor waits for a stop even if the move fails. */
  private StoppedEventArguments moveOrStay(
      Cursor cursor, Function<Cursor, StoppedEventArguments> how) {
    try {
      return how.apply(cursor);
    } catch (RuntimeException e) {
      if (!worker.isPaused()) {
        print(OutputEventArgumentsCategory.IMPORTANT, refusals.describe(e) + "\n");
      }
      return cursor.stay("pause");
    }
  }

  /** Pause can end it: setting a breakpoint may read much of the run. */
  private <T> CompletableFuture<T> fill(T reply, Consumer<T> filler) {
    return worker.answer(
        () ->
            worker.pausably(
                () -> {
                  filler.accept(reply);
                  return reply;
                }));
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

  private final class DebugConsole implements ProcessCopy.Console {
    @Override
    public void print(StandardStream stream, String lines) {
      Adapter.this.print(
          stream == StandardStream.STDOUT
              ? OutputEventArgumentsCategory.STDOUT
              : OutputEventArgumentsCategory.STDERR,
          lines);
    }

    @Override
    public boolean isInterrupted() {
      return worker.isPaused();
    }
  }
}
