package dev.copal.diagnosis.shadow;

import dev.copal.program.addresses.Addresses;
import dev.copal.program.names.CodeAddress;
import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.dwarf.FunctionScope;
import dev.copal.symbols.dwarf.Unit;
import dev.copal.symbols.elf.Symbol;
import dev.copal.symbols.unwind.CfaRule;
import dev.copal.symbols.values.FrameLayout;
import dev.copal.trace.model.Register;
import dev.copal.trace.replay.RecipeStep;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Notes the steps that make the address of a variable, by the symbols, the unwind tables and the
 * debug information.
 */
final class VariableFinder {
  private static final int DWARF_RBP = 6;
  private static final int DWARF_RSP = 7;
  private static final byte MOVE_CONSTANT_BYTE = (byte) 0xc6;

  /** Without optimisation, gcc lets only variables of this size or more share a place. */
  private static final int SMALLEST_SHARED = 32;

  private static final Set<String> SECTIONS = Set.of(".data", ".bss", ".rodata", ".data.rel.ro");

  private record Frame(CfaRule.RegisterOffset rule, FrameLayout layout, boolean exact, Unit unit) {}

  private final VariableTable variables;
  private final IdentityHashMap<FunctionScope, Frame> frames = new IdentityHashMap<>();
  private final IdentityHashMap<FunctionScope, Boolean> exactness = new IdentityHashMap<>();

  VariableFinder(VariableTable variables) {
    this.variables = variables;
  }

  /** {@code code} is where the block starts. */
  void annotate(ShadowBlock translation, CodeAddress code) {
    long[] steps = translation.steps;
    for (int at = 0; at < steps.length; at += 2) {
      long step = steps[at];
      boolean sum =
          RecipeStep.kind(step) == RecipeStep.SUM
              && RecipeStep.bits(step) == Long.SIZE
              && RecipeStep.target(step) != Register.RSP;
      boolean access =
          RecipeStep.kind(step) == RecipeStep.LOAD || RecipeStep.kind(step) == RecipeStep.STORE;
      boolean indexed = RecipeStep.b(step) != RecipeStep.ZERO;
      if (translation.noteAt(at) != null || !(sum || access)) {
        continue;
      }
      int instruction = RecipeStep.instruction(step);
      int base = RecipeStep.a(step);
      long constant = steps[at + 1];
      Note note = null;
      if ((sum || indexed || base != RecipeStep.ZERO) && !Addresses.isNull(Math.abs(constant))) {
        note = global(code, constant, elfAddress(translation, code, instruction));
      }
      if (note == null
          && (sum || indexed)
          && (base == Register.RSP || base == Register.RBP)
          && !(sum && setsFramePointer(translation, code, at))) {
        note =
            local(code.file(), elfAddress(translation, code, instruction), base, constant, access);
      }
      if (note == null
          && RecipeStep.kind(step) == RecipeStep.STORE
          && !indexed
          && (base == Register.RSP || base == Register.RBP)
          && storesZeroByte(translation.block.codeOf(instruction))) {
        note =
            overrunByTerminator(
                code.file(), elfAddress(translation, code, instruction), base, constant);
      }
      if (note != null) {
        translation.note(at, note);
      }
    }
  }

  private @Nullable Note global(CodeAddress code, long address, long site) {
    ObjectFile file = code.file();
    long start = address - code.loadBias();
    Symbol symbol = file.symbolAt(start).orElse(null);
    // Other sections are tables that the linker puts together from many variables.
    if (symbol == null
        || symbol.kind() != Symbol.Kind.OBJECT
        || symbol.address() != start
        || symbol.size() == 0
        || !SECTIONS.contains(file.sectionAt(start).orElse(""))) {
      return null;
    }
    FunctionScope function = functionAt(file, site);
    long tag =
        variables.tagOf(
            new VariableTable.Global(
                symbol.name(),
                address,
                symbol.size(),
                function != null && isExact(function),
                file.symbolAt(start - 1).isPresent()));
    return tag == 0 ? null : new Note.OfGlobal(tag);
  }

  private @Nullable Note local(
      ObjectFile file, long site, int base, long displacement, boolean access) {
    CfaRule.RegisterOffset rule = ruleBy(file, site, base);
    if (rule == null) {
      return null;
    }
    long offset = displacement - rule.offset();
    long depth = -Long.BYTES - offset;
    if (depth <= 0 || Math.max(depth, rule.offset()) >= VariableTable.DEEPEST / 4) {
      return null;
    }
    VariableTable.Variable variable = named(file, site, rule, offset);
    if (variable == null && access) {
      return null;
    }
    long key =
        variables.tagOf(
            variable != null
                ? variable
                : new VariableTable.InFrame(
                    2 * Long.highestOneBit(Math.max(depth, rule.offset()))));
    return key == 0 ? null : new Note.OfLocal(key, rule.offset() - Long.BYTES);
  }

