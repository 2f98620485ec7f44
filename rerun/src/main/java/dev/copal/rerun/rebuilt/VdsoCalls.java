package dev.copal.rerun.rebuilt;

import dev.copal.base.syscalls.Syscall;
import dev.copal.base.syscalls.SyscallTable;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.program.Program;
import dev.copal.program.calls.Call;
import dev.copal.program.calls.Calls;
import dev.copal.trace.model.Change;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * The recorded calls of the vDSO, as the system calls that they stand for. The new run is given no
 * vDSO, so it makes those.
 */
final class VdsoCalls {
  static final String MODULE = "[vdso]";

  private static final List<String> FUNCTIONS =
      List.of("clock_gettime", "gettimeofday", "time", "clock_getres", "getcpu", "getrandom");

  private static final int KEPT_ARGUMENTS = 3;
  private static final int ARGUMENTS = 6;

  private final Program program;
  private final Map<Long, String> entries = new HashMap<>();

  VdsoCalls(Program program) {
    this.program = program;
    for (LoadedModule module : program.recording().spaces().modules()) {
      if (module.object().path().equals(MODULE)) {
        long bias = program.symbols().loadBias(module);
        for (String name : FUNCTIONS) {
          program
              .symbols()
              .file(module)
              .symbolsNamed("__vdso_" + name)
              .forEach(symbol -> entries.put(bias + symbol.address(), name));
        }
      }
    }
  }

  void forEach(Consumer<SystemCall> action) {
    program
        .calls()
        .forEachCall(
            callee -> entries.containsKey(callee.pc()),
            entered ->
                entered.stream()
                    .map(Calls.Entered::call)
                    .filter(this::counts)
                    .map(this::asSystemCall)
                    .toList(),
            calls -> calls.forEach(action));
  }

  private boolean counts(Call call) {
    // With no buffer, getrandom is asked about the vDSO's own state.
    return call.returned()
        && MODULE.equals(program.calls().moduleOf(call))
        && !("getrandom".equals(entries.get(call.callee().pc())) && call.argument(0) == 0);
  }

  private SystemCall asSystemCall(Call call) {
    String name = Objects.requireNonNull(entries.get(call.callee().pc()));
    int number = SyscallTable.number(name);
    long[] arguments = new long[ARGUMENTS];
    for (int i = 0; i < KEPT_ARGUMENTS; i++) {
      arguments[i] = call.argument(i);
    }
    long result =
        number == Syscall.TIME || number == Syscall.GETRANDOM ? call.result() : (int) call.result();
    return new SystemCall(
        call.time(),
        call.endTime(),
        call.thread(),
        call.callee().pc(),
        new Change.SyscallEntry(number, name, arguments),
        new Change.SyscallReturn(call.thread().tid(), result, true));
  }
}
