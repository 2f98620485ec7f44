package dev.copal.system.dap;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@Tag("slow")
class DapTest {
  private static final Map<String, String> SOURCE =
      Map.of("path", Guests.RESOURCES.resolve("dap/shop.cpp").toString());

  private Editor editor;
  private int thread;

  @Test
  void goesFromTheCrashBackThroughTheWritesOfAMember() throws IOException {
    try (Editor started = open("trace", Recording.ofGuest("dap/shop.cpp").trace().toString())) {
      assertThat(stop(started.move("configurationDone"))).isEqualTo("exception main:24");
      assertThat(go("stepBack")).isEqualTo("step main:24");
      assertThat(go("stepBack")).isEqualTo("step main:23");
      JsonObject cart = named(variables(locals()), "cart");
      JsonObject items = named(variables(cart), "items");
      assertThat(
              named(variables(variables(items).get(2)), "price").get("evaluateName").getAsString())
          .isEqualTo("cart.items[2].price");
      JsonObject many = named(variables(locals()), "many");
      assertThat(many.get("indexedVariables").getAsInt()).isEqualTo(300);
      assertThat(
              editor
                  .ask(
                      "variables",
                      "variablesReference",
                      many.get("variablesReference"),
                      "filter",
                      "indexed",
                      "start",
                      250,
                      "count",
                      1)
                  .toString())
          .contains("\"name\":\"[250]\",\"value\":\"6\"");
      assertThat(
              Base64.getDecoder()
                  .decode(
                      editor
                          .ask(
                              "readMemory",
                              "memoryReference",
                              many.get("memoryReference"),
                              "offset",
                              1000,
                              "count",
                              4)
                          .get("data")
                          .getAsString()))
          .containsExactly(6, 0, 0, 0);

      JsonElement total =
          editor
              .ask(
                  "dataBreakpointInfo",
                  "variablesReference",
                  cart.get("variablesReference"),
                  "name",
                  "total")
              .get("dataId");
      editor.ask("setDataBreakpoints", "breakpoints", List.of(Map.of("dataId", total)));
      assertThat(go("reverseContinue")).isEqualTo("data breakpoint add:12");
      assertThat(value("cart->total")).isEqualTo("30");
      assertThat(go("continue")).startsWith("data breakpoint add:");
      assertThat(value("cart->total")).isEqualTo("60");

      JsonElement pc = top().get("instructionPointerReference");
      List<JsonElement> code =
          editor
              .ask(
                  "disassemble",
                  "memoryReference",
                  pc,
                  "instructionOffset",
                  -50,
                  "instructionCount",
                  60)
              .getAsJsonArray("instructions")
              .asList();
      assertThat(code).hasSize(60);
      assertThat(code.get(50).getAsJsonObject().get("address")).isEqualTo(pc);
      assertThat(code.get(49).toString()).contains("mov [rax+0x18]", "\"line\":12");
    }
  }

  @Test
  void recordsFirstAndStopsAtEachKindOfBreakpoint() throws IOException {
    try (Editor started =
        open(
            "program",
            Guests.executable("dap/shop.cpp").toString(),
            "args",
            List.of("calm"),
            "stopOnEntry",
            true)) {
      String placed =
          started
              .ask(
                  "setBreakpoints",
                  "source",
                  SOURCE,
                  "breakpoints",
                  List.of(
                      Map.of("line", 12, "condition", "item.price == 20"),
                      Map.of("line", 21),
                      Map.of("line", 11, "logMessage", "adds {item.price}"),
                      Map.of("line", 99)))
              .toString();
      assertThat(placed).contains("\"verified\":true,\"line\":22", "\"verified\":false");
      assertThat(editor.events.toString())
          .containsSubsequence("total 60", "adds 10", "adds 20", "adds 30");
      editor.ask(
          "setFunctionBreakpoints",
          "breakpoints",
          List.of(Map.of("name", "factorial", "condition", "n == 2")));
      assertThat(stop(editor.move("configurationDone"))).isEqualTo("entry main:16");
      assertThat(go("continue")).isEqualTo("function breakpoint factorial:8");
      assertThat(go("stepIn")).isEqualTo("step factorial:8");
      assertThat(value("n")).isEqualTo("1");
      assertThat(go("continue")).isEqualTo("breakpoint add:12");
      assertThat(value("cart->items")).contains("price = 20").doesNotContain("30");
      assertThat(go("stepOut")).startsWith("step main:");
      assertThat(go("continue")).isEqualTo("breakpoint main:22");
      assertThat(go("continue")).startsWith("pause ");
      assertThat(go("reverseContinue")).isEqualTo("breakpoint main:22");
    }
  }

