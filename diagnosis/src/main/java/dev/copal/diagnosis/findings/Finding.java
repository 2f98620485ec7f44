package dev.copal.diagnosis.findings;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An error at one place in the program, told by the first time that it happens there.
 *
 * @param count how often it happens there; for a leak, how many blocks were allocated there
 * @param cause what made it an error, such as the free before a use
 * @param context the other events of its story, the latest first
 */
public record Finding(
    FindingKind kind,
    Subject subject,
    long count,
    Witness error,
    @Nullable Witness cause,
    List<Witness> context) {
  /** The error, its cause and the rest. */
  public List<Witness> story() {
    return Stream.of(Stream.of(error), Stream.ofNullable(cause), context.stream())
        .flatMap(each -> each)
        .toList();
  }

  public Finding counted(long times) {
    return new Finding(kind, subject, times, error, cause, context);
  }
}
