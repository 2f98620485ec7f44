package dev.copal.symbols;

import dev.copal.base.Lazy;
import dev.copal.base.syscalls.ByteRange;
import dev.copal.symbols.dwarf.CompiledFile;
import dev.copal.symbols.dwarf.Declarations;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.Dwarf;
import dev.copal.symbols.dwarf.Folding;
import dev.copal.symbols.dwarf.FunctionScope;
import dev.copal.symbols.dwarf.LineRow;
import dev.copal.symbols.dwarf.Skeleton;
import dev.copal.symbols.dwarf.SourceFrame;
import dev.copal.symbols.dwarf.SplitSource;
import dev.copal.symbols.dwarf.Statements;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.dwarf.expression.FrameState;
import dev.copal.symbols.elf.DynamicSection;
import dev.copal.symbols.elf.ElfFile;
import dev.copal.symbols.elf.GotSlot;
import dev.copal.symbols.elf.Linkage;
import dev.copal.symbols.elf.LoadSegment;
import dev.copal.symbols.elf.Malformed;
import dev.copal.symbols.elf.PltEntry;
import dev.copal.symbols.elf.SupplementaryLink;
import dev.copal.symbols.elf.Symbol;
import dev.copal.symbols.elf.SymbolTable;
import dev.copal.symbols.print.Locals;
import dev.copal.symbols.print.ReturnValue;
import dev.copal.symbols.types.Local;
import dev.copal.symbols.types.Signature;
import dev.copal.symbols.types.StaticVariable;
import dev.copal.symbols.types.StaticVariables;
import dev.copal.symbols.unwind.CallFrames;
import dev.copal.symbols.unwind.CallerRegisters;
import dev.copal.symbols.unwind.CfaRule;
import dev.copal.symbols.values.FunctionFrame;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An executable, a shared library or the vDSO, with its debug information.
 *
 * <p>Addresses are ELF addresses: the run-time address minus the load bias. Opening reads only the
 * headers, and each look-up reads what it needs and keeps it, so the bytes must stay valid. Any
 * thread may call any method. Damage gives fewer answers and an entry in {@link #problems}, never
 * an exception.
 */
public final class ObjectFile {
  private static final long PAGE_MASK = -4096;
  private static final int MOST_CHECKED_BYTES = 4 << 20;

  private final ElfFile elf;
  private final List<ElfFile> files = new ArrayList<>();
  private final List<String> mismatches = new ArrayList<>();
  private final DynamicSection dynamic;
  private final List<ElfFile.SectionHeader> pltSections;
  private final boolean hasDebugInfo;
  private final Dwarf dwarf;
  private final Lazy<SymbolTable> symbols;
  private final Lazy<Linkage> linkage;
  private final Lazy<CallFrames> callFrames;
  private final EvaluationContext.FileTables tables;

  private final Statements statements;
  private final Folding folding;
  private final Map<Symbol, ObjectFile> twins;

  /** Set in the views that {@link #seenFrom} gives. */
  private final Folding.@Nullable Twin twin;

  private ObjectFile(ObjectFile whole, Folding.Twin twin) {
    this.twin = twin;
    elf = whole.elf;
    dynamic = whole.dynamic;
    pltSections = whole.pltSections;
    hasDebugInfo = whole.hasDebugInfo;
    dwarf = whole.dwarf;
    symbols = whole.symbols;
    linkage = whole.linkage;
    callFrames = whole.callFrames;
    tables = whole.tables;
    statements = whole.statements;
    folding = whole.folding;
    twins = whole.twins;
  }

  private ObjectFile(
      ElfFile elf, @Nullable ElfFile separate, @Nullable ElfFile supplementary, SplitSource split) {
    this.elf = elf;
    Stream.of(elf, separate, supplementary).filter(Objects::nonNull).forEach(files::add);
    ElfFile debug = separate != null && separate.buildId().equals(elf.buildId()) ? separate : null;
    if (separate != null && debug == null) {
      mismatches.add("the debug file is from another build");
    }
    ElfFile described = debug != null && debug.has(".debug_info") ? debug : elf;
    hasDebugInfo = described.has(".debug_info");
    dwarf = new Dwarf(described, linked(described, supplementary), split);
    statements = new Statements(dwarf, this::framesAt);
    folding = new Folding(dwarf);
    twins = new ConcurrentHashMap<>();
    twin = null;
    dynamic = new DynamicSection(elf);
    pltSections = Linkage.pltSections(elf);
    symbols = new Lazy<>(() -> new SymbolTable(elf, dynamic, debug));
    linkage = new Lazy<>(() -> new Linkage(elf, dynamic, symbols));
    callFrames = new Lazy<>(() -> new CallFrames(elf, described));
    tables = new EvaluationContext.FileTables(callFrames, symbols, new Declarations(dwarf));
  }

  private Optional<Dwarf> linked(ElfFile described, @Nullable ElfFile supplementary) {
    Optional<SupplementaryLink> link =
        Malformed.orElse(() -> SupplementaryLink.of(described), Optional.empty());
    if (link.isEmpty()) {
      return Optional.empty();
    }
    if (supplementary == null || !link.get().leadsTo(supplementary)) {
      mismatches.add("the supplementary debug file is missing or from another build");
      return Optional.empty();
    }
    return Optional.of(new Dwarf(supplementary, Optional.empty()));
  }

  public static ObjectFile open(MemorySegment contents) {
    return open(contents, null, null);
  }

  public static ObjectFile open(ByteBuffer contents) {
    return open(MemorySegment.ofBuffer(contents));
  }

  /** Opens a file together with the contents of its {@code DebugFiles}. */
  public static ObjectFile open(
      MemorySegment contents,
      @Nullable MemorySegment debug,
      @Nullable MemorySegment supplementary) {
    return open(contents, debug, supplementary, SplitSource.NONE);
  }

  /** Likewise, and with its split DWARF. */
  public static ObjectFile open(
      MemorySegment contents,
      @Nullable MemorySegment debug,
      @Nullable MemorySegment supplementary,
      SplitSource split) {
    return new ObjectFile(
        new ElfFile(contents),
        debug == null ? null : new ElfFile(debug),
        supplementary == null ? null : new ElfFile(supplementary),
        split);
  }

  /** False for anything but an x86-64 ELF file. Every look-up then finds nothing. */
  public boolean isElf() {
    return elf.isValid();
  }

  /** Whether Go's linker made it. */
  public boolean isGo() {
    return elf.has(".go.buildinfo") || elf.has(".gopclntab");
  }

  public boolean hasDebugInfo() {
    return hasDebugInfo;
  }

  /** The damage that look-ups have met so far, at most one line for each section. */
  public List<String> problems() {
    return Stream.of(
            mismatches.stream(),
            files.stream().flatMap(f -> f.problems().stream()),
            dwarf.splitProblems())
        .flatMap(lines -> lines)
        .sorted()
        .toList();
  }

  /**
   * The {@link #problems} after a look at the debug information: at every unit's header, and at the
   * functions and lines of as many units as can be read quickly.
   */
  public List<String> check() {
    dwarf.readFirst(MOST_CHECKED_BYTES);
    List<String> found = new ArrayList<>(problems());
    List<Skeleton> missing = missingUnits();
    if (!missing.isEmpty()) {
      found.add(Skeleton.describe(missing) + " is not in the trace");
    }
    return found;
  }

  /** The units whose entries are in {@code .dwo} or {@code .dwp} files. */
  public List<Skeleton> skeletons() {
    return dwarf.skeletons();
  }

  /**
   * Whether it has any of those. Without the table of addresses that they need, no unit is read.
   */
  public boolean isSplit() {
    return files.stream().anyMatch(file -> file.has(".debug_addr")) && !skeletons().isEmpty();
  }

  /** Those of them that this file was opened without. */
  public List<Skeleton> missingUnits() {
    return dwarf.missingUnits();
  }

  public long entry() {
    return elf.entry();
  }

  /** In lower-case hex. */
  public Optional<String> buildId() {
    return elf.buildId();
  }

  /** The file name that {@code .gnu_debuglink} gives its separate debug file. */
  public Optional<String> debugLink() {
    return elf.has(".gnu_debuglink")
        ? Malformed.orElse(
            () -> Optional.of(elf.section(".gnu_debuglink").at(0).string()), Optional.empty())
        : Optional.empty();
  }

  public Optional<String> soname() {
    return Malformed.orElse(dynamic::soname, Optional.empty());
  }

  public List<LoadSegment> segments() {
    return elf.segments();
  }

  /**
   * How far below the thread pointer the thread-local block starts if this file is the executable.
   * The loader chooses the place of a library's block.
   */
  public long executableTlsOffset() {
    return elf.programHeader(ElfFile.PT_TLS)
        .map(
            tls -> {
              long end = tls.extent().address() + tls.extent().memorySize();
              return tls.extent().memorySize() + (-end & (Math.max(1, tls.alignment()) - 1));
            })
        .orElse(0L);
  }

  public OptionalLong addressOfOffset(long fileOffset) {
    return LoadSegment.addressOf(segments(), fileOffset);
  }

  public OptionalLong offsetOfAddress(long address) {
    return segments().stream()
        .filter(s -> address >= s.address() && address - s.address() < s.fileSize())
        .mapToLong(s -> s.fileOffset() + address - s.address())
        .findFirst();
  }

  /**
   * The load bias, given that the file's lowest mapping has the page at {@code fileOffset} at
   * {@code start}. Several segments can start in one page of the file, which is then mapped once
   * for each: gold, lld and mold link a small program so. The lowest mapping is the first one's.
   */
  public OptionalLong loadBias(long start, long fileOffset) {
    return segments().stream()
        .filter(s -> fileOffset >= (s.fileOffset() & PAGE_MASK))
        .filter(s -> fileOffset < s.fileOffset() + s.fileSize())
        .mapToLong(s -> start - (s.address() + fileOffset - s.fileOffset()))
        .findFirst();
  }

  /** Every defined symbol, aliases included, by address. Thread-local ones come last. */
  public List<Symbol> symbols() {
    return symbols.get().all();
  }

  /** The function or object that holds an address, under the name that source code uses. */
  public Optional<Symbol> symbolAt(long address) {
    return Optional.ofNullable(symbols.get().at(address));
  }

  /** The variable at an offset in the thread-local block. */
  public Optional<Symbol> threadLocalAt(long offset) {
    return symbols.get().threadLocalAt(offset);
  }

  /** All names of what holds an address, beginning with that of {@link #symbolAt}. */
  public List<Symbol> aliasesAt(long address) {
    return symbols.get().aliasesAt(address);
  }

  /** Like {@link #symbolAt} for code only. In a cold part it gives the function that owns it. */
  public Optional<Symbol> functionAt(long address) {
    return Optional.ofNullable(symbols.get().functionAt(address));
  }

  /** The symbols with this raw or demangled name. Those of obsolete versions come last. */
  public List<Symbol> symbolsNamed(String name) {
    return symbols.get().named(name);
  }

  /** The name of the section that holds an address. */
  public Optional<String> sectionAt(long address) {
    return elf.sectionHeaders().stream()
        .filter(
            section ->
                section.address() != 0
                    && section.contains(address)
                    && !section.name().equals(".tbss"))
        .map(ElfFile.SectionHeader::name)
        .findFirst();
  }

  /** Whether an address is anywhere in the PLT, including the code that calls the lazy binder. */
  public boolean isPlt(long address) {
    for (ElfFile.SectionHeader section : pltSections) {
      if (section.contains(address)) {
        return true;
      }
    }
    return false;
  }

  public Optional<PltEntry> pltEntryAt(long address) {
    return Optional.ofNullable(isPlt(address) ? linkage.get().stubs().find(address) : null);
  }

  public List<PltEntry> pltEntries() {
    return linkage.get().stubs().values();
  }

  public Optional<GotSlot> gotSlotAt(long address) {
    return Optional.ofNullable(linkage.get().slotAt(address));
  }

  public List<GotSlot> gotSlots() {
    return linkage.get().slots();
  }

  public Optional<LineRow> lineAt(long address) {
    if (twin != null) {
      return Optional.ofNullable(twin.lineAt(address));
    }
    return Optional.ofNullable(dwarf.unitAt(address)).map(unit -> unit.lines().rowAt(address));
  }

  /** The source file of a row that {@link #lineAt} gave. */
  public Optional<CompiledFile> fileOf(LineRow row) {
    return Optional.ofNullable(dwarf.unitAt(row.address())).map(unit -> unit.lines().fileOf(row));
  }

  /** Gives every row of every line table. This reads them all. */
  public void forEachLine(Consumer<LineRow> action) {
    dwarf.forEachLine(action);
  }

  public Statements statements() {
    return statements;
  }

  /** The debug information of each of {@link #framesAt}'s frames, or of none. */
  public List<FunctionScope> scopesAt(long address) {
    return twin == null ? dwarf.scopesAt(address) : twin.scope().scopesAt(address);
  }

  /**
   * Whether functions of different names start at an address: aliases, or ones that were folded.
   */
  public boolean isShared(long address) {
    return aliasesAt(address).stream()
            .filter(alias -> alias.kind() == Symbol.Kind.FUNCTION)
            .map(Symbol::name)
            .distinct()
            .count()
        > 1;
  }

  /**
   * The function that the source calls in the instruction from one address to another, if DWARF
   * says.
   */
  public Optional<String> calledAt(long start, long end) {
    return folding.calledAt(start, end);
  }

  /**
   * This file as a call of the named function sees it at an address. If the linker folded that
   * function with others, the view has its name, lines and variables, and is good only for
   * addresses inside it.
   */
  public ObjectFile seenFrom(String function, long address) {
    if (!hasDebugInfo || !isShared(address)) {
      return this;
    }
    return aliasesAt(address).stream()
        .filter(alias -> alias.name().equals(function))
        .findFirst()
        .map(
            alias ->
                twins.computeIfAbsent(
                    alias,
                    _ -> twinOf(alias).map(found -> new ObjectFile(this, found)).orElse(this)))
        .orElse(this);
  }

  private Optional<Folding.Twin> twinOf(Symbol alias) {
    List<FunctionScope> scopes = dwarf.scopesAt(alias.address());
    return !scopes.isEmpty() && alias.name().equals(scopes.getLast().name())
        ? Optional.of(new Folding.Twin(alias.name(), scopes.getLast()))
        : folding.twin(alias);
  }

  /**
   * The inlined calls at an address, innermost first, and last the function that holds the code.
   * Empty when neither a function nor a line is known. For a caller, pass its return address - 1.
   */
  public List<SourceFrame> framesAt(long address) {
    List<FunctionScope> scopes = scopesAt(address);
    Symbol symbol = symbols.get().functionAt(address);
    LineRow row = lineAt(address).orElse(null);
    if (scopes.isEmpty() && symbol == null && row == null) {
      return List.of();
    }
    List<@Nullable String> names = new ArrayList<>();
    for (int depth = 0; depth < scopes.size() - 1; depth++) {
      names.add(scopes.get(depth).name());
    }
    // The symbol has the public name (malloc), where DWARF has the private one (__libc_malloc).
    names.add(
        twin != null
            ? twin.name()
            : symbol != null ? symbol.name() : scopes.isEmpty() ? null : scopes.getLast().name());
    List<SourceFrame> frames = new ArrayList<>();
    frames.add(
        row == null
            ? new SourceFrame(names.getFirst(), null, 0)
            : new SourceFrame(names.getFirst(), row.file(), row.line()));
    for (int depth = 1; depth < names.size(); depth++) {
      frames.add(scopes.get(depth - 1).callSite(names.get(depth)));
    }
    return frames;
  }

  /**
   * The parameters and then the variables in scope at an address, innermost block first.
   *
   * @param inlineDepth which of {@link #framesAt}'s frames is meant
   */
  public List<Local> localsAt(long address, int inlineDepth, FrameState state) {
    return frameAt(address, inlineDepth, state).variables().stream().map(Locals::describe).toList();
  }

  /**
   * One of {@link #framesAt}'s frames, with its variables. It has none without debug information.
   */
  public FunctionFrame frameAt(long address, int inlineDepth, FrameState state) {
    List<FunctionScope> scopes = scopesAt(address);
    boolean known = inlineDepth >= 0 && inlineDepth < scopes.size();
    return new FunctionFrame(
        known ? scopes.get(inlineDepth).die() : null,
        new EvaluationContext(address, known ? scopes.getLast().die() : null, state, tables));
  }

  /** The frame of the function that holds the code, around any inlined calls. */
  public FunctionFrame outermostFrameAt(long address, FrameState state) {
    return frameAt(address, scopesAt(address).size() - 1, state);
  }

  /** For what is in no function: the file's global variables and types. */
  public EvaluationContext globals(FrameState state) {
    return new EvaluationContext(0, null, state, tables);
  }

  /**
   * The global and static variables that the debug information has under a name, with or without
   * its scope: {@code count} and {@code next::count} both find a static variable of {@code next}.
   * The first call reads every unit, so try {@link #symbolsNamed} first.
   */
  public List<StaticVariable> variablesNamed(String name) {
    return StaticVariables.named(name, tables.declarations(), elf);
  }

  /** The declared signature of the function that holds an address, if it has debug information. */
  public Optional<Signature> signatureAt(long address) {
    List<FunctionScope> scopes = scopesAt(address);
    return scopes.isEmpty()
        ? Optional.empty()
        : Malformed.orElse(
            () -> Optional.of(Signature.of(scopes.getLast().die())), Optional.empty());
  }

  /** What the function that holds an address returns, given the state as it does so. */
  public Optional<String> resultAt(long address, FrameState state) {
    List<FunctionScope> scopes = scopesAt(address);
    if (scopes.isEmpty()) {
      return Optional.empty();
    }
    Die function = scopes.getLast().die();
    var frame = new EvaluationContext(address, function, state, tables);
    Symbol symbol = symbols.get().functionAt(address);
    return Malformed.orElse(
        () -> Optional.ofNullable(ReturnValue.print(function, symbol, frame)), Optional.empty());
  }

  /** How to find the canonical frame address, from {@code .eh_frame} or {@code .debug_frame}. */
  public Optional<CfaRule> cfaRuleAt(long address) {
    return Optional.ofNullable(callFrames.get().ruleAt(address));
  }

  /** See {@link CallFrames#extentAt}. Stripping keeps these. */
  public Optional<ByteRange> describedCodeAt(long address) {
    return callFrames.get().extentAt(address);
  }

  /**
   * The registers of a frame's caller that the unwind tables give, by DWARF number: the stack
   * pointer, those that calls preserve, and as 16 the return address, unless it is the outermost.
   */
  public Map<Integer, Long> callerAt(long address, FrameState state) {
    EvaluationContext frame = new EvaluationContext(address, null, state, tables);
    return CallerRegisters.of(frame, state, callFrames.get(), address);
  }
}
