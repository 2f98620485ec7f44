package dev.copal.dbt.memory;

import dev.copal.dbt.DebugFileFinder;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.RangeSet;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.launch.ProgramFinder;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.FileStatus;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.machinery.Machinery;
import dev.copal.dbt.syscalls.GuestReader;
import dev.copal.dbt.syscalls.Range;
import dev.copal.trace.Change;
import dev.copal.trace.Contents;
import dev.copal.trace.Mapping;
import dev.copal.trace.MemoryObject;
import dev.copal.trace.TraceSink;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Numbers what the guest maps, and sends each thing's contents to the trace once. */
public final class ObjectStore implements AutoCloseable {
  /** A file, or a System V segment under device -1. */
  private record Identity(long device, long inode) {}

  /** What the trace has of an object. */
  static final class Stored {
    final int id;
    final RangeSet saved = new RangeSet();
    @Nullable FileStatus status;

    /** Whether it has changed by other means than a mapping. */
    private boolean rewritten;

    /** Kept open while it is mapped, if later openings may have to read it again. */
    private @Nullable Descriptor file;

    private Stored(int id) {
      this.id = id;
    }
  }

  /** A file with more data than this is not copied, and is known only by what is read from it. */
  private static final long LARGEST_FILE = 4L << 30;

  private static final long SYSTEM_V = -1;
  private static final int FILES_BETWEEN_SWEEPS = 256;
  private static final byte[] ZEROS = new byte[Contents.LARGEST_CHUNK];

  private final TraceSink sink;
  private final Machinery machinery;
  private final Tasks tasks;
  private final DebugFileFinder debugFiles;
  private final Map<Identity, Stored> byIdentity = new HashMap<>();
  private final Map<Integer, Stored> byId = new HashMap<>();
  private final Map<Path, Integer> debugObjects = new HashMap<>();
  private final Map<Integer, MemoryObject> described = new LinkedHashMap<>();
  private int filesKept;
  private int lastId = MemoryObject.NONE;
  private int vdso = MemoryObject.NONE;

  public ObjectStore(TraceSink sink, Machinery machinery, DebugFileFinder debugFiles) {
    this.sink = sink;
    this.machinery = machinery;
    this.tasks = machinery.tasks();
    this.debugFiles = debugFiles;
  }

  /** An object with nothing to store: it starts as zeros, or is unknown. */
  int fresh(String name, MemoryObject.Kind kind, List<Change> changes) {
    return describe(name, kind, 0, MemoryObject.NONE, MemoryObject.NONE, changes);
  }

  int vdso(byte[] image, List<Change> changes) {
    if (vdso == MemoryObject.NONE) {
      int none = MemoryObject.NONE;
      vdso = describe("[vdso]", MemoryObject.Kind.ELF, image.length, none, none, changes);
      sink.store(TraceSink.Holding.PROGRAM, vdso, 0, image);
    }
    return vdso;
  }

  /**
   * The object for a file that has just been mapped at an address, with that part stored.
   *
   * @param path by which we can reach it, if we are allowed to
   */
  int file(
      Task task,
      String path,
      String name,
      long address,
      long offset,
      long length,
      List<Change> changes) {
    FileStatus status = FileStatus.of(path);
    if (status != null && !status.isRegular()) {
      return fresh(name, MemoryObject.Kind.UNKNOWN, changes);
    } else if (status != null && status.allocated() > LARGEST_FILE) {
      return tooLarge(name, changes);
    }
    try (Descriptor file = status == null ? null : Descriptor.open(path, false)) {
      Stored stored = status == null ? null : byIdentity.get(identity(status));
      if (stored == null || (!sameContents(stored.status, status) && !isMapped(stored))) {
        stored = remember(describeFile(file, status, name, changes), status);
      }
      if (file == null) {
        extend(task, stored.id, address, offset, length);
      } else {
        for (Range range : stored.saved.missing(offset, offset + length)) {
          copy(stored.id, range.address(), range.address() + range.length(), file);
        }
        stored.saved.add(offset, offset + length);
        keepOpen(stored, path);
      }
      return stored.id;
    }
  }

