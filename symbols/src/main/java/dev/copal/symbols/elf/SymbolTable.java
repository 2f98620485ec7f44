package dev.copal.symbols.elf;

import dev.copal.base.Lazy;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code .symtab} and {@code .dynsym} as one table. Names are read only when they are needed. */
public final class SymbolTable {
  private static final int STT_NOTYPE = 0;
  private static final int STT_OBJECT = 1;
  private static final int STT_FUNC = 2;
  private static final int STT_FILE = 4;
  private static final int STT_TLS = 6;
  private static final int STT_GNU_IFUNC = 10;
  private static final int STB_LOCAL = 0;
  private static final int STB_WEAK = 2;
  private static final int SHN_ABS = 0xfff1;
  private static final int VERSYM_HIDDEN = 0x8000;

  /** Every raw name that stands for such a name spells it out, so the others need no demangling. */
  private static final Pattern IDENTIFIER = Pattern.compile("\\w+");

  /** So many scans for a name cost about as much as an index of all names. */
  private static final int MOST_SCANS = 24;

  /** Takes a symbol, whose name is as the file has it. */
  public interface StartVisitor {
    void visit(long address, long size, String rawName);
  }

  /**
   * A row of an ELF table.
   *
   * @param obsolete whether only programs linked against an old version can use the name
   * @param sourceFile the same number for all local symbols of one source file
   */
  private record Row(
      long address,
      long size,
      Symbol.Kind kind,
      int binding,
      Section strings,
      long nameOffset,
      boolean obsolete,
      int sourceFile) {
    String name() {
      return Malformed.orElse(() -> strings.at(nameOffset).string(), "");
    }
  }

  /**
   * One of the names of an address.
   *
   * @param internal whether it is local in a file that exports other names. A static program
   *     exports none, and most linkers make its {@code malloc} local but not {@code __malloc}.
   */
  private record Alias(Symbol symbol, Row row, boolean obsolete, boolean internal) {
    int underscores() {
      int count = 0;
      while (symbol.name().startsWith("_", count)) {
        count++;
      }
      return count;
    }
  }

  /** Puts {@code free} before {@code cfree}, and {@code strchr} before the weak {@code index}. */
  private static final Comparator<Alias> PREFERENCE =
      Comparator.<Alias, Boolean>comparing(a -> a.row.kind == Symbol.Kind.LABEL)
          .thenComparing(a -> a.row.size == 0)
          .thenComparing(Alias::obsolete)
          .thenComparing(Alias::internal)
          .thenComparingInt(Alias::underscores)
          .thenComparing(a -> a.row.binding == STB_LOCAL)
          .thenComparing(a -> a.row.binding == STB_WEAK)
          .thenComparingInt(a -> a.symbol.rawName().length())
          .thenComparing(a -> a.symbol.rawName());

  /** The rows that share an address. */
  private final class Place {
    final List<Row> rows = new ArrayList<>(2);
    private volatile @Nullable List<Alias> aliases;
    private volatile @Nullable String rawNames;

    boolean mentions(String text) {
      String known = rawNames;
      if (known == null) {
        StringJoiner names = new StringJoiner(" ");
        rows.forEach(row -> names.add(row.name()));
        known = names.toString();
        rawNames = known;
      }
      return known.contains(text);
    }

    List<Alias> aliases() {
      List<Alias> known = aliases;
      if (known == null) {
        known = rank(rows);
        aliases = known;
      }
      return known;
    }
  }

  private final boolean go;
  private final boolean exports;
  private final ElfFile elf;
  private final List<Place> places;
  private final List<Place> threadLocals;
  private final RangeIndex<Place> byAddress;
  private final Lazy<Map<String, List<Symbol>>> byName = new Lazy<>(() -> indexNames(allPlaces()));
  private final AtomicInteger scansLeft = new AtomicInteger(MOST_SCANS);
  private final Lazy<Map<String, List<Row>>> functionsByRawName = new Lazy<>(this::indexFunctions);

  public SymbolTable(ElfFile elf, DynamicSection dynamic, @Nullable ElfFile debug) {
    this.elf = elf;
    go = elf.has(".go.buildinfo");
    List<Row> rows = dynamicRows(dynamic);
    exports = !rows.isEmpty();
    addStaticRows(elf, debug, rows);
    rows.sort((a, b) -> Long.compare(a.address, b.address));
    places = group(rows, false);
    threadLocals = group(rows, true);
    byAddress = indexAddresses();
  }

