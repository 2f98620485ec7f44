package dev.copal.system.commands;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class VerifyCommandTest {
  @Test
  void aDamagedIndexFailsUntilItIsRebuilt() throws IOException {
    Path trace = Recording.of(Path.of("/bin/true")).trace();
    Copal.run("index", trace).succeeded();
    Path tables = trace.resolve("index/00000000.arrows");
    byte[] bytes = Files.readAllBytes(tables);
    bytes[bytes.length / 2] ^= 1;
    Files.write(tables, bytes);

    Outcome damaged = Copal.run("verify", trace);
    assertThat(damaged.status()).isEqualTo(1);
    assertThat(damaged.err()).startsWith("copal: " + tables + " is damaged").hasLineCount(1);

    Copal.run("index", trace).succeeded();
    assertThat(Copal.run("verify", trace).succeeded()).startsWith("ok: ").doesNotContain("index");
  }
}
