package dev.copal.symbols;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.symbols.demangle.Demangler;
import dev.copal.symbols.dwarf.LineRow;
import dev.copal.symbols.dwarf.SourceFrame;
import dev.copal.symbols.elf.Symbol;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Lines and inline chains, compared with llvm-symbolizer's. */
class LinesTest {
  private static final int MAX_ADDRESSES = 4000;

  @ParameterizedTest
  @EnumSource
  void samplesAgreeWithLlvm(Sample sample) {
    compare(sample.path(), sample.open());
  }

  @Test
  void libcAgreesWithLlvm() {
    compare(Tools.libc(), Tools.open(Tools.libc()));
  }

  /** A large C++ program by others, which Debian ships with its debug information. */
  @Test
  void addressSanitizerAgreesWithLlvm() {
    Path library = Path.of(Tools.run("gcc -print-file-name=libasan.so").getFirst());
    ObjectFile file = Tools.open(library);
    Tools.require(file.hasDebugInfo(), "libasan with debug information");
    compare(library, file);
  }

  private static void compare(Path program, ObjectFile file) {
    List<Long> addresses = addressesInFunctions(file);
    List<String> input = addresses.stream().map(a -> "0x" + Long.toHexString(a)).toList();
    String obj =
        program.startsWith(Tools.WORK) ? program.getFileName().toString() : program.toString();
    String output =
        String.join("\n", Tools.run("llvm-symbolizer --no-demangle --obj=" + obj, input));
    String[] answers = output.split("\n\n", -1);
    assertThat(answers).hasSameSizeAs(addresses);
    int withLines = 0;
    for (int i = 0; i < answers.length; i++) {
      List<String> expected = answers[i].lines().toList();
      List<SourceFrame> frames = file.framesAt(addresses.get(i));
      String where = input.get(i) + " " + expected + " " + frames;
      assertThat(frames).as(where).hasSize(expected.size() / 2);
      for (int depth = 0; depth < frames.size(); depth++) {
        SourceFrame frame = frames.get(depth);
        String[] place = expected.get(2 * depth + 1).split(":", -1);
        assertThat(frame.line()).as(where).isEqualTo(Integer.parseInt(place[1]));
        if (frame.line() != 0) {
          withLines++;
          // llvm puts a relative compilation directory in front of itself.
          String path = Path.of(place[0]).normalize().toString();
          assertThat(path.startsWith("/") ? frame.file().equals(path) : path.endsWith(frame.file()))
              .as(where)
              .isTrue();
        }
        if (depth < frames.size() - 1) {
          String name = Demangler.name(expected.get(2 * depth)).replaceFirst("^__GI_+", "");
          assertThat(frame.function()).as(where).endsWith(name);
        }
      }
    }
    assertThat(withLines).isGreaterThan(100);
    assertThat(file.check()).isEmpty();
  }

  /** All of main, and a seeded choice from the rest. */
  private static List<Long> addressesInFunctions(ObjectFile file) {
    List<Symbol> functions =
        file.symbols().stream()
            .filter(s -> s.kind() == Symbol.Kind.FUNCTION && s.size() > 0)
            .toList();
    Set<Long> addresses = new TreeSet<>();
    file.symbolsNamed("main")
        .forEach(
            main ->
                LongStream.range(0, main.size()).forEach(i -> addresses.add(main.address() + i)));
    var random = new Random(1);
    for (int i = 0; i < MAX_ADDRESSES; i++) {
      Symbol function = functions.get(random.nextInt(functions.size()));
      addresses.add(function.address() + random.nextLong(function.size()));
    }
    return List.copyOf(addresses);
  }

  @ParameterizedTest
  @EnumSource(names = {"GCC_O0", "GCC_O2", "CLANG_O2"})
  void rowsAreThoseThatReadelfDecodes(Sample sample) {
    ObjectFile file = sample.open();
    Pattern row = Pattern.compile("sample\\.c +(\\d+) +0x(\\w+).*");
    Set<String> expected = new TreeSet<>();
    for (String text : Tools.run("readelf -W --debug-dump=decodedline " + sample)) {
      Matcher match = row.matcher(text);
      if (match.matches() && file.lineAt(Tools.hex(match.group(2))).isPresent()) {
        expected.add(match.group(1) + " " + match.group(2));
      }
    }
    Set<String> actual = new TreeSet<>();
    file.forEachLine(r -> actual.add(r.line() + " " + Long.toHexString(r.address())));
    assertThat(actual).hasSizeGreaterThan(50).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          GCC_O2     | sink = product | square, norm, scale
          GCC_LTO    | sink = product | square, norm, scale
          GXX_O2     | sink = total   | shop::Shelf<shop::Item>::cost, shop::price
          CLANGXX_O2 | sink = total   | shop::Shelf<shop::Item>::cost, shop::price
          RUST_DEBUG | (value) +      | sample::größe::double, sample::describe::{{closure}}
          GO         | n*n            | main.mix, main.cold
          """)
  void inlinedFunctionsHaveTheirSourceNames(Sample sample, String code, String chain)
      throws IOException {
    ObjectFile file = sample.open();
    List<LineRow> rows = rowsOf(file, sample, code);
    assertThat(rows).extracting(LineRow::file).containsOnly(sample.source().toString());
    assertThat(rows)
        .extracting(
            r ->
                file.framesAt(r.address()).stream()
                    .map(SourceFrame::function)
                    .collect(Collectors.joining(", ")))
        .contains(chain);
  }

  /** The rows of the first line of a sample's source that has some code. */
  static List<LineRow> rowsOf(ObjectFile file, Sample sample, String code) throws IOException {
    int line = lineOf(sample, code);
    String name = "/" + sample.source().getFileName();
    List<LineRow> rows = new ArrayList<>();
    file.forEachLine(rows::add);
    rows.removeIf(row -> row.line() != line || !row.file().endsWith(name));
    return rows;
  }

  private static int lineOf(Sample sample, String code) throws IOException {
    return 1
        + (int)
            Files.readAllLines(sample.source()).stream().takeWhile(l -> !l.contains(code)).count();
  }

  @Test
  void threadsShareOneFile() {
    ObjectFile alone = Sample.GXX_O2.open();
    ObjectFile shared = Sample.GXX_O2.open();
    List<Long> addresses = addressesInFunctions(alone);
    assertThat(addresses.parallelStream().map(shared::framesAt).toList())
        .isEqualTo(addresses.stream().map(alone::framesAt).toList());
  }
}
