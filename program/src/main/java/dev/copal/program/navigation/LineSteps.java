package dev.copal.program.navigation;

import dev.copal.index.lookup.Tick;
import dev.copal.program.names.OwnCode;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.navigation.StepPoints.Point;
import dev.copal.trace.model.Block;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Finds where one step by line lands. Both ways it is at the same kind of place: the end of a
 * prologue, or the start of a statement on another line than the instruction before.
 */
final class LineSteps {
  static final int ANY_DEPTH = Integer.MAX_VALUE;

  /**
   * A stub has at most this many instructions without a line. More are code without debug
   * information.
   */
  static final int LONGEST_STUB = 16;

  private final StepPoints points;
  private final boolean ownOnly;

  /**
   * How many frames lie around the one that steps in its function. Code that is inlined deeper
   * counts as its call.
   */
  private int outerFrames;

  LineSteps(StepPoints points, int outerFrames, boolean ownOnly) {
    this.points = points;
    this.outerFrames = outerFrames;
    this.ownOnly = ownOnly;
  }

  /**
   * {@code first} is the instruction that the step starts with, unless a call is finished first.
   */
  OptionalLong forward(InstructionWalk walk, SourcePlace from, @Nullable Tick first) {
    Point before =
        first == null || first.block() == null
            ? new Point(List.of(from), false, 0, 1, Block.Exit.NEXT)
            : points.of(first.block(), first.instruction());
    for (int withoutLine = 0; walk.advance(); ) {
      Point point = points.of(walk.block(), walk.instruction());
      if (point.frames().getFirst().line() == 0) {
        if (point.frames().getFirst().file() == null && withoutLine++ == LONGEST_STUB) {
          return OptionalLong.of(walk.time());
        }
        continue;
      }
      withoutLine = 0;
      outerFrames = before.exit() == Block.Exit.RETURN ? ANY_DEPTH : outerFrames;
      if (stopsAt(point, before)) {
        return OptionalLong.of(walk.time());
      }
      before = point;
    }
    return OptionalLong.empty();
  }

  OptionalLong backward(InstructionWalk walk) {
    Point later = null;
    long laterTime = 0;
    for (int withoutLine = 0; walk.advance(); ) {
      Point point = points.of(walk.block(), walk.instruction());
      if (point.frames().getFirst().line() == 0) {
        if (point.frames().getFirst().file() == null && withoutLine++ == LONGEST_STUB) {
          return OptionalLong.of(
              later != null && later.bodyOffset() >= 0 ? laterTime : walk.time());
        }
        continue;
      }
      withoutLine = 0;
      if (later != null && stopsAt(later, point)) {
        return OptionalLong.of(laterTime);
      }
      later = point;
      laterTime = walk.time();
    }
    return later == null ? OptionalLong.empty() : OptionalLong.of(laterTime);
  }

  private boolean stopsAt(Point point, Point before) {
    SourcePlace line = lineOf(point);
    if (point.bodyOffset() < 0 || (ownOnly && !line.isOwn())) {
      return false;
    }
    boolean entered =
        point.bodyOffset() == 0
            && (before.bodyOffset() < 0
                || before.function() != point.function()
                || before.exit() == Block.Exit.CALL);
    return entered || (point.startsStatement() && !line.isSameLine(lineOf(before)));
  }

  private SourcePlace lineOf(Point point) {
    List<SourcePlace> frames = point.frames();
    List<SourcePlace> visible =
        frames.subList(Math.max(0, frames.size() - 1 - outerFrames), frames.size());
    return ownOnly ? OwnCode.innermost(visible) : visible.getFirst();
  }
}
