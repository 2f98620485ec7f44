package dev.copal.system.gdb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.index.Recording;
import dev.copal.index.lookup.Tick;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Timed;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Packets that gdb does not send, and more positions than it would have time for. */
@Timeout(value = 1800, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ProtocolTest {
  private static final int RIP = 16;
  private static final int LARGEST_PACKET = 131_072;

  private final Subject family = Subject.family();
  private final Recording recording = family.recording();

  @Test
  void opensAtEveryKindOfTick() throws IOException {
    TreeSet<Long> times = new TreeSet<>();
    List<Timed> events = new ArrayList<>(recording.trace().history());
    recording
        .trace()
        .segments()
        .forEach(info -> events.addAll(recording.trace().syscalls(info.number())));
    events.forEach(event -> times.addAll(List.of(event.time(), event.time() + 1)));
    times.remove(recording.trace().endTime());
    try (Client client = new Client(family.server(null, null))) {
      for (long time : times) {
        assertThat(client.monitor("goto " + time)).isEmpty();
        while (!client.ask("vCont;c").startsWith("T00")) {
          assertThat(client.ask("qXfer:auxv:read::0,1000")).startsWith("l");
        }
        Tick tick = recording.tickAt(time);
        boolean starts =
            events.stream()
                .filter(event -> event.time() == time)
                .anyMatch(
                    e ->
                        e.change() instanceof Change.ThreadStart
                            || e.change() instanceof Change.Exec);
        assertThat(client.monitor("when"))
            .startsWith(
                "time %d, process %d, thread %d"
                    .formatted(starts ? time + 1 : time, tick.thread().pid(), tick.thread().tid()));
        if (!starts) {
          assertThat(client.register(RIP)).isEqualTo(tick.pc());
        }
      }
    }
    assertThatThrownBy(() -> family.server(1, null)).hasMessage("the trace has no process 1");
    int child = recording.processes().all().get(1).pid();
    assertThatThrownBy(() -> family.server(child, 5L)).hasMessageContaining("does not live");
  }

  @Test
  void continueFindsWhatAWalkFinds() throws IOException {
    Random random = new Random(1);
    var image = recording.processes().all().getFirst();
    List<Tick> walk = new ArrayList<>();
    for (long time = image.startTime() + 1; time < image.endTime(); time++) {
      Tick tick = recording.tickAt(time);
      if (!tick.byKernel() && tick.thread().pid() == image.pid()) {
        walk.add(tick);
      }
    }
    try (Client client = new Client(family.server(null, null))) {
      for (int round = 0; round < 200; round++) {
        int from = 1 + random.nextInt(walk.size() - 2);
        int target = random.nextInt(walk.size());
        long pc = walk.get(target).pc();
        client.monitor("goto " + walk.get(from).time());
        client.ask("vCont;c");
        client.ask("vCont;c");
        client.ask("QPassSignals:14");
        client.ask("Z0,%x,1".formatted(pc));
        List<Tick> ahead =
            target < from ? walk.subList(0, from).reversed() : walk.subList(from, walk.size());
        Tick expected = ahead.stream().filter(tick -> tick.pc() == pc).findFirst().orElseThrow();
        assertThat(client.ask(target < from ? "bc" : "vCont;c")).contains("swbreak");
        assertThat(client.monitor("when")).startsWith("time " + expected.time() + ",");
        client.ask("z0,%x,1".formatted(pc));
      }
    }
  }

  @Test
  void servesNoFileFromOutsideTheTrace() throws IOException {
    String outside = recording.trace().directory().resolve("copal-trace").toString();
    String program = recording.processes().all().getFirst().executable();
    try (Client client = new Client(family.server(null, null))) {
      for (String path : List.of(outside, program + "/../../../../../.." + outside, "")) {
        assertThat(client.ask("vFile:open:" + Client.hex(path) + ",0,0")).isEqualTo("F-1,2");
      }
      assertThat(client.ask("vFile:open:" + Client.hex(program) + ",2,0")).isEqualTo("F-1,1e");
      assertThat(client.ask("vFile:open:" + Client.hex(program) + ",0,0")).isEqualTo("F1");
      assertThat(client.ask("vFile:pread:1,3,1")).isEqualTo("F3;ELF");
    }
  }

  @Test
  void framing() throws IOException {
    try (Client client = new Client(family.server(null, null))) {
      assertThat(client.ask("x".repeat(LARGEST_PACKET))).isEmpty();
      assertThat(client.ask("x".repeat(LARGEST_PACKET + 1))).isEqualTo("E01");
      client.write("$qC#00noise$unfinished");
      assertThat(client.ask("qAttached")).isEqualTo("1");
      client.write("-");
      assertThat(client.reply()).isEqualTo("1");
      client.write("\3");
      assertThat(client.ask("vCont;c")).startsWith("T02");
      client.write(Client.framed("vCont;c") + "$m0,");
    }
  }

  /** {@code -Dgdb.packets=N} and {@code -Dgdb.seed=S} make a longer or another run. */
  @Test
  void survivesDamagedPackets() throws IOException {
    Random random = new Random(Long.getLong("gdb.seed", 1));
    String[] samples =
        """
        ? g p@ m@,@ M@,1:00 X@,@: G00 P1=00 HgT HcT Hg0 Hc-1 TT c s C05 S05 c@ bc bs bs vCont;c vCont;s:T;c vCont;s:T
        vCont;c:T vCont;r@,@:T;c vCont;C0b:T;c Z0,@,1 Z1,@,1 z0,@,1 Z2,@,@ Z3,@,8 Z4,@,@ z2,@,@
        Z0,@,1;X7,26000722011327 Z0,@,1;X3,210000 Z0,@,1;X5,2201220006X1,33 QPassSignals:e;@ qC
        qGetTLSAddr:T,@,@ qXfer:features:read:target.xml:@,@ qXfer:auxv:read::@,@ qXfer:threads:read::0,@
        qXfer:libraries-svr4:read::0,@ qXfer:siginfo:read::@,@ qXfer:exec-file:read::0,@ qRcmd,G qRcmd,G
        vFile:open:2f70726f632f312f6d617073,0,0 vFile:pread:1,@,@ vFile:fstat:@ vFile:close:@ vFile:readlink:2f
        """
            .split("\\s+", -1);
    for (int left = Integer.getInteger("gdb.packets", 2000); left > 0; ) {
      try (Client client = new Client(family.server(null, null))) {
        for (int i = 0; i < 200; i++, left--) {
          String packet = damaged(filled(samples[random.nextInt(samples.length)], random), random);
          assertThat(client.ask(packet).length()).as(packet).isLessThanOrEqualTo(LARGEST_PACKET);
        }
        assertThat(client.ask("?")).startsWith("T05");
      }
    }
  }

  private String filled(String sample, Random random) {
    long time = random.nextLong(1, recording.trace().endTime());
    var threads = recording.processes().threads();
    var thread = threads.get(random.nextInt(threads.size()));
    long[] numbers = {
      0,
      1,
      8,
      -1,
      Long.MAX_VALUE,
      Long.MIN_VALUE,
      Integer.MAX_VALUE,
      random.nextInt(200),
      random.nextLong(),
      recording.tickAt(time).pc(),
      recording.tickAt(time).pc(),
      0x7fff_ffff_e000L + random.nextInt(4096)
    };
    return Pattern.compile("@|(?<=[:cgT])T(?![A-Z])|(?<=,)G")
        .matcher(sample)
        .replaceAll(
            found ->
                switch (found.group()) {
                  case "T" -> "p%x.%x".formatted(thread.pid(), thread.tid());
                  case "G" -> Client.hex("goto " + time);
                  default -> Long.toHexString(numbers[random.nextInt(numbers.length)]);
                });
  }

  /** Keeps the framing whole, and makes no packet that ends the session. */
  private static String damaged(String packet, Random random) {
    StringBuilder changed = new StringBuilder(packet);
    while (random.nextInt(3) == 0 && changed.length() > 1) {
      int at = random.nextInt(1, changed.length());
      switch (random.nextInt(3)) {
        case 0 -> changed.setLength(at);
        case 1 -> changed.deleteCharAt(at);
        default -> changed.insert(at, (char) random.nextInt(256));
      }
    }
    return changed.toString().replaceAll("[$#]", "");
  }
}