  /** The object of a mapping that was found, whose file we cannot open: it is read through that. */
  int outOfReach(Task task, Proc.Region region, List<Change> changes) {
    String name = Descriptor.readable(region.name());
    long length = region.end() - region.start();
    if (length > LARGEST_FILE) {
      return tooLarge(name, changes);
    }
    Stored stored =
        byIdentity.computeIfAbsent(
            new Identity(region.device(), region.inode()),
            _ -> remember(describeFile(null, null, name, changes), null));
    extend(task, stored.id, region.start(), region.offset(), length);
    return stored.id;
  }

  void rewritten(int object) {
    Objects.requireNonNull(byId.get(object)).rewritten = true;
  }

  /** An id for contents that belong to no object. */
  int nextId() {
    return ++lastId;
  }

  /** Every object that is mapped, and every program, which may be again. */
  List<Change> descriptions() {
    return described.values().stream().<Change>map(Change.Described::new).toList();
  }

  /** Forgets what is no longer mapped, and stores afresh what may have changed. */
  void beginOpening() {
    Set<Integer> mapped = closeUnmapped();
    IntPredicate needed = id -> mapped.contains(id) || (isProgram(id) && !hasChanged(id));
    byIdentity.values().removeIf(stored -> !needed.test(stored.id));
    described.keySet().removeIf(id -> !needed.test(id));
    byId.keySet().retainAll(described.keySet());
    Map<Boolean, Set<Integer>> changed =
        mapped.stream()
            .filter(described::containsKey)
            .collect(Collectors.partitioningBy(this::hasChanged, Collectors.toSet()));
    sink.beginOpening(changed.getOrDefault(false, Set.of()));
    changed.getOrDefault(true, Set.of()).forEach(this::storeAgain);
  }

  @Override
  public void close() {
    byId.values().forEach(ObjectStore::closeFile);
  }

  static boolean isZero(byte[] chunk) {
    return Arrays.equals(chunk, 0, chunk.length, ZEROS, 0, chunk.length);
  }

  private void storeAgain(int id) {
    MemoryObject object = Objects.requireNonNull(described.get(id));
    Stored stored = byId.get(id);
    Descriptor file = stored == null ? null : stored.file;
    if (stored != null && file != null && isProgram(id)) {
      copyWhole(id, file, TraceSink.Holding.FILE);
    } else if (stored != null && file != null) {
      stored
          .saved
          .all()
          .forEach(range -> copy(id, range.address(), range.address() + range.length(), file));
    } else if (object.kind() != MemoryObject.Kind.UNKNOWN && !isProgram(id)) {
      storeThroughMappings(object, stored != null ? stored.saved : new RangeSet());
    }
  }

  /** Shared mappings come first, since a private one may have pages of its own. */
  private void storeThroughMappings(MemoryObject object, RangeSet saved) {
    saved.remove(0, Long.MAX_VALUE);
    for (boolean shared : List.of(true, false)) {
      for (AddressSpace space : tasks.spaces()) {
        for (Mapping mapping : space.mappings.all()) {
          if (mapping.object() != object.id() || mapping.shared() != shared) {
            continue;
          }
          long length = mapping.end() - mapping.start();
          if (length > LARGEST_FILE) {
            int none = MemoryObject.NONE;
            described.put(
                object.id(),
                new MemoryObject(
                    object.id(), object.path(), MemoryObject.Kind.UNKNOWN, 0, none, none));
            return;
          }
          copyMissing(space.memory, object.id(), saved, mapping.start(), mapping.offset(), length);
        }
      }
    }
  }