  @Test
  void servesTheSourceThatRanAndLivesThroughBadRequests() throws IOException {
    Path source =
        Files.copy(
            Guests.RESOURCES.resolve("dap/shop.cpp"),
            Scratch.directory("edited").resolve("shop.cpp"));
    Path trace = Recording.of(Guests.compile(source)).trace();
    Files.writeString(source, "// something else\n");
    try (Editor started = new Editor()) {
      editor = started;
      assertThat(editor.refusal("launch")).contains("give 'trace'");
      assertThat(editor.refusal("launch", "trace", "/nonexistent")).contains("/nonexistent");
      assertThat(editor.refusal("launch", "program", "/nonexistent")).contains("/nonexistent");
      assertThat(editor.refusal("launch", "trace", trace.toString(), "time", "soon"))
          .isEqualTo("'time' must be a whole number");
      assertThat(editor.refusal("continue", "threadId", 1)).isEqualTo("no trace is open");
      editor.write("{not json");
      editor.ask("launch", "trace", trace.toString());
      stop(editor.move("configurationDone"));
      assertThat(
              editor
                  .ask(
                      "source",
                      "sourceReference",
                      top().getAsJsonObject("source").get("sourceReference"))
                  .get("content")
                  .getAsString())
          .contains("missing->price");
      assertThat(editor.refusal("evaluate", "expression", "mising")).contains("missing");
      assertThat(editor.refusal("scopes", "frameId", 999)).contains("no frame 999");
      assertThat(editor.refusal("setVariable", "variablesReference", 1, "name", "a", "value", "1"))
          .contains("cannot be changed");
      assertThat(editor.refusal("stackTrace", "threadId", 1)).contains("no thread 1");
      for (String command : List.of("next", "evaluate", "setBreakpoints", "stackTrace")) {
        assertThat(editor.refusal(command)).isEqualTo("'" + command + "' needs 'arguments'");
      }
      assertThat(editor.refusal("evaluate", "context", "hover"))
          .containsIgnoringCase("expression")
          .doesNotContain("internal error");
      assertThat(editor.refusal("nonsense")).contains("nonsense").doesNotContain("internal error");
      assertThat(value("missing")).endsWith("0x0");
    }
  }

  @Test
  void keepsFilesThreadsAndProcessesApart() throws IOException {
    Path namesake =
        Files.writeString(Scratch.directory("other").resolve("family.c"), "\n".repeat(30));
    try (Editor started = open("trace", Recording.ofGuest("dap/family.c").trace().toString())) {
      started.ask(
          "setBreakpoints",
          "source",
          Map.of("path", Guests.RESOURCES.resolve("dap/family.c").toString()),
          "breakpoints",
          List.of(Map.of("line", 9), Map.of("line", 18), Map.of("line", 21)));
      assertThat(
              editor
                  .ask(
                      "setBreakpoints",
                      "source",
                      Map.of("path", namesake.toString()),
                      "breakpoints",
                      List.of(Map.of("line", 14)))
                  .toString())
          .contains("\"verified\":false");
      assertThat(stop(editor.move("configurationDone"))).isEqualTo("breakpoint work:9");
      int worker = thread;
      for (int i = 0; i < 6; i++) {
        go("stepOut");
      }
      assertThat(thread).isEqualTo(worker);

      assertThat(go("continue")).isEqualTo("breakpoint main:18");
      int child = thread;
      thread =
          editor
              .ask("threads")
              .getAsJsonArray("threads")
              .get(0)
              .getAsJsonObject()
              .get("id")
              .getAsInt();
      assertThat(thread).isNotEqualTo(child);
      JsonElement memory =
          editor
              .ask("evaluate", "expression", "shared", "frameId", top().get("id"))
              .get("memoryReference");
      assertThat(
              Base64.getDecoder()
                  .decode(
                      editor
                          .ask("readMemory", "memoryReference", memory, "count", 1)
                          .get("data")
                          .getAsString()))
          .containsExactly(3);

      assertThat(go("continue")).isEqualTo("breakpoint main:21");
      assertThat(go("next")).isEqualTo("exception main:21");
    }
  }

  @Test
  void watchesOnlyItsOwnBitsAndItsOwnLife() throws IOException {
    try (Editor started =
        open("trace", Recording.ofGuest("dap/watched.c").trace().toString(), "stopOnEntry", true)) {
      stop(started.move("configurationDone"));
      watch("flags.middle");
      assertThat(go("continue")).isEqualTo("data breakpoint main:19");
      breakAt(Map.of("line", 7));
      assertThat(go("continue")).isEqualTo("breakpoint first:7");
      breakAt();
      watch("mine");
      assertThat(go("continue")).isEqualTo("data breakpoint first:8");
      assertThat(go("continue")).startsWith("pause ");
      assertThat(go("reverseContinue")).isEqualTo("data breakpoint first:7");
      assertThat(go("reverseContinue")).isEqualTo("data breakpoint first:6");
      assertThat(go("reverseContinue")).startsWith("entry ");
    }
  }

