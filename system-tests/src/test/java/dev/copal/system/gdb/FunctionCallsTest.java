package dev.copal.system.gdb;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.debugger.gdb.protocol.RegisterFile;
import dev.copal.system.support.Scratch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FunctionCallsTest {
  private final Subject callee = Subject.callee();
  private final String toReady = "break " + callee.line("ready") + "\ncontinue\n";

  @Test
  void giveWhatTheyGiveInTheLiveProgram() throws Exception {
    String script =
        """
        print twice(21)                      => = 42
        print twice(1.25)                    => = 2.5
        print mix(1.5, 2, 3)                 => = 6.5
        print third(1)                       => = 0.33333333333333333
        print many(1, 2, 3, 4, 5, 6, 7, 8)   => = 891
        print moved(point, 2)                => x = 3, y = 5
        print last(widened(2))               => = 10
        print shape->area()                  => = 2.25
        print areaOf(square)                 => = 2.25
        print pointer(4)                     => = 8
        print joined("a#$", "b}*")           => "a#\\$\\+b}\\*"
        print depth(2000)                    => = 2000
        print bump() + bump() + counter      => = 20
        print square.grow(1).area()          => = 6.25
        """;
    List<String> replayed = Gdb.replay(callee, toReady + script);
    List<String> live = Gdb.live(callee, toReady + script);
    Gdb.assertSame(script, replayed.subList(2, replayed.size()), live.subList(2, live.size()));
  }

  @Test
  void printAndChangeNothingWhereverTheyAreMade() throws Exception {
    Gdb.replay(
        callee,
        toReady
            + """
            set $ready = $copal_time
            call bump()                 => = 6
            print counter               => = 5
            call fill(&local)
            info locals                 => local = 9\\n
            call dump(v)                => ^item 3\\nitem 4\\nitem 5\\ndone .x1b\\[2J\\n$
            set $bumped = bump()
            print $bumped + counter     => = 11
            set var counter = bump()    => Cannot access memory
            print $rax = bump()         => a recording cannot be changed.*copal what-if
            print counter               => = 5
            thread 2                    => read
            print own()                 => = 7
            thread 1
            print own()                 => = 1
            print $copal_time - $ready  => = 0
            continue                    => SIGSEGV.*// crash
            print bump()                => = 7
            up
            print shape->area()         => = 2.25
            frame                       => #1 .*main
            reverse-continue            => // ready
            reverse-next
            print greeting("you")       => hello you
            interpreter-exec mi "-data-evaluate-expression bump()" => error.*only print, call
            monitor calls anywhere
            break bump if twice(counter) == 10
            continue                    => // ready
            continue                    => Breakpoint 2, bump
            """);
  }

  @Test
  void areStoppedAndCannotReachTheWorld() throws Exception {
    Path file = Files.writeString(Scratch.directory("calls").resolve("kept"), "kept");
    Process bystander = new ProcessBuilder("sleep", "180").start();
    try {
      Gdb.replay(
          callee,
          toReady
              + """
              set $ready = $copal_time
              print crash(0)      => ^before\\ncopal: the call was stopped in crash at callee.cpp:\\d+: it gets SIGSEGV
              call raises()       => terminate called.*it sends itself SIGABRT
              call (void) exit(3) => it exits with status 3 && !pending
              call lock()         => it waits for a lock
              call spin()         => it has reached its limit
              print spoil("%s")   => it asks the kernel for openat
              print signals(%d)   => it asks the kernel for kill
              backtrace           => ^#0  main && !#1
              print $copal_time - $ready + counter => = 5
              next                => return crash
              """
                  .formatted(file, bystander.pid()));
      assertThat(file).hasContent("kept");
      assertThat(bystander.isAlive()).isTrue();
    } finally {
      bystander.destroyForcibly();
    }
  }

  @Test
  void workInAGdbWithoutHooks() throws Exception {
    Gdb.serving(
        callee.server(null, null),
        address ->
            Gdb.run(
                List.of("-ex", "target remote " + address),
                toReady
                    + """
                                print bump()            => = 6 && !copal
                                print counter           => = 5
                                call fill(&local)
                    print local             => = 9\\n
                    print joined("a", "b")  => monitor calls end.*"a\\+b"
                                monitor calls end
                                print crash(0)          => it gets SIGSEGV
                                backtrace               => ^#0  main && !#1
                                next                    => return crash
                    """));
  }

  @Test
  void areInterrupted() throws Exception {
    int pid = callee.recording().threadAt(1).pid();
    long spin = callee.program().symbols().addressOfSymbol("spin", pid, pid);
    try (Client client = new Client(callee.server(null, callee.recording().trace().endTime()))) {
      long pc = client.register(RegisterFile.RIP);
      long returnAddress = (client.register(RegisterFile.RSP) & -16) - 129;
      long stack = returnAddress - 23;
      assertThat(
              List.of(
                  client.ask("M%x,1:cc".formatted(returnAddress)),
                  client.ask("M%x,8:%016x".formatted(stack, Long.reverseBytes(returnAddress))),
                  client.ask("P7=%016x".formatted(Long.reverseBytes(stack))),
                  client.ask("P10=%016x".formatted(Long.reverseBytes(spin)))))
          .containsOnly("OK");
      client.write("\3");
      assertThat(client.ask("c")).startsWith("T00");
      assertThat(client.console).contains("in spin", "it was interrupted");
      assertThat(client.register(RegisterFile.RIP)).isEqualTo(pc);
    }
  }
}
