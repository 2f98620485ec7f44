package dev.copal.system.traces;

import dev.copal.base.Progress;
import dev.copal.index.Recording;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.SegmentInfo;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Look-ups that between them use every file of a trace. They take a few milliseconds. */
final class Questions {
  private static final int BYTES_OF_A_MAPPING = 1 << 14;

  private Questions() {}

  static List<String> ask(Path trace) {
    Recording recording = Recording.open(trace, Progress.NONE);
    List<String> answers = new ArrayList<>();
    recording.trace().contents().check();
    answers.add(recording.processes().threads() + " " + recording.spaces().mappings());
    for (SegmentInfo segment : recording.trace().segments()) {
      answers.add(recording.systemCalls().enteredIn(segment.number()).size() + " calls");
      answers.add(recording.segment(segment.number()).timeline().runCount() + " runs");
      recording.index().pageEffects(segment.number(), effect -> answers.add(effect.toString()));
    }
    recording.index().blockRuns().forEach(runs -> answers.add(Arrays.toString(runs.counts())));
    for (long time : new long[] {recording.firstTime(), recording.endTime() - 30}) {
      var state = recording.registers().at(time);
      answers.add(state == null ? "no thread" : Arrays.toString(state.slots()));
      int space = recording.spaceAt(time);
      for (Mapping mapping : recording.spaces().mappingsAt(space, time)) {
        int size = Math.clamp(mapping.end() - mapping.start(), 1, BYTES_OF_A_MAPPING);
        long start = mapping.end() - size;
        var write = recording.memory().lastWrite(space, start, size, time);
        byte[] bytes = recording.memory().read(space, start, size, time).bytes();
        answers.add(Arrays.hashCode(bytes) + " " + (write == null ? "" : write.time()));
      }
    }
    return answers;
  }
}
