package dev.copal.dbt.memory;

import dev.copal.base.ByteString;
import dev.copal.base.syscalls.ByteRange;
import dev.copal.base.syscalls.GuestReader;
import dev.copal.dbt.DebugFileFinder;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.RangeSet;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.launch.ProgramFinder;
import dev.copal.dbt.linux.Descriptor;
import dev.copal.dbt.linux.FileStatus;
import dev.copal.dbt.linux.FileSystemKind;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.SecretFile;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.TraceSink;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The memory objects of a recording. An object is what a mapping shows: a file, the vDSO or a piece
 * of shared memory. This gives each an id, and sends its contents to the trace once.
 */
public final class ObjectStore implements AutoCloseable {
  /**
   * A file's device and inode. System V shared memory has its IPC namespace, negated, as the
   * device, and its id as the inode.
   */
  private record Identity(long device, long inode) {}

  /** What the trace has of an object. */
  static final class Stored {
    final int id;
    final RangeSet saved = new RangeSet();

    /**
     * The ranges of {@code saved} that the latest opening lacks, because no mapping showed them
     * then.
     */
    private final RangeSet forgotten = new RangeSet();

    @Nullable FileStatus status;

    /** Whether it has changed by other means than a mapping. */
    private boolean rewritten;

    /** Kept open while it is mapped, if later openings may have to read it again. */
    private @Nullable Descriptor file;

    /** Kept open while it is mapped, since there is no other way to read it. */
    private @Nullable SecretFile secret;

    private Stored(int id) {
      this.id = id;
    }
  }

  /** A file with more data than this is not copied, and is known only by what is read from it. */
  private static final long LARGEST_FILE = 4L << 30;

  private static final int FILES_BETWEEN_SWEEPS = 256;

  private final TraceSink sink;
  private final RecorderContext context;
  private final Tasks tasks;
  private final DebugFileFinder debugFiles;
  private final Map<Identity, Stored> byIdentity = new HashMap<>();
  private final Map<Integer, Stored> byId = new HashMap<>();
  private final Map<Path, Integer> debugObjects = new HashMap<>();
  private final Map<Integer, MemoryObject> described = new LinkedHashMap<>();
  private int filesKept;
  private int lastId = MemoryObject.NONE;
  private int vdso = MemoryObject.NONE;

  public ObjectStore(TraceSink sink, RecorderContext context, DebugFileFinder debugFiles) {
    this.sink = sink;
    this.context = context;
    this.tasks = context.tasks();
    this.debugFiles = debugFiles;
  }

  /** An object with nothing to store: it starts as zeros, or is unknown. */
  int fresh(String name, MemoryObject.Kind kind, List<Change> changes) {
    return describe(name, kind, 0, changes);
  }

  int vdso(byte[] image, List<Change> changes) {
    if (vdso == MemoryObject.NONE) {
      vdso = describe("[vdso]", MemoryObject.Kind.ELF, image.length, changes);
      sink.store(TraceSink.Holding.PROGRAM, vdso, 0, image);
      debugFiles.seeImage(vdso, image);
      context.translator().setVdso(vdso);
    }
    return vdso;
  }

  /**
   * The object for a file that has just been mapped, with that part stored.
   *
   * @param path by which we can reach it, if we are allowed to
   * @param place the mapping, which has no object yet
   */
  int file(Task task, ByteString path, Mapping place, List<Change> changes) {
    String name = place.name();
    FileStatus status = FileStatus.of(path);
    if (name.equals(SecretFile.NAME)) {
      return secret(task, path, place, changes);
    } else if (status != null
        && (!status.isRegular()
            || (place.shared() && FileSystemKind.of(path) == FileSystemKind.KERNEL_DATA))) {
      return fresh(name, MemoryObject.Kind.UNKNOWN, changes);
    } else if (status != null && status.allocated() > LARGEST_FILE) {
      return tooLarge(name, changes);
    }
    try (Descriptor file = status == null ? null : Descriptor.open(path, false)) {
      Stored stored = storedFile(file, status, name, changes);
      if (file != null) {
        for (ByteRange range : missing(stored, place)) {
          copier(stored.id).fromFile(file, range.address(), range.end());
          stored.saved.add(range.address(), range.end());
        }
        keepOpen(stored, path);
      }
      extend(task.space(), place.showing(stored.id), changes);
      return stored.id;
    }
  }

