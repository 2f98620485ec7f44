package dev.copal.diagnosis.diff;

import dev.copal.diagnosis.findings.Operand;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.Register;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;

/** Shortens a trail to a few hops: one for each source line, and one for its end. */
final class Hops {
  private static final int MOST = 12;

  private Hops() {}

  static List<Divergence.Hop> of(Run run, List<OriginStep> steps) {
    List<Divergence.Hop> hops = new ArrayList<>();
    Object previous = null;
    for (int i = 0; i < steps.size(); i++) {
      OriginStep step = steps.get(i);
      SourcePlace place = step.source(run.symbols);
      boolean own = run.isOwn(step.tick());
      Object group = own ? (place.line() > 0 ? place : step.tick().pc()) : "runtime";
      boolean last = i == steps.size() - 1;
      boolean telling = step.kind() != OriginStep.Kind.FILE && !isFlags(step.place());
      if (last || (telling && !group.equals(previous))) {
        Operand from =
            step.from() instanceof Place.InMemory memory
                ? run.operand(memory, step.time(), OptionalLong.empty())
                : null;
        hops.add(
            new Divergence.Hop.Write(
                step,
                place.equals(SourcePlace.UNKNOWN) ? null : run.spot(step.tick()),
                run.operand(step.place(), step.time(), OptionalLong.of(step.value())),
                from));
        previous = group;
      }
    }
    if (hops.size() > MOST) {
      List<Divergence.Hop> middle = hops.subList(MOST / 2, hops.size() - MOST / 2);
      Divergence.Hop gap = new Divergence.Hop.Gap(middle.getFirst().time(), middle.size());
      middle.clear();
      hops.add(MOST / 2, gap);
    }
    return hops;
  }

  private static boolean isFlags(Place place) {
    return place instanceof Place.InRegister part && part.register().slot() == Register.RFLAGS;
  }
}
