package dev.copal.program.names;

import dev.copal.index.Recording;
import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.dwarf.SplitSource;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.store.AddedDebugFiles;
import dev.copal.trace.store.AddedDebugFiles.Kind;
import java.lang.foreign.MemorySegment;
import java.util.Optional;

/**
 * The files in a trace that describe one ELF object. One that was added later replaces a recorded
 * one.
 */
public record ModuleFiles(Recording recording, MemoryObject object) implements SplitSource {
  public ObjectFile open() {
    return ObjectFile.open(contents(), debug().orElse(null), supplement().orElse(null), this);
  }

  public MemorySegment contents() {
    return recording.trace().contents().whole(object);
  }

  public Optional<MemorySegment> debug() {
    return added().read(Kind.DEBUG, object.id()).or(() -> recorded(object.debugObject()));
  }

  /** The file into which dwz moved what several debug files share. */
  public Optional<MemorySegment> supplement() {
    MemoryObject debug = recording.spaces().object(object.debugObject());
    int id =
        object.supplementObject() == MemoryObject.NONE && debug != null
            ? debug.supplementObject()
            : object.supplementObject();
    return added().read(Kind.DWZ, object.id()).or(() -> recorded(id));
  }

  @Override
  public Optional<MemorySegment> packageFile() {
    return added().read(Kind.DWP, object.id());
  }

  @Override
  public boolean hasObject(long id) {
    return added().has(Kind.DWO, id);
  }

  @Override
  public MemorySegment object(long id) {
    return added().read(Kind.DWO, id).orElseThrow();
  }

  private AddedDebugFiles added() {
    return recording.trace().addedDebugFiles();
  }

  private Optional<MemorySegment> recorded(int id) {
    return Optional.ofNullable(recording.spaces().object(id))
        .map(recording.trace().contents()::whole);
  }
}