  @Test
  void stopsOnceAtTheHeadOfALoopAndRefusesBadConditions() throws IOException {
    try (Editor started = open("trace", Recording.ofGuest("dap/watched.c").trace().toString())) {
      assertThat(breakAt(Map.of("line", 25, "condition", "i ==")))
          .contains("\"verified\":false", "column 5: i ==>>>\"");
      assertThat(breakAt(Map.of("line", 25, "condition", "smu > 1", "logMessage", "{i}")))
          .contains("\"verified\":false", "no variable named 'smu'");
      assertThat(
              breakAt(Map.of("line", 24), Map.of("line", 25, "condition", "i"), Map.of("line", 27)))
          .doesNotContain("\"verified\":false");
      assertThat(
              List.of(
                  stop(started.move("configurationDone")),
                  go("continue"),
                  go("continue"),
                  go("continue")))
          .containsExactly(
              "breakpoint main:24",
              "breakpoint main:25",
              "breakpoint main:25",
              "breakpoint main:27");
      assertThat(go("continue")).startsWith("pause ");
    }
  }

  /**
   * clang jumps back to the test from a second piece of the same line, and gdb stops in each round.
   */
  @Test
  void stopsInEachRoundWhereALoopStartsWithItsTest() throws IOException {
    Path program = Scratch.directory("clang").resolve("watched");
    Path source = Guests.RESOURCES.resolve("dap/watched.c");
    Outcome built =
        Outcome.of(
            List.of(Tools.require("clang"), "-g", "-o", program.toString(), source.toString()));
    assertThat(built.status()).as(built.err()).isZero();
    try (Editor started = open("trace", Recording.of(program).trace().toString())) {
      breakAt(
          Map.of("line", 24, "logMessage", "for"), Map.of("line", 27, "logMessage", "while {sum}"));
      assertThat(
              started.events.stream()
                  .filter(event -> event.get("event").getAsString().equals("output")))
          .map(
              event ->
                  event
                      .getAsJsonObject("body")
                      .get("output")
                      .getAsString()
                      .replaceAll(".*] |\n", ""))
          .containsExactly("for", "while 19", "while 20", "while 21", "while 22");
    }
  }

  private String breakAt(Map<?, ?>... breakpoints) throws IOException {
    Map<String, String> source =
        Map.of("path", Guests.RESOURCES.resolve("dap/watched.c").toString());
    return editor
        .ask("setBreakpoints", "source", source, "breakpoints", List.of(breakpoints))
        .toString();
  }

  private void watch(String expression) throws IOException {
    JsonElement id = editor.ask("dataBreakpointInfo", "name", expression).get("dataId");
    editor.ask("setDataBreakpoints", "breakpoints", List.of(Map.of("dataId", id)));
  }

  private Editor open(Object... arguments) throws IOException {
    editor = new Editor();
    editor.ask("launch", arguments);
    return editor;
  }

  private String go(String command) throws IOException {
    return stop(editor.move(command, "threadId", thread));
  }

  private String stop(JsonObject event) throws IOException {
    thread = event.get("threadId").getAsInt();
    JsonObject frame = top();
    return event.get("reason").getAsString()
        + " "
        + frame.get("name").getAsString()
        + ":"
        + frame.get("line");
  }

  private JsonObject top() throws IOException {
    return editor
        .ask("stackTrace", "threadId", thread, "levels", 1)
        .getAsJsonArray("stackFrames")
        .get(0)
        .getAsJsonObject();
  }

  private JsonObject locals() throws IOException {
    return editor
        .ask("scopes", "frameId", top().get("id"))
        .getAsJsonArray("scopes")
        .get(0)
        .getAsJsonObject();
  }

  private List<JsonObject> variables(JsonObject of) throws IOException {
    return editor
        .ask("variables", "variablesReference", of.get("variablesReference"))
        .getAsJsonArray("variables")
        .asList()
        .stream()
        .map(JsonElement::getAsJsonObject)
        .toList();
  }

  private String value(String expression) throws IOException {
    return editor
        .ask("evaluate", "expression", expression, "frameId", top().get("id"), "context", "hover")
        .get("result")
        .getAsString();
  }

  private static JsonObject named(List<JsonObject> variables, String name) {
    return variables.stream()
        .filter(each -> each.get("name").getAsString().equals(name))
        .findFirst()
        .orElseThrow();
  }
}