  private static boolean storesZeroByte(byte[] code) {
    return code[0] == MOVE_CONSTANT_BYTE && code[code.length - 1] == 0;
  }

  /**
   * The compiler makes {@code text[sizeof text] = 0} a store to a fixed place, like that to any
   * variable. So the array is marked as inexact, and the source line has to bear it out.
   */
  private @Nullable Note overrunByTerminator(
      ObjectFile file, long site, int base, long displacement) {
    CfaRule.RegisterOffset rule = ruleBy(file, site, base);
    FunctionScope function = rule == null ? null : functionAt(file, site);
    if (rule == null || function == null || !function.die().unit().isC()) {
      return null;
    }
    Frame frame = frameOf(function, rule);
    long offset = displacement - rule.offset();
    FrameLayout.Slot array = frame.layout.below(offset);
    FrameLayout.Slot hit = frame.layout.startingAt(offset);
    // LLVM also keeps nameless bytes between the variables.
    boolean meant =
        hit == null
            ? !frame.unit.isByGcc()
            : hit.array() || (hit.size() != Integer.BYTES && hit.size() != Long.BYTES);
    if (meant
        || array == null
        || !array.array()
        || !array.outermost()
        || array.offset() + array.size() != offset
        || -array.offset() >= VariableTable.DEEPEST / 4
        || !(frame.unit.isByGcc() || frame.rule.equals(rule))) {
      return null;
    }
    long key =
        variables.tagOf(
            new VariableTable.Local(
                array.name(),
                -Long.BYTES - array.offset(),
                array.size(),
                array.size(),
                false,
                false));
    return key == 0 ? null : new Note.OfLocal(key, rule.offset() - Long.BYTES);
  }

  /** Null unless the frame is found from that register. */
  private static CfaRule.@Nullable RegisterOffset ruleBy(ObjectFile file, long site, int base) {
    return file.cfaRuleAt(site).orElse(null) instanceof CfaRule.RegisterOffset rule
            && rule.register() == (base == Register.RSP ? DWARF_RSP : DWARF_RBP)
        ? rule
        : null;
  }

  private Frame frameOf(FunctionScope function, CfaRule.RegisterOffset rule) {
    return frames.computeIfAbsent(
        function,
        _ ->
            new Frame(
                rule,
                new FrameLayout(function.die(), rule),
                isExact(function),
                function.die().unit()));
  }

  private VariableTable.@Nullable Local named(
      ObjectFile file, long site, CfaRule.RegisterOffset rule, long offset) {
    FunctionScope function = functionAt(file, site);
    if (function == null) {
      return null;
    }
    Frame frame = frameOf(function, rule);
    // LLVM describes places by the stack pointer as it is when no arguments are being pushed.
    FrameLayout.Slot slot =
        frame.unit.isByGcc() || frame.rule.equals(rule) ? frame.layout.startingAt(offset) : null;
    boolean cFamily = frame.unit.isC() || frame.unit.isCxx();
    if (slot == null || !(cFamily || (frame.unit.isRust() && slot.array()))) {
      return null;
    }
    // VariableTable and nameless temporaries whose lives do not overlap can share a place.
    boolean alone =
        frame.exact
            ? !frame.unit.isByGcc() || slot.outermost() || slot.size() < SMALLEST_SHARED
            : frame.unit.isC() && slot.outermost();
    long room =
        alone ? slot.size() : Math.max(slot.size(), frame.layout.nextStart(offset) - offset);
    FrameLayout.Slot below = frame.layout.below(offset);
    return new VariableTable.Local(
        slot.name(),
        -Long.BYTES - offset,
        slot.size(),
        room,
        frame.exact,
        below != null && below.offset() + below.size() == offset);
  }

  private static boolean setsFramePointer(ShadowBlock translation, CodeAddress code, int position) {
    long step = translation.steps[position];
    int next = RecipeStep.instruction(step) + 1;
    return RecipeStep.target(step) == Register.RBP
        && code.file()
            .cfaRuleAt(elfAddress(translation, code, next))
            .filter(rule -> rule instanceof CfaRule.RegisterOffset by && by.register() == DWARF_RSP)
            .isEmpty();
  }

  private boolean isExact(FunctionScope function) {
    return exactness.computeIfAbsent(function, _ -> !function.mayBeOptimised());
  }

  private static @Nullable FunctionScope functionAt(ObjectFile file, long address) {
    List<FunctionScope> scopes = file.scopesAt(address);
    return scopes.isEmpty() ? null : scopes.getLast();
  }

  private static long elfAddress(ShadowBlock translation, CodeAddress code, int instruction) {
    return translation.block.pcOf(instruction) - code.loadBias();
  }
}
