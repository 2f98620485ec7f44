package dev.copal.system.commands;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class LiftCommandTest {
  @Test
  void showsGivenBytes() {
    assertThat(Copal.run("lift", "--bytes", "01 47 08 c3").succeeded())
        .contains("0x401000  add [rdi+8], eax", "store4 [rdi + 0x8] = (t0 + rax)", "[log_pointer]");
    assertThat(Copal.run("lift", "--bytes", "4")).extracting(Outcome::status).isEqualTo(2);
  }

  @Test
  void showsEachProgramThatRanAnAddress() throws IOException {
    Path first = exitWith(3);
    Path second = exitWith(4);
    Recording recording = Recording.of(Path.of("/bin/sh"), "-c", first + "; " + second);
    String pc =
        recording.query("SELECT min(pc) FROM instructions WHERE module = 'exit'").getFirst();
    assertThat(Copal.run("lift", recording.trace(), pc).succeeded())
        .containsSubsequence("In " + first, "mov edi, 3", "In " + second, "mov edi, 4");
  }

  private static Path exitWith(int status) throws IOException {
    String code =
        ".globl _start\n_start: mov $%d, %%edi; mov $60, %%eax; syscall\n".formatted(status);
    Path source = Files.writeString(Scratch.directory("lift").resolve("exit.s"), code);
    return Guests.compile(source, "-static", "-nostdlib");
  }

  @Test
  void showsAnAddressOfATrace() {
    Recording recording = Recording.ofGuest("guests/red_zone.c");
    String pc =
        recording
            .query("SELECT min(pc) FROM instructions WHERE instruction = 'syscall'")
            .getFirst();

    assertThat(Copal.run("lift", recording.trace(), pc).succeeded()).contains("r11 = cpu(r11)");
    assertThat(Copal.run("lift", recording.trace(), "0x10"))
        .isEqualTo(new Outcome(1, "", "copal: no instruction ran at 0x10\n"));
  }
}
