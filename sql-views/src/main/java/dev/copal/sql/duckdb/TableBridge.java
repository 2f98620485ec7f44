package dev.copal.sql.duckdb;

import dev.copal.base.Cancellation;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Registers {@link TableFunction}s and takes them through DuckDB's stages: bind, push down, start,
 * read.
 */
final class TableBridge {
  private static final long TRUE = 1;
  private static final long FALSE = 0;

  private static final long BIND = Callbacks.ofBind(TableBridge::bind);
  private static final long PUSH_DOWN = Callbacks.of((info, _) -> pushDown(info));
  private static final long START = Callbacks.of((info, _) -> start(info));
  private static final long START_TASK = Callbacks.of((info, _) -> startTask(info));
  private static final long READ = Callbacks.of((info, _) -> read(info));
  private static final long REPORT_PARTITION = Callbacks.of((info, _) -> reportPartition(info));
  private static final long REPORT_PROGRESS = Callbacks.of((info, _) -> reportProgress(info));

  private record Registered(TableFunction function, List<Long> columnTypes) {}

  /** One use in a statement, which may be executed many times. */
  private record Use(
      TableFunction function,
      Arguments arguments,
      AtomicReference<Filter> filter,
      ScanProgress.Part progress,
      Cancellation cancellation) {}

  private record Execution(
      Use use,
      Scan scan,
      List<Column> columns,
      AtomicInteger started,
      AtomicInteger finished,
      SpinBrake brake) {
    double done() {
      return scan.partitions() == 0 ? 1 : (double) finished.get() / scan.partitions();
    }
  }

  private static final class Task {
    final Execution execution;
    final PartitionReader reader;
    int partition;
    boolean open;

    Task(Execution execution) {
      this.execution = execution;
      this.reader = execution.scan().readers().get();
    }

    /** Returns 0 only when no partition is left, because that ends the task. */
    int read(Chunk chunk) throws IOException, SQLException {
      while (true) {
        Cancellation.check();
        if (!open) {
          int next = execution.started().getAndIncrement();
          if (next >= execution.scan().partitions()) {
            return 0;
          }
          partition = next;
          reader.open(partition);
          open = true;
        }
        int rows = reader.read(chunk);
        if (rows != 0) {
          return rows;
        }
        open = false;
        execution.finished().incrementAndGet();
      }
    }
  }

  private TableBridge() {}

  /** Does nothing but initialise this class, which makes its callbacks. */
  static void link() {}

  static void register(Registration registration, TableFunction function) {
    long handle = Api.TABLE_FUNCTION_CREATE.get(registration.factory);
    try {
      Api.TABLE_FUNCTION_SET_NAME.call(handle, registration.string(function.name()));
      registration.addParameters(
          Api.TABLE_FUNCTION_GET_SIGNATURE.get(handle), function.parameters());
      List<Long> types =
          function.columns().stream().map(column -> registration.type(column.type())).toList();
      Callbacks.attach(Api.TABLE_FUNCTION_SET_USER_DATA, handle, new Registered(function, types));
      Api.TABLE_FUNCTION_SET_PROJECTION_PUSHDOWN.call(handle, TRUE);
      Api.TABLE_FUNCTION_SET_BIND_CALLBACK.call(handle, BIND);
      Api.TABLE_FUNCTION_SET_FILTER_PUSHDOWN_CALLBACK.call(handle, PUSH_DOWN);
      Api.TABLE_FUNCTION_SET_INIT_GLOBAL_CALLBACK.call(handle, START);
      Api.TABLE_FUNCTION_SET_INIT_LOCAL_CALLBACK.call(handle, START_TASK);
      Api.TABLE_FUNCTION_SET_EXEC_CALLBACK.call(handle, READ);
      Api.TABLE_FUNCTION_SET_PARTITION_DATA_CALLBACK.call(handle, REPORT_PARTITION);
      Api.TABLE_FUNCTION_SET_PROGRESS_CALLBACK.call(handle, REPORT_PROGRESS);
      Api.CONNECTION_REGISTER_TABLE_FUNCTION.call(registration.connection, handle);
    } finally {
      Api.TABLE_FUNCTION_DESTROY.destroy(handle);
    }
  }

