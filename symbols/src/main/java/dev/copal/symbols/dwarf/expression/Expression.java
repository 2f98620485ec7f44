package dev.copal.symbols.dwarf.expression;

import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.Dwarf;
import dev.copal.symbols.dwarf.Unit;
import dev.copal.symbols.elf.SectionReader;
import dev.copal.symbols.types.Scalars;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Evaluates one DWARF expression. */
public final class Expression {
  private static final int MAX_STACK = 256;
  private static final int MAX_PIECES = 1024;
  private static final int MAX_TYPE_BYTES = 16;

  private final EvaluationContext frame;
  private final @Nullable Unit unit;
  private final boolean atEntry;
  private final List<StackValue> stack = new ArrayList<>();
  private final List<Location.Piece> pieces = new ArrayList<>();

  /** Set by the operations that name a place other than memory. */
  private @Nullable Location place;

  /** The register whose value the last operation pushed, if that was all it did. */
  private Location.@Nullable InRegister pushed;

  /** The first input of the current piece that was missing. The other pieces still count. */
  private @Nullable Unavailable failure;

  /**
   * Prepares an evaluation.
   *
   * @param unit null in the unwind tables
   * @param atEntry whether registers are read as they were when the function was entered
   */
  public Expression(EvaluationContext frame, @Nullable Unit unit, boolean atEntry) {
    this.frame = frame;
    this.unit = unit;
    this.atEntry = atEntry;
  }

  /** For the place of a member, which starts from the address of its object. */
  public Expression startingWith(long address) {
    push(address);
    return this;
  }

  public Location locate(SectionReader in) {
    int start = in.position();
    while (in.hasMore()) {
      frame.countStep(in);
      if (in.position() < start || stack.size() > MAX_STACK || pieces.size() > MAX_PIECES) {
        throw in.malformed("an expression is out of bounds");
      }
      try {
        step(in.u8(), in);
      } catch (Unavailable e) {
        failure = failure != null ? failure : e;
        push(0);
      }
    }
    return pieces.isEmpty() ? finishPiece() : new Location.Pieces(pieces);
  }

  private Location finishPiece() {
    Location result;
    if (failure != null) {
      result = new Location.Missing(failure);
    } else if (place != null) {
      result = place;
    } else if (stack.isEmpty()) {
      result = new Location.Missing(Unavailable.optimizedOut());
    } else {
      result = frame.memory(stack.getLast().asLong());
    }
    place = null;
    failure = null;
    stack.clear();
    return result;
  }

  /** Every case reads all of its operands before it can throw {@link Unavailable}. */
  private void step(int op, SectionReader in) {
    pushed = op == Op.STACK_VALUE ? pushed : null;
    if (op >= Op.LIT0 && op < Op.REG0) {
      push(op - Op.LIT0);
    } else if (op >= Op.REG0 && op < Op.BREG0) {
      place = frame.register(op - Op.REG0, atEntry);
    } else if (op >= Op.BREG0 && op < Op.REGX) {
      pushRegister(op - Op.BREG0, in.sleb());
    } else if (Op.isFixedConstant(op)) {
      push(Op.readFixedConstant(op, in));
    } else {
      stepOther(op, in);
    }
  }

