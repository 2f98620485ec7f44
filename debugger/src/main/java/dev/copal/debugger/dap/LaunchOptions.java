package dev.copal.debugger.dap;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The arguments of a {@code launch} request. Its methods throw an IllegalArgumentException that
 * names the wrong one.
 */
record LaunchOptions(Map<String, Object> given) {
  @Nullable String text(String name) {
    return typed(name, String.class, "a string");
  }

  boolean flag(String name) {
    return Boolean.TRUE.equals(typed(name, Boolean.class, "true or false"));
  }

  /** An editor's variables expand to strings. */
  @Nullable Long number(String name) {
    Object value = given.get(name);
    if (value instanceof Number number && number.doubleValue() == number.longValue()) {
      return number.longValue();
    } else if (value instanceof String text && text.strip().matches("\\d{1,18}")) {
      return Long.valueOf(text.strip());
    } else if (value == null) {
      return null;
    }
    throw new IllegalArgumentException("'" + name + "' must be a whole number");
  }

  List<String> arguments() {
    List<?> all =
        Objects.requireNonNullElse(typed("args", List.class, "a list of strings"), List.of());
    if (!all.stream().allMatch(String.class::isInstance)) {
      throw new IllegalArgumentException("'args' must be a list of strings");
    }
    return all.stream().map(String::valueOf).toList();
  }

  Map<?, ?> environment() {
    return Objects.requireNonNullElse(typed("env", Map.class, "an object"), Map.of());
  }

  /** Relative paths start here. */
  Path directory() {
    return Path.of(Objects.requireNonNullElse(text("cwd"), "")).toAbsolutePath();
  }

  private <T> @Nullable T typed(String name, Class<T> type, String what) {
    Object value = given.get(name);
    if (value != null && !type.isInstance(value)) {
      throw new IllegalArgumentException("'" + name + "' must be " + what);
    }
    return type.cast(value);
  }
}