  private void copyMissing(
      GuestMemory memory, int object, RangeSet saved, long address, long offset, long length) {
    for (Range range : saved.missing(offset, offset + length)) {
      long end = range.address() + range.length();
      copy(object, range.address(), end, (at, count) -> memory.read(address + at - offset, count));
    }
    saved.add(offset, offset + length);
  }

  private void keepOpen(Stored stored, String path) {
    if (sink.dropsOldest() && stored.file == null) {
      if (++filesKept % FILES_BETWEEN_SWEEPS == 0) {
        closeUnmapped();
      }
      stored.file = Descriptor.open(path, false);
    }
  }

  /** Returns the objects that are mapped. */
  private Set<Integer> closeUnmapped() {
    Set<Integer> mapped =
        tasks.spaces().stream()
            .flatMap(space -> space.mappings.all().stream())
            .map(Mapping::object)
            .collect(Collectors.toSet());
    byId.values().stream()
        .filter(stored -> !mapped.contains(stored.id))
        .forEach(ObjectStore::closeFile);
    return mapped;
  }

  private static void closeFile(Stored stored) {
    if (stored.file != null) {
      stored.file.close();
      stored.file = null;
    }
  }

  private boolean hasChanged(int id) {
    Stored stored = byId.get(id);
    return machinery.changeableCode().isWritable(id) || (stored != null && stored.rewritten);
  }

  private boolean isProgram(int id) {
    return holdingOf(id) == TraceSink.Holding.PROGRAM;
  }

  private TraceSink.Holding holdingOf(int id) {
    MemoryObject object = described.get(id);
    return switch (object == null ? MemoryObject.Kind.PRIVATE_TO_TRACE : object.kind()) {
      case ELF, DEBUG -> TraceSink.Holding.PROGRAM;
      case PRIVATE_TO_TRACE -> TraceSink.Holding.MEMORY;
      case REACHABLE, UNKNOWN -> TraceSink.Holding.FILE;
    };
  }

  private int tooLarge(String name, List<Change> changes) {
    changes.add(new Change.Warning(name + " is too large to keep, so its contents are unknown"));
    return fresh(name, MemoryObject.Kind.UNKNOWN, changes);
  }

  int systemV(int segmentId, String name, List<Change> changes) {
    Identity identity = new Identity(SYSTEM_V, segmentId);
    Stored stored = byIdentity.get(identity);
    if (stored == null || !isMapped(stored)) {
      stored = remember(fresh(name, MemoryObject.Kind.REACHABLE, changes), null);
      byIdentity.put(identity, stored);
    }
    return stored.id;
  }

  /** Stores what the trace lacks of a part of an object, through a new mapping of it. */
  void extend(Task task, int object, long address, long offset, long length) {
    Stored stored = byId.get(object);
    if (stored != null) {
      copyMissing(task.space().memory, object, stored.saved, address, offset, length);
    }
  }

  /** What the trace has of a file that is being changed, if that matters to any mapping. */
  @Nullable Stored changing(FileStatus status) {
    Stored stored = byIdentity.get(identity(status));
    if (stored != null && !isMapped(stored)) {
      byIdentity.remove(identity(status));
      return null;
    }
    return stored;
  }

  /** Stores a range of a file as the source of a {@link Change.ObjectWrite}. */
  int snapshot(Descriptor file, long start, long end) {
    copy(++lastId, start, end, file);
    return lastId;
  }

  private int describeFile(
      @Nullable Descriptor file, @Nullable FileStatus status, String name, List<Change> changes) {
    if (file == null || status == null || !isElf(file)) {
      boolean unnamed = Stream.of("/memfd:", "/dev/zero", "[anon").anyMatch(name::startsWith);
      return fresh(
          name,
          unnamed ? MemoryObject.Kind.PRIVATE_TO_TRACE : MemoryObject.Kind.REACHABLE,
          changes);
    }
    DebugFileFinder.Found found = debugFiles.find(name, file.path());
    int debug = debugObject(found.debugFile(), changes);
    int supplement = debugObject(found.supplement(), changes);
    int id = describe(name, MemoryObject.Kind.ELF, status.size(), debug, supplement, changes);
    machinery.until().search(id, name, file.path());
    copyWhole(id, file, TraceSink.Holding.PROGRAM);
    byId.computeIfAbsent(id, Stored::new).saved.add(0, MemoryCalls.pages(status.size()));
    return id;
  }

