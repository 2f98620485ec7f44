package dev.copal.symbols.eval;

import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.unwind.CallerRegisters;
import dev.copal.symbols.values.DataType;
import dev.copal.symbols.values.Value;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The general registers and their parts, by gdb's names. */
final class RegisterNames {
  private record Part(int number, DataType type) {}

  /** By DWARF number, the names of 8, 4, 2 and 1 bytes. */
  private static final List<String> FIRST =
      List.of(
          "rax eax ax al",
          "rdx edx dx dl",
          "rcx ecx cx cl",
          "rbx ebx bx bl",
          "rsi esi si sil",
          "rdi edi di dil",
          "rbp ebp bp bpl",
          "rsp esp");

  private static final int RBP = 6;
  private static final int RIP = 16;
  private static final Map<String, Part> PARTS = parts();

  private RegisterNames() {}

  static Value value(String name, EvaluationContext frame) {
    Part part = PARTS.get(name.toLowerCase(Locale.ROOT));
    if (part == null) {
      throw new BadExpression(
          "no register named $"
              + name
              + "; there are $rax to $r15 with their parts, $pc, $sp and $fp");
    }
    return new Value(part.type, frame.register(part.number, false), frame, null);
  }

  private static Map<String, Part> parts() {
    Map<String, Part> parts = new HashMap<>();
    for (int number = 0; number < RIP; number++) {
      String[] names =
          (number < FIRST.size()
                  ? FIRST.get(number)
                  : "r%1$d r%1$dd r%1$dw r%1$db".formatted(number))
              .split(" ", -1);
      for (int i = 0; i < names.length; i++) {
        parts.put(
            names[i],
            new Part(
                number,
                BuiltinTypes.integer("int" + (Long.SIZE >> i) + "_t", Long.BYTES >> i, true)));
      }
    }
    DataType pointer = new DataType.PointerTo(DataType.Declared.VOID);
    List.of("rsp", "sp").forEach(name -> parts.put(name, new Part(CallerRegisters.RSP, pointer)));
    List.of("rbp", "fp").forEach(name -> parts.put(name, new Part(RBP, pointer)));
    List.of("rip", "pc")
        .forEach(
            name -> parts.put(name, new Part(RIP, new DataType.PointerTo(new DataType.Code()))));
    return Map.copyOf(parts);
  }
}