  private static List<Row> dynamicRows(DynamicSection dynamic) {
    List<Row> rows = new ArrayList<>();
    Malformed.salvage(
        () -> {
          SectionReader in = dynamic.symbols().at(0);
          long size = dynamic.symbolCount() * DynamicSection.SYMBOL_SIZE;
          read(in.take(size), dynamic.strings(), dynamic.versions(), rows);
        });
    return rows;
  }

  private static void addStaticRows(ElfFile elf, @Nullable ElfFile debug, List<Row> rows) {
    ElfFile full =
        debug != null && debug.has(".symtab")
            ? debug
            : elf.has(".symtab") ? elf : MiniDebugInfo.of(elf).orElse(elf);
    List<ElfFile.SectionHeader> headers = full.sectionHeaders();
    headers.stream()
        .filter(header -> header.type() == ElfFile.SHT_SYMTAB && header.link() < headers.size())
        .findFirst()
        .ifPresent(
            header -> {
              Section strings = full.read(headers.get((int) header.link()));
              Malformed.salvage(() -> read(full.read(header).at(0), strings, full.empty(""), rows));
            });
  }

  /**
   * Gives every symbol that may start a function, in no order, and at far less cost than a table.
   */
  public static void forEachStart(
      ElfFile elf, DynamicSection dynamic, @Nullable ElfFile debug, StartVisitor visitor) {
    List<Row> rows = dynamicRows(dynamic);
    addStaticRows(elf, debug, rows);
    for (Row row : rows) {
      boolean isLabel = row.kind == Symbol.Kind.LABEL;
      if (isLabel
          ? row.binding != STB_LOCAL
          : row.kind != Symbol.Kind.OBJECT && row.kind != Symbol.Kind.TLS) {
        visitor.visit(row.address, row.size, row.name());
      }
    }
  }

  private static void read(SectionReader in, Section strings, Section versions, List<Row> rows) {
    int sourceFile = 0;
    for (SectionReader version = versions.at(0); in.hasMore(); ) {
      long name = in.u32();
      int info = in.u8();
      int section = in.skip(1).u16();
      long address = in.u64();
      long size = in.u64();
      boolean obsolete = version.hasMore() && (version.u16() & VERSYM_HIDDEN) != 0;
      int type = info & 0xf;
      sourceFile += type == STT_FILE ? 1 : 0;
      Symbol.Kind kind =
          switch (type) {
            case STT_NOTYPE -> Symbol.Kind.LABEL;
            case STT_OBJECT -> Symbol.Kind.OBJECT;
            case STT_FUNC -> Symbol.Kind.FUNCTION;
            case STT_TLS -> Symbol.Kind.TLS;
            case STT_GNU_IFUNC -> Symbol.Kind.IFUNC;
            default -> null;
          };
      if (kind != null && name != 0 && section != 0 && section != SHN_ABS) {
        rows.add(new Row(address, size, kind, info >> 4, strings, name, obsolete, sourceFile));
      }
    }
  }

  private List<Place> group(List<Row> sorted, boolean threadLocal) {
    List<Place> groups = new ArrayList<>();
    for (Row row : sorted) {
      if ((row.kind == Symbol.Kind.TLS) == threadLocal) {
        if (groups.isEmpty() || groups.getLast().rows.getFirst().address != row.address) {
          groups.add(new Place());
        }
        groups.getLast().rows.add(row);
      }
    }
    return groups;
  }

  /** Code without a size runs to the next symbol, unless it is a label inside a function. */
  private RangeIndex<Place> indexAddresses() {
    List<RangeIndex.Entry<Place>> ranges = new ArrayList<>();
    long covered = 0;
    for (int i = 0; i < places.size(); i++) {
      Place place = places.get(i);
      long start = place.rows.getFirst().address;
      long end = start;
      for (Row row : place.rows) {
        end = Math.max(end, start + row.size);
      }
      if (end == start && start >= covered) {
        long next =
            i + 1 < places.size() ? places.get(i + 1).rows.getFirst().address : Long.MAX_VALUE;
        end = Math.min(next, endOfCode(start));
      }
      if (end > start) {
        ranges.add(new RangeIndex.Entry<>(start, end, place));
        covered = Math.max(covered, end);
      }
    }
    return new RangeIndex<>(ranges);
  }

  private long endOfCode(long address) {
    for (ElfFile.SectionHeader section : elf.sectionHeaders()) {
      if (section.isCode() && section.contains(address)) {
        return section.address() + section.size();
      }
    }
    return address;
  }

