package dev.copal.cli;

import dev.copal.symbols.elf.SymbolNames;
import java.util.List;

/** Runs a command for {@link Training}, after the code that its small C program would not reach. */
public final class Rehearsal {
  /** A C++ template, an operator, and both manglings of Rust. */
  private static final List<String> SYMBOLS =
      List.of(
          "_ZNSt6vectorIiSaIiEE17_M_realloc_insertIJRKiEEEvN9__gnu_cxx17__normal_iteratorIPiS1_EEDpOT_",
          "_ZNKSt4lessIiEclERKiS2_.isra.0",
          "_ZN4core3fmt5write17h0123456789abcdefE",
          "_RNvCs1234_7mycrate3foo");

  private Rehearsal() {}

  public static void main(String[] arguments) {
    for (String symbol : SYMBOLS) {
      var _ = SymbolNames.plain(symbol);
    }
    Main.main(arguments);
  }
}
