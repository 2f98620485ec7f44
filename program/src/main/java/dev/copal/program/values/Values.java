package dev.copal.program.values;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.program.calls.CallSpans;
import dev.copal.program.calls.Calls;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.names.Symbols;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.print.Locals;
import dev.copal.symbols.print.ValuePrinter;
import dev.copal.symbols.types.Local;
import dev.copal.symbols.values.FunctionFrame;
import dev.copal.trace.model.GuestThread;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The values of a program's variables: in a frame, as a call's result, and through time. */
public final class Values {
  private final Recording recording;
  private final Symbols symbols;
  private final CallSpans spans;
  private final VariableLives lives;

  public Values(Recording recording, Symbols symbols, CallSpans spans) {
    this.spans = spans;
    this.recording = recording;
    this.symbols = symbols;
    lives = new VariableLives(recording, symbols);
  }

  /** The parameters and then the variables in scope, of a frame of a thread's stack at a time. */
  public List<Local> locals(StackFrame frame, GuestThread thread, long time) {
    FunctionFrame variables = frame(frame, thread, time);
    return variables == null
        ? List.of()
        : variables.variables().stream().map(Locals::describe).toList();
  }

  /**
   * Likewise, but with values that have not been read yet. Null for the line that marks a signal.
   */
  public @Nullable FunctionFrame frame(StackFrame frame, GuestThread thread, long time) {
    return frame(frame, thread, time, null);
  }

  @Nullable FunctionFrame frame(
      StackFrame frame, GuestThread thread, long time, @Nullable ChangedMemory changed) {
    return Variables.of(new ThreadView(recording, symbols, thread, time, changed), spans, frame);
  }

  /**
   * What a call was passed, as in {@code n=3, name="x"}. Null if the debug information does not
   * tell.
   */
  public @Nullable String arguments(Calls.Entered entered) {
    FunctionFrame frame =
        Variables.entered(
            new ThreadView(recording, symbols, entered.call().thread(), entered.call().time()),
            spans,
            entered);
    Die function = frame == null ? null : frame.scope();
    return frame == null || function == null || !function.unit().hasTypes()
        ? null
        : frame.parameters().stream()
            .map(each -> each.name() + "=" + ValuePrinter.brief(each.value()))
            .collect(Collectors.joining(", "));
  }

  /** Null unless the variable is in a register, and the trace has seen it there. */
  public Variables.@Nullable Held held(StackFrame frame, Local local) {
    return Variables.held(recording, frame, local);
  }

  /** What the function at a pc returned, given rax. Null if the debug information does not tell. */
  public @Nullable String result(long pc, long endTime, long rax) {
    return CallResult.of(recording, symbols, pc, endTime, rax);
  }

  /**
   * The writes to every copy of a global or thread-local variable, in time order.
   *
   * @param pid keeps the copies of one process, with what they were in its ancestors before a fork
   * @param tid keeps one thread's, if the variable is thread-local
   * @throws IllegalArgumentException with a message for the user
   */
  public List<History.Entry> history(String name, OptionalInt pid, OptionalInt tid) {
    List<VariableLife> copies = lives.named(name, pid, tid);
    if (copies.stream().anyMatch(copy -> copy.size() == 0)) {
      throw new IllegalArgumentException(
          "the size of '%1$s' is not known; use history(address_of('%1$s'), SIZE)".formatted(name));
    }
    return History.of(recording, copies);
  }

  /** The writes to some bytes of one program, with those that it inherited or shares. */
  public List<History.Entry> history(ProcessImage home, long address, long size) {
    return History.of(
        recording, List.of(new VariableLife(home.space(), address, size, 0, Recording.NEVER)));
  }

  /** Likewise, and to the copies of those bytes in other processes. */
  public List<History.Entry> historyOfAllCopies(ProcessImage home, long address, long size) {
    List<History.Entry> entries = History.of(recording, lives.at(home, address, size));
    if (entries.isEmpty() && !lives.canWrite(home, address)) {
      // The address is another program's, as when a shell started the one of interest.
      return History.of(recording, lives.inEveryProgram(address, size));
    }
    return entries;
  }
}
