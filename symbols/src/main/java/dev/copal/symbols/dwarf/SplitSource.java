package dev.copal.symbols.dwarf;

import java.lang.foreign.MemorySegment;
import java.util.NoSuchElementException;
import java.util.Optional;

/** Where the units are that {@code -gsplit-dwarf} kept out of a linked file. */
public interface SplitSource {
  SplitSource NONE =
      new SplitSource() {
        @Override
        public Optional<MemorySegment> packageFile() {
          return Optional.empty();
        }

        @Override
        public boolean hasObject(long id) {
          return false;
        }

        @Override
        public MemorySegment object(long id) {
          throw new NoSuchElementException();
        }
      };

  /** The {@code .dwp} file. It is asked for once, and only if there is a skeleton unit. */
  Optional<MemorySegment> packageFile();

  boolean hasObject(long id);

  /** The {@code .dwo} file of a unit for which {@link #hasObject} holds. */
  MemorySegment object(long id);
}
