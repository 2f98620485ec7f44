package dev.copal.sql.tables;

import static dev.copal.sql.duckdb.SqlType.Simple.BOOLEAN;

import dev.copal.index.Recording;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.program.names.Symbols;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.duckdb.Filter;
import dev.copal.sql.duckdb.Ranges;
import dev.copal.sql.tables.Columns.Partitions;
import dev.copal.symbols.elf.Symbol;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The loaded ELF files and their symbols. */
public final class ModuleTables {
  private static final long ESTIMATED_MODULES = 10;
  private static final long ESTIMATED_SYMBOLS = 10_000;

  private record Placed(LoadedModule module, String moduleName, long loadBias, Symbol symbol) {}

  private ModuleTables() {}

  public static void register(Database database, Recording recording, Symbols symbols)
      throws SQLException {
    database.register(
        new Columns<LoadedModule>()
            .integer("pid", LoadedModule::pid)
            .text("module", module -> Symbols.moduleName(module.object()))
            .text("path", module -> module.object().path())
            .integer("start_address", LoadedModule::start)
            .integer("end_address", LoadedModule::end)
            .integer("load_bias", symbols::loadBias)
            .text("build_id", module -> symbols.file(module).buildId().orElse(null))
            .with("has_debug_info", BOOLEAN, module -> symbols.file(module).hasDebugInfo())
            .integer("start_time", LoadedModule::startTime)
            .integer("end_time", module -> Columns.endTime(module.endTime()))
            .table(
                "copal_modules",
                ESTIMATED_MODULES,
                filter -> Partitions.of(modules(recording, filter))));
    database.register(
        new Columns<Placed>()
            .integer("pid", row -> row.module().pid())
            .text("module", Placed::moduleName)
            .text("name", row -> row.symbol().name())
            .text("raw_name", row -> row.symbol().rawName())
            .text("kind", row -> row.symbol().kind().name().toLowerCase(Locale.ROOT))
            .integer("address", ModuleTables::addressOf)
            .integer("size", row -> row.symbol().size())
            .integer("start_time", row -> row.module().startTime())
            .integer("end_time", row -> Columns.endTime(row.module().endTime()))
            .table(
                "copal_symbols",
                ESTIMATED_SYMBOLS,
                filter -> {
                  List<LoadedModule> modules = modules(recording, filter);
                  return new Partitions<>(
                      modules.size(), place -> symbolsOf(modules.get(place), symbols));
                }));
  }

  /** Those that a filter on pid and module allows. An ELF file that is only data is no module. */
  static List<LoadedModule> modules(Recording recording, Filter filter) {
    Ranges pids = filter.ranges("pid");
    return recording.spaces().modules().stream()
        .filter(module -> module.executable() && pids.contains(module.pid()))
        .filter(module -> filter.mayMatch("module", Symbols.moduleName(module.object())))
        .toList();
  }

  private static List<Placed> symbolsOf(LoadedModule module, Symbols symbols) {
    String name = Symbols.moduleName(module.object());
    long bias = symbols.loadBias(module);
    return symbols.file(module).symbols().stream()
        .map(symbol -> new Placed(module, name, bias, symbol))
        .toList();
  }

  private static @Nullable Long addressOf(Placed row) {
    return row.symbol().kind() == Symbol.Kind.TLS ? null : row.loadBias() + row.symbol().address();
  }
}
