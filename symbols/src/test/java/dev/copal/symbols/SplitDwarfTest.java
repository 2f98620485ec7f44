package dev.copal.symbols;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.symbols.dwarf.AddressLists;
import dev.copal.symbols.dwarf.At;
import dev.copal.symbols.dwarf.Attribute;
import dev.copal.symbols.dwarf.Die;
import dev.copal.symbols.dwarf.FunctionScope;
import dev.copal.symbols.dwarf.SplitFile;
import dev.copal.symbols.dwarf.SplitSource;
import dev.copal.symbols.dwarf.Tag;
import dev.copal.symbols.elf.ElfFile;
import dev.copal.symbols.elf.Symbol;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Split DWARF and MiniDebugInfo, against the same program built in the ordinary way. */
class SplitDwarfTest {
  private record Source(Map<Long, MemorySegment> objects, Optional<MemorySegment> packageFile)
      implements SplitSource {
    @Override
    public boolean hasObject(long id) {
      return objects.containsKey(id);
    }

    @Override
    public MemorySegment object(long id) {
      return Objects.requireNonNull(objects.get(id));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "gcc -gdwarf-4, sample.c, dwp",
    "gcc -gdwarf-5, sample.c, llvm-dwp",
    "clang -gdwarf-4, sample.c, llvm-dwp",
    "clang -gdwarf-5, sample.c, llvm-dwp",
    "g++ -gdwarf-4 -fdebug-types-section, sample.cpp, dwp",
    "clang++ -gdwarf-5 -fdebug-types-section, sample.cpp, llvm-dwp"
  })
  void saysWhatTheWholeBuildSays(String compiler, String source, String packer) throws IOException {
    Tools.resource(source);
    Files.writeString(
        Tools.WORK.resolve("first.c"),
        "long first(long *p, int n) { long s = 0; while (n--) s += p[n]; return s; }");
    String build = compiler + " -O2 -w" + (source.endsWith("pp") ? " -std=c++17" : "");
    Tools.run(build + " -o whole first.c " + source);
    Tools.run(build + " -gsplit-dwarf -c -o first.o first.c");
    Tools.run(build + " -gsplit-dwarf -c -o second.o " + source);
    Tools.run(build + " -o split first.o second.o");
    Tools.run(packer + " -o split.dwp first.dwo second.dwo");
    Map<Long, MemorySegment> objects = new HashMap<>();
    for (String name : List.of("first.dwo", "second.dwo")) {
      SplitFile.idsIn(new ElfFile(contents(name))).forEach(id -> objects.put(id, contents(name)));
    }
    List<String> expected = describe(ObjectFile.open(contents("whole")));
    assertThat(expected).hasSizeGreaterThan(200);
    for (Source files :
        List.of(
            new Source(objects, Optional.empty()),
            new Source(Map.of(), Optional.of(contents("split.dwp"))))) {
      ObjectFile split = ObjectFile.open(contents("split"), null, null, files);
      List<String> found = describe(split);
      assertThat(found.size()).isEqualTo(expected.size());
      int exact = 0;
      for (int i = 0; i < found.size(); i++) {
        // gcc's DWARF 4 has some locations end two bytes earlier when it is split, as gdb shows
        // too.
        String allowed = Pattern.quote(expected.get(i));
        assertThat(found.get(i))
            .matches(
                packer.equals("dwp") ? allowed.replace("true", "\\E(true|false)\\Q") : allowed);
        exact += found.get(i).equals(expected.get(i)) ? 1 : 0;
      }
      assertThat(exact).isGreaterThan(found.size() * 9 / 10);
      assertThat(split.check()).isEmpty();
    }
    assertThat(ObjectFile.open(contents("split")).check())
        .containsExactly("the split DWARF in first.dwo and 1 more is not in the trace");

    var random = new Random(1);
    for (int round = 0; round < 50; round++) {
      MemorySegment damaged = contents("split.dwp");
      for (int i = 0; i < 20; i++) {
        damaged.set(
            ValueLayout.JAVA_BYTE, random.nextLong(damaged.byteSize()), (byte) random.nextInt());
      }
      ObjectFile file =
          ObjectFile.open(
              contents("split"), null, null, new Source(Map.of(), Optional.of(damaged)));
      assertThat(file.framesAt(file.symbolsNamed("main").getFirst().address())).isNotEmpty();
      assertThat(file.check()).hasSizeLessThan(5);
    }
  }

  @Test
  void miniDebugInfoNamesAStrippedProgram() throws IOException {
    Path whole = Sample.GCC_O0.path();
    Tools.run("objcopy --only-keep-debug " + whole + " mini");
    Tools.run("objcopy --strip-debug mini");
    Tools.run("xz -f mini");
    Tools.run("objcopy --strip-all --add-section .gnu_debugdata=mini.xz " + whole + " small");
    Symbol main = Sample.GCC_O0.open().symbolsNamed("main").getFirst();
    assertThat(ObjectFile.open(contents("small")).functionAt(main.address())).contains(main);

    Files.write(
        Tools.WORK.resolve("cut.xz"),
        contents("mini.xz").asSlice(0, 100).toArray(ValueLayout.JAVA_BYTE));
    Tools.run("objcopy --update-section .gnu_debugdata=cut.xz small");
    ObjectFile damaged = ObjectFile.open(contents("small"));
    assertThat(damaged.functionAt(main.address())).isEmpty();
    assertThat(damaged.problems())
        .singleElement()
        .asString()
        .startsWith(".gnu_debugdata: cannot be expanded");
  }

  private static MemorySegment contents(String name) {
    return Tools.contents(Tools.WORK.resolve(name));
  }

  /** For each address, its frames, and the name, type and kind of place of each variable. */
  private static List<String> describe(ObjectFile file) {
    List<String> lines = new ArrayList<>();
    for (Symbol function : file.symbols()) {
      for (long at = function.address();
          function.kind() == Symbol.Kind.FUNCTION && at < function.address() + function.size();
          at++) {
        var line = new StringBuilder(file.framesAt(at).toString());
        for (FunctionScope scope : file.scopesAt(at)) {
          for (Die variable : scope.die().children(Tag.FORMAL_PARAMETER)) {
            Attribute location = variable.own(At.LOCATION);
            Die type = variable.type();
            line.append(" ")
                .append(variable.name())
                .append(type == null ? "" : type.tag() + ":" + type.number(At.BYTE_SIZE, 0));
            line.append(location != null && AddressLists.expressionAt(location, at) != null);
          }
        }
        lines.add(line.toString());
      }
    }
    return lines;
  }
}
