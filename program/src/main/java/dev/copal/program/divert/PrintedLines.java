package dev.copal.program.divert;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.copal.program.io.StandardStream;
import java.io.ByteArrayOutputStream;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns the bytes that a called function prints into whole lines that are safe on a terminal. */
final class PrintedLines {
  private static final Pattern INVISIBLE = Pattern.compile("[\\p{Cc}\\p{Cf}&&[^\\n\\t]]");

  private final BiConsumer<StandardStream, String> shown;
  private final Map<StandardStream, ByteArrayOutputStream> unfinished =
      new EnumMap<>(StandardStream.class);
  private long count;

  PrintedLines(BiConsumer<StandardStream, String> shown) {
    this.shown = shown;
  }

  /** How many bytes it has been given. */
  long count() {
    return count;
  }

  void add(StandardStream stream, byte[] bytes) {
    count += bytes.length;
    ByteArrayOutputStream held =
        unfinished.computeIfAbsent(stream, _ -> new ByteArrayOutputStream());
    int end = bytes.length;
    while (end > 0 && bytes[end - 1] != '\n') {
      end--;
    }
    if (end > 0) {
      held.write(bytes, 0, end);
      show(stream, held);
    }
    held.write(bytes, end, bytes.length - end);
  }

  /** Ends the lines that the function has not. */
  void finish() {
    unfinished.forEach(
        (stream, held) -> {
          if (held.size() > 0) {
            held.write('\n');
            show(stream, held);
          }
        });
  }

  private void show(StandardStream stream, ByteArrayOutputStream held) {
    shown.accept(
        stream,
        INVISIBLE
            .matcher(held.toString(UTF_8))
            .replaceAll(found -> Matcher.quoteReplacement(spelled(found.group().codePointAt(0)))));
    held.reset();
  }

  private static String spelled(int character) {
    return (character < 0x80 ? "\\x%02x" : "\\u{%x}").formatted(character);
  }
}
