package dev.copal.cli;

import java.nio.file.Path;
import java.util.Objects;

/** Where commands keep what the user has typed: the history of SQL, and bookmarks. */
public final class UserState {
  private UserState() {}

  /** It may not exist yet. */
  public static Path directory() {
    String state = Objects.requireNonNullElse(System.getenv("XDG_STATE_HOME"), "");
    String home =
        Objects.requireNonNullElse(System.getenv("HOME"), System.getProperty("user.home"));
    return state.isEmpty() ? Path.of(home, ".local/state/copal") : Path.of(state, "copal");
  }
}
