package dev.copal.diagnosis.check;

import dev.copal.base.syscalls.ArgumentKind;
import java.util.List;

/**
 * The parts of a structure that the kernel always reads. Padding is left out, and so is what it
 * reads only at times.
 */
final class KernelStructures {
  record Field(int offset, int size) {}

  static final int POLLED_BYTES = 8;

  /** Where a message has the address of its vectors, and their number. */
  static final int VECTORS_AT = 16;

  static final int VECTOR_COUNT_AT = 24;

  private KernelStructures() {}

  static List<Field> fieldsOf(ArgumentKind kind) {
    return switch (kind) {
      case TIMESPEC, TIMEVAL, LIMITS -> List.of(new Field(0, 16));
      case TIMER_SPECS, TIMER_VALUES -> List.of(new Field(0, 32));
      case SIGNALS -> List.of(new Field(0, 8));
      // The handler, the flags and the mask.
      case SIGNAL_ACTION -> List.of(new Field(0, 8), new Field(8, 8), new Field(24, 8));
      // The flags.
      case SIGNAL_STACK -> List.of(new Field(8, 4));
      // The type and the base, and then the range.
      case LOCK -> List.of(new Field(0, 4), new Field(8, 16));
      // The events, and not the data, which is only handed back.
      case EPOLL_EVENT -> List.of(new Field(0, 4));
      // The name, the vectors with their number, and the length of the control data.
      case MESSAGE -> List.of(new Field(0, 8), new Field(VECTORS_AT, 16), new Field(40, 8));
      default -> List.of();
    };
  }
}
