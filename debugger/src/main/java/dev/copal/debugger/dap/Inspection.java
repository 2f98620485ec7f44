package dev.copal.debugger.dap;

import dev.copal.index.lookup.Processes;
import dev.copal.index.lookup.ThreadState;
import dev.copal.program.Program;
import dev.copal.program.divert.CallingExpressions;
import dev.copal.program.names.CodeKind;
import dev.copal.program.names.ShortNames;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.values.Expressions;
import dev.copal.program.values.ValueNode;
import dev.copal.symbols.values.FunctionFrame;
import dev.copal.symbols.values.Value;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.lsp4j.debug.DataBreakpointAccessType;
import org.eclipse.lsp4j.debug.DataBreakpointInfoArguments;
import org.eclipse.lsp4j.debug.DataBreakpointInfoResponse;
import org.eclipse.lsp4j.debug.EvaluateResponse;
import org.eclipse.lsp4j.debug.Scope;
import org.eclipse.lsp4j.debug.ScopePresentationHint;
import org.eclipse.lsp4j.debug.ScopesResponse;
import org.eclipse.lsp4j.debug.StackFrame;
import org.eclipse.lsp4j.debug.StackFramePresentationHint;
import org.eclipse.lsp4j.debug.StackTraceArguments;
import org.eclipse.lsp4j.debug.StackTraceResponse;
import org.eclipse.lsp4j.debug.ThreadsResponse;
import org.eclipse.lsp4j.debug.Variable;
import org.eclipse.lsp4j.debug.VariablesArguments;
import org.eclipse.lsp4j.debug.VariablesArgumentsFilter;
import org.eclipse.lsp4j.debug.VariablesResponse;
import org.jspecify.annotations.Nullable;

/** Threads, stacks and variables at the cursor. */
final class Inspection {
  /** An editor fetches a longer sequence in pages. */
  private static final int LONGEST_UNPAGED = 100;

  /** What can be opened, in a frame. A call's result is not {@code recorded}. */
  private record Container(
      Expressions.Context context,
      Parts parts,
      Supplier<List<Variable>> plain,
      boolean paged,
      boolean recorded) {
    Container(
        Expressions.Context context, Parts parts, Supplier<List<Variable>> plain, boolean paged) {
      this(context, parts, plain, paged, true);
    }
  }

  private interface Parts {
    List<ValueNode> get(long first, long count);
  }

  private final Program program;
  private final Cursor cursor;
  private final SourceFiles sources;
  private final CallingExpressions calling;
  private final int firstLine;
  private final Handles<Expressions.Context> frames = new Handles<>("frame");
  private final Handles<Container> containers = new Handles<>("variable");

  Inspection(
      Program program,
      Cursor cursor,
      SourceFiles sources,
      CallingExpressions calling,
      int firstLine) {
    this.calling = calling;
    this.program = program;
    this.cursor = cursor;
    this.sources = sources;
    this.firstLine = firstLine;
  }

  void moved() {
    frames.clear();
    containers.clear();
    calling.close();
  }

  ThreadsResponse threads() {
    Processes processes = program.recording().processes();
    var reply = new ThreadsResponse();
    reply.setThreads(
        processes.threads().stream()
            .filter(life -> life.livesAt(cursor.time()))
            .map(
                life -> {
                  var thread = new org.eclipse.lsp4j.debug.Thread();
                  thread.setId(life.tid());
                  thread.setName(
                      Objects.requireNonNullElse(program.threadNames().last(life), "thread")
                          + (life.tid() == life.pid() ? "" : " " + life.tid())
                          + " (pid "
                          + life.pid()
                          + ")");
                  return thread;
                })
            .toArray(org.eclipse.lsp4j.debug.Thread[]::new));
    return reply;
  }

