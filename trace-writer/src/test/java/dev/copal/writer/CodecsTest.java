package dev.copal.writer;

import static dev.copal.writer.Samples.bytes;
import static dev.copal.writer.Samples.number;
import static dev.copal.writer.Samples.registers;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timed;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.store.ByteReader;
import dev.copal.trace.store.ByteWriter;
import dev.copal.trace.store.ChangeCodec;
import dev.copal.trace.store.Trace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is written is read back. */
class CodecsTest {
  private final Random random = new Random(1);

  @Test
  void bytesRoundTrip() {
    for (int i = 0; i < 2000; i++) {
      long value = i < 2 ? Long.MAX_VALUE + i : number(random);
      byte[] blob = bytes(random);
      String text = text();
      ByteWriter out = new ByteWriter(0);
      out.unsigned(value);
      out.signed(value);
      out.blob(blob);
      out.text(text);
      out.flag(value < 0);
      ByteReader in = new ByteReader(out.toArray());
      assertThat(new Object[] {in.unsigned(), in.signed(), in.blob(), in.text(), in.flag()})
          .containsExactly(value, value, blob, text, value < 0);
      assertThat(in.hasMore()).isFalse();
    }
  }

  @Test
  void everyKindOfChangeRoundTripsAndNoPrefixOfOneIsRead() {
    assertThat(changes().stream().<Class<?>>map(Change::getClass))
        .containsExactlyInAnyOrderElementsOf(kindsOf(Change.class).toList());
    for (int i = 0; i < 30; i++) {
      for (Change change : changes()) {
        ByteWriter out = new ByteWriter();
        ChangeCodec.write(out, change);
        ByteReader in = new ByteReader(out.toArray());
        assertThat(ChangeCodec.read(in)).usingRecursiveComparison().isEqualTo(change);
        assertThat(in.hasMore()).isFalse();
        ByteReader cut = new ByteReader(Arrays.copyOf(out.toArray(), random.nextInt(out.size())));
        assertThatIllegalArgumentException()
            .isThrownBy(() -> ChangeCodec.read(cut))
            .withMessageContaining("offset");
      }
    }
  }

  @Test
  void eventsGoToTheSegmentAndTheJournalWithTheirTimes(@TempDir Path directory) throws IOException {
    Block three = Samples.block(0, 3, Block.Exit.SYSCALL, 0);
    GuestThread other = new GuestThread(8, 9, 2);
    Change entry = new Change.SyscallEntry(60, "exit", new long[] {1, 2});
    Change exit = new Change.SyscallReturn(9, -4, false);
    Change unmapped = new Change.Unmapped(0x1000, 0x2000);
    Change write = new Change.MemoryWrite(-1, bytes(random));
    Event checkpoint = new Event.Checkpoint(registers(random));
    List<RawSegment> segments = List.of(new RawSegment(), new RawSegment());
    for (RawSegment raw : segments) {
      raw.add(new Event.Switch(Samples.THREAD));
      raw.add(checkpoint);
      raw.extend(1);
      raw.add(new Event.Remark(0x50, entry));
      raw.extend(1);
      raw.add(new Event.Pause(0x60));
      raw.add(new Event.Switch(other));
      raw.add(new Event.KernelStep(0x70, List.of(unmapped, write, exit)));
      raw.seal(new Block[] {three});
    }
    Trace trace = Samples.store(directory, segments);
    Timeline line = trace.segment(1).timeline();
    assertThat(IntStream.range(0, line.eventCount()).mapToObj(line::event).toList())
        .usingRecursiveComparison()
        .isEqualTo(
            List.of(
                new Event.Switch(Samples.THREAD),
                checkpoint,
                new Event.Pause(0x60),
                new Event.Switch(other),
                new Event.KernelStep(0x70, List.of(write))));
    assertThat(trace.history())
        .containsExactly(new Timed(6, other, 0x70, unmapped), new Timed(13, other, 0x70, unmapped));
    assertThat(trace.syscalls(1))
        .usingRecursiveComparison()
        .isEqualTo(
            List.of(new Timed(10, Samples.THREAD, 0x50, entry), new Timed(13, other, 0x70, exit)));
  }

