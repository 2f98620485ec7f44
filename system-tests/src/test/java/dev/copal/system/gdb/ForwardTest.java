package dev.copal.system.gdb;

import org.junit.jupiter.api.Test;

/** Forward, gdb prints what it prints for the live program. */
class ForwardTest {
  @Test
  void printsTheSameAsLive() throws Exception {
    Subject tour = Subject.tour();
    String script =
        """
        break main
        continue                => Breakpoint 1, main
        step                    => square \\(x=3\\)
        backtrace
        finish                  => Value returned is .* = 9
        next
        stepi
        break factorial if n == 2
        continue                => n=2
        backtrace
        up
        finish                  => = 6
        tbreak half
        continue
        finish                  => = 2.5
        until %s
        next
        until                   => // read
        rwatch seen
        awatch own
        continue                => Value = 7
        continue                => Value = 5
        continue                => New value = 14
        delete
        watch page[4321]
        continue                => New value = 9
        delete
        hbreak *loaded
        continue
        print $xmm3
        print $ymm3.v4_int64[1]
        info registers st0 st1 st2 fctrl fstat ftag mxcsr cs ss
        nexti 2
        info registers st0 st1 fstat ftag eflags
        print $xmm3.v4_int32    => 2, 4, 6, 8
        delete
        break handler
        continue                => SIGUSR1
        print $_siginfo.si_signo
        continue                => number=10
        backtrace               => signal handler called
        continue                => number=14 && !SIGALRM
        continue                => SIG37
        stepi
        delete
        break bump
        continue                => bump \\(by=3\\)
        next
        print bumps             => 43
        print own               => 14
        print (int) errno
        info sharedlibrary      => plugin
        delete
        tbreak %s
        continue
        info sharedlibrary      => !plugin
        next
        info locals
        break square if x == -7 || (x > 140 && x %% 45 == 0)
        break square if (unsigned) x >> 3 == 10 && (x & 7) == 5 && ~x * 2 < total
        continue                => x=-7
        continue                => x=85
        break *($pc + 3)
        tbreak *($pc + 6)
        continue
        continue
        delete
        continue                => SIGSEGV
        print $_siginfo._sifields._sigfault.si_addr
        backtrace
        """
            .formatted(tour.line("loop"), tour.line("spin"));
    Gdb.assertSame(script, Gdb.replay(tour, script), Gdb.live(tour, script));
  }
}
