package dev.copal.diagnosis.anomalies;

import dev.copal.index.Recording;
import dev.copal.program.Program;
import dev.copal.program.addresses.Addresses;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.OwnCode;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.names.Symbols;
import dev.copal.symbols.elf.Symbol;
import dev.copal.trace.model.Mapping;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The watches of one run, and what it takes to name their points. */
final class Probes {
  private static final long LOWEST_ADDRESS = 0x400000;
  private static final long HIGHEST_ADDRESS = 1L << 47;
  private static final int PAGES_REMEMBERED = 1 << 12;

  final Symbols symbols;
  final OwnCode code;
  private final Addresses addresses;
  private final Recording recording;
  private final Map<Point, ValueRange> learned;
  private final Map<Point, Probe> all = new LinkedHashMap<>();
  private final long[] pagesOnceMapped = new long[PAGES_REMEMBERED];

  Probes(Program program, Map<Point, ValueRange> learned) {
    this.learned = learned;
    recording = program.recording();
    symbols = program.symbols();
    code = program.ownCode();
    addresses = program.addresses();
  }

  Collection<Probe> all() {
    return all.values();
  }

  /** In the innermost of the program's functions there. */
  Probe at(@Nullable CodeAddress at, Point.Kind kind, String subject) {
    return probe(OwnCode.innermost(symbols.frames(at)), at, kind, subject);
  }

  /** A function's entry may lie in one that was inlined into it. */
  Probe atEntry(CodeAddress entry, Point.Kind kind, String subject) {
    return probe(symbols.frames(entry).getLast(), entry, kind, subject);
  }

  /** There only lines are watched: the state of a standard container says little. */
  boolean isInLibrary(@Nullable CodeAddress at) {
    return OwnCode.innermost(symbols.frames(at)).isCompiledInLibrary();
  }

  /** A word of any type may hold an address, or an end, which says nothing in another run. */
  boolean isAddress(long word, int space, long time) {
    if (word < LOWEST_ADDRESS || word >= HIGHEST_ADDRESS) {
      return false;
    }
    long page = word / Mapping.PAGE_SIZE;
    int slot = (int) (page % PAGES_REMEMBERED);
    if (pagesOnceMapped[slot] == page || addresses.isMapped(space, word, time)) {
      pagesOnceMapped[slot] = page;
      return true;
    }
    return word % Mapping.PAGE_SIZE == 0 && addresses.isMapped(space, word - 1, time);
  }

  /** A store is named after the variable that it hit on that occasion. */
  String subjectOf(Probe probe, Probe.Sighting sighting) {
    long address = sighting.address();
    if (address == Probe.NOWHERE) {
      return probe.point.subject();
    }
    CodeAddress target =
        symbols.code(recording.threadAt(sighting.time()).space(), address, sighting.time());
    Symbol symbol =
        target == null ? null : target.file().symbolAt(target.elfAddress()).orElse(null);
    return "store to " + (symbol == null ? "0x" + Long.toHexString(address) : symbol.name());
  }

  static long extend(long value, int size, boolean signed) {
    int unused = Long.SIZE - size * Byte.SIZE;
    return signed ? value << unused >> unused : value << unused >>> unused;
  }

  private Probe probe(
      SourcePlace place, @Nullable CodeAddress at, Point.Kind kind, String subject) {
    String where = place.brief(at == null ? 0 : at.elfAddress());
    Point point =
        new Point(kind, Objects.requireNonNullElse(place.function(), where), where, subject);
    return all.computeIfAbsent(point, _ -> new Probe(point, learned.get(point)));
  }
}
