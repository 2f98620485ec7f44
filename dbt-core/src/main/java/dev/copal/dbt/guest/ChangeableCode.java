package dev.copal.dbt.guest;

import dev.copal.trace.model.Mapping;
import java.util.BitSet;

/**
 * Knows which of the guest's code a plain store could change, such as a JIT compiler's. No system
 * call announces such a change, so each translation of that code starts by checking its bytes.
 */
public final class ChangeableCode {
  private final Tasks tasks;

  /** The objects that have had a shared, writable mapping. Private mappings show its stores too. */
  private final BitSet writableObjects = new BitSet();

  public ChangeableCode(Tasks tasks) {
    this.tasks = tasks;
  }

  public boolean includes(Mapping mapping) {
    return mapping.allows(Mapping.WRITE)
        || (mapping.allows(Mapping.READ)
            && (mapping.shared() || writableObjects.get(mapping.object())));
  }

  /** Whether a store through a mapping may have changed an object. */
  public boolean isWritable(int object) {
    return writableObjects.get(object);
  }

  /** Takes note of a mapping that is new, or has a new protection. */
  public void note(Mapping mapping) {
    if (mapping.shared()
        && mapping.allows(Mapping.WRITE)
        && !writableObjects.get(mapping.object())) {
      writableObjects.set(mapping.object());
      drop(mapping.object());
    }
  }

  /** Drops the translations of an object's code, in every address space. */
  public void drop(int object) {
    for (AddressSpace space : tasks.spaces()) {
      for (Mapping mapping : space.mappings.all()) {
        if (mapping.object() == object && mapping.allows(Mapping.EXECUTE)) {
          space.cache.invalidate(mapping.start(), mapping.end());
        }
      }
    }
  }
}
