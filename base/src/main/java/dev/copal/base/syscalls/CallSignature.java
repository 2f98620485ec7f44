package dev.copal.base.syscalls;

import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a system call's arguments and result are: a line of {@code signatures.txt}. */
public record CallSignature(List<Parameter> parameters, ArgumentKind result) {
  /**
   * One argument.
   *
   * @param filled whether it points to memory that the call fills in
   * @param names those of its values, if its kind is {@link ArgumentKind#NAMED}
   * @param required if there are any, the signature fits only a value with one of these names
   */
  public record Parameter(
      ArgumentKind kind, boolean filled, @Nullable Constants names, List<String> required) {}

  /** The position of the first argument that is a path given to the call, or -1. */
  public int firstPath() {
    for (int i = 0; i < parameters.size(); i++) {
      if (parameters.get(i).kind == ArgumentKind.PATH && !parameters.get(i).filled) {
        return i;
      }
    }
    return -1;
  }

  boolean fits(long[] arguments) {
    for (int i = 0; i < parameters.size(); i++) {
      Parameter parameter = parameters.get(i);
      if (parameter.names != null
          && !parameter.required.isEmpty()
          && Collections.disjoint(
              parameter.required,
              parameter.names.namesOf(Integer.toUnsignedLong((int) arguments[i])))) {
        return false;
      }
    }
    return true;
  }
}
