package dev.copal.diagnosis.diff;

import dev.copal.index.lookup.SystemCall;
import dev.copal.program.io.SystemCallFacts;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Mapping;
import dev.copal.x86.InstructionKind;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds out whether a value was made from something that differs between any two runs. */
final class Incidental {
  private static final int MOST_QUESTIONS = 300;

  private Incidental() {}

  /** The kind of the nearest such source, or null if none is found. */
  static @Nullable Excuse sourceOf(Run run, Lead start) {
    Deque<Lead> open = new ArrayDeque<>(List.of(start));
    Set<Long> seen = new HashSet<>();
    for (int asked = 0; asked < MOST_QUESTIONS && !open.isEmpty(); asked++) {
      List<OriginStep> steps = open.remove().steps(run);
      for (OriginStep step : steps) {
        Excuse source = sourceOf(run, step);
        if (source != null) {
          return source;
        }
      }
      OriginStep maker = Lead.maker(steps);
      if (maker != null && seen.add(maker.time())) {
        Lead.inputs(run, maker).forEach(input -> open.add(new Lead(input.place(), maker.time())));
      }
    }
    return null;
  }

  private static @Nullable Excuse sourceOf(Run run, OriginStep step) {
    SystemCall call =
        step.kind() == OriginStep.Kind.SYSCALL ? run.recording.systemCalls().at(step.time()) : null;

    Block block = step.tick().block();
    String module = block == null ? null : run.symbols.moduleOf(block);
    // A register that the vDSO only saves and restores is a copy, not a source.
    boolean fromVdso =
        module != null
            && module.contains("vdso")
            && (step.kind().isSource() || isKernelData(run, step));
    if (fromVdso
        || (call != null && SystemCallFacts.readsClock(call))
        || step.tick().facts().is(InstructionKind.READ_CLOCK)) {
      return Excuse.PRINTED_CLOCK;
    }
    return call != null && SystemCallFacts.givesId(call) ? Excuse.PRINTED_ID : null;
  }

  private static boolean isKernelData(Run run, OriginStep step) {
    Mapping page =
        step.from() instanceof Place.InMemory from
            ? run.recording.spaces().pageAt(from.space(), from.address(), step.time())
            : null;
    return page != null && page.name().startsWith("[vvar");
  }
}
