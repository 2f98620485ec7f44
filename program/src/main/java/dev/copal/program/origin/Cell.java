package dev.copal.program.origin;

import dev.copal.trace.model.Register;
import java.util.Comparator;

/**
 * The location of one byte of the guest, in memory or in a register.
 *
 * @param owner the address space of a byte of memory, or the thread of a register
 * @param position an address, or the byte's offset in the thread's array of register slots
 */
record Cell(boolean inMemory, int owner, long position) {
  static final Comparator<Cell> ORDER =
      Comparator.comparing(Cell::inMemory)
          .thenComparingInt(Cell::owner)
          .thenComparingLong(Cell::position);

  static Cell ofMemory(int space, long address) {
    return new Cell(true, space, address);
  }

  static Cell ofSlot(int tid, int slot) {
    return new Cell(false, tid, (long) slot * Long.BYTES);
  }

  static Cell first(Place place) {
    return switch (place) {
      case Place.InMemory memory -> ofMemory(memory.space(), memory.address());
      case Place.InRegister part ->
          ofSlot(part.tid(), part.register().slot()).plus(part.firstByte());
    };
  }

  Cell plus(long distance) {
    return new Cell(inMemory, owner, position + distance);
  }

  /** The register slot that this byte is in, or -1 if it is in memory. */
  int slot() {
    return inMemory ? -1 : (int) (position / Long.BYTES);
  }

  Register register() {
    return slot() == Place.RIP.slot() ? Place.RIP : Register.at(slot());
  }

  int byteInRegister() {
    return (int) position - register().slot() * Long.BYTES;
  }

  boolean isIn(int firstSlot, int endSlot) {
    return slot() >= firstSlot && slot() < endSlot;
  }

  boolean follows(Cell other) {
    return equals(other.plus(1)) && (inMemory || byteInRegister() > 0);
  }

  /** The place that starts here. */
  Place place(int size) {
    return inMemory
        ? new Place.InMemory(owner, position, size)
        : new Place.InRegister(owner, register(), byteInRegister(), size);
  }

  /** Which byte of a place this is, or -1. */
  int indexIn(Place place) {
    Cell first = first(place);
    long index = position - first.position;
    boolean inside = inMemory == first.inMemory && index >= 0 && index < place.size();
    return inside ? (int) index : -1;
  }
}
