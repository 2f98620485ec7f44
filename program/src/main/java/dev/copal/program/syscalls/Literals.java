package dev.copal.program.syscalls;

import dev.copal.base.ByteString;
import dev.copal.base.linux.Signals;
import dev.copal.base.syscalls.Constants;
import java.util.BitSet;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** Numbers, strings and signals, spelled as strace spells them. */
final class Literals {
  /** Of a buffer's bytes or an array's elements, as with strace's default of {@code -s 32}. */
  static final int MOST_SHOWN = 32;

  static final int LONGEST_PATH = 4096;

  private static final String ESCAPED = "\"\\\f\n\r\t\013";
  private static final String ESCAPES = "\"\\fnrtv";
  private static final int PERMISSIONS = 0777;
  private static final int MODE_BITS = 0xffff;
  private static final int FIRST_REAL_TIME = Signals.SYS + 1;

  private Literals() {}

  static String hex(long value) {
    return value == 0 ? "0" : "0x" + Long.toHexString(value);
  }

  static String pointer(long address) {
    return address == 0 ? "NULL" : hex(address);
  }

  static String mode(long mode) {
    return "0%02o".formatted(mode & MODE_BITS);
  }

  /** As in {@code S_IFREG|0644}. */
  static String fileMode(long mode) {
    long type = mode & MODE_BITS & ~PERMISSIONS;
    return (type == 0 ? "" : named("FILE_TYPE", (int) type) + "|") + mode(mode & PERMISSIONS);
  }

  /** An {@code int} by its names in a set of {@link Constants}. */
  static String named(String set, int value) {
    return Constants.named(set).text(Integer.toUnsignedLong(value));
  }

  /** A C literal, all in ASCII. */
  static String quoted(ByteString bytes) {
    StringBuilder text = new StringBuilder("\"");
    for (int i = 0; i < bytes.size(); i++) {
      int each = bytes.at(i);
      int escape = ESCAPED.indexOf(each);
      if (escape >= 0) {
        text.append('\\').append(ESCAPES.charAt(escape));
      } else if (each >= ' ' && each <= '~') {
        text.append((char) each);
      } else {
        boolean digitFollows =
            i + 1 < bytes.size() && bytes.at(i + 1) >= '0' && bytes.at(i + 1) <= '7';
        text.append('\\')
            .append(digitFollows ? "%03o".formatted(each) : Integer.toOctalString(each));
      }
    }
    return text.append('"').toString();
  }

  /** A string in an array of fixed size, which need not have room for its NUL. */
  static String quoted(byte[] bytes, int from, int to) {
    ByteString field = ByteString.of(bytes, from, to);
    int end = field.indexOf(0, 0);
    return quoted(end < 0 ? field : field.slice(0, end));
  }

  static String signal(int number) {
    if (number < 1 || number > Signals.LAST) {
      return Integer.toString(number);
    } else if (number < FIRST_REAL_TIME) {
      return Signals.name(number);
    }
    return number == FIRST_REAL_TIME ? "SIGRTMIN" : "SIGRT_" + (number - FIRST_REAL_TIME);
  }

  /** As in {@code [INT TERM]}. A set that is two thirds full is given by what it lacks. */
  static String signals(long set) {
    boolean inverted = Long.bitCount(set) >= Signals.LAST * 2 / 3;
    StringJoiner names = new StringJoiner(" ", inverted ? "~[" : "[", "]");
    for (long left = inverted ? ~set : set; left != 0; left &= left - 1) {
      names.add(signal(Long.numberOfTrailingZeros(left) + 1).substring("SIG".length()));
    }
    return names.toString();
  }

  /** As in {@code [0 2]}. */
  static String members(BitSet set) {
    return set.stream().mapToObj(Integer::toString).collect(Collectors.joining(" ", "[", "]"));
  }
}
