package dev.copal.debugger.dap;

import dev.copal.program.Program;
import dev.copal.program.divert.CallingExpressions;
import dev.copal.program.navigation.Position;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.eclipse.lsp4j.debug.OutputEventArguments;
import org.eclipse.lsp4j.debug.StoppedEventArguments;

/**
 * What there is once a trace is open.
 *
 * @param start the first move, which waits until the editor has set its breakpoints
 */
record Session(
    SourceFiles sources,
    Breakpoints breakpoints,
    Cursor cursor,
    Inspection inspection,
    MemoryRequests memory,
    Function<Cursor, StoppedEventArguments> start) {

  /** {@code firstLine} is the editor's number for the first line of a file. */
  static Session open(
      Supplier<Program> opener,
      LaunchOptions options,
      int firstLine,
      Consumer<OutputEventArguments> console,
      Function<Program, CallingExpressions> calling) {
    // A bad option is reported before a program is recorded.
    Long time = options.number("time");
    Long pid = options.number("pid");
    boolean stopOnEntry = options.flag("stopOnEntry");
    Program program = opener.get();
    Position start =
        program
            .schedule()
            .find(pid == null ? null : (Integer) Math.clamp(pid, 0, Integer.MAX_VALUE), time);
    var sources = new SourceFiles(program);
    var breakpoints = new Breakpoints(program, sources, firstLine, console);
    var cursor = new Cursor(program, breakpoints, start);
    return new Session(
        sources,
        breakpoints,
        cursor,
        new Inspection(program, cursor, sources, calling.apply(program), firstLine),
        new MemoryRequests(program, cursor, sources, firstLine),
        time != null ? at -> at.stay("entry") : stopOnEntry ? Cursor::enter : at -> at.run(false));
  }
}
