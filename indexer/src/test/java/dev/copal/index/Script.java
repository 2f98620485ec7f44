package dev.copal.index;

import static dev.copal.trace.replay.RecipeStep.FIRST_TEMPORARY;
import static dev.copal.trace.replay.RecipeStep.ZERO;

import dev.copal.index.tables.IndexWriter;
import dev.copal.index.tables.Summarizer;
import dev.copal.index.tables.Summary;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Setup;
import dev.copal.trace.model.TraceSink;
import dev.copal.trace.replay.RecipeStep;
import dev.copal.writer.TraceWriter;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;

/** Writes a made-up trace, with its index, as a recorder would. All its code is {@code nop}s. */
@SuppressWarnings("ArrayRecordComponent")
final class Script {
  static final GuestThread FIRST = new GuestThread(100, 100, 1);
  static final int PROGRAM = 1;
  static final long CODE = 0x400000;
  static final int CODE_SIZE = 2 * Mapping.PAGE_SIZE;
  static final int INSTRUCTION_SIZE = 2;
  private static final byte NOP = (byte) 0x90;

  /** One instruction. */
  sealed interface Op {}

  record Load(long address, byte[] bytes) implements Op {}

  record Store(long address, byte[] bytes) implements Op {}

  /** Gives a register a value, and reports that unless it is a planted omission. */
  record Assign(Register register, long[] slots, boolean reported) implements Op {}

  record Nop() implements Op {}

  private record Shape(long pc, Block.Exit exit, List<Long> steps, int instructions) {}

  final Map<Integer, long[]> registers = new HashMap<>();
  final List<Block> blocks = new ArrayList<>();
  long time;
  GuestThread thread = FIRST;

  private final IndexWriter index;
  private final TraceWriter<Summary> writer;
  private final Map<Shape, Block> byShape = new HashMap<>();
  private final Set<Integer> given = new HashSet<>();
  private RawSegment segment;

  /** Starts with an exec at time 0, which also makes these changes. */
  Script(Path directory, Change... more) {
    index = IndexWriter.inTrace(directory);
    writer = new TraceWriter<>(directory, new Setup(64), 2, Summarizer::new, index);
    segment = writer.take();
    byte[] code = new byte[CODE_SIZE];
    Arrays.fill(code, NOP);
    store(PROGRAM, code);
    List<Change> changes = new ArrayList<>(List.of(object(PROGRAM, MemoryObject.Kind.ELF)));
    changes.addAll(exec(FIRST.tid(), "/first"));
    changes.addAll(List.of(more));
    kernel(CODE, changes);
  }

  static List<Change> exec(int formerTid, String path) {
    int protection = Mapping.READ | Mapping.EXECUTE;
    return List.of(
        new Change.Exec(formerTid, path, List.of()),
        new Change.Mapped(new Mapping(CODE, CODE + CODE_SIZE, protection, false, PROGRAM, 0, path)),
        new Change.RegistersSet(new long[Register.SLOTS], true));
  }

  static Change object(int id, MemoryObject.Kind kind) {
    return new Change.Described(new MemoryObject(id, "/object" + id, kind, 0, 0, 0));
  }

  static Change map(long start, long size, boolean shared, int object, long offset) {
    int protection = Mapping.READ | Mapping.WRITE;
    return new Change.Mapped(
        new Mapping(start, start + size, protection, shared, object, offset, ""));
  }

