package dev.copal.symbols.dwarf.expression;

import dev.copal.base.Lazy;
import dev.copal.symbols.dwarf.AddressLists;
import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Attribute;
import dev.copal.symbols.dwarf.Declarations;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.Form;
import dev.copal.symbols.elf.Malformed;
import dev.copal.symbols.elf.SectionReader;
import dev.copal.symbols.elf.Symbol;
import dev.copal.symbols.elf.SymbolTable;
import dev.copal.symbols.types.Local;
import dev.copal.symbols.types.Types;
import dev.copal.symbols.unwind.CallFrames;
import dev.copal.symbols.unwind.CallerRegisters;
import dev.copal.symbols.unwind.CfaProgram;
import dev.copal.symbols.unwind.CfaRule;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What DWARF expressions are evaluated against: an address in a function, and the machine. */
public final class EvaluationContext {
  /** A frame base may need the CFA, and an array's bound another variable. Nothing goes deeper. */
  private static final int MAX_NESTING = 6;

  private static final int MAX_STEPS = 1 << 20;
  private static final int RBP = 6;

  private final long address;
  private final @Nullable Die function;
  private final FrameState state;
  private final FileTables tables;
  private final OptionalLong object;
  private int nesting;
  private int steps;

  /** What is read of a file as expressions need it. */
  public record FileTables(
      Lazy<CallFrames> callFrames, Lazy<SymbolTable> symbols, Declarations declarations) {}

  public EvaluationContext(
      long address, @Nullable Die function, FrameState state, FileTables tables) {
    this(address, function, state, tables, OptionalLong.empty());
  }

  private EvaluationContext(
      long address,
      @Nullable Die function,
      FrameState state,
      FileTables tables,
      OptionalLong object) {
    this.address = address;
    this.function = function;
    this.state = state;
    this.tables = tables;
    this.object = object;
  }

  /**
   * For the attributes of an object's type, which may read the object: an array's descriptor, for
   * one.
   */
  public EvaluationContext about(Location place) {
    return new EvaluationContext(address, function, state, tables, place.inMemory());
  }

  long objectAddress() {
    return object.orElseThrow(Unavailable::optimizedOut);
  }

  /** The function that holds the code, and not one that is inlined into it. */
  public @Nullable Die function() {
    return function;
  }

  public SymbolTable symbols() {
    return tables.symbols.get();
  }

  public Declarations declarations() {
    return tables.declarations;
  }

  /**
   * A structure's full description, which may be in another unit or another file. Failing that,
   * what was given.
   */
  public Die definitionOf(Die type) {
    if (!type.has(At.DECLARATION)) {
      return type;
    }
    Die found =
        type.has(At.SIGNATURE) ? type.reference(At.SIGNATURE) : declarations().definitionOf(type);
    return found != null
        ? found
        : state
            .modules(false)
            .map(module -> module.declarations().definitionOf(type))
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(type);
  }

  public long address() {
    return address;
  }

  public FrameState state() {
    return state;
  }

  /** The function that starts at a run-time address. */
  public @Nullable String functionName(long runTimeAddress) {
    EvaluationContext module = Objects.requireNonNullElse(state.moduleAt(runTimeAddress), this);
    long target = runTimeAddress - module.state.loadBias();
    Symbol symbol = module.symbols().functionAt(target);
    return symbol != null && symbol.address() == target ? symbol.name() : null;
  }

  public Location memory(long runTimeAddress) {
    return new Location.Memory(state, runTimeAddress);
  }

  public Location register(int number, boolean atEntry) {
    byte[] bytes = atEntry ? state.registerAtEntry(number) : state.register(number);
    return bytes == null
        ? new Location.Missing(Unavailable.optimizedOut())
        : new Location.InRegister(new Local.Register(number, atEntry), Location.Bits.of(bytes));
  }

  /** Expressions can loop. */
  void countStep(SectionReader in) {
    if (++steps > MAX_STEPS) {
      throw in.malformed("an expression does not end");
    }
  }

  <T> T nested(Supplier<T> evaluation) {
    if (nesting >= MAX_NESTING) {
      throw Unavailable.optimizedOut();
    }
    nesting++;
    try {
      return evaluation.get();
    } finally {
      nesting--;
    }
  }

  public Location locate(Die variable) {
    try {
      Attribute location = variable.inherited(At.LOCATION);
      return location != null ? evaluate(location) : constant(variable.inherited(At.CONST_VALUE));
    } catch (Unavailable e) {
      return new Location.Missing(e);
    }
  }

