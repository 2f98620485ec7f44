package dev.copal.rerun.rebuilt;

import dev.copal.base.ByteString;
import dev.copal.dbt.Launch;
import dev.copal.dbt.Recorder;
import dev.copal.index.Recording;
import dev.copal.program.Program;
import dev.copal.program.io.StandardStream;
import dev.copal.trace.model.TraceException;
import java.util.List;
import java.util.Set;

/**
 * One replay of a trace into a program that may have been rebuilt since.
 *
 * <pre>
 * RebuiltReplay replay = new RebuiltReplay(program, listener);
 * try (Recorder recorder = replay.start(launch)) {
 *   recorder.record(sink, debugFiles, Window.WHOLE, notices);
 *   List&lt;String&gt; departure = replay.departure();
 * }
 * </pre>
 */
public final class RebuiltReplay {
  /** Hears what there is for the user. */
  public interface Listener {
    /** What the program prints. */
    void print(StandardStream stream, ByteString bytes);

    /** A line about a way in which the replay is less than exact. */
    void remark(String text);
  }

  private static final Set<Integer> STANDARD_DESCRIPTORS = Set.of(0, 1, 2);

  private final Recording recording;
  private final Script script;
  private final Replayer replayer;

  /** Works out the script, which reads the whole trace. */
  public RebuiltReplay(Program program, Listener listener) {
    recording = program.recording();
    if (program.trace().isLight()) {
      throw new TraceException(
          "%s is a light recording: 'copal expand %1$s -o OUT' makes the full trace that this needs"
              .formatted(program.trace().directory()));
    } else if (program.trace().startsLate()) {
      throw new TraceException(
          program.trace().directory()
              + " starts after its program did, so it cannot be replayed into another");
    } else if (program.trace().manifest().formatVersion() < 2) {
      throw new TraceException(
          program.trace().directory()
              + " has format 1, which lacks what a replay needs; record the program again");
    } else if (program.trace().segments().isEmpty()) {
      throw new TraceException(program.trace().directory() + " is empty");
    }
    Remarks remarks = new Remarks(listener::remark);
    script = new Script(program, remarks);
    replayer = new Replayer(program, script, listener, remarks);
  }

  /**
   * Starts a program, which gets the recorded environment and signal state, and the recorded
   * arguments unless it is given any.
   */
  public Recorder start(Launch given) {
    InitialStack stack =
        InitialStack.recorded(recording, script.first().life.pid(), recording.firstTime());
    List<ByteString> arguments = given.arguments();
    ByteString path = Recorder.pathOf(given);
    if (arguments.size() == 1) {
      // The kernel puts a script's interpreter before its name, and will do so again.
      int own = Recorder.isScript(path) ? stack.arguments().indexOf(stack.fileName()) : 0;
      arguments = stack.arguments().stream().skip(Math.max(0, own)).toList();
    }
    InheritedSignals signals = InheritedSignals.of(recording, script.first());
    Recorder recorder =
        new Recorder(
            new Launch(
                path,
                arguments,
                stack.environment(),
                STANDARD_DESCRIPTORS,
                signals.blocked(),
                signals.ignored(),
                given.openFileLimit(),
                false),
            Recorder.Manner.PLAIN);
    recorder.direct(replayer);
    return recorder;
  }

  /** Why the run was stopped, in lines. Empty if it was not. */
  public List<String> departure() {
    return replayer.departure();
  }

  /** Remarks on how a run that was not stopped has ended. */
  public void conclude(Recorder.Outcome outcome) {
    replayer.conclude(outcome);
  }
}
