package dev.copal.system.traces;

import static dev.copal.system.traces.Fixtures.FORMAT_2;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Traces of format version 2 must open for ever, and the light ones must expand. */
class FormatTwoTest {
  @ParameterizedTest
  @FieldSource("dev.copal.system.traces.Fixtures#NAMES")
  void givesTheSameAnswers(String name) throws IOException, SQLException {
    Fixtures.assertSameAnswers(Fixtures.copyOf(FORMAT_2.resolve(name)), FORMAT_2, name);
  }

  /** The questions leave out the flags, since CPUs differ in those that are undefined. */
  @ParameterizedTest
  @FieldSource("dev.copal.system.traces.Fixtures#LIGHT_NAMES")
  void expandsToTheSameAnswers(String name) throws IOException, SQLException {
    Path expanded = Scratch.directory("expanded").resolve("trace");
    Copal.run("expand", Fixtures.copyOf(FORMAT_2.resolve(name)), "-o", expanded).succeeded();
    Fixtures.assertSameAnswers(expanded, FORMAT_2, name);
  }
}
