package dev.copal.dbt.turns;

import dev.copal.dbt.guest.CodeCache;
import dev.copal.dbt.guest.Task;
import dev.copal.instrument.GuestCode;
import dev.copal.instrument.Translator;
import dev.copal.trace.model.Block;
import dev.copal.x86.ir.Lifted;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The instructions before which chaos may preempt. A block is cut at such a point, and while the
 * point is armed, jumps to it leave the cache.
 *
 * <p>Points are drawn from the code, not from the run, so that a racy line that runs once is as
 * likely as one in a hot loop. Most are accesses to memory that threads could share. Their density
 * falls as a module gets more of them: a small program is covered wholly, while its libraries, or a
 * large program, stay quick.
 */
final class PausePoints {
  static final class Point {
    /** From 0 to 1: the density where it was drawn. */
    final double weight;

    @Nullable SharedAccess access;

    private Point(double weight) {
      this.weight = weight;
    }
  }

  /** How many points of one kind a module gets before their density falls. */
  private static final double DENSE_POINTS = 48;

  private static final double OTHER_INSTRUCTIONS = 0.01;
  private static final int FEWEST_PAUSES = 4;
  private static final int MOST_PAUSES = 256;
  private static final int REARMED_FOR_A_THREAD = 128;

  /** Each cut makes code a little slower for good, so after this many they become rarer. */
  private static final double FREE_CUTS = 256;

  /**
   * The points that are counted together for their density. A program's count starts afresh once it
   * has threads, however much it did before.
   */
  private record Population(int object, boolean atomic, boolean threaded) {}

  private record Drawn(int generation, SequencedMap<Long, Point> points) {}

  private final Map<CodeCache, Drawn> drawn = new WeakHashMap<>();
  private final Dice dice;
  private final Translator translator;
  private final Map<Population, Integer> counts = new HashMap<>();
  private int lateCuts;
  private int threads;

  PausePoints(Dice dice, Translator translator) {
    this.dice = dice;
    this.translator = translator;
  }

  /** Code that is about to be translated, up to the first point inside it. */
  GuestCode cut(CodeCache cache, GuestCode code) {
    for (Lifted instruction : translator.lift(code)) {
      int length = (int) (instruction.pc() - code.origin().pc());
      if (isPoint(cache, code.origin().object(), instruction) && length > 0) {
        byte[] before = Arrays.copyOf(code.bytes(), code.offset() + length);
        return new GuestCode(code.origin(), before, code.offset(), code.changeable());
      }
    }
    return code;
  }

  /** The armed point that a thread has reached, if it is at one. */
  @Nullable Point reached(Task task, boolean alone) {
    CodeCache cache = task.space().cache;
    CodeCache.Target target = cache.target(task.pc());
    if (target.pauses == 0) {
      return null;
    }
    cache.setPauses(target, alone ? 0 : target.pauses - 1);
    return alone ? null : pointsIn(cache).get(target.pc);
  }

  /** Arms points that earlier threads have used up, the latest first. */
  void threadStarted(Task task) {
    threads++;
    CodeCache cache = task.space().cache;
    pointsIn(cache).reversed().entrySet().stream()
        .limit(REARMED_FOR_A_THREAD)
        .forEach(entry -> arm(cache, entry.getKey(), entry.getValue()));
  }

  /**
   * Arms a point where the thread is, or in any other code. Without this, a long run would use up
   * its points and no longer be preempted.
   */
  void stir(Task task) {
    CodeCache cache = task.space().cache;
    CodeCache.PlacedBlock placed =
        dice.chance(0.5) ? cache.target(task.pc()).placed : anyPlaced(cache);
    if (placed == null) {
      return;
    }
    Block block = placed.translation().block();
    int place = (int) (dice.fraction() * (block.instructionCount() + 1));
    long pc = block.pcOf(place);
    Point point = pointsIn(cache).get(pc);
    if (point == null && dice.chance(FREE_CUTS / (1 + lateCuts))) {
      lateCuts++;
      point = new Point(1);
      pointsIn(cache).put(pc, point);
      cache.invalidate(pc, pc + 1);
    }
    if (point != null) {
      arm(cache, pc, point);
    }
  }

  /** By address. They go when the cache is cleared. */
  private SequencedMap<Long, Point> pointsIn(CodeCache cache) {
    Drawn known = drawn.get(cache);
    if (known == null || known.generation() != cache.generation()) {
      known = new Drawn(cache.generation(), new LinkedHashMap<>());
      drawn.put(cache, known);
    }
    return known.points();
  }

  private CodeCache.@Nullable PlacedBlock anyPlaced(CodeCache cache) {
    return cache.targets().isEmpty() ? null : dice.oneOf(cache.targets()).placed;
  }

  private boolean isPoint(CodeCache cache, int object, Lifted instruction) {
    SharedAccess access = SharedAccess.of(instruction);
    Point point = pointsIn(cache).get(instruction.pc());
    if (point == null) {
      Population population =
          new Population(
              object,
              access != null && access.atomic(),
              threads > 1 && instruction.pc() < SharedAccess.LIBRARIES_START);
      double density =
          Math.min(1, Math.pow(DENSE_POINTS / (1 + counts.getOrDefault(population, 0)), 2));
      if (!dice.chance(access != null ? density : density * OTHER_INSTRUCTIONS)) {
        return false;
      }
      counts.merge(population, 1, Integer::sum);
      point = new Point(density);
      pointsIn(cache).put(instruction.pc(), point);
      arm(cache, instruction.pc(), point);
    }
    point.access = access;
    return true;
  }

  private void arm(CodeCache cache, long pc, Point point) {
    double pauses = dice.scale(FEWEST_PAUSES, FEWEST_PAUSES + MOST_PAUSES * point.weight);
    cache.setPauses(cache.target(pc), (int) pauses);
  }
}
