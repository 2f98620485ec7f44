package dev.copal.base.syscalls;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** Builds the arguments of a scenario's calls, in the notation that {@link Scenario} describes. */
final class Operands {
  final Map<String, Long> names;

  /** The offsets of inputs that the kernel may store back unchanged. */
  final BitSet inAndOut = new BitSet();

  private final Scratch memory;
  private final Path directory;

  Operands(Scratch memory, Path directory, Map<String, Long> constants) {
    this.memory = memory;
    this.directory = directory;
    names = new HashMap<>(constants);
  }

  long value(String token, Deque<String> rest) {
    int equals = token.indexOf('=');
    int bracket = token.indexOf('[');
    if (equals > 0) {
      long value = value(token.substring(equals + 1), rest);
      names.put(token.substring(0, equals), value);
      return value;
    } else if (token.equals("out")) {
      return memory.allocatePage();
    } else if (token.equals("{")) {
      return struct(rest);
    } else if (token.startsWith("'")) {
      long address = memory.allocatePage();
      memory.put(address, text(token.substring(1).replace("@", directory.toString())));
      return address;
    } else if (token.startsWith("edge-")) {
      return memory.end() - Long.decode(token.substring("edge-".length()));
    } else if (token.startsWith("*")) {
      return memory.word(number(token.substring(1)));
    } else if (bracket > 0) {
      long index = Long.decode(token.substring(bracket + 1, token.length() - 1));
      return memory.integer(number(token.substring(0, bracket)) + index * Integer.BYTES);
    }
    return Stream.of(token.split("\\|", -1)).mapToLong(this::number).reduce(0, (a, b) -> a | b);
  }

  private long number(String token) {
    return names.containsKey(token) ? names.get(token) : Long.decode(token);
  }

  private long struct(Deque<String> rest) {
    long start = memory.allocatePage();
    long address = start;
    for (String token = rest.pop(); !token.equals("}"); token = rest.pop()) {
      if (token.startsWith("_")) {
        address += Long.decode(token.substring(1));
        continue;
      }
      boolean rewritten = token.startsWith("~");
      byte[] bytes = field(token.substring(rewritten ? 1 : 0), rest);
      memory.put(address, bytes);
      inAndOut.set(memory.offset(address), memory.offset(address) + bytes.length, rewritten);
      address += bytes.length;
    }
    return start;
  }

  private byte[] field(String token, Deque<String> rest) {
    int colon = token.indexOf(':');
    int size = colon < 0 ? Long.BYTES : Integer.parseInt(token.substring(0, colon));
    String content = token.substring(colon + 1);
    if (colon > 0 && content.startsWith("'")) {
      return Arrays.copyOf(text(content.substring(1)), size);
    }
    ByteBuffer word = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    return Arrays.copyOf(word.putLong(value(content, rest)).array(), size);
  }

  private static byte[] text(String text) {
    return (text + '\0').getBytes(StandardCharsets.UTF_8);
  }
}
