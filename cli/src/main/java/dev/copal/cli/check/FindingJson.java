package dev.copal.cli.check;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import dev.copal.diagnosis.findings.Finding;
import dev.copal.diagnosis.findings.Witness;
import dev.copal.diagnosis.narrator.Narrator;
import dev.copal.program.names.SourcePlace;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Findings as a JSON array. Each has the columns of the view {@code findings}, its story, and the
 * command that opens it.
 */
final class FindingJson {
  private FindingJson() {}

  static JsonArray of(List<Finding> findings, GdbCommands commands) {
    JsonArray array = new JsonArray();
    for (Finding finding : findings) {
      Witness cause = finding.cause();
      JsonObject object = moment(finding.error());
      object.addProperty("kind", finding.kind().id());
      place(object, finding.error().place());
      object.addProperty("message", Narrator.tell(finding));
      object.addProperty("cause_time", cause == null ? null : cause.time());
      object.addProperty("cause_file", cause == null ? null : cause.place().file());
      object.addProperty("cause_line", cause == null ? null : line(cause.place()));
      object.addProperty("count", finding.count());
      object.addProperty("command", commands.at(finding.error().pid(), finding.error().time()));
      JsonArray story = new JsonArray();
      finding
          .story()
          .forEach(
              witness ->
                  story.add(
                      event(
                          witness,
                          witness.equals(finding.error())
                              ? Narrator.tell(finding)
                              : Narrator.tell(witness))));
      object.add("story", story);
      array.add(object);
    }
    return array;
  }

  private static JsonObject event(Witness witness, String message) {
    JsonObject event = moment(witness);
    place(event, witness.place());
    event.addProperty("message", message);
    JsonArray stack = new JsonArray();
    for (SourcePlace frame : witness.stack()) {
      JsonObject each = new JsonObject();
      place(each, frame);
      each.addProperty("module", frame.module());
      stack.add(each);
    }
    event.add("stack", stack);
    return event;
  }

  private static JsonObject moment(Witness witness) {
    JsonObject object = new JsonObject();
    object.addProperty("time", witness.time());
    object.addProperty("pid", witness.pid());
    object.addProperty("tid", witness.tid());
    return object;
  }

  private static void place(JsonObject object, SourcePlace place) {
    object.addProperty("function", place.function());
    object.addProperty("file", place.file());
    object.addProperty("line", line(place));
  }

  private static @Nullable Integer line(SourcePlace place) {
    return place.line() == 0 ? null : place.line();
  }
}
