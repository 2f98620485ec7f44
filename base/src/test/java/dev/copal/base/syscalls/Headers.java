package dev.copal.base.syscalls;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;

/** Asks the C compiler for the values of expressions over the kernel's headers. */
final class Headers {
  private static final String INCLUDED =
      """
      asm/unistd.h asm/errno.h asm/ioctls.h asm/termbits.h asm/termios.h asm/stat.h asm/statfs.h
      asm/prctl.h asm/ptrace.h asm/ldt.h asm/signal.h asm/siginfo.h asm/socket.h linux/time.h
      linux/aio_abi.h linux/bpf.h linux/capability.h linux/dqblk_xfs.h linux/eventpoll.h
      linux/fcntl.h linux/fiemap.h linux/filter.h linux/fs.h linux/futex.h linux/hdreg.h linux/in.h
      linux/kd.h linux/keyctl.h linux/loop.h linux/mqueue.h linux/msg.h linux/nsfs.h
      linux/perf_event.h linux/poll.h linux/prctl.h linux/ptrace.h linux/quota.h linux/random.h
      linux/resource.h linux/rtc.h linux/sched.h linux/seccomp.h linux/sem.h linux/serial.h
      linux/shm.h linux/sockios.h linux/stat.h linux/sysinfo.h linux/tcp.h linux/timerfd.h
      linux/times.h linux/timex.h linux/uio.h linux/userfaultfd.h linux/utsname.h linux/vt.h
      linux/wait.h
      """;

  /** These need the C library's types, which clash with the kernel's. */
  private static final String INCLUDED_WITH_LIBRARY =
      """
      sys/socket.h sys/user.h fcntl.h linux/ioctl.h linux/if.h linux/if_arp.h linux/if_tun.h
      linux/ethtool.h
      """;

  private static final Pattern VALUE =
      Pattern.compile("value(\\d+):\\s+\\.(quad|zero)\\s+(-?\\d+)");
  private static final Pattern ERROR = Pattern.compile("(?m)^expression:(\\d+):");

  private Headers() {}

  /** Leaves out the expressions that these headers do not define. */
  static Map<String, Long> evaluate(Collection<String> expressions)
      throws IOException, InterruptedException {
    Map<String, Long> values = evaluate(INCLUDED_WITH_LIBRARY, expressions);
    values.putAll(evaluate(INCLUDED, expressions));
    return values;
  }

  private static Map<String, Long> evaluate(String headers, Collection<String> expressions)
      throws IOException, InterruptedException {
    List<String> known = new ArrayList<>(expressions);
    for (Matcher error = ERROR.matcher(compile(headers, known)); error.find(); ) {
      known.set(Integer.parseInt(error.group(1)) - 1, "");
    }
    known.removeIf(String::isEmpty);
    String assembly = compile(headers, known);
    assertThat(assembly).doesNotContain("error:");
    Map<String, Long> values = new HashMap<>();
    for (Matcher value = VALUE.matcher(assembly); value.find(); ) {
      long number = value.group(2).equals("zero") ? 0 : Long.parseLong(value.group(3));
      values.put(known.get(Integer.parseInt(value.group(1))), number);
    }
    return values;
  }

  private static String compile(String headers, List<String> expressions)
      throws IOException, InterruptedException {
    StringBuilder source = new StringBuilder("#define _GNU_SOURCE\n#include <stddef.h>\n");
    headers
        .lines()
        .flatMap(line -> Stream.of(line.split(" ", -1)))
        .forEach(header -> source.append("#include <").append(header).append(">\n"));
    source.append("#line 1 \"expression\"\n");
    for (int i = 0; i < expressions.size(); i++) {
      source.append("long value%d = %s;\n".formatted(i, expressions.get(i)));
    }
    Process gcc;
    try {
      gcc =
          new ProcessBuilder("gcc", "-w", "-ftrack-macro-expansion=0", "-S", "-o-", "-xc", "-")
              .redirectErrorStream(true)
              .start();
    } catch (IOException e) {
      Assumptions.assumeTrue("true".equals(System.getenv("CI")), "gcc is not installed");
      throw e;
    }
    try (var input = gcc.getOutputStream()) {
      input.write(source.toString().getBytes(StandardCharsets.UTF_8));
    }
    String output = new String(gcc.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    gcc.waitFor();
    return output;
  }
}
