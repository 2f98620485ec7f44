package dev.copal.sql.duckdb;

import dev.copal.base.Cancellation;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Registers and runs {@link ScalarFunction}s. */
final class ScalarBridge {
  private static final long NULL_HANDLING = 0x10100;

  /** Without this, a constant NULL argument makes the result NULL and the body never runs. */
  private static final long NULL_HANDLING_SPECIAL = 0x10101;

  private static final long BIND = Callbacks.ofBind((_, result) -> bind(result));
  private static final long EXECUTE = Callbacks.of((info, _) -> execute(info));

  private ScalarBridge() {}

  /** Does nothing but initialise this class, which makes its callbacks. */
  static void link() {}

  static void register(Registration registration, ScalarFunction function) {
    long handle = Api.SCALAR_FUNCTION_CREATE.get(registration.factory);
    try {
      Api.SCALAR_FUNCTION_SET_NAME.call(handle, registration.string(function.name()));
      long signature = Api.SCALAR_FUNCTION_GET_SIGNATURE.get(handle);
      registration.addParameters(signature, function.parameters());
      Api.FUNCTION_SIGNATURE_SET_RETURN_TYPE.call(signature, registration.type(function.result()));
      Api.SCALAR_FUNCTION_SET_PROPERTY.call(handle, NULL_HANDLING, NULL_HANDLING_SPECIAL);
      Api.SCALAR_FUNCTION_SET_BIND_CALLBACK.call(handle, BIND);
      Api.SCALAR_FUNCTION_SET_EXEC_CALLBACK.call(handle, EXECUTE);
      Callbacks.attach(Api.SCALAR_FUNCTION_SET_USER_DATA, handle, function);
      Api.CONNECTION_REGISTER_SCALAR_FUNCTION.call(registration.connection, handle);
    } finally {
      Api.SCALAR_FUNCTION_DESTROY.destroy(handle);
    }
  }

  private static void bind(long result) {
    Callbacks.attach(
        Api.SCALAR_FUNCTION_BIND_SET_BIND_DATA, result, QueryWatch.current().cancellation());
  }

  private static void execute(long info) throws Exception {
    Cancellation cancellation =
        Callbacks.attached(Api.SCALAR_FUNCTION_EXEC_GET_BIND_DATA, info, Cancellation.class);
    int _ = cancellation.governs(() -> writeRows(info));
  }

  private static int writeRows(long info) throws IOException, SQLException {
    ScalarFunction function =
        Callbacks.attached(Api.SCALAR_FUNCTION_EXEC_GET_USER_DATA, info, ScalarFunction.class);
    int rows = (int) Api.SCALAR_FUNCTION_EXEC_GET_ROW_COUNT.get(info);
    List<SqlType.Simple> parameters = function.parameters();
    VectorReader[] readers = new VectorReader[parameters.size()];
    Arrays.setAll(
        readers,
        index ->
            new VectorReader(
                Api.SCALAR_FUNCTION_EXEC_GET_ARG.get(info, index), parameters.get(index), rows));
    VectorWriter result =
        new VectorWriter(Api.SCALAR_FUNCTION_EXEC_GET_RESULT.get(info), function.result(), rows);
    @Nullable Object[] values = new Object[readers.length];
    Arguments arguments = new Arguments(values);
    int required = function.required().size();
    for (int row = 0; row < rows; row++) {
      Cancellation.check();
      boolean complete = true;
      for (int index = 0; index < readers.length; index++) {
        values[index] = readers[index].get(row);
        complete &= index >= required || values[index] != null;
      }
      result.set(row, complete ? function.body().apply(arguments) : null);
    }
    result.finish(rows);
    return rows;
  }
}
