package dev.copal.diagnosis.why;

import dev.copal.diagnosis.why.Explanation.Moment;
import dev.copal.diagnosis.why.Explanation.Section;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.Tick;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.GuestThread;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An explanation being put together. */
final class Inquiry {
  final Scene scene;
  final ProcessImage process;

  /** Where it went wrong, which can be well before the process dies. */
  Tick failure;

  String headline = "";
  @Nullable Moment cause;
  final List<Section> sections = new ArrayList<>();
  final Set<String> queries = new LinkedHashSet<>();

  Inquiry(Scene scene, ProcessImage process, Tick failure) {
    this.scene = scene;
    this.process = process;
    this.failure = failure;
  }

  GuestThread thread() {
    return failure.thread();
  }

  int space() {
    return failure.thread().space();
  }

  long time() {
    return failure.time();
  }

  List<StackFrame> stack() {
    return scene.stack(failure);
  }

  /** The first cause that is found stands. */
  void blame(@Nullable Moment moment) {
    cause = cause != null ? cause : moment;
  }

  void blameThisLine(String text) {
    blame(scene.moment(failure, text));
  }

  void add(String title, List<Moment> moments) {
    Section section = new Section(title, moments);
    if (!sections.contains(section)) {
      sections.add(section);
    }
  }

  void suggestOrigin(Place place, long time) {
    String call =
        switch (place) {
          case Place.InMemory memory ->
              "origin(%s, %d, %d".formatted(Words.hex(memory.address()), memory.size(), time);
          case Place.InRegister part ->
              "register_origin('%s', %d".formatted(part.register().name(), time)
                  + (part.size() == Long.BYTES ? "" : ", size := " + part.size())
                  + (part.firstByte() == 0 ? "" : ", register_byte := " + part.firstByte());
        };
    queries.add("SELECT time, function, line, instruction, kind, value FROM " + call + ")");
  }

  void suggestHistory(long address, long size) {
    boolean alone = scene.recording.processes().all().size() == 1;
    queries.add(
        "SELECT time, function, line, address, value FROM history(%s, %d%s)"
            .formatted(Words.hex(address), size, alone ? "" : ", pid := " + process.pid()));
  }
}
