package dev.copal.base.syscalls;

/**
 * Says which memory a system call writes. It has two halves: {@link #enter} runs at the call's
 * entry, to note what the kernel may overwrite, and the {@link Effect} that it returns runs at the
 * exit.
 */
@FunctionalInterface
interface Rule {
  Effect enter(Invocation call);

  /** The second half of a rule. It may run more than once, so it keeps no state of its own. */
  @FunctionalInterface
  interface Effect {
    void exit(Outcome out);
  }
}
