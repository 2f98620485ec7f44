package dev.copal.x86.ir;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The IR as text. {@code cpu(rax)} is whatever the CPU leaves in that register. */
public final class IrPrinter {
  private static final List<String> CONDITIONS =
      List.of(
          "o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g");

  private IrPrinter() {}

  /** A line for each statement, and one for control unless it goes to the next instruction. */
  public static List<String> lines(Lifted instruction) {
    List<String> lines = new ArrayList<>();
    instruction.statements().forEach(statement -> lines.add(text(statement)));
    if (!(instruction.control() instanceof Control.Next)) {
      lines.add(text(instruction.control()));
    }
    return lines;
  }

  static String text(Statement statement) {
    return switch (statement) {
      case Statement.Let s -> text(s.temporary()) + " = " + text(s.value());
      case Statement.Load s ->
          (s.into().isEmpty() ? "" : list(s.into()) + " = ") + access(false, s.size(), s.address());
      case Statement.Store s ->
          access(true, s.size(), s.address())
              + " = "
              + (s.lanes().isEmpty() ? "cpu" : list(s.lanes()));
      case Statement.MaskedAccess s ->
          "%s in elements of %d by %s"
              .formatted(access(s.write(), s.size(), s.address()), s.elementSize(), text(s.mask()));
      case Statement.ElementAccess s ->
          "if %s: %s = %s"
              .formatted(
                  text(s.enabled()), access(s.write(), s.size(), s.address()), text(s.value()));
      case Statement.Put s ->
          s.register().name()
              + (s.certainty() == Statement.Certainty.WRITTEN ? " = " : " ?= ")
              + list(s.lanes());
      case Statement.SetFlags s ->
          "flags = %s%d(%s)"
              .formatted(
                  lower(s.rule()),
                  s.bits(),
                  s.rule() == Statement.FlagRule.RESULT
                      ? text(s.left())
                      : list(List.of(s.left(), s.right())));
      case Statement.MergeFlags s -> "flags{" + hex(s.mask()) + "} = " + text(s.value());
    };
  }

  private static String text(Control control) {
    return switch (control) {
      case Control.Next _ -> "next";
      case Control.Jump c -> "goto " + hex(c.target());
      case Control.Branch c -> "if " + CONDITIONS.get(c.condition()) + " goto " + hex(c.target());
      case Control.CountBranch c -> "by the count, goto " + hex(c.target());
      case Control.Call c -> "call " + hex(c.target());
      case Control.IndirectJump c -> "goto " + text(c.target());
      case Control.IndirectCall c -> "call " + text(c.target());
      case Control.Return c -> "return to " + text(c.target());
      case Control.Syscall(boolean i386) -> i386 ? "i386 syscall" : "syscall";
      case Control.Trap _ -> "trap";
      case Control.Repeat _ -> "repeat";
      case Control.StateTransfer c -> (c.saves() ? "save" : "restore") + " state " + text(c.area());
      case Control.Undecodable _ -> "undecodable";
      case Control.Unsupported _ -> "unsupported";
    };
  }

  private static String text(Value value) {
    return switch (value) {
      case Value.Constant v -> hex(v.value());
      case Value.Lane v -> lane(v.register(), v.lane());
      case Value.Temporary v -> "t" + v.number();
      case Value.Binary v ->
          "(" + text(v.left()) + " " + symbol(v.operator()) + " " + text(v.right()) + ")";
      case Value.Truncate v -> "u" + v.bits() + "(" + text(v.value()) + ")";
      case Value.SignExtend v -> "s" + v.bits() + "(" + text(v.value()) + ")";
      case Value.RotateLeft v -> "rol" + v.bits() + "(" + list(List.of(v.value(), v.count())) + ")";
      case Value.Merge v ->
          "%s{%s <- %s%s}"
              .formatted(
                  text(v.base()),
                  hex(v.mask()),
                  text(v.inserted()),
                  v.shift() == 0 ? "" : " << " + v.shift());
      case Value.Select v ->
          "(" + text(v.condition()) + " ? " + text(v.ifNonZero()) + " : " + text(v.ifZero()) + ")";
      case Value.Offset v -> "&" + text(v.address());
      case Value.Result v -> "cpu(" + lane(v.register(), v.lane()) + ")";
      case Value.Condition v -> "holds(" + CONDITIONS.get(v.code()) + ")";
    };
  }

  private static String text(Address address) {
    List<String> terms = new ArrayList<>();
    if (address.base() != null) {
      terms.add(address.base().name());
    }
    switch (address.index()) {
      case null -> {}
      case Address.Scaled i -> terms.add(text(i));
      case Address.LowByte i -> terms.add("u8(" + i.register().name() + ")");
      case Address.BitOffset i -> {
        if (i.scaled() != null) {
          terms.add(text(i.scaled()));
        }
        terms.add("word" + i.bits() + "(" + i.register().name() + ")");
      }
      case Address.Computed i -> terms.add(text(i.value()));
    }
    if (address.displacement() != 0 || terms.isEmpty()) {
      terms.add(hex(address.displacement()));
    }
    String sum = String.join(" + ", terms).replace("+ -", "- ");
    return "["
        + (address.segment() == null ? "" : address.segment().name() + " + ")
        + (address.bits() == Long.SIZE ? sum : "u" + address.bits() + "(" + sum + ")")
        + "]";
  }

  private static String text(Address.Scaled index) {
    return index.register().name() + "*" + (1 << index.shift());
  }

  private static String text(Statement.Mask mask) {
    return switch (mask) {
      case Statement.NoX87Exception _ -> "no x87 exception";
      case Statement.SignBits m -> "signs of " + (m.size() == 8 ? "mm" : "zmm") + m.register();
      case Statement.MaskRegister m ->
          m.bits() + " bits of k" + m.register() + (m.packed() ? ", packed" : "");
    };
  }

  private static String symbol(Value.Operator operator) {
    return switch (operator) {
      case ADD -> "+";
      case SUBTRACT -> "-";
      case AND -> "&";
      case OR -> "|";
      case XOR -> "^";
      case MULTIPLY -> "*";
      case MULTIPLY_HIGH -> "*high";
      case MULTIPLY_HIGH_SIGNED -> "*signed-high";
      case SHIFT_LEFT -> "<<";
      case SHIFT_RIGHT -> ">>>";
      case SHIFT_RIGHT_SIGNED -> ">>";
    };
  }

  private static String access(boolean write, int size, Address address) {
    return (write ? "store" : "load") + size + " " + text(address);
  }

  private static String lane(Reg register, int lane) {
    return register.lanes() == 1 ? register.name() : register.name() + "." + lane;
  }

  private static String list(List<? extends Value> values) {
    return values.stream().map(IrPrinter::text).collect(joining(", "));
  }

  private static String lower(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  private static String hex(long value) {
    return value < 0 && value >= Integer.MIN_VALUE
        ? "-0x" + Long.toHexString(-value)
        : "0x" + Long.toHexString(value);
  }
}
