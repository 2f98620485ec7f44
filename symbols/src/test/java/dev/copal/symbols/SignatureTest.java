package dev.copal.symbols;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.symbols.types.Signature;
import dev.copal.symbols.types.Signature.Word;
import java.util.List;
import org.junit.jupiter.api.Test;

class SignatureTest {
  @Test
  void noKindOfFloatTakesAnIntegerRegister() {
    Tools.run("gcc -g -o signatures " + Tools.resource("signatures.c").getFileName());
    ObjectFile file = Tools.open(Tools.WORK.resolve("signatures"));
    Word first = new Word("first", 4, true, false);

    assertThat(signature(file, "takes").parameters())
        .containsExactly(first, new Word("second", 8, false, true));
    assertThat(signature(file, "gives")).isEqualTo(new Signature(List.of(first), null));
    assertThat(signature(file, "gives_in_memory")).isEqualTo(new Signature(List.of(), null));
  }

  private static Signature signature(ObjectFile file, String function) {
    return file.signatureAt(file.symbolsNamed(function).getFirst().address()).orElseThrow();
  }
}
