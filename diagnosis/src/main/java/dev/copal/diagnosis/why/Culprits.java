package dev.copal.diagnosis.why;

import dev.copal.base.Lazy;
import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Deed;
import dev.copal.diagnosis.findings.Failure;
import dev.copal.diagnosis.findings.Finding;
import dev.copal.diagnosis.findings.FindingKind;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.diagnosis.findings.Subject;
import dev.copal.diagnosis.findings.Witness;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.Tick;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Says which of a process's findings lead to its failure. An error that merely came earlier does
 * not.
 */
final class Culprits {
  private static final Set<FindingKind> OF_THE_HEAP =
      EnumSet.of(
          FindingKind.USE_AFTER_FREE,
          FindingKind.DOUBLE_FREE,
          FindingKind.INVALID_FREE,
          FindingKind.HEAP_OVERFLOW);

  private final Inquiry inquiry;
  private final Scene scene;
  private final Supplier<Slice> slice;

  Culprits(Inquiry inquiry) {
    this.inquiry = inquiry;
    scene = inquiry.scene;
    slice = new Lazy<>(() -> new Slice(scene, inquiry.trails));
  }

  /**
   * The earliest first. It gives the cause, unless the one that was found already tells the same
   * error.
   */
  List<Finding> among(List<Finding> findings) {
    List<Finding> leading = findings.stream().filter(this::leadsToFailure).toList();
    if (!leading.isEmpty() && !isTold(leading.getFirst())) {
      Finding first = leading.getFirst();
      Witness blamed = blamed(first);
      inquiry.cause =
          new Moment(
              blamed.time(),
              blamed.pid(),
              blamed.place(),
              blamed.equals(first.error()) ? new Action.Errs(first) : new Action.Causes(first));
    }
    return leading;
  }

  private boolean isTold(Finding finding) {
    Moment known = inquiry.cause;
    return known != null
        && switch (known.action()) {
          // An invalid pointer went bad where it was made.
          case Action.Makes _ ->
              finding.kind() == FindingKind.INVALID_FREE && isBy(inquiry.failure, finding);
          case Action.GetsFrom _,
              Action.Accesses _,
              Action.ReadsUnsetLocal _,
              Action.ReadsUnwritten _ ->
              false;
          case Action.Plain plain when plain == Action.Plain.FREES_INVALID_POINTER -> false;
          // The finding also says which block the write has left.
          case Action.DamagesHeap _, Action.OverwritesPointer _
              when finding.kind() == FindingKind.HEAP_OVERFLOW
                  && finding.error().deed() == Deed.WRITES ->
              false;
          default ->
              known.place().file() != null
                  && Stream.of(finding.error(), blamed(finding))
                      .anyMatch(witness -> witness.place().isSameLine(known.place()));
        };
  }

  /** A use is the victim of whatever ended the object's life too early, or never began it. */
  private static Witness blamed(Finding finding) {
    Witness cause = finding.cause();
    return cause == null
        ? finding.error()
        : switch (finding.kind()) {
          case USE_AFTER_FREE, USE_AFTER_RETURN, UNINITIALISED, DEADLOCK -> cause;
          default -> finding.error();
        };
  }

  private boolean leadsToFailure(Finding finding) {
    Witness error = finding.error();
    if (finding.kind() == FindingKind.DEADLOCK) {
      return inquiry.headline instanceof Failure.Deadlock
          && error.deed() != Deed.LOCKS_OUT_OF_ORDER;
    } else if (finding.kind() == FindingKind.LEAK || error.time() > inquiry.time()) {
      return false;
    } else if (finding.kind() != FindingKind.DATA_RACE && isBy(inquiry.failure, finding)) {
      return true;
    } else if (inquiry.cause != null && inquiry.cause.action() instanceof Action.OverwritesFrame) {
      return isBy(scene.tick(inquiry.cause.time()), finding);
    } else if (Scene.allocatorIn(inquiry.stack()) != null && OF_THE_HEAP.contains(finding.kind())) {
      return inquiry.cause == null
          ? error.deed() != Deed.READS
          : inquiry.cause.place().isSameLine(error.place());
    }
    Subject subject = finding.subject();
    Slice values = slice.get();
    return switch (finding.kind()) {
      case DOUBLE_FREE, INVALID_FREE ->
          values.passesThrough(subject.start(), subject.size(), error.time());
      case DATA_RACE ->
          values.passesThrough(
              subject.start() + subject.offset(),
              error.bytes(),
              finding.cause() == null ? error.time() : finding.cause().time());
      case BAD_DESCRIPTOR ->
          Stream.concat(
                  values.steps.stream()
                      .filter(step -> step.kind() == OriginStep.Kind.SYSCALL)
                      .map(OriginStep::time),
                  Stream.ofNullable(inquiry.cause).map(Moment::time))
              .map(scene.recording.systemCalls()::at)
              .anyMatch(
                  call ->
                      call != null
                          && call.time() >= error.time()
                          && (int) call.entry().arguments()[0] == subject.start());
      case UNINITIALISED ->
          values.steps.stream()
              .anyMatch(
                  step ->
                      step.from() instanceof Place.InMemory from
                          && from.address() <= subject.start() + subject.offset()
                          && subject.start() + subject.offset() < from.address() + from.size()
                          && step.time() <= error.time()
                          && (finding.cause() == null || step.time() > finding.cause().time()));
      default ->
          Stream.concat(
                  values.steps.stream().map(OriginStep::tick),
                  values.uses.stream()
                      .filter(time -> time < scene.recording.endTime())
                      .map(scene::tick))
              .anyMatch(tick -> isBy(tick, finding));
    };
  }

  /** Whether a tick is the error, a repeat of it, or part of the call that is the error. */
  private boolean isBy(Tick tick, Finding finding) {
    Witness error = finding.error();
    if (tick.time() < error.time()) {
      return false;
    }
    if (tick.time() == error.time()
        || (finding.count() > 1
            && tick.pc() == scene.tick(error.time()).pc()
            && scene.ownPlace(tick).equals(error.place()))) {
      return true;
    }
    return error.callee() != null
        && scene.stack(tick).stream()
            .anyMatch(
                frame ->
                    Scene.entryTime(frame) == error.time()
                        || (finding.count() > 1
                            && frame.place().equals(error.place())
                            && error.callee().equals(scene.libraryCall(tick))));
  }
}
