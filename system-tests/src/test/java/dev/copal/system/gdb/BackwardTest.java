package dev.copal.system.gdb;

import dev.copal.base.Progress;
import dev.copal.debugger.gdb.GdbServer;
import dev.copal.program.Program;
import dev.copal.rerun.diverge.SandboxDiversion;
import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Scratch;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;

/** What gdb's own tests of reverse execution cover. */
class BackwardTest {
  private final Subject tour = Subject.tour();

  @Test
  void printsTheSameAsGdbsOwnRecording() throws Exception {
    String script =
        """
        tbreak main
        continue
        RECORD
        tbreak %s
        continue
        reverse-next            => i < 3
        reverse-next
        reverse-next
        reverse-step
        reverse-step
        reverse-step
        reverse-step
        reverse-step
        backtrace
        break factorial
        reverse-continue        => n=1
        reverse-continue        => n=2
        continue                => n=1
        delete
        reverse-finish          => n=2
        break factorial if n == 4
        reverse-continue        => n=4
        delete
        advance half
        finish
        set exec-direction reverse
        step
        step
        until
        advance square          => square \\(x=3\\)
        set exec-direction forward
        set $first = $pc
        stepi
        break *$pc
        break *$first
        finish
        reverse-continue        => Breakpoint 5,
        reverse-continue        => Breakpoint 6,
        continue                => Breakpoint 5,
        reverse-stepi           => Breakpoint 6,
        reverse-nexti 2
        print $rdi
        """
            .formatted(tour.line("read"));
    // gdb 13 cannot write the xsave area of a CPU with AMX. Given a description, it leaves that
    // alone.
    String described = "set tdesc filename " + Guests.RESOURCES.resolve("gdb/plain-x86-64.xml");
    Gdb.assertSame(
        script,
        Gdb.replay(tour, script.replace("RECORD", "echo")),
        Gdb.live(tour, script.replace("RECORD", "record full"), "-ex", described));
  }

  @Test
  void vectorAndX87Registers() throws Exception {
    Gdb.replay(
        tour,
        """
        tbreak *added
        continue
        print $xmm3.v4_int32    => 2, 4, 6, 8
        print/x $ftag           => 0xffff
        reverse-stepi
        print $st0              => 4.14159
        reverse-nexti 3
        print $xmm3.v4_int32    => 1, 2, 3, 4
        print $st1              => 3.14159
        print/x $ftag           => 0x7ff
        """);
  }

  /** Any trace can claim the wider registers, which are then zero above what its CPU had. */
  @Test
  void gdbAcceptsTheRegistersOfAvx512() throws Exception {
    Path trace = Scratch.directory("wide").resolve("trace");
    Outcome.of(
            List.of("cp", "-r", tour.recording().trace().directory().toString(), trace.toString()))
        .succeeded();
    Path manifest = trace.resolve("copal-trace");
    String body =
        Files.readString(manifest)
            .replaceAll("vector_bytes=\\d+", "vector_bytes=64")
            .replaceAll("crc32c=.*\n", "");
    CRC32C checksum = new CRC32C();
    checksum.update(body.getBytes(StandardCharsets.UTF_8));
    Files.writeString(manifest, body + "crc32c=%08x\n".formatted(checksum.getValue()));
    Gdb.replay(
        new GdbServer(
            Program.open(trace, Progress.NONE), SandboxDiversion::new, null, null, _ -> {}),
        """
        tbreak *added
        continue
        print $zmm3.v16_int32   => 2, 4, 6, 8,
        print $zmm31.v8_int64   => = \\{-?\\d+,
        print $k7               => = \\d+
        print $copal_time > 999 => = 1
        """);
  }

  @Test
  void watchpointsOfAnySizeAndNumber() throws Exception {
    Gdb.replay(
        tour,
        """
        tbreak %s
        continue
        watch input             => Hardware
        watch page              => Hardware
        watch pair.first        => Hardware
        watch pair.second       => Hardware
        rwatch seen             => Hardware
        awatch own              => Hardware
        watch total             => Hardware
        reverse-continue        => Old value = "kernel.*New value = "\\\\000
        x/i $pc                 => syscall
        reverse-continue        => pair.first.*Old value = -1.*New value = 0
        reverse-continue        => pair.second.*Old value = -1.*New value = 0
        reverse-continue        => watchpoint 3: page
        reverse-continue        => own.*Old value = 14.*New value = 5
        reverse-continue        => own.*Value = 5
        reverse-continue        => seen.*Value = 7
        reverse-continue        => total.*Old value = 38.*New value = 34
        continue                => total.*Old value = 34.*New value = 38
        delete 3 6 7
        continue                => pair.first
        continue                => pair.second
        continue                => New value = "kernel
        delete 2 4 5
        set $later = $copal_time
        reverse-continue        => New value = 34
        reverse-continue        => New value = 33
        goto-time $later        => Old value = 33.*New value = 38
        print $copal_time - $later => = 0
        continue                => SIGUSR1
        """
            .formatted(tour.line("signals")));
  }

  @Test
  void signalsLibrariesAndBothEnds() throws Exception {
    Gdb.replay(
        tour,
        """
        reverse-continue        => No more reverse-execution history
        break *$pc
        reverse-stepi           => No more reverse-execution history
        stepi
        print $copal_time       => = 2
        delete
        handle SIGUSR1 SIG37 nostop noprint
        continue                => SIGSEGV.*// crash
        set $crash = $copal_time
        break *$pc
        continue                => killed here by signal 11.*No more reverse-execution history
        continue                => No more reverse-execution history
        reverse-stepi
        continue                => Breakpoint 2,
        continue                => SIGSEGV
        delete
        print total = 1         => Cannot access memory
        print $rax = 1          => a recording cannot be changed
        print square(2)         => = 4
        break square if x == -149
        reverse-continue        => x=-149
        delete
        break bump
        reverse-continue        => bump \\(by=3\\)
        set $inside = $copal_time
        print bumps             => Cannot find thread-local storage
        handle SIGUSR1 SIG37 stop print
        reverse-continue        => SIG37
        info sharedlibrary      => libc && !plugin
        print handled           => = 24
        break handler
        reverse-continue        => number=14
        reverse-continue        => number=10
        reverse-continue        => SIGUSR1
        continue                => number=10
        goto-time $inside       => bump \\(by=3\\)
        info sharedlibrary      => plugin
        goto-time 3
        info sharedlibrary      => !libc
        goto-time $crash        => at SIGSEGV.*// crash
        info sharedlibrary      => libc && !plugin
        goto-time -1            => outside the trace
        monitor when            => at SIGSEGV
        continue                => Program received signal SIGSEGV
        """);
  }
}
