package dev.copal.symbols.values;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.DieNames;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.dwarf.Unit;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.types.Types;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Works out a type's {@link PassingClass}. Where the debug information does not settle that, it is
 * unknown.
 */
final class Classifier {
  private static final int LARGEST_IN_REGISTERS = 16;
  private static final int MAX_DEPTH = 32;
  private static final int CC_PASS_BY_REFERENCE = 4;
  private static final int CC_PASS_BY_VALUE = 5;
  private static final int DEFAULTED_IN_CLASS = 1;

  private final @Nullable Boolean[] integers = new @Nullable Boolean[2];
  private PassingClass.@Nullable Plain verdict;

  private Classifier() {}

  static PassingClass classify(@Nullable Die type, EvaluationContext frame) {
    return classify(DataType.of(type), frame);
  }

  static PassingClass classify(DataType type, EvaluationContext frame) {
    Value value = Layouts.at(type, frame);
    var classifier = new Classifier();
    if (value.kind() == Value.Kind.STRUCTURE && value.isIn(Unit::isCxx)) {
      classifier.checkCopying(value, 0);
    }
    long size = value.size();
    if (classifier.verdict == null
        && size > LARGEST_IN_REGISTERS
        && value.kind() == Value.Kind.STRUCTURE) {
      // One wide vector in a structure goes in a register, if the code was built for AVX.
      return Layouts.aligned(1, value.type(), frame) > LARGEST_IN_REGISTERS
          ? PassingClass.Plain.UNKNOWN
          : PassingClass.Plain.ON_STACK;
    } else if (classifier.verdict == null) {
      classifier.mark(value, 0);
    }
    if (classifier.verdict != null) {
      return classifier.verdict;
    }
    return classifier.integers[0] == null && classifier.integers[1] != null
        ? PassingClass.Plain.UNKNOWN
        : new PassingClass.InRegisters(
            Arrays.stream(classifier.integers).filter(Objects::nonNull).toList());
  }

  private void mark(Value value, int depth) {
    long offset = value.address().orElse(-1);
    long size = value.size();
    Value.Kind kind = value.kind();
    if (depth > MAX_DEPTH
        || offset < 0
        || (offset + size > LARGEST_IN_REGISTERS && kind != Value.Kind.COMPLEX)) {
      verdict = PassingClass.Plain.UNKNOWN;
    } else if (kind == Value.Kind.STRUCTURE && !value.definition().has(At.DECLARATION)) {
      Member.of(value).forEach(member -> mark(member.value(), depth + 1));
    } else if (kind == Value.Kind.ARRAY && !value.type().has(At.GNU_VECTOR)) {
      ArrayShape shape = ArrayShape.of(value);
      LongStream.range(0, Math.min(shape.length(), LARGEST_IN_REGISTERS))
          .forEach(i -> mark(shape.element(i), depth + 1));
    } else if (kind == Value.Kind.REAL || kind == Value.Kind.COMPLEX) {
      if (size / (kind == Value.Kind.COMPLEX ? 2 : 1) <= Long.BYTES) {
        markScalar(value, offset, false);
      } else {
        verdict =
            depth == 0 && value.typeName().endsWith("long double")
                ? PassingClass.Plain.X87
                : PassingClass.Plain.UNKNOWN;
      }
    } else if (kind == Value.Kind.INTEGER
        || kind == Value.Kind.POINTER
        || kind == Value.Kind.REFERENCE
        || kind == Value.Kind.OTHER) {
      markScalar(value, offset, true);
    } else {
      verdict = PassingClass.Plain.UNKNOWN;
    }
  }

  private void markScalar(Value value, long offset, boolean integer) {
    if (value.bitField() == null
        && Layouts.aligned(offset, value.type(), value.frame()) != offset) {
      verdict = verdict != null ? verdict : PassingClass.Plain.ON_STACK;
    }
    for (int word = (int) offset / Long.BYTES;
        word < integers.length && (long) word * Long.BYTES < offset + value.size();
        word++) {
      integers[word] = integer || Boolean.TRUE.equals(integers[word]);
    }
  }

  /**
   * A C++ object is passed by its address if copying or destroying it takes any code. clang says
   * so; gcc does not.
   */
  private void checkCopying(Value value, int depth) {
    if (value.kind() == Value.Kind.ARRAY && depth < MAX_DEPTH) {
      checkCopying(ArrayShape.of(value).first(), depth + 1);
    }
    if (value.kind() != Value.Kind.STRUCTURE || verdict == PassingClass.Plain.BY_REFERENCE) {
      return;
    }
    if (value.type().entryName().startsWith("basic_string<")) {
      verdict = PassingClass.Plain.BY_REFERENCE;
      return;
    }
    Die type = value.definition();
    long stated = type.number(At.CALLING_CONVENTION, 0);
    if (type.has(At.DECLARATION) || depth > MAX_DEPTH) {
      verdict = PassingClass.Plain.UNKNOWN;
    } else if (stated == CC_PASS_BY_REFERENCE
        || (stated != CC_PASS_BY_VALUE && hasOwnCopying(type))) {
      verdict = PassingClass.Plain.BY_REFERENCE;
    } else if (stated != CC_PASS_BY_VALUE) {
      Member.of(value).forEach(member -> checkCopying(member.value(), depth + 1));
    }
  }

  private static boolean hasOwnCopying(Die type) {
    List<Die> copiers = new ArrayList<>();
    for (Die child : type.children()) {
      boolean copies = child.tag() == Tag.SUBPROGRAM && isCopyConstructor(child, type);
      boolean destroys =
          child.tag() == Tag.SUBPROGRAM && String.valueOf(child.name()).startsWith("~");
      boolean written =
          !child.has(At.ARTIFICIAL)
              && !child.has(At.DELETED)
              && child.number(At.DEFAULTED, 0) != DEFAULTED_IN_CLASS;
      if (child.number(At.VIRTUALITY, 0) != 0 || (written && (copies || destroys))) {
        return true;
      } else if (copies) {
        copiers.add(child);
      }
    }
    return !copiers.isEmpty() && copiers.stream().allMatch(copier -> copier.has(At.DELETED));
  }

  private static boolean isCopyConstructor(Die function, Die type) {
    if (!DieNames.withoutArguments(String.valueOf(type.name())).equals(function.name())) {
      return false;
    }
    List<Die> parameters =
        function.children(Tag.FORMAL_PARAMETER).stream()
            .filter(each -> !each.has(At.ARTIFICIAL))
            .toList();
    Die source = parameters.size() == 1 ? Types.underlying(parameters.getFirst().type()) : null;
    return source != null
        && (source.tag() == Tag.REFERENCE_TYPE || source.tag() == Tag.RVALUE_REFERENCE_TYPE)
        && type.equals(Types.underlying(source.type()));
  }
}
