package dev.copal.writer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Setup;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.replay.SegmentSummarizer;
import dev.copal.trace.store.Trace;
import dev.copal.trace.store.TransferLog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class TraceWriterTest {
  @TempDir Path directory;
  private final List<Integer> summaries = new ArrayList<>();

  @Test
  void segmentsAreStoredInOrderWhenLaterOnesAreEncodedFirst() {
    Semaphore laterOnes = new Semaphore(0);
    TraceWriter<Integer> writer =
        writer(
            tid -> {
              if (tid == 0) {
                laterOnes.acquireUninterruptibly(3);
              } else {
                laterOnes.release();
              }
            });
    for (int tid = 0; tid < 4; tid++) {
      writer.submit(segment(writer, tid, 0));
    }
    writer.finish("");
    Trace trace = Trace.open(directory);
    assertThat(summaries).containsExactly(0, 1, 2, 3);
    assertThat(trace.segments().stream().map(info -> info.threads().getFirst().tid()))
        .containsExactly(0, 1, 2, 3);
    assertThat(trace.manifest().complete()).isTrue();
  }

  @Test
  void theRecorderWaitsWhileTheOldestSegmentIsNotStored() throws InterruptedException {
    Semaphore gate = new Semaphore(0);
    TraceWriter<Integer> writer = writer(tid -> gate.acquireUninterruptibly(tid == 0 ? 1 : 0));
    AtomicInteger submitted = new AtomicInteger();
    Runnable submitAll =
        () -> {
          for (int tid = 0; tid < 20; tid++) {
            writer.submit(segment(writer, tid, 8 << 20));
            submitted.incrementAndGet();
          }
        };
    Thread recorder = Thread.ofPlatform().daemon().start(submitAll);
    while (recorder.isAlive()
        && (submitted.get() < 2 || recorder.getState() != Thread.State.WAITING)) {
      Thread.sleep(1);
    }
    assertThat(submitted.get()).isLessThan(10);
    gate.release();
    recorder.join();
    writer.finish("");
    assertThat(summaries).hasSize(20).isSorted();
  }

  @Test
  void aFailureToWriteEndsTheTraceThereAndSaysWhy() throws IOException {
    Semaphore gate = new Semaphore(0);
    TraceWriter<Integer> writer = writer(_ -> gate.acquireUninterruptibly());
    Files.createDirectory(directory.resolve("segments/00000001.arrows"));
    for (int tid = 0; tid < 3; tid++) {
      writer.submit(segment(writer, tid, 0));
    }
    gate.release(3);
    assertThatThrownBy(() -> writer.finish("")).isInstanceOf(TraceException.class);
    Trace trace = Trace.open(directory);
    assertThat(trace.segments()).hasSize(1);
    assertThat(trace.manifest().cutShort()).startsWith("cannot write " + directory);
  }

  @Test
  void aSegmentThatContradictsTheCpuIsNotStored() {
    TraceWriter<Integer> writer = writer(_ -> {});
    RawSegment segment = segment(writer, 0, 0);
    long[] changed = new long[Register.SLOTS];
    changed[Register.RBX] = 1;
    segment.add(new Event.Checkpoint(new long[Register.SLOTS]));
    segment.add(new Event.Checkpoint(changed));
    writer.submit(segment);
    assertThatThrownBy(() -> writer.finish("")).hasMessageContaining("rbx");
    assertThat(Trace.open(directory).segments()).isEmpty();
  }

  private static RawSegment segment(TraceWriter<Integer> writer, int tid, int bytes) {
    RawSegment segment = writer.take();
    segment.add(new Event.Switch(new GuestThread(1, tid, 1)));
    segment.add(new Event.KernelStep(0, List.of(new Change.MemoryWrite(0, new byte[bytes]))));
    return segment;
  }

  /** Summarizes a segment as its thread's id, which a worker first gives to {@code encoding}. */
  private TraceWriter<Integer> writer(IntConsumer encoding) {
    class Summarizer implements SegmentSummarizer<Integer> {
      private int tid;

      @Override
      public void switchTo(GuestThread thread) {
        tid = thread.tid();
      }

      @Override
      public Integer end(TransferLog.Packed transfers) {
        encoding.accept(tid);
        return tid;
      }
    }
    return new TraceWriter<>(
        directory, new Setup(64), 2, Summarizer::new, (_, tid) -> summaries.add(tid));
  }
}