  /** The object of a mapping whose file we cannot open. It has to be read through that mapping. */
  int outOfReach(Proc.Region region, List<Change> changes) {
    String name = region.name().decode();
    if (name.equals(SecretFile.NAME)) {
      return hidden(changes);
    } else if (region.end() - region.start() > LARGEST_FILE) {
      return tooLarge(name, changes);
    }
    Identity identity = new Identity(region.device(), region.inode());
    return whileMapped(identity, () -> describeFile(null, null, name, changes));
  }

  /** Reads secret memory for {@link GuestMemory}. */
  byte[] readSecret(int object, long offset, int length) {
    Stored stored = byId.get(object);
    return stored == null || stored.secret == null
        ? new byte[0]
        : stored.secret.read(offset, length);
  }

  /** Notes that an object has changed by other means than a store through a mapping. */
  void rewritten(int object) {
    Stored stored = byId.get(object);
    if (stored != null) {
      stored.rewritten = true;
    }
  }

  boolean isUnknown(int object) {
    return isOfKind(object, MemoryObject.Kind.UNKNOWN);
  }

  boolean isPrivateToTrace(int object) {
    return isOfKind(object, MemoryObject.Kind.PRIVATE_TO_TRACE);
  }

  private boolean isOfKind(int object, MemoryObject.Kind kind) {
    MemoryObject found = described.get(object);
    return found != null && found.kind() == kind;
  }

