package dev.copal.program.values;

import dev.copal.base.Lazy;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.memory.Access;
import dev.copal.program.calls.Call;
import dev.copal.program.calls.CallSpans;
import dev.copal.program.calls.Calls;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.names.CodeAddress;
import dev.copal.symbols.types.Local;
import dev.copal.symbols.values.FunctionFrame;
import dev.copal.trace.model.Register;
import dev.copal.x86.flow.LiveRegisters;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A frame's variables. An outer frame is given the registers that it had when it made its call. */
public final class Variables implements ThreadView.InThread {
  /** By DWARF number. */
  private static final List<String> GENERAL =
      List.of("rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15".split(" ", -1));

  private static final List<Integer> ARGUMENTS = List.of(5, 4, 1, 2, 8, 9);
  private static final int DWARF_RSP = 7;
  private static final int DWARF_RIP = 16;
  private static final int DWARF_XMM0 = 17;
  private static final int DWARF_ST0 = 33;
  private static final int DWARF_XMM16 = 67;
  private static final int VECTORS_IN_A_BANK = 16;
  private static final int X87_REGISTERS = 8;
  private static final int ENTRY_BYTES = 64;

  /** A register, and a time just before which it held a variable. */
  public record Held(String register, long time) {}

  private final ThreadView view;
  private final Recording recording;
  private final CallSpans spans;
  private final StackFrame.Activation activation;
  private final @Nullable CodeAddress code;
  private final Lazy<Optional<ThreadState>> registers;

  /** The call that has just been made, if that is the frame. Its arguments need no look-up. */
  private final @Nullable Call entering;

  private Variables(
      ThreadView now, CallSpans spans, StackFrame.Activation activation, @Nullable Call entering) {
    this.spans = spans;
    this.activation = activation;
    this.entering = entering;
    recording = now.recording();
    code = activation.code();
    long left = activation.leftTime();
    view =
        activation.replaced()
            ? new ThreadView(recording, now.symbols(), now.thread(), left, now.changed())
            : now;
    // An earlier call may have been made by another thread, or by the parent of a fork.
    registers =
        new Lazy<>(
            () ->
                Optional.ofNullable(
                    left == now.time()
                        ? recording.registers().of(now.thread().tid(), left)
                        : recording.registers().at(left)));
  }

  /**
   * A frame of a thread's stack. Null for one that marks a signal, or in a process without any ELF
   * file.
   */
  static @Nullable FunctionFrame of(ThreadView view, CallSpans spans, StackFrame frame) {
    StackFrame.Activation activation = frame.activation();
    return activation == null
        ? null
        : new Variables(view, spans, activation, null).frame(frame.inlineDepth());
  }

  /** The frame of a call at its first instruction. */
  static @Nullable FunctionFrame entered(ThreadView view, CallSpans spans, Calls.Entered entered) {
    Call call = entered.call();
    long cfa = entered.frame().callerSp();
    CodeAddress code = view.symbols().code(call.thread().space(), call.callee().pc(), call.time());
    var activation =
        new StackFrame.Activation(
            call.callee().pc(),
            cfa - Long.BYTES,
            code,
            call.time(),
            false,
            OptionalLong.of(call.time()),
            OptionalLong.of(cfa),
            Map.of());
    String name = call.callee().name();
    return code == null
        ? null
        : (name == null ? code : code.inCallOf(name))
            .file()
            .outermostFrameAt(code.elfAddress(), new Variables(view, spans, activation, call));
  }

  private @Nullable FunctionFrame frame(int inlineDepth) {
    return code != null
        ? code.file().frameAt(code.elfAddress(), inlineDepth, this)
        : view.executable()
            .map(module -> new FunctionFrame(null, view.symbols().file(module).globals(this)))
            .orElse(null);
  }

  @Override
  public ThreadView view() {
    return view;
  }

  /** Null unless the variable is in a register, and the trace has seen it there. */
  static @Nullable Held held(Recording recording, StackFrame frame, Local local) {
    Local.Register register = local.register();
    StackFrame.Activation activation = frame.activation();
    if (register == null || activation == null) {
      return null;
    }
    String name = nameOf(register.number());
    long time = register.atEntry() ? activation.entryTime().orElse(-1) : activation.leftTime();
    boolean unwound = !register.atEntry() && !activation.unwound().isEmpty();
    return name.isEmpty() || unwound || time < recording.firstTime() ? null : new Held(name, time);
  }

