package dev.copal.program.calls;

import dev.copal.index.Recording;
import dev.copal.trace.model.GuestThread;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The inlined calls of one real frame. An optimiser interleaves their instructions with the
 * caller's, so leaving one does not end it. A new call starts when control comes back to an address
 * at which the last one was entered, after a statement or a jump outside it.
 */
final class InlinedFrame {
  /** Hears of each call as it starts, and of each call from an earlier segment that goes on. */
  interface Listener {
    void started(InlinedCall call);

    void resumed(InlinedCall call);
  }

  /** The latest call at a site. */
  private static final class Latest {
    final InlinedCall call;

    /** The call of the site around it that it belongs to. */
    final InlinedCall.@Nullable Key outer;

    long[] entrances = {};
    long decisionsWhenLeft;

    /** Whether the listener knows of {@link #call}, which a copy's listener does not at first. */
    boolean announced = true;

    Latest(InlinedCall call, InlinedCall.@Nullable Key outer) {
      this.call = call;
      this.outer = outer;
    }

    boolean wasEnteredAt(long pc) {
      for (long entrance : entrances) {
        if (entrance == pc) {
          return true;
        }
      }
      return false;
    }
  }

  final @Nullable Call around;
  private final Map<InlinedSite, Latest> latest = new HashMap<>();

  /** Those that control is in, outermost first. */
  private final List<Latest> inside = new ArrayList<>();

  private long decisions;

  /** Whether the frame began before the trace or a fork, and nothing has run in it since. */
  private boolean inherited;

  InlinedFrame(@Nullable Call around, boolean inherited) {
    this.around = around;
    this.inherited = inherited;
  }

  /** One that goes on from the same state, and leaves this one and its calls as they are. */
  InlinedFrame copy() {
    var copy = new InlinedFrame(around, inherited);
    copy.decisions = decisions;
    latest.forEach(
        (site, old) -> {
          var same = new Latest(new InlinedCall(old.call.key, old.call.thread, around), old.outer);
          same.call.left = old.call.left;
          same.entrances = old.entrances;
          same.decisionsWhenLeft = old.decisionsWhenLeft;
          same.announced = false;
          copy.latest.put(site, same);
        });
    inside.forEach(
        old -> copy.inside.add(Objects.requireNonNull(copy.latest.get(old.call.site()))));
    return copy;
  }

  /** A piece starts to run. {@code before} is the time of the thread's previous instruction. */
  void run(InlinedCode.Piece piece, long time, long before, GuestThread thread, Listener listener) {
    List<InlinedSite> sites = piece.sites();
    int common = 0;
    while (common < Math.min(inside.size(), sites.size())
        && inside.get(common).call.site().equals(sites.get(common))) {
      common++;
    }
    leave(common, before, listener);
    for (int depth = common; depth < sites.size(); depth++) {
      InlinedSite site = sites.get(depth);
      InlinedCall.Key outer = depth == 0 ? null : inside.getLast().call.key;
      Latest known = latest.get(site);
      if (known == null
          || !Objects.equals(known.outer, outer)
          || (known.decisionsWhenLeft != decisions && known.wasEnteredAt(piece.pc()))) {
        known = new Latest(new InlinedCall(new InlinedCall.Key(time, site), thread, around), outer);
        latest.put(site, known);
        if (!inherited) {
          listener.started(known.call);
        }
      }
      if (!known.wasEnteredAt(piece.pc())) {
        known.entrances = Arrays.copyOf(known.entrances, known.entrances.length + 1);
        known.entrances[known.entrances.length - 1] = piece.pc();
      }
      move(known, Recording.NEVER, listener);
      inside.add(known);
    }
    inherited = false;
    decisions += piece.decisive() ? 1 : 0;
  }

  /** Control leaves all but the outermost {@code depth} calls. */
  void leave(int depth, long lastTime, Listener listener) {
    while (inside.size() > depth) {
      Latest left = inside.removeLast();
      left.decisionsWhenLeft = decisions;
      move(left, lastTime, listener);
    }
  }

  private static void move(Latest known, long left, Listener listener) {
    known.call.left = left;
    if (!known.announced) {
      known.announced = true;
      listener.resumed(known.call);
    }
  }
}
