package dev.copal.dbt.memory;

import dev.copal.base.ByteString;
import dev.copal.base.syscalls.ByteRange;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.guest.PageNotes;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.FileStatus;
import dev.copal.dbt.linux.Proc;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Logs the changes that calls make to files and other objects while these are mapped. */
final class MappedFiles {
  private final RecorderContext context;
  private final ObjectStore objects;
  private final PrivateCopies copies;

  MappedFiles(RecorderContext context, ObjectStore objects, PrivateCopies copies) {
    this.context = context;
    this.objects = objects;
    this.copies = copies;
  }

  boolean isMapped(FileStatus status) {
    return objects.changing(status) != null;
  }

  /**
   * Takes a fresh copy of what the trace has of a range of a file.
   *
   * @param mayDiscard whether private copies of its pages may have gone too
   */
  void changed(
      Task task, ByteString path, long start, long end, boolean mayDiscard, List<Change> changes) {
    FileStatus status = statusOf(task, path, changes);
    ObjectStore.Stored stored = status == null ? null : objects.changing(status);
    if (status == null || stored == null) {
      return;
    }
    List<ByteRange> ranges = new ArrayList<>(formerTail(stored, Math.min(start, status.size())));
    ranges.addAll(stored.saved.within(start, end));
    stored.status = status;
    if (ranges.isEmpty()) {
      return;
    }
    try (Descriptor file = Descriptor.open(path, false)) {
      if (file == null) {
        changes.add(new Change.Warning("a mapped file changed, and cannot be read to see how"));
        return;
      }
      for (ByteRange range : ranges) {
        int source = objects.snapshot(file, range.address(), range.end());
        write(
            task,
            new Change.ObjectWrite(stored.id, range.address(), range.end(), source),
            mayDiscard,
            changes);
      }
    }
  }

  /** After a call that set a file's size. */
  void resized(Task task, ByteString path, List<Change> changes) {
    FileStatus status = statusOf(task, path, changes);
    ObjectStore.Stored stored = status == null ? null : objects.changing(status);
    if (status != null && stored != null) {
      changed(task, path, status.size(), status.size(), false, changes);
      for (ByteRange range : stored.saved.within(status.size(), Long.MAX_VALUE)) {
        zeroed(task, stored.id, range.address(), range.end(), changes);
      }
    }
  }

  void zeroed(Task task, int object, long start, long end, List<Change> changes) {
    write(task, new Change.ObjectWrite(object, start, end, MemoryObject.NONE), true, changes);
  }

  /** Null, with a warning if it could matter, for a file that a thread has changed. */
  @Nullable FileStatus statusOf(Task task, ByteString path, List<Change> changes) {
    FileStatus status = FileStatus.of(path);
    PageNotes notes = task.space().notes;
    if (status == null
        && !notes.warnedOfWrites
        && FileStatus.of(Proc.path(task.tid, "cwd")) == null
        && objects.mapsData()) {
      notes.warnedOfWrites = true;
      changes.add(
          new Change.Warning(
              "process %d is not dumpable, so its writes to files do not show in mappings of them"
                  .formatted(task.process.pid)));
    }
    return status;
  }

  /**
   * A store past a file's end stays in its last page until the file grows, when some file systems
   * clear it. This is the part of that page before an offset.
   */
  private List<ByteRange> formerTail(ObjectStore.Stored stored, long before) {
    FileStatus was = stored.status;
    return was == null || !context.changeableCode().isWritable(stored.id)
        ? List.of()
        : stored.saved.within(was.size(), Math.min(before, Mapping.pages(was.size())));
  }

  private void write(
      Task task, Change.ObjectWrite write, boolean mayDiscard, List<Change> changes) {
    copies.beforeChange(task, write.object(), write.start(), write.end(), mayDiscard, changes);
    changes.add(write);
    objects.rewritten(write.object());
    context.changeableCode().drop(write.object());
  }
}
