package dev.copal.base.syscalls;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/**
 * A line of real system calls, each of which must change just the bytes that the table reports. The
 * line runs once for each of three fill patterns, so that a written byte differs in some run.
 *
 * <pre>
 * a ; b              calls in order             out          a page of pattern
 * x = call ...       names the result           'text        a string; @ is a directory
 * x=operand          names an operand           A|B p[1] *p  constants; an int; a long
 * let x=operand ...  only names                 edge-10      10 bytes before a hole
 * ... -> EINTR       must fail like this        { 1 4:2 _8 } a long, an int, 8 bytes of pattern
 * sleeper F P S      clone(F, _, P); sleep(S)   { ~4:2 }     an input that may be stored back
 * </pre>
 *
 * <p>Before a call, {@code interrupted} sends it a signal, {@code optional} skips the line if the
 * kernel lacks the feature, {@code incomplete} expects that flag, and {@code candidates} allows
 * ranges that were not written. Descriptors whose names start with {@code fd} are closed at the
 * end.
 */
final class Scenario {
  private static final byte[] PATTERNS = {(byte) 0xa5, 0x5a, (byte) 0xc3};
  private static final Set<String> MODIFIERS =
      Set.of("interrupted", "optional", "incomplete", "candidates");

  private final List<String> statements;
  private final Map<String, Long> constants;

  /** For each statement, the bytes that were reported, and those that a write can explain. */
  private final List<BitSet> reported = new ArrayList<>();

  private final List<BitSet> explained = new ArrayList<>();

  Scenario(String line, Map<String, Long> constants) {
    this.constants = constants;
    statements = Stream.of(line.split(";", -1)).map(String::strip).toList();
    for (int i = 0; i < statements.size(); i++) {
      reported.add(new BitSet());
      explained.add(new BitSet());
    }
  }

  void check(Path parent) throws Exception {
    for (byte pattern : PATTERNS) {
      try (Scratch memory = new Scratch(pattern)) {
        run(memory, new Operands(memory, Files.createTempDirectory(parent, "run"), constants));
      }
    }
    for (int i = 0; i < statements.size(); i++) {
      assertThat(without(reported.get(i), explained.get(i)))
          .as("reported but not written by %s", statements.get(i))
          .isEmpty();
    }
  }

  private void run(Scratch memory, Operands operands) throws Exception {
    try {
      for (int i = 0; i < statements.size(); i++) {
        run(i, memory, operands);
      }
    } finally {
      operands.names.forEach(
          (name, value) -> {
            if (name.startsWith("fd")) {
              Kernel.call(Syscall.CLOSE, value);
            }
          });
    }
  }

  private void run(int index, Scratch memory, Operands operands) throws Exception {
    String statement = statements.get(index);
    Deque<String> tokens = new ArrayDeque<>(List.of(statement.split("\\s+", -1)));
    String modifier = MODIFIERS.contains(tokens.getFirst()) ? tokens.pop() : "";
    String name = tokens.pop();
    String resultName = "result";
    if ("=".equals(tokens.peek())) {
      resultName = name;
      tokens.pop();
      name = tokens.pop();
    }
    long[] arguments = new long[6];
    for (int i = 0; !tokens.isEmpty() && !tokens.getFirst().equals("->"); i++) {
      arguments[i] = operands.value(tokens.pop(), tokens);
    }
    if (name.equals("let")) {
      return;
    }

    byte[] before = memory.contents();
    PendingCall pending;
    long result;
    if (name.equals("sleeper")) {
      pending =
          SyscallTable.enter(Syscall.CLONE, new long[] {arguments[0], 0, arguments[1]}, memory);
      result = Kernel.cloneSleeper(arguments[0], arguments[1], arguments[2]);
    } else {
      int number = Syscall.class.getField(name.toUpperCase(Locale.ROOT)).getInt(null);
      pending = SyscallTable.enter(number, arguments, memory);
      result =
          modifier.equals("interrupted")
              ? Kernel.callInterrupted(number, arguments)
              : Kernel.call(number, arguments);
    }
    WrittenRanges written = pending.exit(result, memory);
    operands.names.put(resultName, result);

    if (tokens.isEmpty()) {
      Assumptions.assumeFalse(
          modifier.equals("optional") && result < 0, statement + " gave " + result);
      assertThat(result).as(statement).isNotNegative();
    } else {
      assertThat(result).as(statement).isEqualTo(-constants.get(tokens.getLast()));
    }
    assertThat(written.complete())
        .as("%s is complete", statement)
        .isEqualTo(!modifier.equals("incomplete"));
    BitSet changed = changed(before, memory.contents());
    BitSet claimed = bytes(written, memory);
    assertThat(without(changed, claimed)).as("written but not reported by %s", statement).isEmpty();
    reported.get(index).or(claimed);
    explained.get(index).or(modifier.equals("candidates") ? claimed : changed);
    explained.get(index).or(operands.inAndOut);
  }

  private static BitSet changed(byte[] before, byte[] after) {
    BitSet changed = new BitSet();
    for (int i = 0; i < before.length; i++) {
      if (before[i] != after[i]) {
        changed.set(i);
      }
    }
    return changed;
  }

  private static BitSet bytes(WrittenRanges written, Scratch memory) {
    BitSet bytes = new BitSet();
    for (ByteRange range : written.ranges()) {
      long end = Math.min(range.address() + range.length(), memory.end());
      bytes.set(memory.offset(range.address()), memory.offset(end));
    }
    return bytes;
  }

  private static List<Integer> without(BitSet bytes, BitSet others) {
    return bytes.stream().filter(offset -> !others.get(offset)).boxed().toList();
  }
}
