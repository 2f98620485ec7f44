package dev.copal.dbt.memory;

import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.MemoryAreas.Area;
import dev.copal.dbt.linux.MemoryAreas.Flag;
import dev.copal.instrument.Layout;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import java.util.ArrayList;
import java.util.List;

/** Takes in the mappings of a process that ran natively, and what they show. */
public final class FoundMappings {
  private final RecorderContext context;
  private final ObjectStore objects;
  private final List<Change> warnings;

  public FoundMappings(RecorderContext context, ObjectStore objects, List<Change> warnings) {
    this.context = context;
    this.objects = objects;
    this.warnings = warnings;
  }

  /** Those of the program, without ours and the kernel's. */
  private static List<Area> areasOf(Task task) {
    List<Area> all = task.space().memory.areas();
    if (all.isEmpty()) {
      throw new RecordingFailure("cannot read the mappings of process " + task.process.pid);
    }
    return all.stream()
        .filter(area -> area.start() >= 0)
        .filter(area -> area.start() < Layout.DATA || area.end() > Layout.END)
        .toList();
  }

  public void takeIn(Task task) {
    AddressSpace space = task.space();
    List<Area> areas = areasOf(task);
    AreaObjects found = new AreaObjects(objects, task);
    List<Change> changes = new ArrayList<>();
    for (Area area : areas) {
      Mapping mapping = found.mappingOf(area, changes);
      space.mappings.apply(new Change.Mapped(mapping));
      objects.extendUsed(space, mapping, changes);
      context.changeableCode().note(mapping);
      if (AreaObjects.isKernelQueue(mapping.name())) {
        changes.add(
            new Change.Warning(
                mapping.name()
                    + " was set up before the trace, and what the kernel writes for it is not"
                    + " recorded"));
      } else if (mapping.name().equals("[stack]")) {
        space.stackBottom = space.stackTop == 0 ? area.start() : space.stackBottom;
        space.stackTop = area.end();
      }
      if (area.lazilyFreed()) {
        space.memory.keepPages(area.start(), area.end());
      }
    }
    Stacks.extendMain(task, changes);
    for (Area area : areas) {
      Mapping mapping = space.mappings.at(area.start());
      if (mapping != null && area.has(Flag.GROWS_DOWN) && !mapping.name().equals("[stack]")) {
        Stacks.extendOther(task, mapping, changes);
      }
    }
    space.notes.learn(areas);
    DroppablePages.noteContents(space);
    changes.forEach(space.mappings::apply);
    changes.stream().filter(Change.Warning.class::isInstance).forEach(warnings::add);
  }
}