  /** Whether any file is mapped that is not a program, and so might be written. */
  boolean mapsData() {
    return described.values().stream()
        .filter(object -> object.path().startsWith("/") && !isProgram(object.id()))
        .filter(
            object ->
                !AreaObjects.isAnonymous(object.path()) && !AreaObjects.isSystemV(object.path()))
        .map(object -> byId.get(object.id()))
        .anyMatch(stored -> stored != null && isMapped(stored));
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

  private Stored storedFile(
      @Nullable Descriptor file, @Nullable FileStatus status, String name, List<Change> changes) {
    Stored stored = status == null ? null : byIdentity.get(identity(status));
    return stored == null || (!sameContents(stored.status, status) && !isMapped(stored))
        ? remember(describeFile(file, status, name, changes), status)
        : stored;
  }

  /** An object that we cannot watch is the same one only for as long as it stays mapped. */
  private int whileMapped(Identity identity, IntSupplier describeAfresh) {
    Stored stored = byIdentity.get(identity);
    if (stored == null || !isMapped(stored)) {
      stored = remember(describeAfresh.getAsInt(), null);
      byIdentity.put(identity, stored);
    }
    return stored.id;
  }

  private int secret(Task task, ByteString path, Mapping place, List<Change> changes) {
    closeUnmapped();
    SecretFile file = SecretFile.take(task.process.pid, path);
    if (file == null) {
      return hidden(changes);
    }
    Stored stored = storedFile(null, FileStatus.of(path), place.name(), changes);
    closeFile(stored);
    stored.secret = file;
    extend(task.space(), place.showing(stored.id), changes);
    task.space().memory.fallBackOn(this::readSecret);
    return stored.id;
  }

  private int hidden(List<Change> changes) {
    changes.add(new Change.Warning("memory from memfd_secret cannot be read, so it is unknown"));
    return fresh(SecretFile.NAME, MemoryObject.Kind.UNKNOWN, changes);
  }

  private void storeAgain(int id) {
    MemoryObject object = Objects.requireNonNull(described.get(id));
    Stored stored = byId.get(id);
    Descriptor file = stored == null ? null : stored.file;
    if (stored != null && file != null && isProgram(id)) {
      new ContentCopier(sink, TraceSink.Holding.FILE, id).whole(file);
    } else if (stored != null && file != null) {
      stored.saved.all().forEach(range -> copier(id).fromFile(file, range.address(), range.end()));
    } else if (object.kind() != MemoryObject.Kind.UNKNOWN && !isProgram(id)) {
      storeThroughMappings(object);
    }
  }

  private void storeThroughMappings(MemoryObject object) {
    Stored stored = byId.computeIfAbsent(object.id(), ObjectStore::anonymous);
    RangeSet again = new RangeSet();
    for (AddressSpace space : tasks.spaces()) {
      for (Mapping mapping : space.mappings.all()) {
        if (mapping.object() != object.id()) {
          continue;
        } else if (mapping.end() - mapping.start() > LARGEST_FILE) {
          int none = MemoryObject.NONE;
          described.put(
              object.id(),
              new MemoryObject(
                  object.id(), object.path(), MemoryObject.Kind.UNKNOWN, 0, none, none));
          return;
        }
        for (Mapping part : partsShowingObject(space, mapping)) {
          copyMissing(stored, again, space, part);
        }
      }
    }
    stored.saved.addAll(again);
    stored.forgotten.addAll(stored.saved);
    again.all().forEach(range -> stored.forgotten.remove(range.address(), range.end()));
  }

  /** Shared anonymous memory starts as zeros, so the trace has all of it without a copy. */
  private static Stored anonymous(int id) {
    Stored stored = new Stored(id);
    stored.saved.add(0, Long.MAX_VALUE);
    return stored;
  }

  private void copyMissing(Stored stored, RangeSet present, AddressSpace space, Mapping mapping) {
    for (ByteRange range : present.missing(mapping.offset(), mapping.offsetOf(mapping.end()))) {
      copier(stored.id).from(reader(stored, space, mapping), range.address(), range.end());
      present.add(range.address(), range.end());
    }
  }

  /** Reads an object by its offsets. */
  private static GuestReader reader(Stored stored, AddressSpace space, Mapping mapping) {
    SecretFile secret = stored.secret;
    long toAddress = mapping.start() - mapping.offset();
    return secret != null
        ? secret::read
        : (offset, length) -> space.memory.read(offset + toAddress, length);
  }

  private static List<Mapping> partsShowingObject(AddressSpace space, Mapping mapping) {
    return space.memory.pagesShowingObject(mapping.start(), mapping.end()).stream()
        .map(range -> mapping.clip(range.address(), range.end()))
        .toList();
  }

  private void keepOpen(Stored stored, ByteString path) {
    if (sink.hasParts() && stored.file == null) {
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
    if (stored.secret != null) {
      stored.secret.close();
      stored.secret = null;
    }
  }

  private boolean hasChanged(int id) {
    Stored stored = byId.get(id);
    return context.changeableCode().isWritable(id) || (stored != null && stored.rewritten);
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

  /**
   * The object of some System V shared memory, which {@code maps} lists with its id as the inode.
   */
  int systemV(Task task, Proc.Region region, List<Change> changes) {
    FileStatus namespace = FileStatus.of(Proc.path(task.tid, "ns/ipc"));
    namespace = namespace != null ? namespace : FileStatus.of(ByteString.of("/proc/self/ns/ipc"));
    return whileMapped(
        new Identity(namespace == null ? -1 : -namespace.inode(), region.inode()),
        () -> fresh(region.name().decode(), MemoryObject.Kind.REACHABLE, changes));
  }

  /** Stores what the trace lacks of the part of an object that a new mapping shows. */
  void extend(AddressSpace space, Mapping mapping, List<Change> changes) {
    Stored stored = byId.get(mapping.object());
    if (stored == null) {
      return;
    }
    copyMissing(stored, stored.saved, space, mapping);
    // Earlier parts of the trace may be kept, so these bytes cannot be what the object starts as.
    for (ByteRange range :
        stored.forgotten.within(mapping.offset(), mapping.offsetOf(mapping.end()))) {
      copier(++lastId).from(reader(stored, space, mapping), range.address(), range.end());
      changes.add(new Change.ObjectWrite(stored.id, range.address(), range.end(), lastId));
      stored.forgotten.remove(range.address(), range.end());
    }
  }

  /**
   * Like {@link #extend}, for a mapping that has been in use. Where its pages have been copied on
   * write they hide the object, and those parts are left for later.
   */
  void extendUsed(AddressSpace space, Mapping mapping, List<Change> changes) {
    Stored stored = byId.get(mapping.object());
    if (stored != null && !(stored.forgotten.isEmpty() && missing(stored, mapping).isEmpty())) {
      partsShowingObject(space, mapping).forEach(part -> extend(space, part, changes));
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
    copier(++lastId).fromFile(file, start, end);
    return lastId;
  }

  private int describeFile(
      @Nullable Descriptor file, @Nullable FileStatus status, String name, List<Change> changes) {
    if (file == null || status == null || !isElf(file)) {
      boolean unnamed =
          AreaObjects.isAnonymous(name)
              || name.startsWith("/memfd:")
              || name.equals(SecretFile.NAME);
      return fresh(
          name,
          unnamed ? MemoryObject.Kind.PRIVATE_TO_TRACE : MemoryObject.Kind.REACHABLE,
          changes);
    }
    int id = ++lastId;
    DebugFileFinder.DebugPaths found = debugFiles.find(id, name, file.path());
    int debug = debugObject(found.debugFile(), changes);
    int supplement = debugObject(found.supplement(), changes);
    describe(
        new MemoryObject(id, name, MemoryObject.Kind.ELF, status.size(), debug, supplement),
        changes);
    context.until().search(id, name, file.path());
    context.direction().loaded(id, name, file.path());
    copier(id).whole(file);
    byId.computeIfAbsent(id, Stored::new).saved.add(0, Mapping.pages(status.size()));
    return id;
  }

  private int debugObject(@Nullable Path path, List<Change> changes) {
    if (path == null) {
      return MemoryObject.NONE;
    }
    return debugObjects.computeIfAbsent(path, _ -> storeDebugFile(path.toString(), changes));
  }

  private int storeDebugFile(String name, List<Change> changes) {
    ByteString path = ByteString.of(name);
    FileStatus status = FileStatus.of(path);
    try (Descriptor file = Descriptor.open(path, false)) {
      if (file == null || status == null || status.size() > LARGEST_FILE) {
        return MemoryObject.NONE;
      }
      int id = describe(name, MemoryObject.Kind.DEBUG, status.size(), changes);
      copier(id).whole(file);
      return id;
    }
  }

  /** Describes a new object that has no debug file. */
  private int describe(String name, MemoryObject.Kind kind, long size, List<Change> changes) {
    int none = MemoryObject.NONE;
    describe(new MemoryObject(++lastId, name, kind, size, none, none), changes);
    return lastId;
  }

  private void describe(MemoryObject object, List<Change> changes) {
    described.put(object.id(), object);
    changes.add(new Change.Described(object));
  }

  private Stored remember(int id, @Nullable FileStatus status) {
    Stored stored = byId.computeIfAbsent(id, Stored::new);
    stored.status = status;
    if (status != null) {
      byIdentity.put(identity(status), stored);
    }
    return stored;
  }

  private static List<ByteRange> missing(Stored stored, Mapping place) {
    return stored.saved.missing(place.offset(), place.offset() + place.end() - place.start());
  }

  private ContentCopier copier(int object) {
    return new ContentCopier(sink, holdingOf(object), object);
  }

  private boolean isMapped(Stored stored) {
    return tasks.spaces().stream()
        .flatMap(space -> space.mappings.all().stream())
        .anyMatch(mapping -> mapping.object() == stored.id);
  }

  private static boolean isElf(Descriptor file) {
    String magic = ProgramFinder.ELF_MAGIC;
    return ByteString.of(file.read(0, magic.length())).spells(magic);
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
