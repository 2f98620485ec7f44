package dev.copal.x86;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.x86.ir.IrPrinter;
import dev.copal.x86.ir.Lifted;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Each row of the files is an instruction's bytes and text, with its IR indented below. To add one,
 * write its bytes on a line, run with {@code -Dapprove=true}, and check the result by the manual.
 */
class LifterTest {
  private static final long PC = 0x401000;

  @ParameterizedTest(name = "{0}")
  @CsvSource({"integer.txt, 32", "control.txt, 32", "vector.txt, 32", "avx512.txt, 64"})
  void liftsAsApproved(String name, int vectorBytes) throws IOException {
    Path file = Path.of("src/test/resources/lifted", name);
    Lifter lifter = new Lifter(vectorBytes, true);
    StringBuilder text = new StringBuilder();
    for (String line : Files.readAllLines(file)) {
      if (line.isEmpty() || line.startsWith("#")) {
        text.append(line).append('\n');
      } else if (!line.startsWith(" ")) {
        String hex = line.split(" ", 2)[0];
        Lifted lifted = lifter.lift(HexFormat.of().parseHex(hex), 0, PC);
        text.append(hex).append("  ").append(Disassembler.text(lifted.decoded())).append('\n');
        IrPrinter.lines(lifted).forEach(ir -> text.append("    ").append(ir).append('\n'));
      }
    }
    if (Boolean.getBoolean("approve")) {
      Files.writeString(file, text);
    }
    assertThat(file).hasContent(text.toString());
  }

  @Test
  void waitsForTheRestOfAnInstruction() {
    assertThat(new Lifter(32, true).lift(HexFormat.of().parseHex("90b80102"), 1, PC)).isNull();
  }

  @ParameterizedTest
  @CsvSource({"0fb207", "0fb407", "0fb507"})
  void aFarPointerIsWideOnlyWhereTheCpuHasSuch(String narrow) {
    HexFormat hex = HexFormat.of();
    Lifter intel = new Lifter(32, true, true);
    Lifter amd = new Lifter(32, false, true);
    assertThat(IrPrinter.lines(amd.lift(hex.parseHex("48" + narrow), 0, PC)))
        .isEqualTo(IrPrinter.lines(intel.lift(hex.parseHex(narrow), 0, PC)))
        .isNotEqualTo(IrPrinter.lines(intel.lift(hex.parseHex("48" + narrow), 0, PC)));
  }

  @Test
  void leavesResultsToTheCpuWhenAsked() {
    Lifted add = new Lifter(32, false).lift(HexFormat.of().parseHex("4801d8"), 0, PC);
    assertThat(IrPrinter.lines(add))
        .containsExactly("rax = cpu(rax)", "flags{0x8d5} = cpu(rflags)");
  }
}
