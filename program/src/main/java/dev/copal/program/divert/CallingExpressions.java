package dev.copal.program.divert;

import dev.copal.program.Program;
import dev.copal.program.values.Expressions;
import dev.copal.program.values.ValueNode;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;

/**
 * Evaluates expressions that may call functions, each in its own copy of the process. A result's
 * parts are read from that copy when they are opened, so the latest few copies are kept.
 */
public final class CallingExpressions implements AutoCloseable {
  private static final int KEPT_COPIES = 4;

  private final Program program;
  private final Diversion.Source source;
  private final ProcessCopy.Console console;
  private final Deque<ExpressionMachine> kept = new ArrayDeque<>();

  public CallingExpressions(Program program, Diversion.Source source, ProcessCopy.Console console) {
    this.program = program;
    this.source = source;
    this.console = console;
  }

  /**
   * The value, which has no expression if a function was called.
   *
   * @throws IllegalArgumentException with a message for the user
   */
  public ValueNode evaluate(String expression, Expressions.Context context) {
    var machine =
        new ExpressionMachine(
            () -> new ProcessCopy(source, program, context.thread(), context.time(), console),
            () ->
                Objects.requireNonNull(
                    program.recording().registers().of(context.thread().tid(), context.time())));
    ValueNode node;
    try {
      node = program.expressions().node(expression, context, machine, machine);
    } catch (RuntimeException e) {
      machine.close();
      throw e;
    }
    if (machine.differs()) {
      kept.addLast(machine);
    }
    if (kept.size() > KEPT_COPIES) {
      kept.removeFirst().close();
    }
    return node;
  }

  /** Throws away the copies. It can still be used. */
  @Override
  public void close() {
    while (!kept.isEmpty()) {
      kept.removeFirst().close();
    }
  }
}
