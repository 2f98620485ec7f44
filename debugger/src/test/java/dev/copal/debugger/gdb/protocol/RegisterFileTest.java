package dev.copal.debugger.gdb.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.index.lookup.ThreadState;
import dev.copal.trace.model.Register;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The registers that only a host with AVX-512 could record. */
class RegisterFileTest {
  private final RegisterFile file = new RegisterFile(64);
  private final ThreadState state =
      new ThreadState(0, new Random(1).longs(Register.SLOTS).toArray());

  @Test
  void gdbsPartsMakeUpEachWholeRegister() {
    for (int i = 0; i < 32; i++) {
      assertThat(served("xmm" + i) + served("ymm" + i + "h") + served("zmm" + i + "h"))
          .isEqualTo(recorded("zmm" + i));
      assertThat(served("k" + i % 8)).isEqualTo(recorded("k" + i % 8));
    }
  }

  private String served(String name) {
    List<String> names =
        Pattern.compile("<reg name=\"(\\w+)\"")
            .matcher(file.description())
            .results()
            .map(m -> m.group(1))
            .toList();
    return file.one(names.indexOf(name), state, 0);
  }

  private String recorded(String name) {
    return HexFormat.of().formatHex(Register.named(name).bytes(state.slots()));
  }
}
