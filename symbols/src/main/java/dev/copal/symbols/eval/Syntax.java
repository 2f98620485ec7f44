package dev.copal.symbols.eval;

import dev.copal.symbols.values.DataType;
import java.math.BigInteger;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A parsed expression. */
sealed interface Syntax {
  /** {@code file} is that of {@code 'parser.c'::count}. */
  record Name(String name, @Nullable String file) implements Syntax {}

  record Register(String name) implements Syntax {}

  record Literal(DataType type, BigInteger bits) implements Syntax {}

  record Text(String text) implements Syntax {}

  record Field(Syntax object, String name) implements Syntax {}

  record Index(Syntax container, Syntax index) implements Syntax {}

  /** A call of a function, Fortran's subscripts, or a container's size. */
  record Call(Syntax callee, List<Syntax> arguments) implements Syntax {}

  record Unary(String operator, Syntax operand) implements Syntax {}

  record Binary(String operator, Syntax left, Syntax right) implements Syntax {}

  record Conditional(Syntax condition, Syntax ifTrue, Syntax ifFalse) implements Syntax {}

  record Cast(TypeName type, Syntax operand) implements Syntax {}

  record SizeOfType(TypeName type) implements Syntax {}

  /** A type, without its qualifiers, and with some stars after it. */
  record TypeName(String name, int pointers) {}
}
