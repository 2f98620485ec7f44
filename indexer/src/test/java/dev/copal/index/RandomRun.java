package dev.copal.index;

import static dev.copal.trace.model.Mapping.PAGE_SIZE;

import dev.copal.index.ByteModel.Cell;
import dev.copal.index.ByteModel.Touch;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.Register;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.LongStream;

/**
 * A random trace of threads and processes that fork, exec, map, move and share a few pages, with
 * what a {@link ByteModel} said along the way.
 */
@SuppressWarnings("ArrayRecordComponent")
final class RandomRun {
  static final long DATA = 0x10000;
  static final int PAGES = 6;

  /** Marks the steps that change an object. */
  static final long OBJECT_WRITE_PC = 0xb0b;

  private static final int[] SIZES = {1, 2, 4, 8, 8, 10, 16, 64};
  private static final int FILE = 2;
  private static final int SHARED = 3;
  private static final int SOURCE = 4;
  private static final int OBJECT_PAGES = 4;

  /** A question about memory, and its answers. {@code last} has the read, then the write. */
  static final class Probe {
    int space;
    long address;
    int size;
    long time;
    final List<Byte> values = new ArrayList<>();
    Mapping mapping;
    final Touch[] last = new Touch[2];
    Touch nextWrite;
    private long[] followed;
  }

  record Watched(int space, long address, int size) {}

  record Ran(long time, GuestThread thread, long pc, Block block) {}

  record Touched(long time, GuestThread thread, long address, int size, boolean write) {}

  record State(long time, int tid, boolean running, long rip, long[] slots) {}

  final List<Probe> probes = new ArrayList<>();
  final Map<Watched, TreeSet<Touch>> histories = new HashMap<>();
  final List<Ran> ticks = new ArrayList<>();
  final List<Ran> runs = new ArrayList<>();
  final List<Touched> accesses = new ArrayList<>();
  final List<State> states = new ArrayList<>();

  private final Random random;
  private final Script script;
  private final ByteModel model = new ByteModel();
  private final List<GuestThread> live = new ArrayList<>(List.of(Script.FIRST));
  private final Map<Integer, Long> pausedAt = new HashMap<>();
  private int touches;
  private int ids = Script.FIRST.tid();

  RandomRun(Path directory, long seed, int steps, int stepsInASegment) {
    random = new Random(seed);
    script =
        new Script(
            directory,
            Script.object(FILE, MemoryObject.Kind.REACHABLE),
            Script.object(SHARED, MemoryObject.Kind.PRIVATE_TO_TRACE));
    ticks.add(new Ran(0, Script.FIRST, Script.CODE, null));
    for (int object = FILE; object <= SOURCE; object++) {
      byte[] bytes = new byte[2 * OBJECT_PAGES * PAGE_SIZE];
      for (int i = 0; i < bytes.length; i++) {
        bytes[i] = ByteModel.contents(object, i);
      }
      script.store(object, bytes);
    }
    watch(Script.FIRST.space());
    for (int i = 0; i < steps; i++) {
      step();
      if (random.nextInt(stepsInASegment) == 0) {
        script.endSegment();
      }
    }
    histories.keySet().forEach(this::noteHistory);
    script.finish();
  }

  static String describe(long time, int tid, long pc, boolean kernel, long address, byte[] bytes) {
    return pc == OBJECT_WRITE_PC
        ? time + " object"
        : "%d tid %d pc %x %b %x %s"
            .formatted(time, tid, pc, kernel, address, HexFormat.of().formatHex(bytes));
  }

  private void step() {
    int choice = random.nextInt(100);
    if (choice < 45) {
      runBlock();
    } else if (choice < 49) {
      repeat();
    } else if (choice < 69) {
      kernelStep();
    } else if (choice < 71) {
      int object = random.nextBoolean() ? FILE : SHARED;
      long start = Math.max(0, address() - DATA) % (OBJECT_PAGES * PAGE_SIZE);
      int source = random.nextBoolean() ? SOURCE : MemoryObject.NONE;
      kernel(OBJECT_WRITE_PC, new Change.ObjectWrite(object, start, start + size(), source));
    } else if (choice < 79) {
      pause();
      script.switchTo(live.get(random.nextInt(live.size())));
    } else if (choice < 82) {
      changeThreads();
    } else {
      probe();
    }
  }

  private void pause() {
    pausedAt.put(script.thread.tid(), pc());
    script.add(new Event.Pause(pausedAt.get(script.thread.tid())));
  }

