package dev.copal.diagnosis.threads;

import dev.copal.base.Lazy;
import dev.copal.index.lookup.Tick;
import dev.copal.program.Program;
import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.CodeKind;
import dev.copal.program.names.OwnCode;
import dev.copal.program.names.ShortNames;
import dev.copal.program.names.SourcePlace;
import dev.copal.symbols.eval.Mentions;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Mapping;
import dev.copal.x86.InstructionFacts;
import dev.copal.x86.InstructionKind;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Says what an instruction's access is to a search for races. On x86 an atomic load or store is an
 * ordinary move, so only the debug information and the source can tell it from a plain one.
 */
public final class Atomics {
  /** What the instruction alone shows. */
  enum Form {
    /** A push, a pop, a call or a return. */
    STACK,
    LOCKED,
    /** It raises the count of a Rust {@code Arc}, which orders nothing. */
    ARC_CLONE,
    /** It lowers one. That releases, and acquires only if it was the last reference. */
    ARC_DROP,
    /** In the C or C++ library, whose own data has locks that order nothing else. */
    RUNTIME,
    /** In the C++ library, on a container of the program's. */
    CONTAINER,
    /** Any other access. It may be atomic. */
    MOVE
  }

  /** What the source shows of a move. */
  enum Meaning {
    PLAIN,
    /** Also if there is no telling. */
    ATOMIC,
    /** Code from before C11 signals with volatile variables. */
    FLAG
  }

  private static final Pattern ATOMIC_FUNCTION = Pattern.compile("[Aa]tomics?(?![a-z])");
  private static final Pattern ATOMIC =
      Pattern.compile("(?i)atomic|_once\\b|acquire|release|relaxed|seq_cst|smp_|rcu_|volatile");
  private static final Pattern ATOMIC_CALL =
      Pattern.compile(
          "(?i)(atomic(?!ally)|_once\\b|smp_|rcu_|(load|store)_?(acq|rel))\\w*\\s*\\(|memory_order|__atomic_");
  private static final Pattern ATOMIC_PRAGMA =
      Pattern.compile("\\s*#\\s*pragma\\s+omp\\s+atomic.*");
  private static final Pattern DEFINITION =
      Pattern.compile("(?m)^[ \\t]*#[ \\t]*define[ \\t]+(\\w+)((?:.*\\\\\\r?\\n)*+.*)");
  private static final Pattern NAME = Pattern.compile("\\b[A-Za-z_]\\w*");
  private static final Pattern CONTAINER =
      Pattern.compile("std::(__cxx11::basic_string<|_Rb_tree_|__detail::_List_node_base).*");
  private static final Pattern CALL =
      Pattern.compile("\\b(?!(?:if|for|while|switch|return|sizeof|assert)\\b)(\\w+)\\s*\\(");
  private static final Pattern UPDATE =
      Pattern.compile("\\+\\+|--|[-+*|&^]=|\\b(\\w+) = .*\\b\\1\\b");
  private static final Pattern ARC =
      Pattern.compile(
          "<alloc::sync::Arc<.*> as core::(clone::Clone>::clone|ops::drop::Drop>::drop)");
  private static final Pattern OWN_THREADS = Pattern.compile("lib(g?omp|std-|atomic).*");

  private final Program program;
  private final Map<Long, Meaning> meanings = new HashMap<>();
  private final @Nullable Form[][] forms;
  private final Supplier<Map<String, List<String>>> macros = new Lazy<>(this::readMacros);
  private boolean lackedSource;

  public Atomics(Program program) {
    this.program = program;
    forms = new Form[program.trace().blocks().idLimit()][];
  }

  /** Whether an access that would have been a race was let pass for lack of debug information. */
  public boolean lackedSource() {
    return lackedSource;
  }

  Form formOf(Block block, int instruction) {
    if (forms[block.id()] == null) {
      forms[block.id()] = new Form[block.instructionCount()];
    }
    Form form = forms[block.id()][instruction];
    if (form == null) {
      form = classify(block, instruction);
      forms[block.id()][instruction] = form;
    }
    return form;
  }

  private Form classify(Block block, int instruction) {
    InstructionFacts facts = InstructionFacts.of(block.codeOf(instruction));
    if (facts.locked() || facts.name().equals("xchg")) {
      return facts.locked() ? lockedForm(block, instruction) : Form.LOCKED;
    } else if (facts.is(
        InstructionKind.PUSH,
        InstructionKind.POP,
        InstructionKind.CALL,
        InstructionKind.RETURN,
        InstructionKind.LEAVE,
        InstructionKind.JUMP)) {
      return Form.STACK;
    }
    CodeKind kind = program.ownCode().kindOf(block);
    if (kind == CodeKind.RUNTIME
        && !OWN_THREADS.matcher(String.valueOf(program.symbols().moduleOf(block))).matches()) {
      SourcePlace place =
          program
              .symbols()
              .frames(program.symbols().code(block, block.pcOf(instruction)))
              .getLast();
      return CONTAINER.matcher(String.valueOf(place.function())).matches()
          ? Form.CONTAINER
          : Form.RUNTIME;
    }
    return Form.MOVE;
  }