  static byte[] bytes(long value) {
    return ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN).putLong(value).array();
  }

  void store(int object, byte[] bytes) {
    writer.store(TraceSink.Holding.FILE, object, 0, bytes);
  }

  void switchTo(GuestThread other) {
    thread = other;
    segment.add(new Event.Switch(other));
  }

  /** Switches to a new thread, with the present one's registers. */
  void start(GuestThread child) {
    GuestThread parent = thread;
    switchTo(child);
    long[] copy = registers.get(parent.tid()).clone();
    kernel(CODE, new Change.ThreadStart(parent), new Change.RegistersSet(copy, true));
  }

  void add(Event event) {
    if (segment.isEmpty()) {
      segment.add(new Event.Switch(thread));
    }
    segment.add(event);
  }

  void checkpoint() {
    given.add(thread.tid());
    add(new Event.Checkpoint(registers.get(thread.tid()).clone()));
  }

  void kernel(long pc, Change... changes) {
    kernel(pc, List.of(changes));
  }

  void kernel(long pc, List<Change> changes) {
    for (Change change : changes) {
      if (change instanceof Change.RegistersSet set) {
        registers.put(thread.tid(), set.registers().clone());
      } else if (change instanceof Change.RegisterWrite(int slot, long value)) {
        registers.get(thread.tid())[slot] = value;
      }
    }
    add(new Event.KernelStep(pc, changes));
    time++;
  }

  void enter(String name, long... arguments) {
    add(new Event.Remark(CODE, new Change.SyscallEntry(0, name, Arrays.copyOf(arguments, 6))));
    run(new Nop());
  }

  void run(Op... ops) {
    run(CODE, Block.Exit.JUMP, List.of(ops));
  }

  Block run(long pc, Block.Exit exit, List<Op> ops) {
    if (!given.contains(thread.tid())) {
      checkpoint();
    }
    List<Long> steps = new ArrayList<>();
    LongStream.Builder logged = LongStream.builder();
    for (int i = 0; i < ops.size(); i++) {
      int first = steps.size();
      describe(ops.get(i), steps, logged);
      for (int at = first; at < steps.size(); at += 2) {
        steps.set(at, RecipeStep.withInstruction(steps.get(at), i));
      }
    }
    long[] values = logged.build().toArray();
    Block block =
        byShape.computeIfAbsent(
            new Shape(pc, exit, steps, ops.size()), shape -> define(shape, values.length));
    int at = segment.extend(1 + values.length);
    segment.log()[at] = block.id();
    System.arraycopy(values, 0, segment.log(), at + 1, values.length);
    time += block.ticks();
    return block;
  }

  void endSegment() {
    if (!segment.isEmpty()) {
      segment.seal(blocks.toArray(Block[]::new));
      writer.submit(segment);
      segment = writer.take();
      given.clear();
    }
  }

  void finish() {
    endSegment();
    writer.finish("");
    index.finish();
  }

  private void describe(Op op, List<Long> steps, LongStream.Builder logged) {
    int address = FIRST_TEMPORARY;
    int data = FIRST_TEMPORARY + 1;
    switch (op) {
      case Load load -> {
        observe(address, new long[] {load.address()}, steps, logged);
        access(RecipeStep.LOAD, load.bytes().length, steps);
        Arrays.stream(words(load.bytes())).forEach(logged);
      }
      case Store store -> {
        observe(address, new long[] {store.address()}, steps, logged);
        observe(data, words(store.bytes()), steps, logged);
        access(RecipeStep.STORE, store.bytes().length, steps);
      }
      case Assign(Register register, long[] slots, boolean reported) -> {
        observe(register.slot(), slots, steps, logged);
        System.arraycopy(slots, 0, registers.get(thread.tid()), register.slot(), slots.length);
        if (reported) {
          steps.add(
              RecipeStep.of(RecipeStep.WROTE, register.slot(), ZERO, ZERO, 0, 64)
                  | RecipeStep.DETAIL);
          steps.add(0L);
        }
      }
      case Nop _ -> {}
    }
  }

  private static void observe(int slot, long[] values, List<Long> steps, LongStream.Builder log) {
    for (int i = 0; i < values.length; i++) {
      steps.addAll(List.of(RecipeStep.of(RecipeStep.OBSERVE, slot + i, ZERO, ZERO, 0, 64), -1L));
      log.add(values[i]);
    }
  }

  private static void access(int kind, int size, List<Long> steps) {
    int bits = Math.min(Long.SIZE, size * Byte.SIZE);
    long step = RecipeStep.of(kind, FIRST_TEMPORARY + 1, FIRST_TEMPORARY, ZERO, 0, bits);
    steps.addAll(List.of(RecipeStep.withSize(step, size), 0L));
  }

  private static long[] words(byte[] bytes) {
    long[] words = new long[Math.ceilDiv(bytes.length, Long.BYTES)];
    byte[] padded = Arrays.copyOf(bytes, words.length * Long.BYTES);
    ByteBuffer.wrap(padded).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer().get(words);
    return words;
  }

  private Block define(Shape shape, int values) {
    byte[] code = new byte[INSTRUCTION_SIZE * shape.instructions()];
    byte[] lengths = new byte[shape.instructions()];
    Arrays.fill(code, NOP);
    Arrays.fill(lengths, (byte) INSTRUCTION_SIZE);
    Block.Origin origin = new Block.Origin(shape.pc(), PROGRAM, shape.pc() - CODE);
    long[] steps = shape.steps().stream().mapToLong(Long::longValue).toArray();
    blocks.add(new Block(blocks.size(), origin, code, lengths, shape.exit(), 1 + values, steps));
    return blocks.getLast();
  }
}
