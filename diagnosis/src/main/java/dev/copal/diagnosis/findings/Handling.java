package dev.copal.diagnosis.findings;

import dev.copal.program.addresses.Pointee;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One part of {@link Action.Handles}. */
public sealed interface Handling {
  /** The origin step is the value's source. */
  record Made(OriginStep step, @Nullable String library, List<Operand> inputs)
      implements Handling {}

  /** {@code expression} is how the line names the memory, if that is known. */
  record Read(Pointee from, @Nullable String expression) implements Handling {}

  /** The origin step is the write to a pipe. */
  record Sent(OriginStep step) implements Handling {}

  /** The origin step is the read from a pipe. */
  record Received(OriginStep step) implements Handling {}

  record Stored(Pointee to, @Nullable String expression, @Nullable String library)
      implements Handling {}

  /** It only moved the value, to this place. */
  record Moved(Place to) implements Handling {}
}
