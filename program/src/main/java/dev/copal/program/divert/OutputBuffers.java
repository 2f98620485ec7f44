package dev.copal.program.divert;

import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.program.Program;
import dev.copal.program.names.Symbols;
import dev.copal.symbols.elf.Symbol;
import dev.copal.trace.model.GuestThread;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;

/** Finds the calls that empty the buffers which C and C++ keep in front of output and error. */
final class OutputBuffers {
  /** The best first: another thread may hold the lock, and a static program has only some. */
  private static final List<String> C_FLUSHES =
      List.of("fflush_unlocked", "fflush", "_IO_file_sync");

  private static final List<String> C_STREAMS = List.of("stdout", "stderr");

  /** {@code std::ostream::flush}, {@code std::cout} and {@code std::clog}. */
  private static final List<String> CXX_FLUSHES = List.of("_ZNSo5flushEv");

  private static final List<String> CXX_STREAMS = List.of("_ZSt4cout", "_ZSt4clog");

  /** A function, and its one argument. */
  record Flush(long function, long stream) {}

  private final Symbols symbols;
  private final List<LoadedModule> modules;

  OutputBuffers(Program program, GuestThread thread, long time) {
    symbols = program.symbols();
    modules =
        program.recording().spaces().modulesOf(thread.space()).stream()
            .filter(module -> module.executable() && module.livesAt(time))
            .toList();
  }

  /** Those of C++ come first, since they may fill those of C. */
  List<Flush> flushes(LongUnaryOperator wordAt) {
    return Stream.concat(
            flushes(CXX_FLUSHES, CXX_STREAMS, address -> address),
            flushes(C_FLUSHES, C_STREAMS, wordAt))
        .filter(flush -> flush.stream() != 0)
        .toList();
  }

  private Stream<Flush> flushes(
      List<String> functions, List<String> streams, LongUnaryOperator argument) {
    return functions.stream()
        .flatMap(this::addressOf)
        .limit(1)
        .flatMap(
            function ->
                streams.stream()
                    .flatMap(this::addressOf)
                    .map(stream -> new Flush(function, argument.applyAsLong(stream))));
  }

  /** The executable comes first, and has the copy of a variable that everything uses. */
  private Stream<Long> addressOf(String name) {
    return modules.stream()
        .flatMap(
            module ->
                symbols.file(module).symbolsNamed(name).stream()
                    .filter(
                        symbol ->
                            symbol.kind() == Symbol.Kind.FUNCTION
                                || symbol.kind() == Symbol.Kind.OBJECT)
                    .map(symbol -> symbol.address() + symbols.loadBias(module)))
        .limit(1);
  }
}