  private void stepOther(int op, SectionReader in) {
    switch (op) {
      case Op.NOP, Op.GNU_UNINIT -> {}
      case Op.ADDR -> push(in.u64() + frame.state().loadBias());
      case Op.ADDRX, Op.GNU_ADDR_INDEX ->
          push(unit(in).indexedAddress(in.uleb()) + frame.state().loadBias());
      case Op.CONSTX, Op.GNU_CONST_INDEX -> push(unit(in).indexedAddress(in.uleb()));
      case Op.CONSTU -> push(in.uleb());
      case Op.CONSTS -> push(in.sleb());
      case Op.BREGX -> pushRegister((int) in.uleb(), in.sleb());
      case Op.FBREG -> push(in.sleb() + frame.frameBase());
      case Op.PUSH_OBJECT_ADDRESS -> push(frame.objectAddress());
      case Op.CALL_FRAME_CFA -> push(frame.cfa());
      case Op.FORM_TLS_ADDRESS, Op.GNU_PUSH_TLS_ADDRESS ->
          push(frame.state().tlsAddress(pop(in).asLong()).orElseThrow(Unavailable::unavailable));
      case Op.DEREF -> load(Long.BYTES, StackValue.Type.GENERIC, in);
      case Op.DEREF_SIZE -> load(in.u8(), StackValue.Type.GENERIC, in);
      case Op.DEREF_TYPE, Op.GNU_DEREF_TYPE -> load(in.u8(), readType(in), in);

      case Op.DUP -> stack.add(stack.get(below(0, in)));
      case Op.OVER -> stack.add(stack.get(below(1, in)));
      case Op.PICK -> stack.add(stack.get(below(in.u8(), in)));
      case Op.DROP -> pop(in);
      case Op.SWAP -> stack.add(below(1, in), pop(in));
      case Op.ROT -> stack.add(below(2, in), pop(in));
      case Op.SKIP, Op.BRA -> {
        long distance = in.signed(Short.BYTES);
        // After a failure the stack holds stand-ins, on which a loop might never end.
        if ((op == Op.SKIP || pop(in).asLong() != 0) && (failure == null || distance >= 0)) {
          in.seek(in.position() + distance);
        }
      }

      case Op.ABS, Op.NEG, Op.NOT -> stack.add(pop(in).unary(op));
      case Op.PLUS_UCONST -> {
        StackValue addend = StackValue.of(in.uleb());
        stack.add(pop(in).binary(Op.PLUS, addend));
      }
      case Op.AND,
          Op.DIV,
          Op.MINUS,
          Op.MOD,
          Op.MUL,
          Op.OR,
          Op.PLUS,
          Op.SHL,
          Op.SHR,
          Op.SHRA,
          Op.XOR,
          Op.EQ,
          Op.GE,
          Op.GT,
          Op.LE,
          Op.LT,
          Op.NE -> {
        StackValue right = pop(in);
        stack.add(pop(in).binary(op, right));
      }

      case Op.CONST_TYPE, Op.GNU_CONST_TYPE ->
          stack.add(readType(in).wrap(Location.Bits.of(in.bytes(in.u8())).value()));
      case Op.REGVAL_TYPE, Op.GNU_REGVAL_TYPE -> {
        Location register = frame.register((int) in.uleb(), atEntry);
        StackValue.Type type = readType(in);
        stack.add(type.wrap(register.bits(0, type.width())));
        pushed = register instanceof Location.InRegister held ? held : null;
      }
      case Op.CONVERT, Op.GNU_CONVERT -> stack.add(pop(in).convert(readType(in)));
      case Op.REINTERPRET, Op.GNU_REINTERPRET -> stack.add(readType(in).wrap(pop(in).bits()));
      case Op.ENTRY_VALUE, Op.GNU_ENTRY_VALUE -> pushEntryValue(in.take(in.uleb()));
      case Op.GNU_VARIABLE_VALUE ->
          push(frame.valueOf(unit(in).dwarf().dieAt(in.unsigned(unit(in).offsetSize()))));
      case Op.GNU_PARAMETER_REF -> {
        in.skip(Integer.BYTES);
        throw Unavailable.optimizedOut();
      }

      case Op.REGX -> place = frame.register((int) in.uleb(), atEntry);
      case Op.IMPLICIT_VALUE -> place = Location.Bits.of(in.bytes(in.uleb()));
      case Op.STACK_VALUE -> {
        StackValue value = pop(in);
        place = pushed != null ? pushed : new Location.Bits(value.bits(), value.type().width());
      }
      case Op.IMPLICIT_POINTER, Op.GNU_IMPLICIT_POINTER -> {
        Dwarf dwarf = unit(in).dwarf();
        long variable = in.unsigned(unit(in).offsetSize());
        long offset = in.sleb();
        place =
            new Location.Synthetic(
                () -> frame.nested(() -> frame.locate(dwarf.dieAt(variable))).plus(offset));
      }
      case Op.PIECE -> addPiece(in.uleb() * Byte.SIZE, 0, in);
      case Op.BIT_PIECE -> addPiece(in.uleb(), in.uleb(), in);
      default -> throw in.malformed("unknown operation 0x" + Integer.toHexString(op));
    }
  }

  private void addPiece(long width, long offset, SectionReader in) {
    if (width < 0) {
      throw in.malformed("a piece is too large");
    }
    pieces.add(new Location.Piece(new Location.Shifted(finishPiece(), offset), width));
  }

  private void pushEntryValue(SectionReader in) {
    var inner = new Expression(frame, unit, true);
    Location result = frame.nested(() -> inner.run(in));
    stack.add(inner.stack.isEmpty() ? StackValue.of(result.unsigned(Long.BYTES)) : inner.pop(in));
    pushed = result instanceof Location.InRegister register ? register : inner.pushed;
  }

  /** Runs a short expression without pieces, and leaves its stack as it is. */
  private Location run(SectionReader in) {
    while (in.hasMore() && stack.size() < MAX_STACK) {
      frame.countStep(in);
      step(in.u8(), in);
    }
    return place != null ? place : new Location.Missing(Unavailable.optimizedOut());
  }

  private void load(int size, StackValue.Type type, SectionReader in) {
    long address = pop(in).asLong();
    if (atEntry || failure != null) {
      throw Unavailable.optimizedOut();
    }
    stack.add(type.wrap(frame.memory(address).bits(0, size * Byte.SIZE)));
  }

  private StackValue.Type readType(SectionReader in) {
    long offset = in.uleb();
    if (offset == 0) {
      return StackValue.Type.GENERIC;
    }
    Die type = unit(in).dieAt(offset);
    long size = type.number(At.BYTE_SIZE, 0);
    if (size < 0 || size > MAX_TYPE_BYTES) {
      throw in.malformed("a value is too wide");
    }
    StackValue.Kind kind =
        Scalars.isFloat(type)
            ? StackValue.Kind.FLOAT
            : Scalars.isSigned(type) ? StackValue.Kind.SIGNED : StackValue.Kind.UNSIGNED;
    // clang gives its one-bit type a size of zero bytes.
    return new StackValue.Type(kind, Math.max(1, (int) size * Byte.SIZE));
  }

  private Unit unit(SectionReader in) {
    if (unit == null) {
      throw in.malformed("an operation needs a compilation unit");
    }
    return unit;
  }

  private void pushRegister(int number, long offset) {
    push(frame.register(number, atEntry).unsigned(Long.BYTES) + offset);
  }

  private void push(long value) {
    stack.add(StackValue.of(value));
  }

  private StackValue pop(SectionReader in) {
    return stack.remove(below(0, in));
  }

  private int below(int depth, SectionReader in) {
    if (depth >= stack.size()) {
      throw in.malformed("an expression's stack is empty");
    }
    return stack.size() - 1 - depth;
  }
}
