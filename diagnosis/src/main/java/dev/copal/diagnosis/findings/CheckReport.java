package dev.copal.diagnosis.findings;

import java.util.List;

/**
 * What a check found, in order of time, and what it could not look for.
 *
 * @param findings one for each kind and line, whichever processes erred there
 * @param ofSignalled the same for each process alone, of those that a signal ended
 */
public record CheckReport(List<Finding> findings, List<Finding> ofSignalled, List<Caveat> caveats) {
  /** A process that exited has only those at lines where no other had erred before it. */
  public List<Finding> findingsOf(int pid) {
    List<Finding> own = ofSignalled.stream().filter(each -> each.error().pid() == pid).toList();
    return !own.isEmpty()
        ? own
        : findings.stream().filter(each -> each.error().pid() == pid).toList();
  }
}
