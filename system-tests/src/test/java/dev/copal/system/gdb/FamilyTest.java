package dev.copal.system.gdb;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.index.lookup.ProcessImage;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Threads, processes and exec. */
class FamilyTest {
  private final Subject family = Subject.family();

  @Test
  void threadsTakeTurns() throws Exception {
    Gdb.replay(
        family,
        """
        break take
        continue                => who=0
        set $zero = $_thread
        continue                => who=1
        set $one = $_thread
        continue                => who=0
        thread apply $one $zero print own => = 2.*= 1
        delete
        thread 1
        info threads
        reverse-stepi           => !SIGTRAP
        print $_thread          => = 1
        print turns             => = [012]
        tbreak take if turns == 2
        continue                => who=0
        thread $one
        tbreak take thread $one
        continue                => who=1
        print turns             => = 3
        finish
        next
        next
        next                    => take\\(who\\)
        print turns             => = 5
        reverse-next            => // await
        print turns             => = 4
        tbreak take
        reverse-continue        => who=1
        print turns             => = 3
        print $_thread == $one  => = 1
        break take
        set scheduler-locking on
        reverse-continue        => who=1
        continue                => who=1
        print turns             => = 3
        continue                => who=1
        continue                => This thread ends here
        set scheduler-locking off
        reverse-continue        => who=1
        reverse-continue        => who=0
        delete
        watch turns
        reverse-continue        => Old value = 4.*New value = 3.*who=1
        """);
  }

  /** gdb steps over a breakpoint in one thread alone, but the others ran while its call blocked. */
  @Test
  void noHitIsLostWhileAThreadStepsOverABreakpoint() throws Exception {
    Gdb.replay(
        family,
        """
        break *blocking
        break take
        ignore 1 100
        ignore 2 100
        break %s
        continue                => // joined
        info breakpoints 1      => hit 6 times
        info breakpoints 2      => hit 6 times
        break *(blocking + 2)
        ignore 4 100
        delete 1
        tbreak main
        reverse-continue        => main
        info breakpoints 2      => hit 12 times
        info breakpoints 4      => hit 6 times
        """
            .replace("(blocking + 2)", "((char *) &blocking + 2)")
            .formatted(family.line("joined")));
  }

  @Test
  void followsExecAndJumpsBetweenPrograms() throws Exception {
    List<ProcessImage> images = family.recording().processes().all();
    int child = images.get(1).pid();
    Gdb.replay(
        family.server(child, null),
        """
        monitor when            => time %d, process %d,
        break again
        continue                => argc=2
        set $child = $copal_time
        continue                => exits here with status 3
        break take
        goto-time 0             => process %d,
        continue                => who=0
        set $thread = $copal_time
        continue                => who=1
        goto-time $thread       => who=0
        disable 2
        continue                => executing new program.*argc=3
        reverse-continue        => started here, by an exec.*No more reverse-execution history
        goto-time $child        => process %2$d,.*argc=2
        backtrace               => main \\(argc=2
        enable 2
        goto-time $thread       => who=0
        continue                => who=1
        """
            .formatted(firstInstruction(images.get(2)), child, images.getFirst().pid()));
    assertThat(images).hasSize(4);
  }

  private long firstInstruction(ProcessImage image) {
    long time = image.startTime() + 1;
    while (family.recording().threadAt(time).pid() != image.pid()) {
      time++;
    }
    return time;
  }
}