  /** Where a parameter is at its function's first instruction. */
  public Location locateAtEntry(Die parameter) {
    Attribute location = parameter.inherited(At.LOCATION);
    SectionReader expression =
        location == null ? null : AddressLists.firstExpressionFrom(location, address);
    return location == null || expression == null
        ? locate(parameter)
        : new Expression(this, location.unit(), false).locate(expression);
  }

  private static Location constant(@Nullable Attribute value) {
    if (value == null) {
      throw Unavailable.optimizedOut();
    } else if (value.isBlock()) {
      SectionReader block = value.block();
      return Location.Bits.of(block.bytes(block.remaining()));
    } else if (value.isConstant()) {
      BigInteger number =
          value.form() == Form.SDATA || value.form() == Form.IMPLICIT_CONST
              ? BigInteger.valueOf(value.number())
              : new BigInteger(Long.toUnsignedString(value.number()));
      return new Location.Bits(number, 2L * Long.SIZE);
    }
    String text = value.string();
    if (text == null) {
      throw Unavailable.optimizedOut();
    }
    return Location.Bits.of((text + '\0').getBytes(StandardCharsets.UTF_8));
  }

  public Location evaluate(Attribute location) {
    SectionReader expression = AddressLists.expressionAt(location, address);
    if (expression == null) {
      throw Unavailable.optimizedOut();
    }
    return nested(() -> new Expression(this, location.unit(), false).locate(expression));
  }

  /** The result of an expression that computes a number, such as an address, and not a place. */
  static long numberOf(Location result) {
    return result instanceof Location.Memory memory
        ? memory.address()
        : result.unsigned(Long.BYTES);
  }

  /** An array's bound: a constant, an expression or a hidden variable. */
  public long bound(Attribute bound) {
    if (bound.isBlock()) {
      return numberOf(evaluate(bound));
    }
    Die variable = bound.reference();
    return variable == null ? bound.number() : valueOf(variable);
  }

  long valueOf(Die variable) {
    Die type = Types.underlying(variable.type());
    long size = type == null ? Long.BYTES : type.number(At.BYTE_SIZE, Long.BYTES);
    return locate(variable).unsigned(Math.clamp(size, 1, Long.BYTES));
  }

  public long frameBase() {
    Attribute base = function == null ? null : function.own(At.FRAME_BASE);
    if (base == null) {
      throw Unavailable.optimizedOut();
    }
    Location place = evaluate(base);
    if (function != null && state.cfa().isPresent() && place instanceof Location.InRegister held) {
      OptionalLong offset = unfinishedFrame(function, held.register().number());
      if (offset.isPresent()) {
        return cfa() - offset.getAsLong();
      }
    }
    return numberOf(place);
  }

  /**
   * LLVM gives rbp or rsp as the frame base, which is wrong until the prologue has run, and for rbp
   * after the epilogue. At such an address, this is how far below the CFA the base belongs.
   */
  private OptionalLong unfinishedFrame(Die function, int register) {
    CallFrames frames = tables.callFrames.get();
    if (register == RBP) {
      boolean unset =
          frames.ruleAt(address) instanceof CfaRule.RegisterOffset rule
              && rule.register() == CallerRegisters.RSP;
      return unset ? OptionalLong.of(2L * Long.BYTES) : OptionalLong.empty();
    }
    OptionalLong body = function.unit().lines().nextPrologueEnd(address);
    if (body.isEmpty() || !function.covers(body.getAsLong())) {
      return OptionalLong.empty();
    }
    if (frames.ruleAt(body.getAsLong()) instanceof CfaRule.RegisterOffset rule
        && rule.register() == register) {
      return OptionalLong.of(rule.offset());
    }
    throw Unavailable.optimizedOut();
  }

  long cfa() {
    return state.cfa().orElseGet(() -> computedCfa().orElseThrow(Unavailable::optimizedOut));
  }

  /** The result of an unwind table's expression for a register. */
  public OptionalLong unwound(SectionReader expression, long cfa) {
    try {
      return OptionalLong.of(
          numberOf(
              nested(
                  () -> new Expression(this, null, false).startingWith(cfa).locate(expression))));
    } catch (Unavailable | Malformed e) {
      return OptionalLong.empty();
    }
  }

  public OptionalLong computedCfa() {
    CfaProgram.Row row = tables.callFrames.get().rowAt(address);
    if (row == null) {
      return OptionalLong.empty();
    }
    SectionReader expression = row.expression();
    try {
      return OptionalLong.of(
          expression == null
              ? register(row.register(), false).unsigned(Long.BYTES) + row.offset()
              : numberOf(nested(() -> new Expression(this, null, false).locate(expression))));
    } catch (Unavailable | Malformed e) {
      return OptionalLong.empty();
    }
  }
}