  private int debugObject(@Nullable Path path, List<Change> changes) {
    if (path == null) {
      return MemoryObject.NONE;
    }
    return debugObjects.computeIfAbsent(path, _ -> storeDebugFile(path.toString(), changes));
  }

  private int storeDebugFile(String name, List<Change> changes) {
    String path = new String(name.getBytes(StandardCharsets.UTF_8), StandardCharsets.ISO_8859_1);
    FileStatus status = FileStatus.of(path);
    try (Descriptor file = Descriptor.open(path, false)) {
      int none = MemoryObject.NONE;
      if (file == null || status == null || status.size() > LARGEST_FILE) {
        return none;
      }
      int id = describe(name, MemoryObject.Kind.DEBUG, status.size(), none, none, changes);
      copyWhole(id, file, TraceSink.Holding.PROGRAM);
      return id;
    }
  }

  private int describe(
      String name,
      MemoryObject.Kind kind,
      long size,
      int debug,
      int supplement,
      List<Change> changes) {
    MemoryObject object = new MemoryObject(++lastId, name, kind, size, debug, supplement);
    described.put(lastId, object);
    changes.add(new Change.Described(object));
    return lastId;
  }

  private Stored remember(int id, @Nullable FileStatus status) {
    Stored stored = byId.computeIfAbsent(id, Stored::new);
    stored.status = status;
    if (status != null) {
      byIdentity.put(identity(status), stored);
    }
    return stored;
  }

  private void copyWhole(int object, Descriptor file, TraceSink.Holding holding) {
    byte[] chunk = file.read(0, Contents.LARGEST_CHUNK);
    for (long offset = 0; chunk.length > 0; chunk = file.read(offset, Contents.LARGEST_CHUNK)) {
      sink.store(holding, object, offset, chunk);
      offset += chunk.length;
    }
  }

  /** Leaves out holes, which a large sparse file is mostly made of. */
  private void copy(int object, long start, long end, Descriptor file) {
    for (long offset = file.nextData(start); offset < end; ) {
      long next = Math.min(end, offset + Contents.LARGEST_CHUNK);
      if (!copy(object, offset, next, file::read)) {
        return;
      }
      offset = file.nextData(next);
    }
  }

  /** Returns false if the source ended first. */
  private boolean copy(int object, long start, long end, GuestReader source) {
    for (long offset = start; offset < end; offset += Contents.LARGEST_CHUNK) {
      int wanted = (int) Math.min(end - offset, Contents.LARGEST_CHUNK);
      byte[] chunk = source.read(offset, wanted);
      if (!isZero(chunk)) {
        sink.store(holdingOf(object), object, offset, chunk);
      }
      if (chunk.length < wanted) {
        return false;
      }
    }
    return true;
  }

  private boolean isMapped(Stored stored) {
    return tasks.spaces().stream()
        .flatMap(space -> space.mappings.all().stream())
        .anyMatch(mapping -> mapping.object() == stored.id);
  }

  private static boolean isElf(Descriptor file) {
    String magic = ProgramFinder.ELF_MAGIC;
    return magic.equals(new String(file.read(0, magic.length()), StandardCharsets.ISO_8859_1));
  }

  private static boolean sameContents(@Nullable FileStatus before, @Nullable FileStatus now) {
    return before != null
        && now != null
        && before.size() == now.size()
        && before.changed() == now.changed();
  }

  private static Identity identity(FileStatus status) {
    return new Identity(status.device(), status.inode());
  }
}
