package dev.copal.dbt.turns;

import com.github.icedland.iced.x86.Mnemonic;
import dev.copal.dbt.context.EffectiveAddress;
import dev.copal.dbt.context.RegisterReader;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.Task;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import dev.copal.x86.ir.Address;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import dev.copal.x86.ir.Reg;
import dev.copal.x86.ir.Statement;
import org.jspecify.annotations.Nullable;

/**
 * An instruction's access to memory that other threads might use too. It is only a guess, which
 * steers chaos scheduling and has no part in what is recorded.
 */
record SharedAccess(Address address, boolean writes, boolean atomic) {
  /**
   * The access as a thread is about to make it.
   *
   * @param internal whether it seems to be the C library's own business
   */
  record Pending(int space, long word, boolean writes, boolean atomic, boolean internal) {
    boolean isAt(Pending other) {
      return space == other.space && word == other.word;
    }

    boolean racesWith(@Nullable Pending other) {
      return other != null && isAt(other) && (writes || other.writes);
    }
  }

  private static final long OWN_FRAME_BYTES = 4096;

  /** Libraries are mapped near the stack, far above any program. */
  static final long LIBRARIES_START = 0x7000_0000_0000L;

  private static final long LIBRARY_ZEROS_BYTES = 1 << 16;
  private static final long ARENA_BYTES = 64 << 20;

  static @Nullable SharedAccess of(Lifted instruction) {
    Address found = null;
    boolean writes = false;
    for (Statement statement : instruction.statements()) {
      Address address =
          switch (statement) {
            case Statement.Load load -> load.address();
            case Statement.Store store -> store.address();
            default -> null;
          };
      if (address != null && mayBeShared(address)) {
        found = address;
        writes |= statement instanceof Statement.Store;
      }
    }
    boolean atomic =
        instruction.decoded().getLockPrefix()
            || instruction.decoded().getMnemonic() == Mnemonic.XCHG;
    return found == null || !(instruction.control() instanceof Control.Next)
        ? null
        : new SharedAccess(found, writes, atomic);
  }

  /** Null if it turns out to be to the thread's own frame, or to constants. */
  @Nullable Pending madeBy(Task task) {
    long[] registers = RegisterReader.general(task.registers());
    long at = EffectiveAddress.of(address, registers);
    Mapping mapping = task.space().mappings.at(at);
    if (mapping == null
        || !mapping.allows(Mapping.WRITE)
        || Long.compareUnsigned(at - registers[Reg.RSP.number()], OWN_FRAME_BYTES) < 0) {
      return null;
    }
    boolean internal =
        Long.compareUnsigned(at - task.registers().fsBase(), OWN_FRAME_BYTES) < 0
            || (atomic && isLibraryLock(task.space(), at, mapping));
    return new Pending(task.space().id, at & -Long.BYTES, writes, atomic, internal);
  }

  /** In a library's data or the zeroed pages after it, or at the head of one of malloc's arenas. */
  private static boolean isLibraryLock(AddressSpace space, long address, Mapping mapping) {
    Mapping before =
        address - mapping.start() < LIBRARY_ZEROS_BYTES
            ? space.mappings.at(mapping.start() - 1)
            : null;
    return address > LIBRARIES_START
        && (mapping.object() != MemoryObject.NONE
            || (before != null && before.object() != MemoryObject.NONE)
            || address % ARENA_BYTES < Mapping.PAGE_SIZE);
  }

  private static boolean mayBeShared(Address address) {
    boolean inFrame =
        Reg.RSP.equals(address.base())
            || (Reg.RBP.equals(address.base()) && address.displacement() < 0);
    return !inFrame
        && address.segment() == null
        && (address.index() == null || address.index() instanceof Address.Scaled);
  }
}
