package dev.copal.diagnosis.findings;

import dev.copal.program.names.SourcePlace;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One event in the story of a {@link Finding}.
 *
 * @param place the innermost line of the program's own
 * @param stack innermost first
 * @param callee the library function or system call that did it for that line
 * @param expression how that line names the memory or the value
 * @param bytes how many it read, wrote or lost; else 0
 * @param object what it did this to, if that is not the finding's subject
 * @param locks that its thread held; null if that does not matter or is not known
 */
public record Witness(
    Deed deed,
    long time,
    int pid,
    int tid,
    SourcePlace place,
    List<SourcePlace> stack,
    @Nullable String callee,
    @Nullable String expression,
    long bytes,
    @Nullable Subject object,
    @Nullable List<Subject> locks) {
  public Witness naming(@Nullable String text, long size) {
    return new Witness(deed, time, pid, tid, place, stack, callee, text, size, object, locks);
  }

  public Witness about(@Nullable Subject other, @Nullable List<Subject> held) {
    return new Witness(deed, time, pid, tid, place, stack, callee, expression, bytes, other, held);
  }

  public Witness at(SourcePlace line) {
    return new Witness(deed, time, pid, tid, line, stack, callee, expression, bytes, object, locks);
  }

  public Witness through(@Nullable String function) {
    return new Witness(
        deed, time, pid, tid, place, stack, function, expression, bytes, object, locks);
  }
}
