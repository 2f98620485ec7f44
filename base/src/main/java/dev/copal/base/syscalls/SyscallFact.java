package dev.copal.base.syscalls;

/**
 * Something that a system call does, besides writing to memory, which a reader of a trace needs to
 * know. Each {@code int} is the position of an argument, counted from 0, unless it says otherwise.
 * For example, {@code openat(directory, path, flags)} has {@code new OpensPath(1, 2)}.
 */
public sealed interface SyscallFact {
  /** Stands for the position of an argument that the call does not have. */
  int ABSENT = -1;

  /** The flag that makes an exec close a new descriptor. SOCK_CLOEXEC has the same value. */
  int O_CLOEXEC = 0x80000;

  /** The facts that need no argument to describe them. */
  enum Trait implements SyscallFact {
    /** Its result is the id of a process, thread, group or session, which differs between runs. */
    GIVES_ID,
    /** It gives the time of day, or the time that has been used. */
    READS_CLOCK,
    ENDS_THREAD,
    ENDS_PROCESS,
    /** It restores the registers that were saved when a signal handler was entered. */
    RETURNS_FROM_HANDLER,
    /** It is how threads wait for and wake each other, so whether it is made depends on timing. */
    SYNCHRONIZES,
    /** Even if it never returns, a part of its one buffer may have been read at the other end. */
    DELIVERS_IN_PART
  }

  /** Takes bytes out of a descriptor, unless {@code flags} has MSG_PEEK. */
  record ReadsDescriptor(int descriptor, BufferLayout layout, int flags) implements SyscallFact {
    ReadsDescriptor(int descriptor, BufferLayout layout) {
      this(descriptor, layout, ABSENT);
    }
  }

  /** Puts bytes into a descriptor. */
  record WritesDescriptor(int descriptor, BufferLayout layout) implements SyscallFact {}

  /** Returns a new descriptor for a path. {@code flags} may have O_CLOEXEC. */
  record OpensPath(int path, int flags, boolean flagsInMemory) implements SyscallFact {
    OpensPath(int path, int flags) {
      this(path, flags, false);
    }
  }

  /** Returns a new descriptor for something else, such as a socket. */
  record MakesDescriptor(FlagTest closeOnExec) implements SyscallFact {}

  /** Stores the read end and the write end of a new pipe at {@code ends}. */
  record MakesPipe(int ends, int flags) implements SyscallFact {}

  /** Stores two connected sockets at {@code ends}. {@code type} may have SOCK_CLOEXEC. */
  record MakesSocketPair(int ends, int type) implements SyscallFact {}

  /** Returns a copy of a descriptor, which an exec will close if {@code closeOnExec} holds. */
  record Duplicates(int descriptor, FlagTest closeOnExec) implements SyscallFact {}

  /** Closes a descriptor. */
  record Closes(int descriptor) implements SyscallFact {}

  /** Closes a range of descriptors. If {@code deferred} holds, it leaves that to the next exec. */
  record ClosesRange(int first, int last, FlagTest deferred) implements SyscallFact {}

  /** Decides whether an exec will close a descriptor. */
  record SetsCloseOnExec(int descriptor, FlagTest closeOnExec) implements SyscallFact {}

  /** Sends a signal to the process or thread whose id is argument 0. */
  record SendsSignal(Recipient recipient, int signal) implements SyscallFact {}

  /** What the id in a {@link SendsSignal} stands for. */
  enum Recipient {
    PROCESS,
    /** A process if the id is positive, and otherwise a group of processes. */
    PROCESS_OR_GROUP,
    THREAD
  }

  /** A fact that holds only when the {@code int} at {@code argument} equals {@code command}. */
  record ForCommand(int argument, int command, SyscallFact fact) implements SyscallFact {}

  /** A yes or no. It is yes if {@code always} is, or if an argument has one of some bits set. */
  record FlagTest(boolean always, int argument, long bits) {
    static final FlagTest ALWAYS = new FlagTest(true, ABSENT, 0);
    static final FlagTest NEVER = new FlagTest(false, ABSENT, 0);

    static FlagTest flag(int argument, long bits) {
      return new FlagTest(false, argument, bits);
    }

    public boolean holds(long[] arguments) {
      return always || (SyscallFact.argument(arguments, argument) & bits) != 0;
    }
  }

  /** The argument at a position that a fact gives, or 0 if that is {@link #ABSENT}. */
  static long argument(long[] arguments, int position) {
    return position == ABSENT ? 0 : arguments[position];
  }
}
