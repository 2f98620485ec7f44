package dev.copal.diagnosis.why;

import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Evidence;
import dev.copal.diagnosis.findings.Failure;
import dev.copal.diagnosis.findings.Fault;
import dev.copal.diagnosis.findings.FollowUp;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.diagnosis.findings.Role;
import dev.copal.diagnosis.findings.Topic;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.Tick;
import dev.copal.program.addresses.Pointee;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.GuestThread;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An explanation being put together. */
final class Inquiry {
  private static final int SMALLEST_POOL = 1024;

  final Scene scene;
  final ProcessImage process;

  /** Where it went wrong, which can be well before the process dies. */
  Tick failure;

  Failure headline = new Failure.StillRunning();
  @Nullable Moment cause;

  /** What is suspect, though nothing shows it to be wrong. */
  @Nullable Moment lead;

  /** The values on which the failure depends, and when each was used. */
  final List<Trail> trails = new ArrayList<>();

  final List<Evidence> evidence = new ArrayList<>();
  final Set<FollowUp> followUps = new LinkedHashSet<>();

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

  /** The first cause that is found stands. What is no evidence of an error is only a lead. */
  void blame(@Nullable Moment moment) {
    if (moment != null && isEvidence(moment.action())) {
      cause = cause != null ? cause : moment;
    } else {
      suspect(moment);
    }
  }

  void suspect(@Nullable Moment moment) {
    lead = lead != null ? lead : moment;
  }

  /**
   * A test of several values does not say which is wrong, and a line that only passed a bad one on
   * has not erred.
   */
  private static boolean isEvidence(Action action) {
    return switch (action) {
      case Action.Doubtful _, Action.Calls _, Action.Clears _ -> false;
      // In a pool, the memory may since have become another object's.
      case Action.OverwritesPointer write ->
          !(write.where() instanceof Pointee.InMapping
              || (write.where() instanceof Pointee.NearBlock near
                  && near.block().size() >= SMALLEST_POOL));
      case Action.Plain plain ->
          plain != Action.Plain.RUNS_TRAP
              && plain != Action.Plain.TESTS_FOR_NULL
              && plain != Action.Plain.USES_CONSTANT_ADDRESS;
      case Action.Makes(Role role, Action.Making making) ->
          role != Role.STACK_POINTER && (role != Role.POINTER || making == Action.Making.SET);
      case Action.GetsFrom from -> from.role() == Role.NULL_POINTER || from.role() == Role.DIVISOR;
      case Action.ReadsUnwritten read ->
          read.role() == Role.NULL_POINTER
              || read.role() == Role.FUNCTION_POINTER
              || read.role() == Role.DIVISOR;
      default -> true;
    };
  }

  void blameThisLine(Action action) {
    blame(scene.moment(failure, action));
  }

  void failsWith(String signal, Fault fault) {
    headline = new Failure.Signalled(signal, fault);
  }

  void add(Topic topic, List<Moment> moments) {
    add(new Evidence(topic, moments));
  }

  void add(@Nullable Evidence found) {
    if (found != null && !evidence.contains(found)) {
      evidence.add(found);
    }
  }

  void suggestOrigin(Place place, long time) {
    followUps.add(new FollowUp.Origin(place, time));
  }

  void suggestHistory(long address, long size) {
    boolean alone = scene.recording.processes().all().size() == 1;
    followUps.add(
        new FollowUp.Writes(
            address, size, alone ? OptionalInt.empty() : OptionalInt.of(process.pid())));
  }
}
