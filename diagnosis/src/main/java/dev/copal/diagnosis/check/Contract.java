package dev.copal.diagnosis.check;

import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The functions on strings and memory that are judged by what they promise to touch, and not by how
 * they do it.
 */
enum Contract {
  COPY("memcpy memmove mempcpy", "wmemcpy wmemmove"),
  FILL("memset", "wmemset"),
  ZERO("bzero", ""),
  COMPARE("memcmp bcmp memcmpeq", "wmemcmp"),
  FIND("memchr", "wmemchr"),
  FIND_UNBOUNDED("rawmemchr", ""),
  FIND_LAST("memrchr", ""),
  LENGTH("strlen", "wcslen"),
  LENGTH_BOUNDED("strnlen", "wcsnlen"),
  FIND_IN_STRING("strchr strchrnul", "wcschr"),
  FIND_LAST_IN_STRING("strrchr", "wcsrchr"),
  COMPARE_STRINGS("strcmp", "wcscmp"),
  COMPARE_STRINGS_BOUNDED("strncmp", "wcsncmp"),
  COMPARE_FOLDED("strcasecmp strcasecmp_l", ""),
  COMPARE_FOLDED_BOUNDED("strncasecmp strncasecmp_l", ""),
  COPY_STRING("strcpy stpcpy", "wcscpy wcpcpy"),
  COPY_STRING_PADDED("strncpy stpncpy", "wcsncpy wcpncpy"),
  APPEND("strcat", "wcscat"),
  APPEND_BOUNDED("strncat", "wcsncat"),
  SPAN("strspn strcspn", ""),
  FIND_ANY("strpbrk", ""),
  FIND_STRING("strstr", "");

  /** A function, and the size of its characters. */
  record Function(Contract contract, int unit) {}

  private static final Map<String, Function> BY_NAME = new HashMap<>();

  static {
    for (Contract contract : values()) {
      Stream.of(contract.narrow.split(" ", -1))
          .forEach(name -> BY_NAME.put(name, new Function(contract, 1)));
      Stream.of(contract.wide.split(" ", -1))
          .forEach(name -> BY_NAME.put(name, new Function(contract, Integer.BYTES)));
    }
    BY_NAME.remove("");
  }

  private final String narrow;
  private final String wide;

  Contract(String narrow, String wide) {
    this.narrow = narrow;
    this.wide = wide;
  }

  /** The checked variants of the copies and fills run on into the plain ones without a jump. */
  static @Nullable Function named(String symbol) {
    Function function = BY_NAME.get(symbol.startsWith("__") ? symbol.substring(2) : symbol);
    return function != null || !symbol.matches("__w?mem\\w+_chk")
        ? function
        : BY_NAME.get(symbol.substring(2, symbol.length() - "_chk".length()));
  }

  boolean returnsPointer() {
    return switch (this) {
      case ZERO,
          COMPARE,
          LENGTH,
          LENGTH_BOUNDED,
          COMPARE_STRINGS,
          COMPARE_STRINGS_BOUNDED,
          COMPARE_FOLDED,
          COMPARE_FOLDED_BOUNDED,
          SPAN ->
          false;
      default -> true;
    };
  }

  /** Whether its arguments alone say what it touches. */
  boolean isKnownAtEntry() {
    return this == COPY || this == FILL || this == ZERO;
  }
}
