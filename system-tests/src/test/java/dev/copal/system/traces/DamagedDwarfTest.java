package dev.copal.system.traces;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class DamagedDwarfTest {
  @Test
  void infoNamesTheFileInOneLine() throws IOException {
    Path directory = Scratch.directory("dwarf");
    Path program =
        Guests.compile(Files.writeString(directory.resolve("p.c"), "int main() {}\n"), "-static");
    Path noise = Files.writeString(directory.resolve("noise"), "no line table");
    String update = "--update-section=.debug_line=" + noise;
    Outcome.of(List.of(Tools.require("objcopy"), update, program.toString())).succeeded();
    Path trace = directory.resolve("t");
    Copal.run("record", "--no-index", "-o", trace, program).succeeded();

    assertThat(Copal.run("info", trace).succeeded().lines())
        .filteredOn(line -> line.startsWith("warning"))
        .singleElement()
        .asString()
        .contains(program + " may lack names, lines or variables: .debug_line: ");
  }
}
