package dev.copal.base.syscalls;

/** One row's knowledge of a call: what to note at its entry, and what that means at its exit. */
@FunctionalInterface
interface Rule {
  Effect enter(Invocation call);

  /** The second half of a rule. It may run more than once, so it keeps no state of its own. */
  @FunctionalInterface
  interface Effect {
    void exit(Outcome out);
  }
}
