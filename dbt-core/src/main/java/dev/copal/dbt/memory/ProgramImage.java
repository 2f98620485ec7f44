package dev.copal.dbt.memory;

import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.CodeCache;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.Injector;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Registers;
import dev.copal.dbt.machinery.Machinery;
import dev.copal.trace.Change;
import dev.copal.trace.Mapping;
import dev.copal.trace.MappingTable;
import dev.copal.trace.MemoryObject;
import dev.copal.trace.Register;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Takes in what an exec has just built: its mappings, first stack and registers. */
public final class ProgramImage {

  private final Machinery machinery;
  private final ObjectStore objects;

  public ProgramImage(Machinery machinery, ObjectStore objects) {
    this.machinery = machinery;
    this.objects = objects;
  }

  /** Gives the thread its new address space, with our memory in it. Returns the exec's changes. */
  public List<Change> load(Task task, int spaceId, int formerTid) {
    Registers registers = machinery.ptrace().registers(task.tid);
    GuestMemory memory = identify(task, registers);
    String executable = task.process.executable;
    CodeCache cache = new CodeCache(machinery.tuning().cacheBytes());
    AddressSpace space = new AddressSpace(spaceId, memory, new MappingTable(), cache);
    task.moveTo(space);
    task.setRegisters(registers);
    space.heapEnd = Proc.statField(task.tid, Proc.START_OF_HEAP);

    long stackPointer = registers.get(Register.RSP);
    List<Change> changes = new ArrayList<>();
    changes.add(
        new Change.Exec(formerTid, Descriptor.readable(executable), task.process.arguments));
    for (Proc.Region region : Proc.maps(task.tid)) {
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
    MemoryCalls.extendStack(task, changes);
    changes.subList(mapped, changes.size()).forEach(space.mappings::apply);
    memory.noteWritten(stackPointer, Math.toIntExact(space.stackTop - stackPointer), changes);
    changes.add(new Change.RegistersSet(machinery.registers().all(task), true));
    try (Injector injector =
        Injector.displacing(machinery.ptrace(), machinery.tasks(), task, memory, task.pc())) {
      injector.attachAll(machinery.shared(), cache);
    }
    return changes;
  }

  /** Notes which program a thread's exec has started, and opens its memory. */
  public static GuestMemory identify(Task task, Registers registers) {
    String executable = Descriptor.readLink(Proc.path(task.tid, "exe"));
    GuestMemory memory = GuestMemory.open(task.tid);
    if (memory == null || !registers.is64Bit()) {
      throw new RecordingFailure(
          RecordingFailure.Kind.CANNOT_RUN,
          memory == null
              ? "cannot record process " + task.tid + ": its program is not readable"
              : "cannot record " + Descriptor.readable(executable) + ": it is a 32-bit program");
    }
    task.process.executable = executable;
    task.process.arguments = arguments(memory, registers.get(Register.RSP));
    task.process.hadRseq = false;
    task.rseq = null;
    return memory;
  }

  private void map(Task task, Proc.Region region, String executable, List<Change> changes) {
    String name = Descriptor.readable(region.name());
    String path =
        region.name().equals(executable)
            ? Proc.path(task.tid, "exe")
            : Proc.path(task.tid, "root") + region.name();
    long length = region.end() - region.start();
    int object = MemoryObject.NONE;
    if (name.startsWith("/")) {
      object = objects.file(task, path, name, region.start(), region.offset(), length, changes);
    } else if (name.equals("[vdso]")) {
      object = objects.vdso(task.space().memory.read(region.start(), (int) length), changes);
    } else if (name.startsWith("[vvar")) {
      object = objects.fresh(name, MemoryObject.Kind.UNKNOWN, changes);
    }
    Mapping mapping =
        new Mapping(
            region.start(),
            region.end(),
            region.protection(),
            false,
            object,
            region.offset(),
            name);
    changes.add(new Change.Mapped(mapping));
    if (name.startsWith("/")) {
      noteZeroedTail(task.space().memory, mapping, path, changes);
    }
  }

  /** The kernel clears the part of a segment's last page that belongs to its bss. */
  private static void noteZeroedTail(
      GuestMemory memory, Mapping mapping, String path, List<Change> changes) {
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
      String argument = memory.readString(memory.readLong(stackPointer + i * Long.BYTES));
      arguments.add(argument.getBytes(StandardCharsets.ISO_8859_1));
    }
    return arguments;
  }
}
