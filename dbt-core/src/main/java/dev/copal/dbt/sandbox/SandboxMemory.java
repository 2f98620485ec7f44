package dev.copal.dbt.sandbox;

import dev.copal.base.ByteString;
import dev.copal.base.syscalls.GuestReader;
import dev.copal.dbt.guest.ChangeableCode;
import dev.copal.dbt.guest.RangeSet;
import dev.copal.dbt.guest.StaleCode;
import dev.copal.dbt.memory.MemoryImage;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MappingTable;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.TraceSink;
import dev.copal.trace.store.Contents;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The address spaces of a sandbox, and the objects that they map. */
public final class SandboxMemory implements AutoCloseable {
  private static final int OBJECTS_BETWEEN_SWEEPS = 256;

  final ObjectPages objects;
  final Confinement processes;
  final StaleCode staleCode;
  final ChangeableCode changeableCode;
  private final Map<Integer, SandboxSpace> spaces = new HashMap<>();
  private final Map<Integer, MemoryObject> described = new LinkedHashMap<>();

  /** The offsets of shared objects that have been filled from the past, or written since. */
  private final Map<Integer, RangeSet> filled = new HashMap<>();

  private int sweepAt = OBJECTS_BETWEEN_SWEEPS;

  public SandboxMemory(Contents contents) {
    objects = new ObjectPages(contents);
    try {
      processes = new Confinement(objects.number);
    } catch (RuntimeException failure) {
      objects.close();
      throw failure;
    }
    staleCode = new StaleCode(processes.caches, processes::injector);
    changeableCode = new ChangeableCode(processes.tasks);
  }

  public void reset(Contents contents) {
    List.copyOf(spaces.keySet()).forEach(this::end);
    objects.reset(contents);
    described.clear();
    filled.clear();
  }

  SandboxSpace space(int id) {
    return spaces.computeIfAbsent(
        id, _ -> new SandboxSpace(processes.empty(id, ByteString.EMPTY), this));
  }

  /** Follows what a change does to memory. */
  public void apply(int space, Change change) {
    switch (change) {
      case Change.Described(MemoryObject object) -> described.put(object.id(), object);
      case Change.Exec exec ->
          spaces.computeIfAbsent(
              space,
              _ ->
                  new SandboxSpace(processes.empty(space, ByteString.of(exec.executable())), this));
      case Change.ThreadStart(GuestThread parent) when !spaces.containsKey(space) -> {
        SandboxSpace original = space(parent.space());
        spaces.put(space, original.fork(processes.fork(original.task, space)));
      }
      case Change.ObjectWrite write -> {
        objects.overwrite(write);
        filledOf(write.object()).add(write.start(), write.end());
        changeableCode.drop(write.object());
      }
      case Change.MemoryWrite(long address, byte[] bytes) -> space(space).write(address, bytes);
      default -> space(space).apply(change);
    }
  }

  public void mapUnfilled(int space, List<Mapping> mappings, GuestReader past) {
    space(space).mapUnfilled(mappings, past);
  }

  public byte[] read(int space, long address, int length) {
    return space(space).read(address, length);
  }

  public MappingTable mappings(int space) {
    return space(space).mappings();
  }

  public Collection<MemoryObject> described() {
    return Collections.unmodifiableCollection(described.values());
  }

  public void end(int space) {
    SandboxSpace ended = spaces.remove(space);
    if (ended != null) {
      processes.end(ended.task);
    }
  }

  /** Stores a space's private pages as a source, and returns the changes that restore them. */
  public List<Change> storePages(int space, TraceSink sink, int source) {
    List<Change> changes = new ArrayList<>();
    new MemoryImage(sink, space(space).task.space(), source).store(changes);
    return changes;
  }

  /** Stores an object as it is now, unless that is as it started. Returns whether it did. */
  public boolean storeIfChanged(int object, TraceSink sink) {
    if (objects.hasChanged(object)) {
      objects.forEachChunk(
          object, (offset, bytes) -> sink.store(TraceSink.Holding.MEMORY, object, offset, bytes));
    }
    return objects.hasChanged(object);
  }

  @Override
  public void close() {
    processes.close();
    objects.close();
  }

  boolean isUnknown(Mapping mapping) {
    MemoryObject object = described.get(mapping.object());
    return object != null && object.kind() == MemoryObject.Kind.UNKNOWN;
  }

  /** For a mapping that is new, or has a new protection. */
  void noteAccess(Mapping mapping) {
    if (mapping.object() >= 0 && !isUnknown(mapping)) {
      changeableCode.note(mapping);
      if (mapping.shared() && mapping.allows(Mapping.WRITE)) {
        objects.noteChanged(mapping.object());
      }
    }
  }

  /** A new mapping must show what older ones of its object have yet to be filled with. */
  void beforeMapping(Mapping mapping) {
    if (mapping.object() == MemoryObject.NONE) {
      return;
    }
    Set<Integer> mapped = new HashSet<>();
    for (SandboxSpace space : spaces.values()) {
      for (Mapping other : space.mappings().all()) {
        mapped.add(other.object());
        if (other.shared() && other.object() == mapping.object()) {
          space.fill(other.start(), other.end());
        }
      }
    }
    if (objects.count() >= sweepAt) {
      objects.sweep(mapped, id -> described.containsKey(id) && !described.get(id).path().isEmpty());
      sweepAt = objects.count() + OBJECTS_BETWEEN_SWEEPS;
    }
  }

  /** What of a mapping is to be filled: of a shared one, not what another has filled already. */
  List<Mapping> lackingParts(Mapping part) {
    if (!part.shared()) {
      return List.of(part);
    }
    RangeSet known = filledOf(part.object());
    long toAddress = part.start() - part.offset();
    List<Mapping> lacking =
        known.missing(part.offset(), part.offsetOf(part.end())).stream()
            .map(range -> part.clip(range.address() + toAddress, range.end() + toAddress))
            .toList();
    known.add(part.offset(), part.offsetOf(part.end()));
    return lacking;
  }

  private RangeSet filledOf(int object) {
    return filled.computeIfAbsent(object, _ -> new RangeSet());
  }
}
