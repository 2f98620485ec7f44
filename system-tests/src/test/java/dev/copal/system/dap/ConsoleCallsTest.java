package dev.copal.system.dap;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Recording;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ConsoleCallsTest {
  /** gdb gives the same for those that {@code FunctionCallsTest} has too. */
  private static final String VALUES =
      """
      twice(21)                        => 42
      twice(1.25)                      => 2.5
      mix(1.5, 2, 3)                   => 6.5
      third(1)                         => 0.333333333333333333342
      many(1, 2, 3, 4, 5, 6, 7, 8)     => 891
      moved(point, 2)                  => {x = 3, y = 5}
      last(widened(2))                 => 10
      shape->area() + areaOf(square)   => 4.5
      square.grow(1).area()            => 6.25
      Shape::made() + pointer(4)       => 10
      v.at(1) + v.size()               => 7
      greeting(square.name())          => "hello shape"
      (long)strlen(joined("a", "bc"))  => 4
      bump() + bump() + counter        => 20
      counter                          => 5
      """;

  private static final String REFUSALS =
      """
      square.never()  => no code for Square::never that can be called
      nowhere(1)      => no function named 'nowhere'
      twice(point)    => not (Point)
      twice('a', 2)   => twice takes
      crash(0)        => the call was stopped in crash at callee.cpp
      lock()          => it waits for a lock
      """;

  private Editor editor;
  private JsonElement frame;

  @Test
  void callsFunctionsOnlyInTheDebugConsole() throws IOException {
    Path source = Guests.RESOURCES.resolve("gdb/callee.cpp");
    int line = Files.readAllLines(source).indexOf("  bump(); // ready") + 1;
    try (Editor started = new Editor()) {
      editor = started;
      editor.ask("launch", "trace", Recording.ofGuest("gdb/callee.cpp").trace().toString());
      editor.ask(
          "setBreakpoints",
          "source",
          Map.of("path", source.toString()),
          "breakpoints",
          List.of(Map.of("line", line)));
      JsonElement thread = editor.move("configurationDone").get("threadId");
      frame =
          editor
              .ask("stackTrace", "threadId", thread)
              .getAsJsonArray("stackFrames")
              .get(0)
              .getAsJsonObject()
              .get("id");

      for (String[] row : rows(VALUES)) {
        assertThat(evaluate(row[0]).get("result").getAsString()).as(row[0]).isEqualTo(row[1]);
      }
      for (String[] row : rows(REFUSALS)) {
        assertThat(refusal(row[0], "repl")).contains(row[1]);
      }
      for (String context : List.of("watch", "hover")) {
        assertThat(refusal("bump()", context)).contains("cannot call a function");
      }

      JsonElement grown = evaluate("square.grow(2)").get("variablesReference");
      assertThat(editor.ask("variables", "variablesReference", grown).toString())
          .contains("\"name\":\"side\",\"value\":\"3.5\"")
          .doesNotContain("evaluateName");

      editor.events.clear();
      assertThat(evaluate("dump(v)").get("result").getAsString()).isEmpty();
      assertThat(
              editor.events.stream()
                  .map(event -> event.getAsJsonObject("body").get("output").getAsString())
                  .collect(Collectors.joining()))
          .isEqualTo("item 3\nitem 4\nitem 5\ndone \\x1b[2J\n");
    }
  }

  private JsonObject evaluate(String expression) throws IOException {
    return editor.ask("evaluate", "expression", expression, "frameId", frame, "context", "repl");
  }

  private String refusal(String expression, String context) throws IOException {
    return editor.refusal(
        "evaluate", "expression", expression, "frameId", frame, "context", context);
  }

  private static List<String[]> rows(String table) {
    return table.lines().map(line -> line.split(" +=> ", 2)).toList();
  }
}