  private List<Alias> rank(List<Row> rows) {
    // .dynsym comes first and knows the versions, so its row stands for a name that both have.
    Map<String, Alias> aliases = new HashMap<>();
    for (Row row : rows) {
      String versioned = row.name();
      int at = go ? -1 : versioned.indexOf('@');
      String raw = at < 0 ? versioned : versioned.substring(0, at);
      boolean obsolete = row.obsolete || (at >= 0 && !versioned.startsWith("@@", at));
      Alias earlier = aliases.get(raw);
      boolean current = !obsolete && row.binding != STB_LOCAL;
      if (!raw.isEmpty() && (earlier == null || (earlier.obsolete && current))) {
        String name = go ? SymbolNames.plainGo(raw) : SymbolNames.plain(raw);
        var symbol =
            new Symbol(name, raw, row.address, row.size, row.kind, row.binding != STB_LOCAL);
        aliases.put(raw, new Alias(symbol, row, obsolete, exports && !symbol.global()));
      }
    }
    return aliases.values().stream().sorted(PREFERENCE).toList();
  }

  public List<Symbol> aliasesAt(long address) {
    Place place = byAddress.find(address);
    return place == null ? List.of() : place.aliases().stream().map(Alias::symbol).toList();
  }

  public @Nullable Symbol at(long address) {
    Alias alias = preferredAt(address);
    return alias == null ? null : alias.symbol;
  }

  private @Nullable Alias preferredAt(long address) {
    Place place = byAddress.find(address);
    return place == null || place.aliases().isEmpty() ? null : place.aliases().getFirst();
  }

  public @Nullable Symbol functionAt(long address) {
    Alias alias = preferredAt(address);
    if (alias == null || alias.row.kind == Symbol.Kind.OBJECT) {
      return null;
    }
    return alias.symbol.isColdPart() ? ownerOf(alias) : alias.symbol;
  }

  /** Static functions can share a name, so one from the part's own source file wins. */
  private Symbol ownerOf(Alias cold) {
    String stem = Objects.requireNonNull(SymbolNames.coldOwner(cold.symbol.rawName()));
    return functionsByRawName.get().getOrDefault(stem, List.of()).stream()
        .min(
            Comparator.<Row, Boolean>comparing(row -> row.sourceFile != cold.row.sourceFile)
                .thenComparing(row -> row.binding == STB_LOCAL))
        .map(row -> at(row.address))
        .orElse(cold.symbol);
  }

  private Map<String, List<Row>> indexFunctions() {
    return places.stream()
        .flatMap(place -> place.rows.stream())
        .filter(row -> row.kind == Symbol.Kind.FUNCTION)
        .collect(Collectors.groupingBy(Row::name));
  }

  private Stream<Place> allPlaces() {
    return Stream.concat(places.stream(), threadLocals.stream());
  }

  private static Stream<Alias> aliases(Stream<Place> among) {
    return among.flatMap(place -> place.aliases().stream());
  }

  public Optional<Symbol> threadLocalAt(long offset) {
    return threadLocals.stream()
        .map(place -> place.aliases().getFirst().symbol)
        .filter(symbol -> Long.compareUnsigned(offset - symbol.address(), symbol.size()) < 0)
        .findFirst();
  }

  public List<Symbol> all() {
    return aliases(allPlaces()).map(Alias::symbol).toList();
  }

  public List<Symbol> named(String name) {
    boolean scans =
        IDENTIFIER.matcher(name).matches() && scansLeft.getAndUpdate(n -> Math.max(0, n - 1)) > 0;
    Map<String, List<Symbol>> index =
        scans ? indexNames(allPlaces().filter(place -> place.mentions(name))) : byName.get();
    return List.copyOf(index.getOrDefault(name, List.of()));
  }

  private Map<String, List<Symbol>> indexNames(Stream<Place> among) {
    Map<String, List<Symbol>> index = new HashMap<>();
    for (Alias alias : aliases(among).sorted(Comparator.comparing(Alias::obsolete)).toList()) {
      Symbol symbol = alias.symbol;
      index.computeIfAbsent(symbol.rawName(), _ -> new ArrayList<>(1)).add(symbol);
      if (!symbol.name().equals(symbol.rawName()) && !symbol.isColdPart()) {
        List<Symbol> found = index.computeIfAbsent(symbol.name(), _ -> new ArrayList<>(1));
        // A constructor has several raw names at one address.
        if (found.isEmpty() || found.getLast().address() != symbol.address()) {
          found.add(symbol);
        }
      }
    }
    return index;
  }
}
