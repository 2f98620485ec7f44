package dev.copal.diagnosis.anomalies;

import dev.copal.program.calls.Call;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.CodeKind;
import dev.copal.symbols.types.Signature;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Watches each function's arguments and result, and how they compare with each other. */
final class Signatures {
  /** The compiler's copies of a function may drop or split its parameters. */
  private static final Pattern CLONE =
      Pattern.compile("\\.(isra|constprop|part|llvm|specialized)\\b");

  private static final int RESULT = -1;
  private static final Signature ANY =
      new Signature(
          List.of(new Signature.Word("in rdi", Integer.BYTES, true, false)),
          new Signature.Word("result", Integer.BYTES, true, false));

  /** Takes the argument with this number, or the {@link #RESULT}. */
  private record Operand(int number, Signature.Word word, Probe probe) {
    boolean isIn(Call call) {
      return number != RESULT || call.returned();
    }

    long raw(Call call) {
      return number == RESULT ? call.result() : call.argument(number);
    }

    long value(Call call) {
      return Probes.extend(raw(call), word.size(), word.signed());
    }

    long time(Call call) {
      return number == RESULT ? call.endTime() : call.time();
    }
  }

  /** Only the first may be the result. */
  private record Pair(Operand one, Operand other, Probe probe) {}

  private record Operands(List<Operand> single, List<Pair> pairs) {}

  private record Entry(int space, long pc) {}

  private final Probes probes;
  private final Map<Entry, Operands> byEntry = new HashMap<>();

  Signatures(Probes probes) {
    this.probes = probes;
  }

  boolean isWatched(Call call) {
    return !operandsOf(call).single().isEmpty();
  }

  void see(Call call) {
    Operands operands = operandsOf(call);
    for (Operand operand : operands.single()) {
      if (operand.isIn(call)) {
        see(operand, call);
      }
    }
    for (Pair pair : operands.pairs()) {
      if (pair.one().isIn(call) && !isAddress(pair.one(), call) && !isAddress(pair.other(), call)) {
        long order = Point.Kind.order(pair.one().value(call), pair.other().value(call));
        pair.probe().see(order, pair.one().time(call));
      }
    }
  }

  private void see(Operand operand, Call call) {
    if (operand.word().pointer()) {
      operand.probe().see(Point.Kind.sort(operand.raw(call) != 0), operand.time(call));
    } else if (isAddress(operand, call)) {
      operand.probe().values.addresses = true;
    } else {
      operand.probe().see(operand.value(call), operand.time(call));
    }
  }

  private boolean isAddress(Operand operand, Call call) {
    return (operand.word().size() == Long.BYTES
            || operand.probe().point.kind() == Point.Kind.UNTYPED)
        && !operand.probe().values.allows(operand.value(call))
        && probes.isAddress(operand.raw(call), call.thread().space(), operand.time(call));
  }

  private Operands operandsOf(Call call) {
    return byEntry.computeIfAbsent(
        new Entry(call.thread().space(), call.callee().pc()), _ -> findOperands(call));
  }

  private Operands findOperands(Call call) {
    int space = call.thread().space();
    CodeAddress entry = probes.symbols.code(space, call.callee().pc(), call.time());
    if (entry == null
        || entry.kind() != CodeKind.PROGRAM
        || probes.isInLibrary(entry)
        || isClone(entry)) {
      return new Operands(List.of(), List.of());
    }
    Signature declared = entry.file().signatureAt(entry.elfAddress()).orElse(null);
    Signature signature = declared != null ? declared : ANY;
    List<Operand> single = new ArrayList<>();
    for (int i = RESULT; i < signature.parameters().size(); i++) {
      Signature.Word word = i == RESULT ? signature.result() : signature.parameters().get(i);
      // The result of main only says that the run failed.
      if (word != null && !(i == RESULT && "main".equals(call.callee().name()))) {
        Point.Kind kind = declared == null ? Point.Kind.UNTYPED : kindOf(word);
        String subject = i == RESULT ? "result" : "argument " + word.name();
        single.add(new Operand(i, word, probes.atEntry(entry, kind, subject)));
      }
    }
    return new Operands(single, declared == null ? List.of() : pairs(entry, single));
  }

  /** Only integers of one type are likely to measure the same thing. */
  private List<Pair> pairs(CodeAddress entry, List<Operand> single) {
    List<Pair> pairs = new ArrayList<>();
    for (Operand one : single) {
      for (Operand other : single) {
        if (one.number() < other.number()
            && !one.word().pointer()
            && kindOf(one.word()) == kindOf(other.word())
            && one.word().size() == other.word().size()) {
          String subject = one.word().name() + " against " + other.word().name();
          pairs.add(new Pair(one, other, probes.atEntry(entry, Point.Kind.ORDER, subject)));
        }
      }
    }
    return pairs;
  }

  private static boolean isClone(CodeAddress entry) {
    return entry
        .file()
        .functionAt(entry.elfAddress())
        .filter(symbol -> CLONE.matcher(symbol.rawName()).find())
        .isPresent();
  }

  private static Point.Kind kindOf(Signature.Word word) {
    return word.pointer()
        ? Point.Kind.POINTER
        : word.signed() ? Point.Kind.SIGNED : Point.Kind.UNSIGNED;
  }
}
