package dev.copal.dbt.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.Syscall;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * A piece of System V shared memory, attached in this process. Unlike a memfd it needs no
 * descriptor in the guest, whose table may be full. It is marked for removal at once, so it goes
 * with its last user.
 */
public final class SharedMemory implements AutoCloseable {
  public static final int READ_ONLY = 0x1000;
  public static final int REPLACE = 0x4000;
  public static final int EXECUTABLE = 0x8000;

  /** IPC_CREAT, SHM_NORESERVE and mode 0700. */
  private static final int CREATE = 0x200 | 0x1000 | 0x1c0;

  private static final int IPC_RMID = 0;
  private static final int IPC_SET = 1;
  private static final int IPC_STAT = 2;
  private static final int STATUS_BYTES = 112;
  private static final int OWNER_AT = 4;

  private final int id;
  private final long size;
  private final MemorySegment memory;

  /** The system gives us no shared memory. */
  public static final class Denied extends RuntimeException {
    private static final long serialVersionUID = 1;

    public final String cause;
    public final String cure;

    private Denied(String cause, String cure) {
      super(cause + "; " + cure);
      this.cause = cause;
      this.cure = cure;
    }
  }

  public SharedMemory(long size) {
    this.size = size;
    // Without these the memory could not be removed, and would be left behind.
    check(Libc.isFatal(Syscall.SHMCTL) || Libc.isFatal(Syscall.SHMDT) ? Errno.EPERM : 0);
    id = (int) check(Libc.syscall(Syscall.SHMGET, 0, size, CREATE, 0));
    long address = Libc.syscall(Syscall.SHMAT, id, 0, 0, 0);
    Libc.syscall(Syscall.SHMCTL, id, IPC_RMID, 0, 0);
    memory = Libc.view(check(address), size);
  }

  public int id() {
    return id;
  }

  public MemorySegment memory() {
    return memory;
  }

  /** Lets another user attach it, as well as its creator. Returns who could before. */
  public int giveTo(int uid) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment status = arena.allocate(STATUS_BYTES, Long.BYTES);
      check(Libc.syscall(Syscall.SHMCTL, id, IPC_STAT, status.address(), 0));
      int before = status.get(JAVA_INT, OWNER_AT);
      status.set(JAVA_INT, OWNER_AT, uid);
      check(Libc.syscall(Syscall.SHMCTL, id, IPC_SET, status.address(), 0));
      return before;
    }
  }

  @Override
  public void close() {
    Libc.syscall(Syscall.SHMDT, memory.address(), 0);
  }

  private long check(long result) {
    if (Errno.isError(result)) {
      throw new Denied(
          "cannot get System V shared memory: " + Libc.describe(result),
          Policy.HERE.howToGetSharedMemory(result, size));
    }
    return result;
  }
}
