package dev.copal.index.tables;

import dev.copal.trace.model.GuestThread;

/** A process, an address space, both at once, or anything. */
public record Scope(int pid, int space) {
  private static final int WHICHEVER = -1;
  public static final Scope ANY = new Scope(WHICHEVER, WHICHEVER);

  public static Scope ofProcess(int pid) {
    return new Scope(pid, WHICHEVER);
  }

  public static Scope ofSpace(int space) {
    return new Scope(WHICHEVER, space);
  }

  static Scope of(GuestThread thread) {
    return new Scope(thread.pid(), thread.space());
  }

  public boolean includes(GuestThread thread) {
    return includes(thread.pid(), thread.space());
  }

  boolean includes(Scope owner) {
    return includes(owner.pid, owner.space);
  }

  private boolean includes(int otherPid, int otherSpace) {
    return (pid == WHICHEVER || pid == otherPid) && (space == WHICHEVER || space == otherSpace);
  }
}
