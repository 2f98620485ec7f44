package dev.copal.program.values;

import dev.copal.index.Recording;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.Symbols;
import dev.copal.symbols.dwarf.expression.FrameState;
import org.jspecify.annotations.Nullable;

/** What a call returned, by its function's declared type. */
final class CallResult implements FrameState {
  private static final int DWARF_RAX = 0;

  private final Recording recording;
  private final long endTime;
  private final long rax;
  private final long loadBias;

  private CallResult(Recording recording, long endTime, long rax, long loadBias) {
    this.recording = recording;
    this.endTime = endTime;
    this.rax = rax;
    this.loadBias = loadBias;
  }

  /** Null if the debug information does not tell. Given rax, most results need no replay. */
  static @Nullable String of(
      Recording recording, Symbols symbols, long pc, long endTime, long rax) {
    boolean inside = endTime >= recording.firstTime() && endTime < recording.endTime();
    CodeAddress code = inside ? symbols.code(recording.spaceAt(endTime), pc, endTime) : null;
    if (code == null) {
      return null;
    }
    CallResult state = new CallResult(recording, endTime, rax, code.loadBias());
    return code.file().resultAt(code.elfAddress(), state).orElse(null);
  }

  @Override
  public byte @Nullable [] register(int number) {
    return number == DWARF_RAX
        ? Variables.bytesOf(rax)
        : Variables.read(recording.registers().at(endTime), number);
  }

  @Override
  public byte @Nullable [] memory(long address, int size) {
    MemoryBytes memory =
        recording.memory().read(recording.spaceAt(endTime), address, size, endTime);
    return memory.allKnown() ? memory.bytes() : null;
  }

  @Override
  public long loadBias() {
    return loadBias;
  }
}
