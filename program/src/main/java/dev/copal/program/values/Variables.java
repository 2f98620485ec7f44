package dev.copal.program.values;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.names.CodeAddress;
import dev.copal.symbols.dwarf.expression.FrameState;
import dev.copal.symbols.types.Local;
import dev.copal.trace.model.Register;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A frame's variables. An outer frame is given the registers that it had when it made its call. */
public final class Variables implements FrameState {
  /** By DWARF number. */
  private static final List<String> GENERAL =
      List.of("rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15".split(" ", -1));

  private static final int DWARF_RSP = 7;
  private static final int DWARF_RIP = 16;
  private static final int DWARF_XMM0 = 17;
  private static final int DWARF_ST0 = 33;
  private static final int DWARF_XMM16 = 67;
  private static final int VECTORS_IN_A_BANK = 16;
  private static final int X87_REGISTERS = 8;

  /** A register, and a time just before which it held a variable. */
  public record Held(String register, long time) {}

  private final Recording recording;
  private final StackFrame.Activation activation;
  private final CodeAddress code;
  private final int space;
  private final long memoryTime;
  private final @Nullable ThreadState registers;

  private Variables(
      Recording recording,
      StackFrame.Activation activation,
      CodeAddress code,
      int space,
      int tid,
      long time) {
    this.recording = recording;
    this.activation = activation;
    this.code = code;
    this.space = space;
    long left = activation.leftTime();
    memoryTime = activation.replaced() ? left : time;
    // An earlier call may have been made by another thread, or by the parent of a fork.
    registers = left == time ? recording.registers().of(tid, time) : recording.registers().at(left);
  }

  /** The parameters and then the variables in scope, of a frame of a thread's stack at a time. */
  static List<Local> of(Recording recording, StackFrame frame, int space, int tid, long time) {
    StackFrame.Activation activation = frame.activation();
    CodeAddress code = activation == null ? null : activation.code();
    if (activation == null || code == null) {
      return List.of();
    }
    Variables state = new Variables(recording, activation, code, space, tid, time);
    return code.file().localsAt(code.elfAddress(), frame.inlineDepth(), state);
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
        yield unwound != null ? bytesOf(unwound) : read(registers, number);
      }
    };
  }

  @Override
  public byte @Nullable [] registerAtEntry(int number) {
    OptionalLong time = activation.entryTime();
    return time.isEmpty() ? null : read(recording.registers().at(time.getAsLong()), number);
  }

  @Override
  public byte @Nullable [] memory(long address, int size) {
    MemoryBytes memory = recording.memory().read(space, address, size, memoryTime);
    return memory.allKnown() ? memory.bytes() : null;
  }

  @Override
  public long loadBias() {
    return code.loadBias();
  }

  /** Only the executable's block has a fixed place; the loader chooses that of a library. */
  @Override
  public OptionalLong tlsAddress(long offset) {
    List<LoadedModule> modules = recording.spaces().modulesOf(space);
    long inside = code.elfAddress() + code.loadBias();
    long pointer = registers == null ? 0 : registers.slots()[Register.FS_BASE];
    return pointer == 0
            || modules.isEmpty()
            || inside < modules.getFirst().start()
            || inside >= modules.getFirst().end()
        ? OptionalLong.empty()
        : OptionalLong.of(pointer - code.file().executableTlsOffset() + offset);
  }

  @Override
  public OptionalLong cfa() {
    return activation.cfa();
  }

  static byte @Nullable [] read(@Nullable ThreadState state, int number) {
    Register register = Register.named(nameOf(number));
    return state == null || register == null ? null : register.bytes(state.slots());
  }

  private static String nameOf(int number) {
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
