package dev.copal.program.calls;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.index.Recording;
import dev.copal.program.names.SourcePlace;
import dev.copal.trace.model.GuestThread;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class InlinedFrameTest implements InlinedFrame.Listener {
  private static final GuestThread THREAD = new GuestThread(1, 1, 1);
  private static final InlinedSite SITE = new InlinedSite("inner", SourcePlace.UNKNOWN);
  private static final InlinedCode.Piece HEAD = new InlinedCode.Piece(0, 0x10, List.of(SITE), true);
  private static final InlinedCode.Piece SCHEDULED =
      new InlinedCode.Piece(0, 0x20, List.of(), false);
  private static final InlinedCode.Piece TAIL = new InlinedCode.Piece(0, 0x30, List.of(SITE), true);
  private static final InlinedCode.Piece STATEMENT =
      new InlinedCode.Piece(0, 0x40, List.of(), true);

  private final List<InlinedCall> started = new ArrayList<>();
  private final List<InlinedCall> resumed = new ArrayList<>();
  private long time;

  @Override
  public void started(InlinedCall call) {
    started.add(call);
  }

  @Override
  public void resumed(InlinedCall call) {
    resumed.add(call);
  }

  @Test
  void aLoopInTheCallerMakesCallsAndOneInTheCalleeDoesNot() {
    run(
        new InlinedFrame(null, false),
        HEAD,
        SCHEDULED,
        TAIL,
        HEAD,
        SCHEDULED,
        TAIL,
        STATEMENT,
        HEAD);
    assertThat(started).extracting(InlinedCall::time).containsExactly(1L, 8L);
    assertThat(started).extracting(InlinedCall::endTime).containsExactly(6L, Recording.NEVER);
  }

  @Test
  void aCopyGoesOnWithoutChangingTheOriginal() {
    var frame = new InlinedFrame(null, false);
    run(frame, HEAD, SCHEDULED);
    run(frame.copy(), TAIL, STATEMENT);
    assertThat(started).extracting(InlinedCall::endTime).containsExactly(1L);
    assertThat(resumed).extracting(InlinedCall::endTime).containsExactly(3L);
  }

  @Test
  void aCallFromBeforeTheTraceHasNoRow() {
    run(new InlinedFrame(null, true), HEAD, STATEMENT, HEAD);
    assertThat(started).extracting(InlinedCall::time).containsExactly(3L);
  }

  private void run(InlinedFrame frame, InlinedCode.Piece... pieces) {
    for (InlinedCode.Piece piece : pieces) {
      time++;
      frame.run(piece, time, time - 1, THREAD, this);
    }
  }
}
