package dev.copal.index;

import static dev.copal.index.Script.CODE;
import static dev.copal.index.Script.FIRST;
import static dev.copal.index.Script.bytes;
import static dev.copal.trace.model.Mapping.PAGE_SIZE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.Progress;
import dev.copal.index.Script.Load;
import dev.copal.index.Script.Nop;
import dev.copal.index.Script.Store;
import dev.copal.index.verify.Verdict;
import dev.copal.index.verify.Verdict.Exemption;
import dev.copal.index.verify.Verifier;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.Register;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each test plants an omission, or something that only looks like one. */
class VerifierTest {
  private static final long HEAP = 0x10000;
  private static final long OTHER = 0x20000;
  private static final int OBJECT = 2;
  private static final GuestThread SIBLING = new GuestThread(100, 101, 1);

  @TempDir Path directory;
  private Script script;

  @BeforeEach
  void start() {
    script = new Script(directory, Script.map(HEAP, PAGE_SIZE, false, MemoryObject.NONE, 0));
  }

  @Test
  void aMissingWriteIsNamedByTheFirstReadOfIt() {
    script.run(new Store(HEAP, bytes(1)), new Load(HEAP, bytes(1)));
    script.endSegment();
    script.run(new Nop(), new Load(HEAP, bytes(0x0201)), new Load(HEAP, bytes(3)));
    assertThat(disagreement())
        .isEqualTo(
            "time 4, pid 100, tid 100, at pc 0x400002 (nop): read 0102000000000000 at 0x10000,"
                + " but the writes before it left 0100000000000000");
  }

  @Test
  void aMissingMappingIsFound() {
    script.run(new Load(HEAP + PAGE_SIZE - 1, new byte[2]));
    assertThat(disagreement()).endsWith("left 00-- (-- is unmapped)");
  }

  @Test
  void aChildDoesNotSeeItsParentsLaterWrites() {
    script.start(new GuestThread(200, 200, 2));
    script.switchTo(FIRST);
    script.run(new Store(HEAP, bytes(1)));
    script.switchTo(new GuestThread(200, 200, 2));
    script.run(new Load(HEAP, bytes(1)));
    assertThat(disagreement()).startsWith("time 3, pid 200, tid 200,");
  }

  @Test
  void aStaleTranslationIsFoundEvenIfItRanBefore() {
    script.run(new Nop());
    script.run(new Store(CODE + 1, new byte[] {(byte) 0xc3}));
    script.run(new Nop());
    assertThat(disagreement())
        .startsWith("time 3,")
        .endsWith("ran the code 9090 at 0x400000, but the writes before it left 90c3");
  }

  @Test
  void aRegisterThatChangesBetweenSegmentsIsFound() {
    script.run(new Nop());
    script.endSegment();
    script.kernel(CODE, new Change.RegisterWrite(Register.RAX, 5));
    script.registers.get(FIRST.tid())[Register.RBX] = 7;
    script.run(new Nop());
    assertThat(disagreement())
        .startsWith("time 3,")
        .endsWith("the CPU had rbx = 0x7, but the writes before it left 0x0");
  }

  @Test
  void aRegisterWriteWithoutARowIsFound() {
    script.run(new Script.Assign(Register.named("st2"), new long[] {1, 2}, false));
    script.checkpoint();
    assertThat(disagreement()).contains("after pc 0x400000", "st2 = 0x2_0000000000000001");
  }

  @Test
  void unknownAndOutsideMemoryIsExemptAndCounted() {
    script.kernel(
        CODE,
        Script.object(OBJECT, MemoryObject.Kind.REACHABLE),
        Script.object(OBJECT + 1, MemoryObject.Kind.UNKNOWN),
        Script.map(OTHER, PAGE_SIZE, true, OBJECT, 0),
        Script.map(HEAP, PAGE_SIZE, false, OBJECT + 1, 0));
    script.run(new Load(OTHER, bytes(9)), new Load(OTHER, bytes(9)), new Load(HEAP, bytes(4)));
    assertThat(exempt())
        .isEqualTo(Map.of(Exemption.CHANGED_OUTSIDE, 1L, Exemption.UNKNOWN_CONTENTS, 1L));
  }

  @Test
  void aPrivateViewOfAFileIsNotExempt() {
    script.kernel(
        CODE,
        Script.object(OBJECT, MemoryObject.Kind.REACHABLE),
        Script.map(OTHER, PAGE_SIZE, false, OBJECT, 0));
    script.run(new Load(OTHER, bytes(9)));
    assertThat(disagreement()).contains("at 0x20000");
  }

  @Test
  void memorySharedOnlyInsideTheTraceIsNotExempt() {
    script.kernel(
        CODE,
        Script.object(OBJECT, MemoryObject.Kind.PRIVATE_TO_TRACE),
        Script.map(OTHER, PAGE_SIZE, true, OBJECT, 0));
    script.run(new Load(OTHER, bytes(9)));
    assertThat(disagreement()).contains("at 0x20000");
  }

  @Test
  void aReadMaySeeWhatACallInFlightWrites() {
    readDuring("read", HEAP);
    siblingReturns(new Change.MemoryWrite(HEAP, bytes(9)));
    assertThat(exempt()).isEqualTo(Map.of(Exemption.CALL_IN_FLIGHT, 1L));
  }

  @Test
  void aCallInFlightExcusesOnlyItsOwnBytes() {
    readDuring("read", HEAP + 8);
    siblingReturns(new Change.MemoryWrite(HEAP, bytes(9)));
    assertThat(disagreement()).contains("at 0x10008");
  }

  @Test
  void aCallThatNeverReturnsMayHaveWrittenAnything() {
    readDuring("read", HEAP + 8);
    assertThat(exempt()).isEqualTo(Map.of(Exemption.CALL_NEVER_RETURNED, 1L));
  }

  @Test
  void anIdleThreadExcusesNothing() {
    readDuring("futex", HEAP + 8);
    assertThat(disagreement()).contains("at 0x10008");
  }

  private void readDuring(String call, long address) {
    script.start(SIBLING);
    script.enter(call, HEAP);
    script.endSegment();
    script.switchTo(FIRST);
    script.run(new Load(address, bytes(9)));
    script.endSegment();
  }

  private void siblingReturns(Change write) {
    script.switchTo(SIBLING);
    script.kernel(CODE, write, new Change.SyscallReturn(SIBLING.tid(), 8, true));
  }

  private Verdict verdict() {
    script.finish();
    return Verifier.verify(Recording.open(directory, Progress.NONE), Progress.NONE);
  }

  private String disagreement() {
    return ((Verdict.Disagrees) verdict()).line();
  }

  private Map<Exemption, Long> exempt() {
    return ((Verdict.Agrees) verdict()).exempt();
  }
}
