package dev.copal.sql.duckdb;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Locale;

/**
 * The functions of DuckDB's C API that copal calls, named without {@code duckdb_v2_}.
 *
 * <p>Each returns a status and takes an error slot last. Their other arguments all travel in
 * integer registers, where extra ones do no harm, so one method handle serves them all. The driver
 * must have loaded its library first.
 */
@SuppressWarnings("ImmutableEnumChecker") // The segment is only an address.
enum Api {
  ARENA_ALLOCATE,
  CONNECTION_CREATE,
  CONNECTION_DESTROY,
  CONNECTION_GET_FACTORY,
  CONNECTION_REGISTER_SCALAR_FUNCTION,
  CONNECTION_REGISTER_TABLE_FUNCTION,
  DATA_CHUNK_GET_VECTOR,
  ERROR_INFO_DESTROY,
  ERROR_INFO_GET_TEXT,
  ERROR_INFO_SET_CODE,
  ERROR_INFO_SET_TEXT,
  EXPRESSION_COLUMN_REF_GET_INDEX,
  EXPRESSION_CONSTANT_GET_VALUE,
  EXPRESSION_FUNCTION_GET_NAME,
  EXPRESSION_GET_CHILD,
  EXPRESSION_GET_CHILD_COUNT,
  EXPRESSION_GET_TYPE,
  FACTORY_CREATE_TYPE_FROM_TEXT,
  FUNCTION_BIND_GET_ARG_VALUE,
  FUNCTION_BIND_GET_USER_DATA,
  FUNCTION_BIND_SET_BIND_DATA,
  FUNCTION_SIGNATURE_ADD_PARAMETER,
  FUNCTION_SIGNATURE_SET_RETURN_TYPE,
  SCALAR_FUNCTION_BIND_SET_BIND_DATA,
  SCALAR_FUNCTION_CREATE,
  SCALAR_FUNCTION_DESTROY,
  SCALAR_FUNCTION_EXEC_GET_ARG,
  SCALAR_FUNCTION_EXEC_GET_BIND_DATA,
  SCALAR_FUNCTION_EXEC_GET_RESULT,
  SCALAR_FUNCTION_EXEC_GET_ROW_COUNT,
  SCALAR_FUNCTION_EXEC_GET_USER_DATA,
  SCALAR_FUNCTION_GET_SIGNATURE,
  SCALAR_FUNCTION_SET_BIND_CALLBACK,
  SCALAR_FUNCTION_SET_EXEC_CALLBACK,
  SCALAR_FUNCTION_SET_NAME,
  SCALAR_FUNCTION_SET_PROPERTY,
  SCALAR_FUNCTION_SET_USER_DATA,
  TABLE_FUNCTION_BIND_ADD_RESULT_COLUMN,
  TABLE_FUNCTION_BIND_SET_CARDINALITY,
  TABLE_FUNCTION_CREATE,
  TABLE_FUNCTION_DESTROY,
  TABLE_FUNCTION_EXEC_GET_LOCAL_STATE,
  TABLE_FUNCTION_EXEC_GET_OUTPUT_CHUNK,
  TABLE_FUNCTION_FILTER_PUSHDOWN_GET_BIND_DATA,
  TABLE_FUNCTION_FILTER_PUSHDOWN_GET_COLUMN_INDEX,
  TABLE_FUNCTION_FILTER_PUSHDOWN_GET_FILTER,
  TABLE_FUNCTION_FILTER_PUSHDOWN_GET_FILTER_COUNT,
  TABLE_FUNCTION_GET_SIGNATURE,
  TABLE_FUNCTION_INIT_GLOBAL_GET_BIND_DATA,
  TABLE_FUNCTION_INIT_GLOBAL_GET_COLUMN_COUNT,
  TABLE_FUNCTION_INIT_GLOBAL_GET_COLUMN_INDEX,
  TABLE_FUNCTION_INIT_GLOBAL_SET_GLOBAL_STATE,
  TABLE_FUNCTION_INIT_GLOBAL_SET_MAX_THREADS,
  TABLE_FUNCTION_INIT_LOCAL_GET_GLOBAL_STATE,
  TABLE_FUNCTION_INIT_LOCAL_SET_LOCAL_STATE,
  TABLE_FUNCTION_PARTITION_DATA_GET_LOCAL_STATE,
  TABLE_FUNCTION_PARTITION_DATA_SET_BATCH_INDEX,
  TABLE_FUNCTION_PROGRESS_GET_GLOBAL_STATE,
  TABLE_FUNCTION_PROGRESS_SET_PROGRESS,
  TABLE_FUNCTION_SET_BIND_CALLBACK,
  TABLE_FUNCTION_SET_EXEC_CALLBACK,
  TABLE_FUNCTION_SET_FILTER_PUSHDOWN_CALLBACK,
  TABLE_FUNCTION_SET_INIT_GLOBAL_CALLBACK,
  TABLE_FUNCTION_SET_INIT_LOCAL_CALLBACK,
  TABLE_FUNCTION_SET_NAME,
  TABLE_FUNCTION_SET_PARTITION_DATA_CALLBACK,
  TABLE_FUNCTION_SET_PROGRESS_CALLBACK,
  TABLE_FUNCTION_SET_PROJECTION_PUSHDOWN,
  TABLE_FUNCTION_SET_USER_DATA,
  VALUE_DESTROY,
  VALUE_GET_BIGINT,
  VALUE_GET_BLOB,
  VALUE_GET_BOOL,
  VALUE_GET_DOUBLE,
  VALUE_GET_INT,
  VALUE_GET_VARCHAR,
  VALUE_IS_NULL,
  VECTOR_FLATTEN,
  VECTOR_FLAT_GET_VALIDITY_MUTABLE,
  VECTOR_GET_ARENA,
  VECTOR_GET_CHILD,
  VECTOR_GET_DATA_MUTABLE,
  VECTOR_GET_VIEW,
  VECTOR_SET_NULL,
  VECTOR_SET_SIZE;

