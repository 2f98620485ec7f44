package dev.copal.index;

import static dev.copal.index.Recording.NEVER;
import static dev.copal.index.Script.CODE;
import static dev.copal.index.Script.FIRST;
import static dev.copal.trace.model.Mapping.PAGE_SIZE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.copal.base.Progress;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.Registers;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.SystemCalls;
import dev.copal.index.lookup.ThreadLife;
import dev.copal.index.lookup.memory.AddressSpaces;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.Register;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Processes, threads, modules and system calls. */
class HistoryTest {
  private static final GuestThread CHILD = new GuestThread(200, 200, 2);
  private static final GuestThread WORKER = new GuestThread(200, 201, 2);
  private static final GuestThread AFTER_EXEC = new GuestThread(200, 200, 3);
  private static final long LIBRARY = 0x7000000;

  @TempDir Path directory;

  /** A child's second thread calls exec, and the new program is killed. */
  private Recording family() {
    Script script = new Script(directory);
    script.start(CHILD); // Time 1.
    script.start(WORKER);
    script.run(new Script.Assign(Register.at(Register.RBX), new long[] {42}, true));
    script.enter("execve"); // Time 4.
    script.switchTo(FIRST);
    script.enter("wait4");
    script.endSegment();
    script.switchTo(CHILD);
    script.enter("pause"); // Time 6.
    script.endSegment();
    script.switchTo(AFTER_EXEC);
    List<Change> exec = new ArrayList<>(Script.exec(WORKER.tid(), "/second"));
    exec.add(new Change.SyscallReturn(WORKER.tid(), 0, true));
    script.kernel(CODE, exec); // Time 7.
    script.kernel(CODE, new Change.ThreadExit(), new Change.ProcessExit(0, 9));
    script.endSegment();
    script.switchTo(FIRST);
    script.kernel(CODE, new Change.SyscallReturn(FIRST.tid(), 200, false)); // Time 9.
    script.kernel(CODE, new Change.ThreadExit(), new Change.ProcessExit(3, 0));
    script.finish();
    return Recording.open(directory, Progress.NONE);
  }

  @Test
  void aProcessHasARowForEachProgram() {
    OptionalInt none = OptionalInt.empty();
    assertThat(family().processes().all())
        .containsExactly(
            new ProcessImage(100, 0, 1, "/first", List.of(), false, 0, 10, OptionalInt.of(3), none),
            new ProcessImage(200, 100, 2, "/first", List.of(), true, 1, 7, none, none),
            new ProcessImage(
                200, 100, 3, "/second", List.of(), false, 7, 8, none, OptionalInt.of(9)));
  }

  @Test
  void anExecGivesItsThreadTheLeadersId() {
    Recording recording = family();
    assertThat(recording.processes().threads())
        .containsExactly(
            new ThreadLife(100, 100, 0, 0, 10),
            new ThreadLife(200, 200, 100, 1, 7),
            new ThreadLife(200, 201, 200, 2, 7),
            new ThreadLife(200, 200, 201, 7, 8));
    assertThat(recording.registers().at(7).slots()[Register.RBX]).isEqualTo(42);
    assertThat(recording.registers().at(8).slots()[Register.RBX]).isZero();
    assertThat(List.of(recording.spaceAt(7), recording.spaceAt(8))).containsExactly(2, 3);
  }

  @Test
  void onlyLiveThreadsHaveRegisters() {
    Registers registers = family().registers();
    assertThat(registers.at(0)).isNull();
    assertThat(registers.of(WORKER.tid(), 2)).isNull();
    assertThat(registers.of(WORKER.tid(), 6).rip()).isEqualTo(CODE + Script.INSTRUCTION_SIZE);
    assertThat(registers.of(WORKER.tid(), 8)).isNull();
    assertThat(registers.at(11)).isNotNull();
    assertThat(registers.at(12)).isNull();
  }

  @Test
  void callsArePairedAcrossSegments() {
    Recording recording = family();
    SystemCalls calls = recording.systemCalls();
    assertThat(List.of(0, 1, 2, 3).stream().flatMap(n -> calls.enteredIn(n).stream()))
        .extracting(call -> call.entry().name(), SystemCall::time, SystemCall::endTime)
        .containsExactly(
            tuple("execve", 4L, 7L), tuple("wait4", 5L, 9L), tuple("pause", 6L, NEVER));
    assertThat(calls.at(9).exit().result()).isEqualTo(200);
    assertThat(calls.at(5).endTime()).isEqualTo(9);
    assertThat(calls.at(3)).isNull();
    assertThat(calls.countWithUnknownWrites()).isEqualTo(1);
    assertThat(recording.trace().segmentsRead()).isZero();
  }

  @Test
  void aModuleLastsUntilItsLastMappingGoes() {
    Script script = new Script(directory, Script.object(2, MemoryObject.Kind.ELF));
    script.kernel(CODE, Script.map(LIBRARY, 4 * PAGE_SIZE, false, 2, 0));
    script.kernel(CODE, Script.map(LIBRARY + PAGE_SIZE, PAGE_SIZE, false, 2, PAGE_SIZE));
    script.kernel(CODE, new Change.Protected(LIBRARY, LIBRARY + 4 * PAGE_SIZE, 5));
    script.kernel(CODE, new Change.Unmapped(LIBRARY, LIBRARY + PAGE_SIZE));
    script.start(CHILD); // Time 5.
    script.kernel(CODE, new Change.Unmapped(LIBRARY, LIBRARY + 4 * PAGE_SIZE));
    script.kernel(CODE, Script.map(LIBRARY, PAGE_SIZE, false, 2, 0));
    script.finish();
    AddressSpaces spaces = Recording.open(directory, Progress.NONE).spaces();
    assertThat(spaces.modules())
        .filteredOn(module -> module.start() == LIBRARY)
        .extracting(
            LoadedModule::pid,
            module -> (module.end() - module.start()) / PAGE_SIZE,
            LoadedModule::executable,
            LoadedModule::startTime,
            LoadedModule::endTime)
        .containsExactly(
            tuple(100, 4L, true, 1L, NEVER),
            tuple(200, 4L, true, 5L, 6L),
            tuple(200, 1L, false, 7L, NEVER));
    assertThat(spaces.moduleAt(2, LIBRARY + PAGE_SIZE, 6).startTime()).isEqualTo(5);
    assertThat(spaces.moduleAt(2, LIBRARY + PAGE_SIZE, 8)).isNull();
  }

  @Test
  void anUnknownObjectIsKnownOnlyWhereItWasPrivatelyWritten() {
    Script script =
        new Script(
            directory,
            Script.object(2, MemoryObject.Kind.UNKNOWN),
            Script.map(LIBRARY, PAGE_SIZE, false, 2, 0),
            Script.map(LIBRARY + PAGE_SIZE, PAGE_SIZE, true, 2, PAGE_SIZE));
    script.run(new Script.Store(LIBRARY + PAGE_SIZE - 4, Script.bytes(-1)));
    script.finish();
    Memory memory = Recording.open(directory, Progress.NONE).memory();
    assertThat(memory.read(1, LIBRARY + PAGE_SIZE - 8, 16, 2).known().stream())
        .containsExactly(4, 5, 6, 7);
  }
}
