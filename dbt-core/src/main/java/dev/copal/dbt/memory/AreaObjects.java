package dev.copal.dbt.memory;

import dev.copal.base.ByteString;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.FileStatus;
import dev.copal.dbt.linux.MemoryAreas.Area;
import dev.copal.dbt.linux.MemoryAreas.Flag;
import dev.copal.dbt.linux.Proc;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out what a mapping shows from the kernel's list, where no descriptor tells us. */
final class AreaObjects {
  private static final String DELETED = " (deleted)";

  private record Unlinked(ByteString name, long inode) {}

  private final ObjectStore objects;
  private final Task task;
  private @Nullable Map<Unlinked, ByteString> openFiles;

  AreaObjects(ObjectStore objects, Task task) {
    this.objects = objects;
    this.task = task;
  }

  /** Whether the kernel has made a name up for memory that the program gave no file for. */
  static boolean isAnonymous(String name) {
    return Stream.of("/dev/zero", "/anon_hugepage", "[anon").anyMatch(name::startsWith);
  }

  /** Whether a mapping of this name is System V shared memory. */
  static boolean isSystemV(String name) {
    return name.startsWith("/SYSV");
  }

  /**
   * Whether a mapping of this name is a ring buffer or the like, which the kernel writes to without
   * a system call.
   */
  static boolean isKernelQueue(String name) {
    return Stream.of("anon_inode:", "socket:", "/[aio]").anyMatch(name::startsWith);
  }

  /**
   * The mapping for an area, with its object. The caller has yet to store that part of the object,
   * by {@link ObjectStore#extend}.
   */
  Mapping mappingOf(Area area, List<Change> changes) {
    Proc.Region region = area.region();
    String name = region.name().decode();
    int object = objectOf(area, mapping(region, MemoryObject.NONE, region.offset(), name), changes);
    return mapping(
        region,
        object,
        object == MemoryObject.NONE ? 0 : region.offset(),
        isAnonymous(name) ? "" : name);
  }

  private int objectOf(Area area, Mapping place, List<Change> changes) {
    Proc.Region region = area.region();
    String name = place.name();
    if (name.equals("[vdso]")) {
      int length = (int) (area.end() - area.start());
      return objects.vdso(task.space().memory.read(area.start(), length), changes);
    } else if (isKernelQueue(name) || name.startsWith("[vvar")) {
      return objects.fresh(name, MemoryObject.Kind.UNKNOWN, changes);
    } else if (isSystemV(name)) {
      return objects.systemV(task, region, changes);
    } else if (!region.isShared() && (region.inode() == 0 || isAnonymous(name))) {
      return MemoryObject.NONE;
    }
    ByteString path = pathOf(region);
    if (path != null) {
      return objects.file(task, path, place, changes);
    }
    return area.has(Flag.DEVICE)
        ? objects.fresh(name, MemoryObject.Kind.UNKNOWN, changes)
        : objects.outOfReach(region, changes);
  }

  private @Nullable ByteString pathOf(Proc.Region region) {
    ByteString open =
        region.name().endsWith(DELETED)
            ? openFiles().get(new Unlinked(region.name(), region.inode()))
            : null;
    ByteString path = open != null ? open : Proc.fileOf(task.tid, region);
    if (FileStatus.of(path) != null) {
      return path;
    }
    // A process that is not dumpable hides its root, which is usually ours.
    FileStatus ours = FileStatus.of(region.name());
    return ours != null && ours.inode() == region.inode() ? region.name() : null;
  }

  /** The descriptors of files that have no name any more, or never had one. */
  private Map<Unlinked, ByteString> openFiles() {
    if (openFiles == null) {
      openFiles = new HashMap<>();
      for (int number :
          Objects.requireNonNullElse(Proc.descriptors(task.tid), List.<Integer>of())) {
        ByteString path = Proc.path(task.tid, "fd/" + number);
        ByteString name = Descriptor.readLink(path);
        FileStatus status = name.endsWith(DELETED) ? FileStatus.of(path) : null;
        if (status != null) {
          openFiles.put(new Unlinked(name, status.inode()), path);
        }
      }
    }
    return openFiles;
  }

  private static Mapping mapping(Proc.Region region, int object, long offset, String name) {
    return new Mapping(
        region.start(), region.end(), region.protection(), region.isShared(), object, offset, name);
  }
}
