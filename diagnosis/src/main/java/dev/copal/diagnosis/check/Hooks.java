package dev.copal.diagnosis.check;

import dev.copal.diagnosis.shadow.HeapBlocks;
import dev.copal.diagnosis.shadow.HeapBlocks.Family;
import dev.copal.diagnosis.shadow.ShadowMemory;
import dev.copal.program.heap.Allocator;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.CodeKind;
import dev.copal.program.names.Symbols;
import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.FunctionScope;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.elf.Symbol;
import dev.copal.symbols.types.Types;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Register;
import dev.copal.trace.replay.Effects;
import dev.copal.x86.AddressConstants;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Says what the check does when a function is entered, by the function's names. Thread-safe, though
 * the hooks are not.
 */
final class Hooks {
  /** The allocator's other functions, which walk its own structures. */
  private static final Pattern UPKEEP =
      Pattern.compile(
          "(je_|_rjem_)?(malloc_(trim|stats\\w*|info)|mallinfo2?|mallopt|mallctl\\w*|nallocx)");

  private static final Pattern USABLE_SIZE =
      Pattern.compile("(je_|_rjem_)?(malloc_usable_size|sallocx|xallocx)");
  private static final int LONGEST_RESOLVER = 4096;

  /** A call that only fills in what its caller gives it. */
  private final class Upkeep implements LibraryCall {
    @Override
    public void accessed(Effects rows) {
      for (int row = 0; row < rows.count(); row++) {
        if (rows.isWrite(row)) {
          state.memory().defineAllowed(rows.address(row), rows.size(row));
        }
      }
    }

    @Override
    public void returned() {}
  }

  private final CheckState state;
  private final Symbols symbols;
  private final Bounds bounds;
  private final Arenas arenas;
  private final ArenaCalls arenaCalls;
  private final @Nullable LockCalls lockCalls;
  private final Map<Integer, Optional<Runnable>> byBlock = new ConcurrentHashMap<>();
  private final Map<ObjectFile, Map<Long, Contract.Function>> variants = new ConcurrentHashMap<>();
  private final Set<String> arenaFunctionsRun = ConcurrentHashMap.newKeySet();

  Hooks(CheckState state, Bounds bounds, Arenas arenas, boolean threads) {
    this.state = state;
    this.bounds = bounds;
    this.arenas = arenas;
    symbols = state.program.symbols();
    arenaCalls = new ArenaCalls(state);
    lockCalls = threads ? new LockCalls(state) : null;
  }

  @Nullable Runnable at(Block block) {
    return byBlock.computeIfAbsent(block.id(), _ -> Optional.ofNullable(find(block))).orElse(null);
  }

  List<String> arenaFunctionsNotRun() {
    return arenas.names().filter(name -> !arenaFunctionsRun.contains(name)).sorted().toList();
  }

  /**
   * That of a global {@code operator new} or {@code operator delete} which allocates, by its
   * symbol.
   */
  static @Nullable Family familyOf(String symbol) {
    return !symbol.startsWith("_Z")
        ? null
        : symbol.matches("_Z(nwm|dlPv)(?!Pv|S_).*")
            ? Family.NEW
            : symbol.matches("_Z(nam|daPv)(?!Pv|S_).*") ? Family.NEW_ARRAY : null;
  }

  private @Nullable Runnable find(Block block) {
    CodeAddress code = symbols.code(block, block.pc());
    if (code == null || code.module().startsWith("ld-linux")) {
      return null;
    }
    Contract.Function variant =
        code.kind() != CodeKind.RUNTIME
            ? null
            : variants
                .computeIfAbsent(code.file(), file -> variantsIn(file, block.origin().object()))
                .get(code.elfAddress());
    if (variant != null) {
      return contract(variant);
    }
    for (Symbol symbol : code.file().aliasesAt(code.elfAddress())) {
      Runnable hook =
          symbol.address() == code.elfAddress() && symbol.kind() == Symbol.Kind.FUNCTION
              ? named(symbol, code)
              : null;
      if (hook != null) {
        return hook;
      }
    }
    return null;
  }

