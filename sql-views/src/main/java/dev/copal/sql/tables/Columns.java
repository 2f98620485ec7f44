package dev.copal.sql.tables;

import static dev.copal.sql.duckdb.SqlType.Simple.BIGINT;
import static dev.copal.sql.duckdb.SqlType.Simple.VARCHAR;

import dev.copal.index.Recording;
import dev.copal.sql.duckdb.Chunk;
import dev.copal.sql.duckdb.Column;
import dev.copal.sql.duckdb.Filter;
import dev.copal.sql.duckdb.PartitionReader;
import dev.copal.sql.duckdb.Scan;
import dev.copal.sql.duckdb.SqlType;
import dev.copal.sql.duckdb.TableFunction;
import dev.copal.sql.duckdb.VectorWriter;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * How objects become rows, for a view or for the result of a look-up. Immutable.
 *
 * @param <T> a row
 */
public final class Columns<T> {
  /**
   * Gets a column's value, as {@link SqlType} describes it.
   *
   * @param <T> a row
   */
  public interface Getter<T> {
    @Nullable Object get(T row);
  }

  /**
   * A scan's rows, in pieces that are made in parallel and keep their order.
   *
   * @param <T> a row
   */
  public record Partitions<T>(int count, IntFunction<List<T>> rows) {
    public static <T> Partitions<T> of(List<T> rows) {
      return new Partitions<>(1, _ -> rows);
    }

    /** For rows that take long to find. DuckDB's other threads spin while a scan is planned. */
    public static <T> Partitions<T> later(Supplier<List<T>> rows) {
      return new Partitions<>(1, _ -> rows.get());
    }

    /** One for each of some segments. */
    public static <T> Partitions<T> of(BitSet segments, IntFunction<List<T>> rowsOfSegment) {
      int[] numbers = segments.stream().toArray();
      return new Partitions<>(numbers.length, place -> rowsOfSegment.apply(numbers[place]));
    }
  }

  private final List<Column> columns;
  private final List<Getter<T>> getters;

  public Columns() {
    this(List.of(), List.of());
  }

  private Columns(List<Column> columns, List<Getter<T>> getters) {
    this.columns = columns;
    this.getters = getters;
  }

  /** NULL for what the trace does not see the end of. */
  public static @Nullable Long endTime(long time) {
    return time == Recording.NEVER ? null : time;
  }

  public static @Nullable Long orNull(OptionalLong value) {
    return value.isEmpty() ? null : value.getAsLong();
  }

  /** NULL for a line that is not known. */
  public static @Nullable Integer line(int line) {
    return line == 0 ? null : line;
  }

  public Columns<T> integer(String name, Getter<T> getter) {
    return with(name, BIGINT, getter);
  }

  public Columns<T> text(String name, Getter<T> getter) {
    return with(name, VARCHAR, getter);
  }

  public Columns<T> with(String name, SqlType type, Getter<T> getter) {
    List<Column> moreColumns = new ArrayList<>(columns);
    List<Getter<T>> moreGetters = new ArrayList<>(getters);
    moreColumns.add(new Column(name, type));
    moreGetters.add(getter);
    return new Columns<>(moreColumns, moreGetters);
  }

  /** The same columns, of a part of some larger row. */
  public <U> Columns<U> of(Function<U, T> part) {
    return new Columns<>(
        columns,
        getters.stream().<Getter<U>>map(each -> row -> each.get(part.apply(row))).toList());
  }

  /** A table function without parameters, which calls only the getters that a query needs. */
  public TableFunction table(
      String name, long estimatedRows, Function<Filter, Partitions<T>> planner) {
    return new TableFunction(
        name,
        List.of(),
        columns,
        estimatedRows,
        request -> {
          Partitions<T> partitions = planner.apply(request.filter());
          List<Getter<T>> wanted =
              request.columns().stream().map(each -> getters.get(columns.indexOf(each))).toList();
          return new Scan(partitions.count(), () -> new Reader<>(partitions, wanted));
        });
  }

  /** The type of a scalar function that gives a {@link #list}. */
  public SqlType listType() {
    return new SqlType.ListOf(new SqlType.StructOf(columns));
  }

  /** The rows as a list of structs, whose fields are worked out as they are written. */
  public List<?> list(List<T> rows) {
    return rows.stream().map(Struct::new).toList();
  }

  private final class Struct extends AbstractList<@Nullable Object> {
    private final T row;

    Struct(T row) {
      this.row = row;
    }

    @Override
    public @Nullable Object get(int field) {
      return getters.get(field).get(row);
    }

    @Override
    public int size() {
      return getters.size();
    }
  }

  private static final class Reader<T> implements PartitionReader {
    private final Partitions<T> partitions;
    private final List<Getter<T>> getters;
    private List<T> rows = List.of();
    private int next;

    Reader(Partitions<T> partitions, List<Getter<T>> getters) {
      this.partitions = partitions;
      this.getters = getters;
    }

    @Override
    public void open(int partition) {
      rows = partitions.rows().apply(partition);
      next = 0;
    }

    @Override
    public int read(Chunk chunk) {
      int count = Math.min(Chunk.CAPACITY, rows.size() - next);
      for (int column = 0; column < getters.size(); column++) {
        Getter<T> getter = getters.get(column);
        VectorWriter writer = chunk.column(column);
        for (int row = 0; row < count; row++) {
          writer.set(row, getter.get(rows.get(next + row)));
        }
      }
      next += count;
      return count;
    }
  }
}