  private static void bind(long info, long result) {
    Registered registered =
        Callbacks.attached(Api.FUNCTION_BIND_GET_USER_DATA, info, Registered.class);
    TableFunction function = registered.function();
    try (Arena arena = Arena.ofConfined()) {
      for (int index = 0; index < function.columns().size(); index++) {
        Api.TABLE_FUNCTION_BIND_ADD_RESULT_COLUMN.call(
            result,
            NativeMemory.string(arena, function.columns().get(index).name()),
            registered.columnTypes().get(index));
      }
    }
    Api.TABLE_FUNCTION_BIND_SET_CARDINALITY.call(result, function.estimatedRows(), FALSE);
    @Nullable Object[] values = new Object[function.parameters().size()];
    for (int index = 0; index < values.length; index++) {
      values[index] =
          VectorReader.takeValue(
              Api.FUNCTION_BIND_GET_ARG_VALUE.get(info, index), function.parameters().get(index));
    }
    QueryWatch watch = QueryWatch.current();
    Callbacks.attach(
        Api.FUNCTION_BIND_SET_BIND_DATA,
        info,
        new Use(
            function,
            new Arguments(values),
            new AtomicReference<>(Filter.Constant.ANY),
            watch.scans().add(function.estimatedRows()),
            watch.cancellation()));
  }

  /**
   * Never accepts a filter, so DuckDB still applies them all. It must: an exclusive range arrives
   * looking like an inclusive one, and an optimizer may copy the scan without its filters.
   */
  private static void pushDown(long info) {
    Use use = Callbacks.attached(Api.TABLE_FUNCTION_FILTER_PUSHDOWN_GET_BIND_DATA, info, Use.class);
    Filter offered = new FilterReader(info, use.function().columns()).read();
    use.filter().updateAndGet(earlier -> Filter.allOf(List.of(earlier, offered)));
  }

  private static void start(long info) throws Exception {
    Use use = Callbacks.attached(Api.TABLE_FUNCTION_INIT_GLOBAL_GET_BIND_DATA, info, Use.class);
    List<Column> columns =
        LongStream.range(0, Api.TABLE_FUNCTION_INIT_GLOBAL_GET_COLUMN_COUNT.get(info))
            .map(position -> Api.TABLE_FUNCTION_INIT_GLOBAL_GET_COLUMN_INDEX.get(info, position))
            .mapToObj(index -> use.function().columns().get(Math.toIntExact(index)))
            .toList();
    var request =
        new TableFunction.Request(
            use.arguments(), columns, Objects.requireNonNull(use.filter().get()));
    Scan scan = use.cancellation().governs(() -> use.function().planner().plan(request));
    Api.TABLE_FUNCTION_INIT_GLOBAL_SET_MAX_THREADS.call(info, Math.max(1, scan.partitions()));
    Execution execution =
        new Execution(
            use, scan, columns, new AtomicInteger(), new AtomicInteger(), new SpinBrake());
    use.progress().done = execution::done;
    Callbacks.attach(Api.TABLE_FUNCTION_INIT_GLOBAL_SET_GLOBAL_STATE, info, execution);
  }

  private static void startTask(long info) {
    Execution execution =
        Callbacks.attached(Api.TABLE_FUNCTION_INIT_LOCAL_GET_GLOBAL_STATE, info, Execution.class);
    Callbacks.attach(Api.TABLE_FUNCTION_INIT_LOCAL_SET_LOCAL_STATE, info, new Task(execution));
  }

  private static void read(long info) throws Exception {
    Task task = Callbacks.attached(Api.TABLE_FUNCTION_EXEC_GET_LOCAL_STATE, info, Task.class);
    Chunk chunk =
        new Chunk(Api.TABLE_FUNCTION_EXEC_GET_OUTPUT_CHUNK.get(info), task.execution.columns());
    task.execution.brake().startRead();
    try {
      chunk.finish(task.execution.use().cancellation().governs(() -> task.read(chunk)));
    } finally {
      task.execution.brake().endRead();
    }
  }

  private static void reportPartition(long info) {
    Task task =
        Callbacks.attached(Api.TABLE_FUNCTION_PARTITION_DATA_GET_LOCAL_STATE, info, Task.class);
    Api.TABLE_FUNCTION_PARTITION_DATA_SET_BATCH_INDEX.call(info, task.partition);
  }

  private static void reportProgress(long info) {
    Execution execution =
        Callbacks.attached(Api.TABLE_FUNCTION_PROGRESS_GET_GLOBAL_STATE, info, Execution.class);
    Api.TABLE_FUNCTION_PROGRESS_SET_PROGRESS.callWithDouble(info, execution.done());
    execution.brake().asked();
  }
}