  private @Nullable Runnable named(Symbol symbol, CodeAddress code) {
    String name = symbol.rawName();
    Runnable ofArena = arena(symbol.name(), code);
    if (ofArena != null
        || (!symbol.global() && code.kind() != CodeKind.RUNTIME && !name.startsWith("_"))) {
      return ofArena;
    }
    Allocator allocator = Allocator.named(name);
    Family family = familyOf(name);
    Contract.Function function = Contract.named(name);
    if (allocator != null) {
      return () -> state.runUnchecked(new AllocatorCall(state, allocator, null));
    } else if (family != null) {
      Runnable operator =
          operator(name.startsWith("_Zn") ? Allocator.MALLOC : Allocator.FREE, family, code);
      return !name.equals("_ZdlPvm")
          ? operator
          : () -> {
            AllocatorCall.checkSize(state);
            operator.run();
          };
    } else if (function != null && !symbols.frames(code).getLast().hasOwnSource()) {
      return contract(function);
    } else if (UPKEEP.matcher(name).matches()) {
      return () -> state.runUnchecked(new Upkeep());
    } else if (USABLE_SIZE.matcher(name).matches()) {
      return this::askUsableSize;
    }
    return lockCalls == null ? null : lockCalls.hookFor(name);
  }

  private Runnable contract(Contract.Function function) {
    return () -> state.runUnchecked(new StringCall(state, bounds, function));
  }

  /** An allocator's own operators do not go through its {@code malloc}. */
  private Runnable operator(Allocator like, Family family, CodeAddress code) {
    if (Stream.of("mallocx", "tc_malloc", "mi_malloc", "__asan_init")
            .anyMatch(name -> !code.file().symbolsNamed(name).isEmpty())
        && !symbols.frames(code).getLast().hasOwnSource()) {
      return () -> state.runUnchecked(new AllocatorCall(state, like, family));
    }
    return () -> {
      if (state.thread.family == null && (like == Allocator.MALLOC || state.argument(0) != 0)) {
        state.thread.family = family;
      }
    };
  }

  /** A program that has asked may use all of the block. */
  private void askUsableSize() {
    int row = state.blocks().liveAt(state.argument(0));
    state.runUnchecked(
        () -> {
          HeapBlocks blocks = state.blocks();
          long usable = state.register(Register.RAX);
          if (row != HeapBlocks.NONE && usable > blocks.size(row)) {
            state
                .memory()
                .fill(
                    blocks.start(row) + blocks.size(row),
                    usable - blocks.size(row),
                    ShadowMemory.FRESH);
            state.forget(blocks.start(row) + blocks.size(row), usable - blocks.size(row));
            blocks.resize(row, usable);
          }
        });
  }

  private @Nullable Runnable arena(String function, CodeAddress code) {
    if (arenas.names().noneMatch(function::equals)) {
      return null;
    }
    arenaFunctionsRun.add(function);
    Integer given = arenas.allocators().get(function);
    if (given == null) {
      return arenas.resets().contains(function) ? arenaCalls::reset : arenaCalls::free;
    }
    int size = given > 0 ? given - 1 : sizeArgument(function, code);
    return () -> arenaCalls.allocate(size);
  }

  /** The first parameter that is an integer. */
  private static int sizeArgument(String function, CodeAddress code) {
    List<FunctionScope> scopes = code.file().scopesAt(code.elfAddress());
    List<Die> parameters =
        scopes.isEmpty() ? List.of() : scopes.getLast().die().children(Tag.FORMAL_PARAMETER);
    return IntStream.range(0, parameters.size())
        .filter(i -> Types.is(Types.underlying(parameters.get(i).type()), Tag.BASE_TYPE))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "the debug information does not show which argument of %1$s is the size; say so, as in %1$s:2"
                        .formatted(function)));
  }

  /**
   * The variants of an IFUNC have no names in a stripped libc, but its resolver has their
   * addresses.
   */
  private Map<Long, Contract.Function> variantsIn(ObjectFile file, int object) {
    Map<Long, Contract.Function> found = new HashMap<>();
    for (Symbol symbol : file.symbols()) {
      Contract.Function function =
          symbol.kind() == Symbol.Kind.IFUNC ? Contract.named(symbol.rawName()) : null;
      OptionalLong offset =
          function == null ? OptionalLong.empty() : file.offsetOfAddress(symbol.address());
      if (function != null && offset.isPresent()) {
        byte[] resolver = new byte[(int) Math.min(symbol.size(), LONGEST_RESOLVER)];
        state
            .program
            .trace()
            .contents()
            .read(object, offset.getAsLong(), resolver, 0, resolver.length);
        AddressConstants.in(resolver, symbol.address())
            .forEach(address -> found.put(address, function));
      }
    }
    return found;
  }
}
