package dev.copal.system.export;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.copal.system.support.Copal;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PerfettoExportTest {
  @Test
  void hasEveryCallOfEachThreadProperlyNested() throws IOException {
    List<JsonNode> calls = calls("..");
    Map<Integer, Integer> sumsByThread = new HashMap<>();
    Map<Integer, Deque<JsonNode>> stacks = new HashMap<>();
    for (JsonNode call : calls) {
      int tid = call.get("tid").asInt();
      Deque<JsonNode> stack = stacks.computeIfAbsent(tid, _ -> new ArrayDeque<>());
      while (!stack.isEmpty() && end(stack.peek()) <= call.get("ts").asLong()) {
        stack.pop();
      }
      assertThat(call.get("dur").asLong()).isPositive();
      if (!stack.isEmpty()) {
        assertThat(end(call)).isLessThanOrEqualTo(end(stack.peek()));
      }
      if (call.get("name").asText().equals("sum")) {
        assertThat(stack.peek().get("name").asText()).isEqualTo("work");
        sumsByThread.merge(tid, 1, Integer::sum);
      }
      stack.push(call);
    }
    assertThat(sumsByThread.values()).containsExactly(250, 250);
  }

  @Test
  void callsAreCutToTheRange() throws IOException {
    List<JsonNode> calls = calls("1_000_000..1_099_999");
    assertThat(calls)
        .allMatch(call -> call.get("ts").asLong() >= 1_000_000 && end(call) <= 1_100_000)
        .filteredOn(call -> call.get("name").asText().equals("main"))
        .map(call -> call.get("dur").asLong())
        .containsExactly(100_000L);
  }

  private static List<JsonNode> calls(String range) throws IOException {
    Path trace = Recording.ofGuest("export/workers.c").trace();
    Path out = Scratch.directory("export").resolve("timeline.json");
    Copal.run("export", trace, out, "--format", "perfetto", "--time", range).succeeded();
    JsonNode events = new ObjectMapper().readTree(out.toFile()).get("traceEvents");
    assertThat(events.get(0).at("/args/name").asText()).endsWith("workers");
    List<JsonNode> calls = new ArrayList<>();
    for (JsonNode event : events) {
      if (event.get("ph").asText().equals("X")) {
        calls.add(event);
      }
    }
    return calls;
  }

  private static long end(JsonNode call) {
    return call.get("ts").asLong() + call.get("dur").asLong();
  }
}
