package dev.copal.symbols;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.symbols.dwarf.LineRow;
import dev.copal.symbols.elf.Symbol;
import dev.copal.symbols.types.Local;
import dev.copal.symbols.unwind.CallerRegisters;
import dev.copal.symbols.unwind.CfaRule;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Variables and frame addresses at every line of the samples, compared with a live gdb's. */
class LocalsTest {
  private final Set<String> differences = new LinkedHashSet<>();
  private int compared;

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = "(GCC|CLANG|GXX).*")
  void samplesAgreeWithGdb(Sample sample) throws Exception {
    ObjectFile file = sample.open();
    String source = sample.source().toString();
    compareAt(
        row -> row.file().equals(source),
        file,
        source.endsWith(".c") ? "c" : "c++",
        sample.path().toString());
  }

  @Test
  void theDynamicLoaderAgreesWithGdb() throws Exception {
    Path loader = Tools.libc().resolveSibling("ld-linux-x86-64.so.2");
    ObjectFile file = Tools.open(loader);
    Set<String> functions = Set.of("_dl_map_object_from_fd", "_dl_map_object", "_dl_new_object");
    compareAt(
        row -> file.functionAt(row.address()).filter(f -> functions.contains(f.name())).isPresent(),
        file,
        "c",
        loader.toString(),
        "--list",
        Sample.GXX_O0.path().getFileName().toString());
  }

  /** Stops once at each chosen row, and at every entry to a function. */
  private void compareAt(
      Predicate<LineRow> chosen, ObjectFile file, String language, String... command)
      throws Exception {
    Set<Long> stops = new TreeSet<>();
    file.forEachLine(
        row -> {
          if (chosen.test(row)) {
            stops.add(row.address());
          }
        });
    Map<Symbol, Map<Integer, byte[]>> entries = new HashMap<>();
    GdbStop.visit(
        List.of(command),
        language,
        file,
        stops,
        stop -> {
          Symbol function = file.functionAt(stop.address).orElseThrow();
          stop.again = function.address() == stop.address;
          if (stop.again) {
            entries.put(function, stop.registers);
          }
          assertThat(file.callerAt(stop.address, stop))
              .containsEntry(CallerRegisters.RSP, stop.callerStackPointer);
          for (int depth = 0; depth < file.framesAt(stop.address).size(); depth++) {
            compare(file, stop, depth, entries.getOrDefault(function, Map.of()));
          }
        });
    assertThat(differences).isEmpty();
    assertThat(compared).isGreaterThan(50);
    assertThat(file.problems()).isEmpty();
  }

  /** gdb knows some entry values from call sites, so its answer is ours with them or without. */
  private void compare(ObjectFile file, GdbStop stop, int depth, Map<Integer, byte[]> entry) {
    stop.entryRegisters = Map.of();
    List<Local> without = file.localsAt(stop.address, depth, stop);
    stop.entryRegisters = entry;
    List<Local> with = file.localsAt(stop.address, depth, stop);
    List<GdbStop.Variable> expected =
        stop.variables.stream().filter(v -> v.depth() == depth).toList();
    assertThat(with.stream().map(Local::name).collect(Collectors.toSet()))
        .as("at 0x%x", stop.address)
        .isEqualTo(expected.stream().map(GdbStop.Variable::name).collect(Collectors.toSet()));
    for (GdbStop.Variable variable : expected) {
      List<Local> ours =
          Stream.concat(with.stream(), without.stream())
              .filter(l -> l.name().equals(variable.name()))
              .toList();
      if (ours.stream().noneMatch(local -> same(variable, local))) {
        differences.add(variable + "\n" + ours.getFirst() + "\n");
      }
      compared += variable.value().startsWith("<") ? 0 : 1;
    }
  }

  private static boolean same(GdbStop.Variable expected, Local actual) {
    boolean variableLength = expected.type().contains("[variable length]");
    String value =
        expected
            .value()
            .replaceAll("<error[ a-z]*: Cannot access memory at address \\w+>", "<unavailable>");
    if (expected.type().startsWith("std::map<")) {
      // This gdb has no pretty-printers. EvalTest and GdbValuesTest check the contents of
      // containers.
      return spelling(actual.type().name()).equals(spelling(expected.type()));
    } else if (value.startsWith("<error: ") || (variableLength && value.startsWith("0x"))) {
      return true; // gdb has no answer
    }
    if (value.contains("<synthetic pointer>") && !actual.value().contains("<synthetic pointer>")) {
      // Past the last piece of a variable, gdb makes up zeros and synthetic pointers.
      return actual.value().contains("<optimized out>");
    }
    return meaning(actual.value()).equals(meaning(value))
        && (variableLength || spelling(actual.type().name()).equals(spelling(expected.type())));
  }

  /** Leaves out how a value that is wholly missing is spelled. */
  private static String meaning(String value) {
    String text = withoutTemplateArguments(value);
    // We print a pointer to a member as a number, and a function without its parameters.
    text = text.replaceAll("_M_member_pointer = [^}]*", "").replaceAll("\\([^()]*\\)>", ">");
    boolean holdsNothing =
        text.contains("<optimized out>")
            && !text.replaceAll("<repeats \\d+ times>", "")
                .matches(".*(^|= |[{]|, )([-\\d\"'(]|[\\w:]+[,}]).*");
    return holdsNothing ? "<optimized out>" : text.replaceFirst("^@\\w+: (?=<unavailable>)", "");
  }

  /** gdb respells them, for instance by moving {@code const}. */
  private static String withoutTemplateArguments(String text) {
    String shorter = text.replaceAll("(?<=[\\w:])<[^<>]*>", "");
    return shorter.equals(text) ? text : withoutTemplateArguments(shorter);
  }

  /** gdb rewrites gcc's {@code long unsigned int}. */
  private static List<String> spelling(String type) {
    return Arrays.stream(withoutTemplateArguments(type).split("\\b| ", -1))
        .filter(w -> !w.isBlank() && !w.equals("int"))
        .sorted()
        .toList();
  }

  private static List<String> inspect(Sample sample) throws Exception {
    ObjectFile file = sample.open();
    List<LineRow> rows = LinesTest.rowsOf(file, sample, "// inspected");
    List<String> seen = new ArrayList<>();
    GdbStop.visit(
        List.of(sample.path().toString()),
        "c",
        file,
        Set.of(rows.getFirst().address()),
        stop ->
            file.localsAt(stop.address, 0, stop)
                .forEach(l -> seen.add(l.name() + ": " + l.type().name() + " = " + l.value())));
    return seen;
  }

  @Test
  void rustValuesAreThoseInTheSource() throws Exception {
    assertThat(inspect(Sample.RUST_DEBUG))
        .containsExactly(
            "text: &str = \"héllo\"",
            "numbers: &[i32] = {1, 2, 3}",
            "maybe: core::option::Option<u8> = Some(5)",
            "shape: sample::Shape = Frame{width = 3, height = -4}",
            "pair: [u16; 2] = {7, 8}",
            "ratio: f64 = 1.5",
            "total: i32 = 12");
  }

  @Test
  void goValuesAreThoseInTheSource() throws Exception {
    assertThat(inspect(Sample.GO))
        .contains("text: string = \"hello\"", "numbers: []int = {1, 2, 3}", "total: int = 7");
  }

  @ParameterizedTest
  @EnumSource(names = {"GCC_O0", "GCC_DWARF4", "CLANG_O0"})
  void staticVariablesAreWhereTheirSymbolsAre(Sample sample) {
    ObjectFile file = sample.open();
    for (String name : List.of("table", "per_thread", "count", "next::count", "calls")) {
      String last = name.replace("next::", "");
      Symbol symbol =
          file.symbols().stream()
              .filter(s -> s.name().matches("(next\\.)?" + last))
              .findFirst()
              .orElseThrow();
      assertThat(file.variablesNamed(name))
          .extracting(v -> List.of(v.address(), v.size(), v.threadLocal()))
          .containsExactly(
              List.of(symbol.address(), symbol.size(), symbol.kind() == Symbol.Kind.TLS));
    }
    assertThat(file.variablesNamed("main::count")).isEmpty();
  }

  @Test
  void cfaRulesOfLibcAreThoseThatReadelfComputes() {
    ObjectFile file = Tools.open(Tools.libc());
    List<String> registers =
        List.of("rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15".split(" ", -1));
    Pattern row = Pattern.compile("(\\p{XDigit}{16}) (?:exp|(r\\w+)([+-]\\d+)) .*");
    Map<Long, CfaRule> expected = new HashMap<>();
    long end = 0;
    for (String text :
        Tools.run("readelf --debug-dump=no-follow-links,frames-interp " + Tools.libc())) {
      Matcher match = row.matcher(text);
      if (text.contains(" FDE ") || text.contains(" CIE ")) {
        end = text.contains("..") ? Tools.hex(text.substring(text.indexOf("..") + 2)) : 0;
      } else if (match.matches() && Tools.hex(match.group(1)) < end) {
        expected.put(
            Tools.hex(match.group(1)),
            match.group(2) == null
                ? new CfaRule.Computed()
                : new CfaRule.RegisterOffset(
                    registers.indexOf(match.group(2)), Long.parseLong(match.group(3))));
      }
    }
    assertThat(expected).hasSizeGreaterThan(10_000);
    expected.forEach(
        (address, rule) -> assertThat(file.cfaRuleAt(address)).as("%x", address).hasValue(rule));
  }
}
