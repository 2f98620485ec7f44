package dev.copal.system.values;

import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Builds the programs in {@code values} with any compiler, and reads the answers that their
 * comments give.
 */
final class Builds {
  static final Path SOURCES = Guests.RESOURCES.resolve("values");
  private static final Pattern ANSWER = Pattern.compile("\\s*(?://|!) (.*) => (.*)");

  /** A comment, and the last line of code before it. */
  record Answer(int line, String question, String expected) {}

  private Builds() {}

  static Path compile(String source, String command, String... more) {
    if (command.contains("-stdlib=libc++")) {
      Tools.requireLibrary("clang++", "-stdlib=libc++");
    }
    Path directory = Scratch.directory("values");
    List<String> words = new ArrayList<>(List.of(command.split(" ", -1)));
    words.set(0, Tools.require(words.getFirst()));
    words.addAll(
        List.of("-o", directory.resolve("program").toString(), SOURCES.resolve(source).toString()));
    words.addAll(List.of(more));
    Outcome.of(Stream.concat(Stream.of("env", "-C", directory.toString()), words.stream()).toList())
        .succeeded();
    return directory.resolve("program");
  }

  static Recording record(String source, String command, String... more) {
    Recording recording = Recording.of(compile(source, command, more));
    recording.outcome().succeeded();
    return recording;
  }

  static List<Answer> answersIn(String source) throws IOException {
    List<Answer> answers = new ArrayList<>();
    List<String> lines = Files.readAllLines(SOURCES.resolve(source));
    for (int i = 0, code = 0; i < lines.size(); i++) {
      Matcher answer = ANSWER.matcher(lines.get(i));
      if (answer.matches()) {
        answers.add(new Answer(code, answer.group(1), answer.group(2)));
      } else {
        code = i + 1;
      }
    }
    return answers;
  }
}
