package dev.copal.program.calls;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.Symbols;
import dev.copal.symbols.dwarf.expression.FrameState;
import dev.copal.trace.model.Mapping;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Walks a thread's stack by the unwind tables, at the start of a trace that starts late. */
final class Unwinder {
  /** By DWARF number. */
  static final int RSP = 7;

  static final int RIP = 16;

  /** How control comes back to a level. */
  enum Way {
    /** It is the innermost. */
    RUNNING,
    RETURN,
    /** It is the code that ends a handler. */
    HANDLER_RETURN,
    /** A signal interrupted it. */
    SIGRETURN
  }

  /** A function's run, with those of its registers that are known. */
  record Level(Way way, Map<Integer, Long> registers, @Nullable CodeAddress code) {
    long pc() {
      return registers.getOrDefault(RIP, 0L);
    }

    long sp() {
      return registers.getOrDefault(RSP, 0L);
    }
  }

  /** For each DWARF number, the register's slot in a trace, and its place in a signal's context. */
  private static final int[] SLOTS = {0, 2, 1, 3, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15};

  private static final int[] CONTEXT_WORDS = {
    18, 17, 19, 16, 14, 13, 15, 20, 5, 6, 7, 8, 9, 10, 11, 12, 21
  };

  /**
   * Code that calls rt_sigreturn: {@code mov rax, 15} or {@code mov eax, 15}, and {@code syscall}.
   */
  private static final List<byte[]> RESTORERS =
      Stream.of("48c7c00f0000000f05", "b80f0000000f05").map(HexFormat.of()::parseHex).toList();

  private static final int SYSCALL_BYTES = 2;
  private static final int MOST_LEVELS = 1 << 20;

  private final Recording recording;
  private final Symbols symbols;
  private final int space;
  private final long time;
  private final Map<Long, MemoryBytes> pages = new HashMap<>();

  Unwinder(Recording recording, Symbols symbols, int space) {
    this.recording = recording;
    this.symbols = symbols;
    this.space = space;
    time = recording.firstTime();
  }

  /** Innermost first. It ends where the tables do, and never guesses. */
  List<Level> levels(ThreadState state) {
    Map<Integer, Long> registers = new HashMap<>(Map.of(RIP, state.rip()));
    for (int number = 0; number < SLOTS.length; number++) {
      registers.put(number, state.slots()[SLOTS[number]]);
    }
    List<Level> levels = new ArrayList<>();
    Level level = level(Way.RUNNING, registers);
    for (; level != null && levels.size() < MOST_LEVELS; level = around(level)) {
      levels.add(level);
    }
    return levels;
  }

  private @Nullable Level around(Level level) {
    if (level.way() == Way.HANDLER_RETURN || endsHandler(level.pc())) {
      return interrupted(level.sp());
    }
    CodeAddress code = level.code();
    if (code == null) {
      return null;
    }
    Map<Integer, Long> caller =
        code.file().callerAt(code.elfAddress(), new State(level.registers(), code.loadBias()));
    Long pc = caller.get(RIP);
    if (pc == null
        || caller.getOrDefault(RSP, 0L) < level.sp()
        || caller.equals(level.registers())
        || !isCode(pc - 1)) {
      return null;
    }
    return level(endsHandler(pc) ? Way.HANDLER_RETURN : Way.RETURN, caller);
  }

  private @Nullable Level interrupted(long context) {
    Map<Integer, Long> registers = new HashMap<>();
    for (int number = 0; number < CONTEXT_WORDS.length; number++) {
      byte[] saved = read(context + (long) CONTEXT_WORDS[number] * Long.BYTES, Long.BYTES);
      if (saved == null) {
        return null;
      }
      registers.put(number, ByteBuffer.wrap(saved).order(ByteOrder.LITTLE_ENDIAN).getLong());
    }
    return level(Way.SIGRETURN, registers);
  }

  /** A caller is in its call instruction, which may be the last of its function. */
  private Level level(Way way, Map<Integer, Long> registers) {
    long pc = registers.getOrDefault(RIP, 0L);
    return new Level(way, registers, symbols.code(space, way == Way.RETURN ? pc - 1 : pc, time));
  }

  boolean endsHandler(long pc) {
    return RESTORERS.stream()
        .anyMatch(
            code ->
                Arrays.equals(code, read(pc, code.length))
                    || Arrays.equals(code, read(pc + SYSCALL_BYTES - code.length, code.length)));
  }

  private boolean isCode(long address) {
    Mapping page = recording.spaces().pageAt(space, address, time);
    return page != null && page.allows(Mapping.EXECUTE);
  }

  byte @Nullable [] read(long address, int size) {
    byte[] bytes = new byte[size];
    for (int i = 0; i < size; i++) {
      MemoryBytes page =
          pages.computeIfAbsent(
              (address + i) & -Mapping.PAGE_SIZE,
              start -> recording.memory().read(space, start, Mapping.PAGE_SIZE, time));
      int offset = (int) (address + i) & (Mapping.PAGE_SIZE - 1);
      if (!page.known().get(offset)) {
        return null;
      }
      bytes[i] = page.bytes()[offset];
    }
    return bytes;
  }

  private final class State implements FrameState {
    private final Map<Integer, Long> registers;
    private final long loadBias;

    State(Map<Integer, Long> registers, long loadBias) {
      this.registers = registers;
      this.loadBias = loadBias;
    }

    @Override
    public byte @Nullable [] register(int number) {
      Long value = registers.get(number);
      return value == null
          ? null
          : ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN).putLong(value).array();
    }

    @Override
    public byte @Nullable [] memory(long address, int size) {
      return read(address, size);
    }

    @Override
    public long loadBias() {
      return loadBias;
    }
  }
}
