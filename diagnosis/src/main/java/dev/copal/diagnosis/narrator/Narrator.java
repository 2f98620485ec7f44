package dev.copal.diagnosis.narrator;

import dev.copal.diagnosis.anomalies.Departure;
import dev.copal.diagnosis.diff.Divergence;
import dev.copal.diagnosis.diff.Excuse;
import dev.copal.diagnosis.diff.Outcome;
import dev.copal.diagnosis.diff.Spot;
import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Caveat;
import dev.copal.diagnosis.findings.Failure;
import dev.copal.diagnosis.findings.Finding;
import dev.copal.diagnosis.findings.Operand;
import dev.copal.diagnosis.findings.Topic;
import dev.copal.diagnosis.findings.Witness;
import dev.copal.program.addresses.Pointee;

/** The words for each kind of finding. They may hold any characters of the guest's. */
public final class Narrator {
  private Narrator() {}

  public static String tell(Failure failure) {
    return FailureWords.of(failure);
  }

  /** A phrase whose subject is the moment's line, as in "frees a block that is still used". */
  public static String tell(Action action) {
    return ActionWords.of(action);
  }

  /** A heading. */
  public static String tell(Topic topic) {
    return TopicWords.of(topic);
  }

  /**
   * A sentence whose subject is the error's line, as in "reads `p->next`, 8 bytes into a block that
   * was freed".
   */
  public static String tell(Finding finding) {
    return FindingWords.of(finding);
  }

  /** A phrase for an event of a finding other than its error, as in "frees it". */
  public static String tell(Witness witness) {
    return FindingWords.ofRelated(witness);
  }

  public static String tell(Caveat caveat) {
    return FindingWords.of(caveat);
  }

  /** A phrase whose subject is the run. */
  public static String tell(Outcome outcome) {
    return DiffWords.of(outcome);
  }

  /** A heading. */
  public static String tell(Divergence divergence) {
    return DiffWords.of(divergence);
  }

  public static String tell(Divergence.ThreadName thread) {
    return DiffWords.of(thread);
  }

  public static String tell(Divergence.Decider decider) {
    return DiffWords.of(decider);
  }

  public static String tell(Divergence.Hop hop) {
    return DiffWords.of(hop);
  }

  public static String tell(Divergence.Remark remark) {
    return DiffWords.of(remark);
  }

  /** As in {@code eax = 3}. */
  public static String tell(Operand operand) {
    return DiffWords.of(operand);
  }

  /** As in {@code parse at parser.c:12}. */
  public static String tell(Spot spot) {
    return DiffWords.of(spot);
  }

  /** A plural noun phrase, to be followed by a count. */
  public static String tell(Excuse excuse) {
    return DiffWords.of(excuse);
  }

  /** As in "expected 0 to 9; seen: 10". */
  public static String tell(Departure departure) {
    return AnomalyWords.of(departure);
  }

  /** As in {@code main+0x1c} or {@code 8 bytes into a freed 24-byte block}. */
  public static String symbolic(Pointee pointee) {
    return Words.symbolic(pointee);
  }
}
