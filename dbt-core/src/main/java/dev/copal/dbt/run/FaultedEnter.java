package dev.copal.dbt.run;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.Instruction;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Proc;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Register;
import java.util.List;

/**
 * What an {@code enter} pushed before it faulted. It pushes rbp; if nested, a copy of each outer
 * frame pointer and then its own; and last it tries the new top of the stack.
 */
final class FaultedEnter {
  private static final int LEVELS = 32;

  private final Task task;
  private final long faultAddress;
  private final long stack;
  private final long frame;
  private final int size;
  private final int level;
  private final int locals;

  FaultedEnter(Task task, Instruction enter, long faultAddress) {
    this.task = task;
    this.faultAddress = faultAddress;
    stack = task.registers().get(Register.RSP);
    frame = task.registers().get(Register.RBP);
    size = enter.getCode() == Code.ENTERW_IMM16_IMM8 ? Short.BYTES : Long.BYTES;
    level = Byte.toUnsignedInt(enter.getImmediate8_2nd()) % LEVELS;
    locals = Short.toUnsignedInt(enter.getImmediate16());
  }

  void noteWrites(List<Change> changes) {
    GuestMemory memory = task.space().memory;
    long unlikeFrame = memory.readLong(stack - size) ^ frame;
    // A CPU may find the fault before it pushes anything.
    int pushes = unlikeFrame << (Long.SIZE - size * Byte.SIZE) == 0 ? pushesBeforeFault() : 0;
    for (int push = 1; push <= pushes; push++) {
      memory.noteWritten(stack - (long) push * size, size, changes);
    }
  }

  private int pushesBeforeFault() {
    for (int done = 0; done <= level; done++) {
      boolean copies = done > 0 && done < level;
      if (faultedAt(stack - (done + 1L) * size)
          || (copies && faultedAt(frame - (long) done * size) && !isOnlyReadable())) {
        return done;
      }
    }
    // A fault with no address is that of the first copy, from a misaligned or non-canonical rbp.
    return level < 2 || faultedAt(stack - (level + 1L) * size - locals) ? level + 1 : 1;
  }

  private boolean faultedAt(long address) {
    return Long.compareUnsigned(faultAddress - address, size) < 0;
  }

  private boolean isOnlyReadable() {
    return Proc.maps(task.tid).stream()
        .anyMatch(region -> region.contains(faultAddress) && region.permissions().startsWith("r-"));
  }
}