  @Override
  public byte @Nullable [] register(int number) {
    return switch (number) {
      case DWARF_RIP -> bytesOf(activation.pc());
      case DWARF_RSP -> bytesOf(activation.sp());
      default -> {
        Long unwound = activation.unwound().get(number);
        int argument = ARGUMENTS.indexOf(number);
        yield unwound != null
            ? bytesOf(unwound)
            : entering != null && argument >= 0
                ? bytesOf(entering.argument(argument))
                : read(registers.get().orElse(null), number);
      }
    };
  }

  @Override
  public byte @Nullable [] registerAtEntry(int number) {
    OptionalLong time = activation.entryTime();
    return time.isEmpty()
        ? null
        : isAtEntry() ? register(number) : read(recording.registers().at(time.getAsLong()), number);
  }

  @Override
  public boolean isAtEntry() {
    return activation.entryTime().orElse(-1) == activation.leftTime();
  }

  @Override
  public boolean usesEntryValue(int number) {
    Register register =
        number < GENERAL.size() && isAtEntry() ? Register.named(nameOf(number)) : null;
    byte[] start = register == null ? null : memory(activation.pc(), ENTRY_BYTES);
    return register != null && start != null && LiveRegisters.isRead(start, register.slot());
  }

  @Override
  public boolean wasWritten(long address) {
    long entry = activation.entryTime().orElse(-1);
    if (entry < recording.firstTime()) {
      return true;
    }
    Access write = recording.memory().lastWrite(view.thread().space(), address, 1, view.time());
    return write != null && write.time() >= entry;
  }

  @Override
  public byte @Nullable [] memoryOnceWritten(long address, int size) {
    byte[] bytes = memory(address, size);
    BitSet unwritten = new BitSet();
    IntStream.range(0, size).filter(i -> !wasWritten(address + i)).forEach(unwritten::set);
    if (bytes == null || unwritten.isEmpty()) {
      return bytes;
    }
    long end =
        spans
            .lastTime(activation.entryTime().orElseThrow(), view.thread().pid(), view.time())
            .orElse(view.time());
    Iterator<Access> writes =
        recording
            .memory()
            .writes(view.thread().space(), address, size, view.time(), end + 1)
            .iterator();
    while (!unwritten.isEmpty() && writes.hasNext()) {
      Access write = writes.next();
      for (int i : unwritten.stream().toArray()) {
        long offset = address + i - write.askedAddress();
        if (offset >= 0 && offset < write.size()) {
          bytes[i] = write.bytes()[(int) offset];
          unwritten.clear(i);
        }
      }
    }
    return unwritten.isEmpty() ? bytes : null;
  }

  @Override
  public long loadBias() {
    return code != null
        ? code.loadBias()
        : view.executable().map(view.symbols()::loadBias).orElse(0L);
  }

  @Override
  public OptionalLong tlsAddress(long offset) {
    return code == null
        ? OptionalLong.empty()
        : view.tlsAddress(
            recording
                .spaces()
                .moduleAt(view.thread().space(), code.elfAddress() + code.loadBias(), view.time()),
            offset);
  }

  @Override
  public OptionalLong cfa() {
    return activation.cfa();
  }

  public static byte @Nullable [] read(@Nullable ThreadState state, int number) {
    Register register = Register.named(nameOf(number));
    return state == null || register == null ? null : register.bytes(state.slots());
  }

  /** The name of a register that has a DWARF number, or empty. */
  public static String nameOf(int number) {
    if (number >= 0 && number < GENERAL.size()) {
      return GENERAL.get(number);
    } else if (number >= DWARF_XMM0 && number < DWARF_XMM0 + VECTORS_IN_A_BANK) {
      return "zmm" + (number - DWARF_XMM0);
    } else if (number >= DWARF_ST0 && number < DWARF_ST0 + X87_REGISTERS) {
      return "st" + (number - DWARF_ST0);
    } else if (number >= DWARF_XMM16 && number < DWARF_XMM16 + VECTORS_IN_A_BANK) {
      return "zmm" + (number - DWARF_XMM16 + VECTORS_IN_A_BANK);
    }
    return "";
  }

  static byte[] bytesOf(long value) {
    return new Register("", 0, Long.BYTES).bytes(new long[] {value});
  }
}