  private static final int INTEGER_REGISTERS = 6;

  private static final MethodHandle CALL =
      Linker.nativeLinker()
          .downcallHandle(
              FunctionDescriptor.of(
                  JAVA_INT,
                  JAVA_LONG,
                  JAVA_LONG,
                  JAVA_LONG,
                  JAVA_LONG,
                  JAVA_LONG,
                  JAVA_LONG,
                  JAVA_DOUBLE));

  private static final long ERROR_OFFSET = 0;
  private static final long RESULT_OFFSET = ERROR_OFFSET + Long.BYTES;
  private static final long LARGEST_RESULT = 4 * Long.BYTES;
  private static final ThreadLocal<MemorySegment> SCRATCH =
      ThreadLocal.withInitial(
          () -> Arena.ofAuto().allocate(RESULT_OFFSET + LARGEST_RESULT, Long.BYTES));

  private final MemorySegment function =
      SymbolLookup.loaderLookup().findOrThrow("duckdb_v2_" + name().toLowerCase(Locale.ROOT));

  void call(long... arguments) {
    invoke(arguments, false, 0);
  }

  void callWithDouble(long handle, double value) {
    invoke(new long[] {handle}, false, value);
  }

  /**
   * Calls a function that has an out parameter of up to 64 bits, and returns that zero-extended.
   */
  long get(long... arguments) {
    return getStruct(arguments).get(JAVA_LONG, 0);
  }

  /** Calls a function whose out parameter is a {@code str}. */
  byte[] getBytes(long... arguments) {
    return NativeMemory.bytesOf(getStruct(arguments));
  }

  /** The result is valid until this thread's next call. */
  MemorySegment getStruct(long... arguments) {
    return invoke(arguments, true, 0).asSlice(RESULT_OFFSET);
  }

  /** Calls one of the {@code *_destroy} functions, which take the address of a handle. */
  void destroy(long handle) {
    MemorySegment scratch = SCRATCH.get();
    scratch.set(JAVA_LONG, RESULT_OFFSET, handle);
    callWithoutErrorSlot(scratch.address() + RESULT_OFFSET, 0);
  }

  /** For the functions that handle errors, whose own failure has nowhere to go. */
  void callWithoutErrorSlot(long first, long second) {
    int _ = downcall(new long[] {first, second, 0, 0, 0, 0}, 0);
  }

  private MemorySegment invoke(long[] arguments, boolean hasResult, double floating) {
    MemorySegment scratch = SCRATCH.get().fill((byte) 0);
    long[] registers = Arrays.copyOf(arguments, INTEGER_REGISTERS);
    int next = arguments.length;
    if (hasResult) {
      registers[next++] = scratch.address() + RESULT_OFFSET;
    }
    registers[next] = scratch.address() + ERROR_OFFSET;
    if (downcall(registers, floating) != 0) {
      long error = scratch.get(JAVA_LONG, ERROR_OFFSET);
      ERROR_INFO_GET_TEXT.callWithoutErrorSlot(error, scratch.address() + RESULT_OFFSET);
      String text = new String(NativeMemory.bytesOf(scratch.asSlice(RESULT_OFFSET)), UTF_8);
      ERROR_INFO_DESTROY.destroy(error);
      throw new IllegalStateException(this + ": " + text);
    }
    return scratch;
  }

  private int downcall(long[] registers, double floating) {
    try {
      return (int)
          CALL.invokeExact(
              function,
              registers[0],
              registers[1],
              registers[2],
              registers[3],
              registers[4],
              registers[5],
              floating);
    } catch (RuntimeException | Error unchecked) {
      throw unchecked;
    } catch (Throwable impossible) {
      throw new AssertionError(impossible);
    }
  }
}
