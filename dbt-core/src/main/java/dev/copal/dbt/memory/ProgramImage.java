package dev.copal.dbt.memory;

import dev.copal.base.ByteString;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.context.Tracer;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.CodeCache;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.GuestProcess;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Ptrace;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.linux.ShadowStack;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MappingTable;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.Register;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** Takes in what an exec has just built: its mappings, first stack and registers. */
public final class ProgramImage {

  private final RecorderContext context;
  private final ObjectStore objects;

  public ProgramImage(RecorderContext context, ObjectStore objects) {
    this.context = context;
    this.objects = objects;
  }

  /**
   * Gives the thread its new address space, with our memory in it unless the program cannot be
   * recorded. Returns the exec's changes.
   */
  public List<Change> load(Task task, int spaceId, int formerTid) {
    Registers registers = task.registers();
    GuestMemory memory = identify(task, registers);
    ByteString executable = task.process.executable;
    List<Change> changes = new ArrayList<>();
    changes.add(new Change.Exec(formerTid, executable.decode(), task.process.arguments));
    List<Proc.Region> regions = Proc.maps(task.tid);
    CodeCache cache = context.codeCaches().take(executable);
    attach(context, task, memory, injector -> injector.attachAll(context.sharedLog(), cache));
    if (task.process.unrecorded != null) {
      memory.close();
      cache.release();
      task.moveTo(AddressSpace.unknown(spaceId));
      changes.add(new Change.RegistersSet(context.registers().all(task), true));
      return changes;
    }
    AddressSpace space = new AddressSpace(spaceId, memory, new MappingTable(), cache);
    space.attached = true;
    task.moveTo(space);
    space.heapEnd = Proc.statField(task.tid, Proc.START_OF_HEAP);

    long stackPointer = registers.get(Register.RSP);
    for (Proc.Region region : regions) {
      if (region.contains(stackPointer)) {
        space.stackTop = region.end();
        space.stackBottom = region.start();
      }
      if (region.start() >= 0) {
        map(task, region, executable, changes);
      }
    }
    changes.forEach(space.mappings::apply);
    int mapped = changes.size();
    Stacks.extendMain(task, changes);
    changes.subList(mapped, changes.size()).forEach(space.mappings::apply);
    memory.noteWritten(stackPointer, Math.toIntExact(space.stackTop - stackPointer), changes);
    changes.add(new Change.RegistersSet(context.registers().all(task), true));
    return changes;
  }

  /**
   * Maps memory of ours into a program that is just starting, unless it is not to be recorded. If
   * that fails, it is not.
   */
  public static void attach(
      Tracer context, Task task, GuestMemory memory, Consumer<Injector> attaching) {
    if (task.process.unrecorded != null) {
      return;
    }
    Ptrace ptrace = context.ptrace();
    Registers registers = ptrace.registers(task.tid);
    try (Injector injector =
        Injector.displacing(ptrace, context.tasks(), task, memory, registers.pc())) {
      attaching.accept(injector);
    } catch (Injector.CannotAttach failure) {
      task.process.unrecorded = failure.reason;
    }
    ptrace.setRegisters(task.tid, registers);
  }

  /** There is no point in running a first program that cannot be recorded. */
  public static void requireRecorded(GuestProcess first) {
    if (first.unrecorded != null) {
      throw new RecordingFailure(
          RecordingFailure.FailureKind.CANNOT_RUN,
          "cannot record %s: %s".formatted(first.executable.decode(), first.unrecorded));
    }
  }

  /** Notes which program a thread's exec has started and whether it can be recorded. */
  public static GuestMemory identify(Task task, Registers registers) {
    ByteString executable = Descriptor.readLink(Proc.path(task.tid, "exe"));
    GuestMemory memory = GuestMemory.open(task.tid);
    GuestProcess process = task.process;
    process.unrecorded =
        !registers.is64Bit()
            ? "it is a 32-bit program"
            : memory == null ? "it is not readable" : null;
    // The kernel hides the path of an unreadable program, but not its name.
    process.executable =
        executable.isEmpty() ? ByteString.of(Proc.value(task.tid, "status", "Name")) : executable;
    process.arguments =
        memory == null || process.unrecorded != null
            ? Proc.commandLine(task.tid)
            : arguments(memory, registers.get(Register.RSP));
    task.process.hadRseq = false;
    task.rseq = null;
    ShadowStack.forbid(task.tid);
    return memory != null ? memory : GuestMemory.unreadable();
  }

  private void map(Task task, Proc.Region region, ByteString executable, List<Change> changes) {
    String name = region.name().decode();
    ByteString path =
        region.name().equals(executable)
            ? Proc.path(task.tid, "exe")
            : Proc.path(task.tid, "root").concat(region.name());
    long length = region.end() - region.start();
    int object = MemoryObject.NONE;
    Mapping place =
        new Mapping(
            region.start(),
            region.end(),
            region.protection(),
            false,
            object,
            region.offset(),
            name);
    if (name.startsWith("/")) {
      object = objects.file(task, path, place, changes);
    } else if (name.equals("[vdso]")) {
      object = objects.vdso(task.space().memory.read(region.start(), (int) length), changes);
    } else if (name.startsWith("[vvar")) {
      object = objects.fresh(name, MemoryObject.Kind.UNKNOWN, changes);
    }
    Mapping mapping = place.showing(object);
    changes.add(new Change.Mapped(mapping));
    if (name.startsWith("/")) {
      noteZeroedTail(task.space().memory, mapping, path, changes);
    }
  }

  /** The kernel clears the part of an ELF segment's last page that belongs to its bss. */
  private static void noteZeroedTail(
      GuestMemory memory, Mapping mapping, ByteString path, List<Change> changes) {
    long page = mapping.end() - Mapping.PAGE_SIZE;
    byte[] mapped = memory.read(page, Mapping.PAGE_SIZE);
    try (Descriptor file = Descriptor.open(path, false)) {
      byte[] stored = file == null ? mapped : file.read(mapping.offsetOf(page), mapped.length);
      int first = Arrays.mismatch(mapped, Arrays.copyOf(stored, mapped.length));
      if (first >= 0) {
        memory.noteWritten(page + first, mapped.length - first, changes);
      }
    }
  }

  private static List<byte[]> arguments(GuestMemory memory, long stackPointer) {
    List<byte[]> arguments = new ArrayList<>();
    long count = memory.readLong(stackPointer);
    for (long i = 1; i <= count; i++) {
      ByteString argument = memory.readString(memory.readLong(stackPointer + i * Long.BYTES));
      arguments.add(argument.toArray());
    }
    return arguments;
  }
}
