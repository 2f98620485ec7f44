package dev.copal.diagnosis.diff;

import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import dev.copal.symbols.elf.Symbol;
import dev.copal.trace.model.Register;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Turns the steps of a trail into a few lines: one for each source line, and one for its end. */
final class Hops {
  private static final int MOST = 12;
  private static final long LARGEST_DECIMAL = 1L << 32;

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
        String where = place.equals(SourcePlace.UNKNOWN) ? "" : run.spot(step.tick()).where();
        hops.add(new Divergence.Hop(step.time(), where, what(run, step)));
        previous = group;
      }
    }
    if (hops.size() > MOST) {
      List<Divergence.Hop> middle = hops.subList(MOST / 2, hops.size() - MOST / 2);
      Divergence.Hop gap =
          new Divergence.Hop(middle.getFirst().time(), "", "(" + middle.size() + " more steps)");
      middle.clear();
      hops.add(MOST / 2, gap);
    }
    return hops;
  }

  private static boolean isFlags(Place place) {
    return place instanceof Place.InRegister part && part.register().slot() == Register.RFLAGS;
  }

  private static String what(Run run, OriginStep step) {
    String name = name(run, step.place(), step.time());
    String held =
        isFlags(step.place())
            ? "the flags"
            : name + " = " + number(step.value(), step.place().size());
    String kind = step.kind().name().toLowerCase(Locale.ROOT);
    String from =
        step.from() instanceof Place.InMemory memory
            ? " from " + name(run, memory, step.time())
            : "";
    return held + " (" + kind + from + (step.note() == null ? "" : ": " + step.note()) + ")";
  }

  static String name(Run run, Place place, long time) {
    return switch (place) {
      case Place.InRegister part -> part.register().name();
      case Place.InMemory memory -> {
        CodeAddress code = run.symbols.code(memory.space(), memory.address(), time);
        Symbol symbol = code == null ? null : code.file().symbolAt(code.elfAddress()).orElse(null);
        if (code == null || symbol == null) {
          yield "[0x" + Long.toHexString(memory.address()) + "]";
        }
        long offset = code.elfAddress() - symbol.address();
        yield symbol.name() + (offset == 0 ? "" : "+" + offset);
      }
    };
  }

  /** Small numbers in decimal, and signed if they are as wide as an int. */
  static String number(long value, int size) {
    long signed = size == Integer.BYTES ? (int) value : value;
    return signed > -LARGEST_DECIMAL && signed < LARGEST_DECIMAL
        ? Long.toString(signed)
        : "0x" + Long.toHexString(value);
  }
}