  StackTraceResponse stack(StackTraceArguments request) {
    GuestThread thread = cursor.thread(request.getThreadId());
    var stack = program.calls().stackAt(thread.tid(), cursor.time());
    int hidden = cursor.hiddenFrames(thread.tid());
    int levels = Objects.requireNonNullElse(request.getLevels(), 0);
    var reply = new StackTraceResponse();
    reply.setTotalFrames(stack.size() - hidden);
    reply.setStackFrames(
        IntStream.range(hidden, stack.size())
            .skip(start("startFrame", request.getStartFrame()))
            .limit(levels > 0 ? levels : stack.size())
            .mapToObj(
                depth -> {
                  SourcePlace place = stack.get(depth).place();
                  int line = depth == 0 ? lineOfStatement(thread, place) : place.line();
                  var frame = new StackFrame();
                  frame.setId(frames.add(new Expressions.Context(thread, cursor.time(), depth)));
                  frame.setName(place.function() == null ? "??" : ShortNames.of(place.function()));
                  Optional.ofNullable(stack.get(depth).activation())
                      .ifPresent(
                          activation ->
                              frame.setInstructionPointerReference(
                                  reference(activation.pc(), thread)));
                  if (place.file() != null
                      && place.line() > 0
                      && (place.kind() == CodeKind.PROGRAM
                          || program.sources().kept(place.file()).isPresent())) {
                    frame.setSource(sources.of(place.file()));
                    frame.setLine(line + firstLine - 1);
                    frame.setColumn(1);
                  }
                  frame.setPresentationHint(
                      place.isOwn()
                          ? StackFramePresentationHint.NORMAL
                          : StackFramePresentationHint.SUBTLE);
                  return frame;
                })
            .toArray(StackFrame[]::new));
    return reply;
  }

  private int lineOfStatement(GuestThread thread, SourcePlace place) {
    SourcePlace statement = program.stepper().statementAt(thread.tid(), cursor.time(), place);
    return (Objects.equals(statement.file(), place.file()) ? statement : place).line();
  }

  /** An address in another process than the one that stopped says whose it is. */
  private String reference(long address, GuestThread thread) {
    boolean here = thread.space() == cursor.thread(cursor.tid()).space();
    return MemoryRequests.reference(address) + (here ? "" : "@" + thread.tid());
  }

  ScopesResponse scopes(int frameId) {
    Expressions.Context context = frames.get(frameId);
    int tid = context.thread().tid();
    FunctionFrame frame =
        program
            .values()
            .frame(
                program.calls().stackAt(tid, context.time()).get((int) context.depth()),
                context.thread(),
                context.time());
    var reply = new ScopesResponse();
    reply.setScopes(
        new Scope[] {
          scope(
              "Locals",
              ScopePresentationHint.LOCALS,
              new Container(
                  context,
                  (_, _) -> frame == null ? List.of() : ValueNode.of(frame.variables()),
                  List::of,
                  false)),
          scope(
              "Registers",
              ScopePresentationHint.REGISTERS,
              new Container(context, (_, _) -> List.of(), () -> registers(context), false)),
          scope(
              "Recording",
              null,
              new Container(
                  context,
                  (_, _) -> List.of(),
                  () -> List.of(plain("time", Long.toString(context.time()))),
                  false))
        });
    return reply;
  }

  VariablesResponse variables(VariablesArguments request) {
    Container container = containers.get(request.getVariablesReference());
    int count = Objects.requireNonNullElse(request.getCount(), 0);
    List<ValueNode> parts =
        request.getFilter() == VariablesArgumentsFilter.NAMED && container.paged
            ? List.of()
            : container.parts.get(
                start("start", request.getStart()), count > 0 ? count : Long.MAX_VALUE);
    var reply = new VariablesResponse();
    reply.setVariables(
        Stream.concat(
                container.plain.get().stream(),
                parts.stream().map(node -> variable(node, container.context, container.recorded)))
            .toArray(Variable[]::new));
    return reply;
  }