  private void changeThreads() {
    GuestThread me = script.thread;
    int choice = random.nextInt(5);
    boolean alone = live.stream().filter(thread -> thread.pid() == me.pid()).count() == 1;
    int id = ++ids;
    if (choice == 0 && alone) {
      live.set(live.indexOf(me), new GuestThread(me.pid(), me.tid(), id));
      script.switchTo(new GuestThread(me.pid(), me.tid(), id));
      watch(id);
      kernel(Script.CODE, Script.exec(me.tid(), "/other").toArray(Change[]::new));
    } else if (live.size() < 6) {
      GuestThread child =
          switch (choice) {
            case 1 -> new GuestThread(me.pid(), id, me.space());
            case 2 -> new GuestThread(id, id, me.space());
            default -> new GuestThread(id, id, id);
          };
      if (child.space() == id) {
        model.fork(me.space(), id);
        watch(id);
      }
      pause();
      ticks.add(new Ran(script.time, child, Script.CODE, null));
      script.start(child);
      live.add(child);
    }
  }

  private void runBlock() {
    long pc = pc();
    List<Script.Op> ops = new ArrayList<>();
    long[] slots = script.registers.get(script.thread.tid()).clone();
    int count = 1 + random.nextInt(4);
    long start = script.time;
    for (int i = 0; i < count; i++) {
      long at = pc + (long) i * Script.INSTRUCTION_SIZE;
      noteStates(start + i, at, slots);
      ops.add(random.nextInt(4) == 0 ? assign(slots) : access(start + i, at));
    }
    Block block = script.run(pc, Block.Exit.JUMP, ops);
    runs.add(new Ran(start, script.thread, pc, block));
    for (int i = 0; i < count; i++) {
      ticks.add(new Ran(start + i, script.thread, block.pcOf(i), block));
    }
  }

  private void repeat() {
    long pc = pc();
    long time = script.time;
    long[] slots = script.registers.get(script.thread.tid()).clone();
    noteStates(time, pc, slots);
    for (int round = random.nextInt(5); round >= 0; round--) {
      Script.Op op = random.nextInt(4) == 0 ? assign(slots) : access(time, pc);
      Block block = script.run(pc, round == 0 ? Block.Exit.NEXT : Block.Exit.REPEAT, List.of(op));
      runs.add(new Ran(time, script.thread, pc, block));
    }
    ticks.add(runs.getLast());
  }

  private Script.Op assign(long[] slots) {
    String name = List.of("rax", "rbx", "st1", "zmm3").get(random.nextInt(4));
    Register register = Register.named(name);
    long[] value = random.longs(register.slots()).toArray();
    value[value.length - 1] &= 0xffff;
    System.arraycopy(value, 0, slots, register.slot(), value.length);
    return new Script.Assign(register, value, true);
  }

  private Script.Op access(long time, long pc) {
    long address = address();
    byte[] bytes = new byte[size()];
    boolean write = random.nextBoolean();
    for (int i = 0; i < bytes.length; i++) {
      Byte held = model.value(script.thread.space(), address + i);
      if (held == null && !write) {
        return new Script.Nop();
      }
      bytes[i] = write ? (byte) random.nextInt() : held;
    }
    touch(time, pc, false, address, bytes, write);
    return write ? new Script.Store(address, bytes) : new Script.Load(address, bytes);
  }

  private void kernelStep() {
    List<Change> changes = new ArrayList<>();
    for (int left = random.nextInt(3); left > 0; left--) {
      changes.add(mappingChange());
    }
    for (int left = random.nextInt(3); left > 0; left--) {
      byte[] bytes = new byte[random.nextInt(30) == 0 ? PAGE_SIZE + 200 : size()];
      random.nextBytes(bytes);
      // Neighbouring pages may be one and the same, and a recorder reads the bytes afterwards.
      for (int i = PAGE_SIZE; i < bytes.length; i++) {
        bytes[i] = bytes[i - PAGE_SIZE];
      }
      changes.add(new Change.MemoryWrite(address(), bytes));
    }
    changes.add(new Change.RegisterWrite(Register.RAX, random.nextLong()));
    kernel(pc(), changes.toArray(Change[]::new));
  }

  private Change mappingChange() {
    long start = DATA + (long) random.nextInt(PAGES) * PAGE_SIZE;
    long size = (1L + random.nextInt(3)) * PAGE_SIZE;
    long offset = (long) random.nextInt(OBJECT_PAGES) * PAGE_SIZE;
    long to = DATA + (long) random.nextInt(PAGES) * PAGE_SIZE;
    int object = random.nextBoolean() ? FILE : SHARED;
    return switch (random.nextInt(14)) {
      case 0 -> Script.map(start, size, false, MemoryObject.NONE, 0);
      case 1 -> Script.map(start, size, false, object, offset);
      case 2 -> Script.map(start, size, true, object, offset);
      case 3 -> new Change.Unmapped(start, start + PAGE_SIZE);
      case 4 -> new Change.Discarded(start, start + PAGE_SIZE);
      case 5, 6, 7 ->
          Math.abs(to - start) >= size
              ? new Change.Moved(start, start + size, to)
              : new Change.Warning("nothing");
      case 8, 9 -> new Change.Copied(start, start + size);
      default -> new Change.Protected(start, start + size, random.nextInt(8));
    };
  }

