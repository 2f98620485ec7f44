package dev.copal.symbols;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.symbols.elf.DebugFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Debug information that was moved out of the program, shared or compressed says the same. */
class DebugFilesTest {
  private static List<Object> answers(ObjectFile file) {
    List<Object> answers = new ArrayList<>();
    file.forEachLine(
        row -> {
          answers.add(file.framesAt(row.address()));
          answers.add(file.localsAt(row.address(), 0, new DamageTest.Noise()));
        });
    return answers;
  }

  private static Path split(Sample sample, String name) {
    sample.path();
    Tools.run("objcopy --only-keep-debug " + sample + " " + name + ".debug");
    Tools.run("objcopy --strip-all --add-gnu-debuglink=" + name + ".debug " + sample + " " + name);
    return Tools.WORK.resolve(name);
  }

  @Test
  void aDebugLinkCountsOnlyWithItsChecksum() throws IOException {
    Path program = split(Sample.GCC_O2, "linked");
    Path hidden = Files.createDirectories(Tools.WORK.resolve(".debug")).resolve("linked.debug");
    Files.move(Tools.WORK.resolve("linked.debug"), hidden);
    assertThat(answers(Tools.open(program))).isNotEmpty().isEqualTo(answers(Sample.GCC_O2.open()));

    Files.write(hidden, new byte[1], java.nio.file.StandardOpenOption.APPEND);
    assertThat(DebugFiles.find(program, Tools.contents(program)).debug()).isEmpty();
  }

  @Test
  void aBuildIdFindsItsFile(@TempDir Path root) throws IOException {
    Path program = split(Sample.GCC_O0, "identified");
    String id =
        Tools.run("readelf -n GCC_O0").stream()
            .filter(line -> line.contains("Build ID: "))
            .map(line -> line.replaceFirst(".*: ", ""))
            .findFirst()
            .orElseThrow();
    Path place =
        Files.createDirectories(root.resolve(".build-id/" + id.substring(0, 2)))
            .resolve(id.substring(2) + ".debug");
    Files.move(Tools.WORK.resolve("identified.debug"), place);
    assertThat(DebugFiles.find(program, Tools.contents(program), root).debug()).hasValue(place);
  }

  @Test
  void theDebugFileOfAnotherBuildIsRefused() {
    Path program = split(Sample.GCC_O0, "stale");
    ObjectFile file =
        ObjectFile.open(Tools.contents(program), Tools.contents(Sample.GCC_O2.path()), null);
    assertThat(answers(file)).isEmpty();
    assertThat(file.problems()).containsExactly("the debug file is from another build");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "--dwarf-5"})
  void dwzSharesEntriesWithoutChangingThem(String option) throws IOException {
    String name = "dwz" + option;
    Path first = Files.copy(Sample.GXX_O2.path(), Tools.WORK.resolve(name + "1"));
    Files.copy(Sample.GXX_O0.path(), Tools.WORK.resolve(name + "2"));
    Tools.run("dwz %s -m %s.common %2$s1 %2$s2".formatted(option, name));
    assertThat(DebugFiles.find(first, Tools.contents(first)).supplementary()).isPresent();
    assertThat(answers(Tools.open(first))).isEqualTo(answers(Sample.GXX_O2.open()));

    ObjectFile alone = ObjectFile.open(Tools.contents(first));
    assertThat(answers(alone)).isNotEmpty();
    assertThat(alone.problems()).singleElement().asString().contains("supplementary");
  }

  @Test
  void zstdSectionsAreExpanded() {
    List<Object> expected = answers(Sample.GCC_O0.open());
    Tools.run("objcopy --compress-debug-sections=zstd GCC_O0 zstd");
    assertThat(Tools.run("readelf -t zstd")).anyMatch(line -> line.contains("ZSTD"));
    assertThat(answers(Tools.open(Tools.WORK.resolve("zstd")))).isEqualTo(expected);
  }
}
