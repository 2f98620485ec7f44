package dev.copal.dbt.memory;

import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.FileStatus;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.machinery.Machinery;
import dev.copal.instrument.Layout;
import dev.copal.trace.Change;
import dev.copal.trace.Mapping;
import dev.copal.trace.MemoryObject;
import java.util.ArrayList;
import java.util.List;

/** Takes in the mappings of a process that ran natively, and what they show. */
public final class FoundMappings {
  private final Machinery machinery;
  private final ObjectStore objects;
  private final List<Change> warnings;

  public FoundMappings(Machinery machinery, ObjectStore objects, List<Change> warnings) {
    this.machinery = machinery;
    this.objects = objects;
    this.warnings = warnings;
  }

  public void takeIn(Task task) {
    AddressSpace space = task.space();
    List<Change> changes = new ArrayList<>();
    for (Proc.Details details : Proc.details(task.tid)) {
      Proc.Region region = details.region();
      if (region.start() < 0 || (region.start() >= Layout.DATA && region.end() <= Layout.END)) {
        continue;
      }
      int object = objectOf(task, region, changes);
      boolean anonymous =
          region.name().startsWith("/dev/zero") || region.name().startsWith("[anon");
      Mapping mapping =
          new Mapping(
              region.start(),
              region.end(),
              region.protection(),
              region.isShared(),
              object,
              object == MemoryObject.NONE ? 0 : region.offset(),
              anonymous ? "" : Descriptor.readable(region.name()));
      space.mappings.apply(new Change.Mapped(mapping));
      machinery.changeableCode().note(mapping);
      if (region.name().equals("[stack]")) {
        space.stackBottom = space.stackTop == 0 ? region.start() : space.stackBottom;
        space.stackTop = region.end();
      }
      if (details.flags().contains("dc")) {
        space.notInherited.add(region.start(), region.end());
      }
      if (details.flags().contains("wf")) {
        space.wipedInChild.add(region.start(), region.end());
      }
    }
    MemoryCalls.extendStack(task, changes);
    changes.forEach(space.mappings::apply);
    changes.stream().filter(Change.Warning.class::isInstance).forEach(warnings::add);
  }

  private int objectOf(Task task, Proc.Region region, List<Change> changes) {
    String name = Descriptor.readable(region.name());
    long length = region.end() - region.start();
    if (name.equals("[vdso]")) {
      return objects.vdso(task.space().memory.read(region.start(), (int) length), changes);
    } else if (name.startsWith("anon_inode:") || name.startsWith("/[aio]")) {
      changes.add(
          new Change.Warning(
              name
                  + " was set up before the trace, and what the kernel writes for it is not"
                  + " recorded"));
      return objects.fresh(name, MemoryObject.Kind.UNKNOWN, changes);
    } else if (name.startsWith("[vvar")) {
      return objects.fresh(name, MemoryObject.Kind.UNKNOWN, changes);
    } else if (name.startsWith("/SYSV")) {
      int object = objects.systemV((int) region.inode(), name, changes);
      objects.extend(task, object, region.start(), region.offset(), length);
      return object;
    } else if (!region.isShared() && (region.inode() == 0 || name.equals("/dev/zero"))) {
      return MemoryObject.NONE;
    }
    String path = Proc.fileOf(task.tid, region);
    return FileStatus.of(path) != null
        ? objects.file(task, path, name, region.start(), region.offset(), length, changes)
        : objects.outOfReach(task, region, changes);
  }
}