  private void kernel(long pc, Change... changes) {
    long time = script.time;
    int space = script.thread.space();
    noteStates(time, pc, script.registers.get(script.thread.tid()));
    for (Watched watched : histories.keySet()) {
      if (watched.space() == space
          && Arrays.stream(changes).anyMatch(change -> replaces(change, watched))) {
        noteHistory(watched);
      }
    }
    for (Change change : changes) {
      if (change instanceof Change.MemoryWrite(long address, byte[] bytes)) {
        touch(time, pc, true, address, bytes, true);
      } else if (change instanceof Change.ObjectWrite) {
        Touch touch = new Touch(touches++, time, describe(time, 0, pc, true, 0, null));
        model.apply(space, change, touch);
        resolve(touch);
      } else {
        model.apply(space, change, null);
        follow(space, change);
      }
    }
    ticks.add(new Ran(time, script.thread, pc, null));
    script.kernel(pc, changes);
  }

  private static boolean replaces(Change change, Watched watched) {
    long[] ranges =
        switch (change) {
          case Change.Mapped(Mapping m) -> new long[] {m.start(), m.end()};
          case Change.Unmapped c -> new long[] {c.start(), c.end()};
          case Change.Discarded c -> new long[] {c.start(), c.end()};
          case Change.Moved(long start, long end, long to) ->
              new long[] {start, end, to, to + end - start};
          default -> new long[0];
        };
    boolean overlaps = false;
    for (int i = 0; i < ranges.length; i += 2) {
      overlaps |=
          ranges[i] < watched.address() + watched.size() && watched.address() < ranges[i + 1];
    }
    return overlaps;
  }

  private void touch(long time, long pc, boolean kernel, long at, byte[] bytes, boolean write) {
    GuestThread thread = script.thread;
    Touch touch = new Touch(touches++, time, describe(time, thread.tid(), pc, kernel, at, bytes));
    model.access(thread.space(), at, bytes, write, touch);
    accesses.add(new Touched(time, thread, at, bytes.length, write));
    if (write) {
      resolve(touch);
    }
  }

  /** A write answers the probes whose bytes it has just reached. */
  private void resolve(Touch touch) {
    for (Probe probe : probes) {
      for (int i = 0; i < probe.size && probe.nextWrite == null; i++) {
        Cell cell = model.cell(probe.space, probe.followed[i], true);
        if (cell != null && cell.touch().equals(touch)) {
          probe.nextWrite = touch;
        }
      }
    }
  }

  private void follow(int space, Change change) {
    for (Probe probe : probes) {
      if (probe.space == space && change instanceof Change.Moved(long start, long end, long to)) {
        long[] at = probe.followed;
        Arrays.setAll(at, i -> at[i] >= start && at[i] < end ? at[i] - start + to : at[i]);
      }
    }
  }

  private void probe() {
    Probe probe = new Probe();
    probe.space = live.get(random.nextInt(live.size())).space();
    probe.address = address();
    probe.size = random.nextInt(10) == 0 ? 200 : size();
    probe.time = script.time;
    probe.mapping = model.mappingAt(probe.space, probe.address);
    probe.followed = LongStream.range(probe.address, probe.address + probe.size).toArray();
    for (long address : probe.followed) {
      probe.values.add(model.value(probe.space, address));
      for (int write = 0; write < 2; write++) {
        Cell cell = model.cell(probe.space, address, write == 1);
        Touch best = probe.last[write];
        if (cell != null && (best == null || cell.touch().number() > best.number())) {
          probe.last[write] = cell.touch();
        }
      }
    }
    probes.add(probe);
  }

  private void watch(int space) {
    for (int i = 0; i < 3; i++) {
      histories.put(
          new Watched(space, address(), size()),
          new TreeSet<>(Comparator.comparingInt(Touch::number)));
    }
  }

  private void noteHistory(Watched watched) {
    for (int i = 0; i < watched.size(); i++) {
      Cell cell = model.cell(watched.space(), watched.address() + i, true);
      for (; cell != null; cell = cell.earlier()) {
        histories.get(watched).add(cell.touch());
      }
    }
  }

  private void noteStates(long time, long pc, long[] running) {
    GuestThread other = live.get(random.nextInt(live.size()));
    states.add(new State(time, script.thread.tid(), true, pc, running.clone()));
    if (other.tid() != script.thread.tid()) {
      long[] slots = script.registers.get(other.tid()).clone();
      states.add(new State(time, other.tid(), false, pausedAt.get(other.tid()), slots));
    }
  }

  /** Near the edge of a page, so that accesses meet and straddle. */
  private long address() {
    return DATA + (1L + random.nextInt(PAGES)) * PAGE_SIZE - 70 + random.nextInt(140);
  }

  private int size() {
    return SIZES[random.nextInt(SIZES.length)];
  }

  private long pc() {
    return Script.CODE + PAGE_SIZE - 12 + random.nextInt(24);
  }
}
