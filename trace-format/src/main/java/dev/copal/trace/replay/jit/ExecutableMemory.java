package dev.copal.trace.replay.jit;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Collections;
import org.jspecify.annotations.Nullable;

/** A piece of this process's memory that code can run from, unmapped once nothing refers to it. */
@SuppressWarnings("restricted")
public final class ExecutableMemory {
  /** Where some code starts. This keeps its memory mapped. */
  public record Code(ExecutableMemory memory, long address) {}

  private static final int READ_WRITE_EXECUTE = 7;
  private static final int PRIVATE_ANONYMOUS = 0x22;
  private static final int MADV_HUGEPAGE = 14;
  private static final int FAILED = -1;

  private final MemorySegment memory;
  private long used;

  private ExecutableMemory(MemorySegment memory) {
    this.memory = memory;
  }

  /** Null unless this is Linux on x86-64, and its policy allows such memory. */
  public static @Nullable ExecutableMemory map(long size) {
    if (!System.getProperty("os.name").equals("Linux")
        || !System.getProperty("os.arch").equals("amd64")) {
      return null;
    }
    long address = Calls.call("mmap", 0, size, READ_WRITE_EXECUTE);
    if (address != FAILED) {
      // Megabytes of hot code in small pages would keep missing the TLB.
      Calls.call("madvise", address, size, MADV_HUGEPAGE);
    }
    return address == FAILED
        ? null
        : new ExecutableMemory(
            MemorySegment.ofAddress(address)
                .reinterpret(size, Arena.ofAuto(), _ -> Calls.call("munmap", address, size, 0)));
  }

  /** Where the next code will go. */
  public long next() {
    return memory.address() + used;
  }

  public boolean hasRoom(long bytes) {
    return bytes <= memory.byteSize() - used;
  }

  public Code append(byte[] code) {
    Code placed = new Code(this, next());
    MemorySegment.copy(code, 0, memory, JAVA_BYTE, used, code.length);
    used += code.length;
    return placed;
  }

  /** Linked only on a host that has them. */
  private static final class Calls {
    private static final MethodHandle CALL =
        Linker.nativeLinker()
            .downcallHandle(
                FunctionDescriptor.of(
                    JAVA_LONG, Collections.nCopies(6, JAVA_LONG).toArray(MemoryLayout[]::new)));

    /** The others ignore the arguments that only mmap takes. */
    static long call(String name, long address, long size, long flags) {
      MemorySegment function = Linker.nativeLinker().defaultLookup().findOrThrow(name);
      try {
        return (long)
            CALL.invokeExact(function, address, size, flags, (long) PRIVATE_ANONYMOUS, -1L, 0L);
      } catch (Throwable impossible) {
        throw new AssertionError(impossible);
      }
    }
  }
}