  private Form lockedForm(Block block, int instruction) {
    String user =
        program.symbols().frames(program.symbols().code(block, block.pcOf(instruction))).stream()
            .map(frame -> String.valueOf(frame.function()))
            .dropWhile(
                name ->
                    name.startsWith("core::sync::atomic::")
                        || name.startsWith("<core::sync::atomic::"))
            .findFirst()
            .orElse("");
    return !ARC.matcher(user).matches()
        ? Form.LOCKED
        : user.endsWith("clone") ? Form.ARC_CLONE : Form.ARC_DROP;
  }

  /** Whether an address is in the data of the C or C++ library. */
  boolean isRuntimeData(int space, long address, long time) {
    CodeAddress data = program.symbols().code(space, address, time);
    return data != null
        && ((OwnCode.isRuntime(data.module())
                && data.module().matches("lib(c|stdc\\+\\+|c\\+\\+)[-.].*"))
            || data.file()
                .symbolAt(data.elfAddress())
                .filter(
                    symbol ->
                        symbol
                            .name()
                            .matches(
                                "(__libc_|__nptl_|_dl_stack_|_IO_|std::w?c(in|out|err|log)).*"))
                .isPresent());
  }

  /** Of the access that took a tick. */
  Meaning meaningAt(long time, long address) {
    Tick tick = program.recording().tickAt(time);
    return tick == null || tick.block() == null
        ? Meaning.ATOMIC
        : meaningOf(tick.block(), tick.instruction(), time, address);
  }

  Meaning meaningOf(Block block, int instruction, long time, long address) {
    return meanings.computeIfAbsent(
        (long) block.id() * Block.MOST_INSTRUCTIONS + instruction,
        _ -> fromSource(block, instruction, time, address));
  }

  private Meaning fromSource(Block block, int instruction, long time, long address) {
    List<SourcePlace> frames =
        program.symbols().frames(program.symbols().code(block, block.pcOf(instruction)));
    SourcePlace place = frames.getFirst();
    if (place.file() == null || place.line() == 0 || place.kind() != CodeKind.PROGRAM) {
      lackedSource |= place.file() == null && place.kind() != CodeKind.RUNTIME;
      return Meaning.ATOMIC;
    } else if (frames.stream()
        .anyMatch(
            frame ->
                ATOMIC_FUNCTION.matcher(ShortNames.of(String.valueOf(frame.function()))).find())) {
      return Meaning.ATOMIC;
    } else if (!place.isOwn() || String.valueOf(place.file()).endsWith(".rs")) {
      return String.valueOf(place.function()).contains("volatile") ? Meaning.FLAG : Meaning.PLAIN;
    }
    String line = program.sources().lineAt(place);
    Mentions mentions = program.expressions().mentions(program.recording().threadAt(time), time);
    Mentions.Mention mention =
        mentions == null ? null : mentions.objectAt(address, address - Mapping.PAGE_SIZE, address);
    if (line == null
        || ATOMIC_CALL.matcher(line).find()
        || followsAtomicPragma(place)
        || expandsToAtomic(line, new HashSet<>())
        || (mention != null ? mention.isAtomic() : declaresAtomic(line))
        || hidesAccess(line, mention)) {
      lackedSource |= line == null;
      return Meaning.ATOMIC;
    }
    return (line.contains("volatile") || (mention != null && mention.isVolatile()))
            && !UPDATE.matcher(line).find()
        ? Meaning.FLAG
        : Meaning.PLAIN;
  }

  private boolean followsAtomicPragma(SourcePlace place) {
    String above =
        program
            .sources()
            .lineAt(
                new SourcePlace(
                    place.module(),
                    place.function(),
                    place.file(),
                    place.line() - 1,
                    place.kind()));
    return above != null && ATOMIC_PRAGMA.matcher(above.strip()).matches();
  }

  /** A macro's expansion has the line of its use. */
  private boolean expandsToAtomic(String text, Set<String> expanded) {
    return NAME.matcher(text)
        .results()
        .map(MatchResult::group)
        .filter(expanded::add)
        .flatMap(name -> macros.get().getOrDefault(name, List.of()).stream())
        .anyMatch(body -> ATOMIC.matcher(body).find() || expandsToAtomic(body, expanded));
  }

  /** What looks like a call may be a macro that the trace does not have. */
  private boolean hidesAccess(String line, Mentions.@Nullable Mention mention) {
    return CALL.matcher(line)
        .results()
        .map(call -> call.group(1))
        .filter(name -> !macros.get().containsKey(name))
        .anyMatch(
            name ->
                name.matches("[A-Z_\\d]+")
                    || mention == null
                    || line.contains("&" + mention.text()));
  }

  /** The bodies of each name's definitions. */
  private Map<String, List<String>> readMacros() {
    return texts()
        .flatMap(text -> DEFINITION.matcher(text).results())
        .collect(
            Collectors.groupingBy(
                found -> found.group(1),
                Collectors.mapping(found -> found.group(2), Collectors.toList())));
  }

  /** For when the variables that lead to the object are optimised out. */
  private boolean declaresAtomic(String line) {
    Set<String> names = Set.copyOf(List.of(line.split("\\W+", -1)));
    return texts()
        .flatMap(String::lines)
        .filter(each -> each.contains("_Atomic") || each.matches(".*\\batomic_\\w+ +\\w.*"))
        .flatMap(each -> Pattern.compile("(\\w+)\\s*[;,=\\[]").matcher(each).results())
        .anyMatch(declared -> names.contains(declared.group(1)));
  }

  private Stream<String> texts() {
    return program.sources().kept().stream().map(source -> source.text().toString());
  }
}