  EvaluateResponse evaluate(String expression, @Nullable Integer frameId, boolean mayCall) {
    Expressions.Context context = contextOf(frameId);
    ValueNode node =
        mayCall
            ? calling.evaluate(expression, context)
            : program.expressions().node(expression, context);
    var reply = new EvaluateResponse();
    if (node.expression() == null && node.value().kind() == Value.Kind.VOID) {
      reply.setResult("");
      return reply;
    }
    Variable variable = variable(node, context, node.expression() != null);
    reply.setResult(variable.getValue());
    reply.setType(variable.getType());
    reply.setVariablesReference(variable.getVariablesReference());
    reply.setIndexedVariables(variable.getIndexedVariables());
    reply.setMemoryReference(variable.getMemoryReference());
    return reply;
  }

  DataBreakpointInfoResponse dataBreakpointInfo(DataBreakpointInfoArguments request) {
    Integer reference = request.getVariablesReference();
    Container container = reference == null || reference == 0 ? null : containers.get(reference);
    Expressions.Context context =
        container != null ? container.context : contextOf(request.getFrameId());
    Optional<ValueNode> node =
        container == null
            ? Optional.of(program.expressions().node(request.getName(), context))
            : container.parts.get(0, Long.MAX_VALUE).stream()
                .filter(part -> part.name().equals(request.getName()))
                .findFirst();
    var reply = new DataBreakpointInfoResponse();
    reply.setDescription("'" + request.getName() + "' is not in memory");
    Value value = node.map(found -> found.value().plain()).orElse(null);
    if (value != null && value.address().isPresent() && (container == null || container.recorded)) {
      var id =
          new DataId(
              context.thread(),
              context.time(),
              value.address().getAsLong(),
              Math.max(1, value.size()),
              value.bitField());
      reply.setDataId(id.text());
      reply.setDescription(node.map(ValueNode::expression).orElse(request.getName()));
      reply.setAccessTypes(id.accessTypes().toArray(DataBreakpointAccessType[]::new));
    }
    return reply;
  }

  private Expressions.Context contextOf(@Nullable Integer frameId) {
    return frameId != null
        ? frames.get(frameId)
        : new Expressions.Context(
            cursor.thread(cursor.tid()), cursor.time(), cursor.hiddenFrames(cursor.tid()));
  }

  private Variable variable(ValueNode node, Expressions.Context context, boolean recorded) {
    Variable variable = plain(node.name(), node.text());
    variable.setType(node.type());
    variable.setEvaluateName(node.expression());
    if (recorded) {
      node.memory()
          .ifPresent(address -> variable.setMemoryReference(reference(address, context.thread())));
    }
    if (node.opens()) {
      boolean paged = node.length() > LONGEST_UNPAGED;
      variable.setVariablesReference(
          containers.add(new Container(context, node::parts, List::of, paged, recorded)));
      variable.setIndexedVariables(paged ? (int) Math.min(node.length(), Integer.MAX_VALUE) : null);
    }
    return variable;
  }

  /** Those of the thread, whichever of its frames is chosen. */
  private List<Variable> registers(Expressions.Context context) {
    ThreadState state =
        Objects.requireNonNull(
            program.recording().registers().of(context.thread().tid(), context.time()));
    return Stream.concat(
            Stream.of(plain("rip", MemoryRequests.reference(state.rip()))),
            IntStream.rangeClosed(0, Register.GS_BASE)
                .mapToObj(
                    slot ->
                        plain(
                            Register.at(slot).name(),
                            MemoryRequests.reference(state.slots()[slot]))))
        .toList();
  }

  private Scope scope(String name, @Nullable String hint, Container container) {
    var scope = new Scope();
    scope.setName(name);
    scope.setPresentationHint(hint);
    scope.setVariablesReference(containers.add(container));
    return scope;
  }

  private static int start(String name, @Nullable Integer given) {
    return MemoryRequests.within(name, Objects.requireNonNullElse(given, 0), 0, Integer.MAX_VALUE);
  }

  private static Variable plain(String name, String value) {
    var variable = new Variable();
    variable.setName(name);
    variable.setValue(value);
    return variable;
  }
}
