package dev.copal.dbt.context;

import dev.copal.dbt.guest.SharedLog;
import dev.copal.dbt.guest.Tasks;
import dev.copal.dbt.linux.Ptrace;

/** What traces a guest, both while it is recorded and while it runs natively. */
public interface Tracer {
  Ptrace ptrace();

  Tasks tasks();

  SharedLog sharedLog();
}
