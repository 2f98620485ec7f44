package dev.copal.cli.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class WindowOptionsTest {
  @Test
  void sizesAreDecimalUnlessTheySayOtherwise() {
    Map.of("500M", 500_000_000L, "1.5gb", 1_500_000_000L, "64MiB", 64L << 20, "250000", 250_000L)
        .forEach((text, bytes) -> assertThat(new Quantities.Size().convert(text)).isEqualTo(bytes));
  }

  @Test
  void colonsInNamesAreNoCounts() {
    Map.of(
            "a::b",
            "call 1 of a::b",
            "a::b:12",
            "call 12 of a::b",
            "f[abi:cxx11]:2k",
            "call 2000 of f[abi:cxx11]")
        .forEach(
            (text, opened) ->
                assertThat(parse("--from=" + text).bounds(_ -> 0, "", null).extent().opened())
                    .isEqualTo(opened));
  }

  @Test
  void badValuesAreNamed() {
    Map.of(
            "--keep-last=lots", "'lots' is not a size",
            "--keep-last=-5M", "'-5M' is not a size",
            "--keep-last=99999999999T", "is not a size",
            "--max-size=0", "'0' is too small",
            "--max-instructions=0", "'0' is not a count",
            "--from=f:x", "'x' is not a count",
            "--until=f:2", "not the name of a function",
            "--from-signal=USR3", "'USR3' is not a signal",
            "--from-signal=9", "SIGKILL cannot",
            "--max-size=1M --keep-last=1M", "cannot be combined")
        .forEach(
            (options, message) ->
                assertThatThrownBy(() -> parse(options)).hasMessageContaining(message));
  }

  private static WindowOptions parse(String options) {
    WindowOptions parsed = CommandLine.populateCommand(new WindowOptions(), options.split(" "));
    try {
      parsed.check();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return parsed;
  }
}