  /** One block leads to hundreds of others, as an interpreter's dispatch does. */
  @Test
  void blockSequencesRoundTrip(@TempDir Path directory) throws IOException {
    Block[] blocks = new Block[1800];
    Block.Exit[] exits = Block.Exit.values();
    Arrays.setAll(blocks, id -> Samples.block(id, 1, exits[id % exits.length], 0));
    List<RawSegment> segments = new ArrayList<>();
    List<int[]> sequences = new ArrayList<>();
    for (int ids : new int[] {1, 2, 5, 40, 600}) {
      for (int hub = 1000; hub < 1000 + exits.length; hub++) {
        int[] runs = new int[9000];
        RawSegment raw = new RawSegment();
        raw.add(new Event.Switch(Samples.THREAD));
        for (int run = 0; run < runs.length; run++) {
          runs[run] = run % 2 == 0 ? hub : 2 * random.nextInt(ids);
          int at = raw.extend(1);
          raw.log()[at] = runs[run];
        }
        raw.seal(blocks);
        segments.add(raw);
        sequences.add(runs);
      }
    }
    Trace trace = Samples.store(directory, segments);
    for (int number = 0; number < segments.size(); number++) {
      Timeline line = trace.segment(number).timeline();
      assertThat(Arrays.stream(line.runs).map(block -> line.block(block).id()).toArray())
          .isEqualTo(sequences.get(number));
    }
  }

  private static Stream<Class<?>> kindsOf(Class<?> type) {
    return type.isSealed()
        ? Arrays.stream(type.getPermittedSubclasses()).flatMap(CodecsTest::kindsOf)
        : Stream.of(type);
  }

  private List<Change> changes() {
    List<MemoryObject.Kind> kinds = List.of(MemoryObject.Kind.values());
    MemoryObject.Kind kind = kinds.get(random.nextInt(kinds.size()));
    return List.of(
        new Change.MemoryWrite(any(), bytes(random)),
        new Change.RegisterWrite(random.nextInt(Register.FTW + 1), any()),
        new Change.RegistersSet(registers(random), flag()),
        new Change.SyscallEntry(any(), text(), random.longs(random.nextInt(7)).toArray()),
        new Change.SyscallReturn(id(), any(), flag()),
        new Change.ThreadStart(new GuestThread(id(), id(), id())),
        new Change.ThreadExit(),
        new Change.SwitchedOut(),
        new Change.LastWrites(),
        new Change.ProcessFound(3, "found", List.of(Samples.bytes(random))),
        new Change.ThreadFound(4),
        new Change.ThreadNamed(4, "worker"),
        new Change.Clock(1L << 50, Change.Clock.NO_CALL),
        new Change.DescriptorSeen(3, "/a", true, false, true),
        new Change.Restored(4096, 8192, 5),
        new Change.ProcessExit(id(), id()),
        new Change.Exec(id(), text(), List.of(bytes(random), new byte[0])),
        new Change.Signal(id(), text(), -id(), flag(), any(), any()),
        new Change.Described(new MemoryObject(id(), text(), kind, any(), id(), id())),
        new Change.Mapped(new Mapping(any(), any(), id(), flag(), id(), any(), text())),
        new Change.Unmapped(any(), any()),
        new Change.Protected(any(), any(), id()),
        new Change.Moved(any(), any(), any()),
        new Change.Discarded(any(), any()),
        new Change.Copied(any(), any()),
        new Change.ObjectWrite(id(), any(), any(), id()),
        new Change.Warning(text()));
  }

  private long any() {
    return number(random);
  }

  private int id() {
    return random.nextInt(Integer.MAX_VALUE) >> random.nextInt(Integer.SIZE);
  }

  private boolean flag() {
    return random.nextBoolean();
  }

  private String text() {
    int[] letters = random.ints(random.nextInt(20), 0, 0x3000).toArray();
    return new String(letters, 0, letters.length);
  }

  @Test
  void aBlockMayHaveMoreSuccessorsThanChoicesCanName(@TempDir Path directory) throws IOException {
    Random random = new Random(1);
    Block[] blocks = new Block[400];
    Arrays.setAll(blocks, id -> Samples.block(id, 1, Block.Exit.INDIRECT_JUMP, 0, new long[0]));
    RawSegment raw = new RawSegment();
    raw.add(new Event.Switch(Samples.THREAD));
    raw.add(new Event.Checkpoint(Samples.registers(random)));
    int[] ran =
        random.ints(20_000, -blocks.length, blocks.length).map(id -> Math.max(0, id)).toArray();
    Arrays.stream(ran).forEach(id -> raw.add(new long[] {id}));
    raw.seal(blocks);
    Timeline line = Samples.store(directory, List.of(raw)).segment(0).timeline();
    assertThat(Arrays.stream(line.runs).map(number -> line.block(number).id()).toArray())
        .isEqualTo(ran);
  }
}
