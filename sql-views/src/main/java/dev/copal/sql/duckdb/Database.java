package dev.copal.sql.duckdb;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import java.util.Properties;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBDriver;

/** An in-memory DuckDB database that takes functions written in Java. */
public final class Database implements AutoCloseable {
  private static final String REPORT_PROGRESS =
      "SET enable_progress_bar_print = false; SET enable_progress_bar = true";

  private final DuckDBConnection driver;
  private final Connection connection;

  private Database(DuckDBConnection driver) {
    this.driver = driver;
    this.connection = ConnectionWrapper.wrap(driver);
  }

  /** Opens an empty database that streams its results and never fetches an extension by itself. */
  public static Database open() throws SQLException {
    Properties settings = new Properties();
    settings.setProperty(DuckDBDriver.JDBC_STREAM_RESULTS, "true");
    settings.setProperty("autoinstall_known_extensions", "false");
    settings.setProperty("autoload_known_extensions", "false");
    // The default is .tmp in the working directory.
    settings.setProperty("temp_directory", SpillDirectory.next());
    Database database =
        new Database((DuckDBConnection) new DuckDBDriver().connect("jdbc:duckdb:", settings));
    try {
      Registration.checkVersion(database.driver);
      // The window_self_join optimizer copies a scan without its filters.
      database.execute("SET disabled_optimizers = 'window_self_join'; " + REPORT_PROGRESS);
      TableBridge.link();
      ScalarBridge.link();
      return database;
    } catch (SQLException failure) {
      database.close();
      throw failure;
    }
  }

  /** How far a running statement has come, from 0 to 1, if known. Call it from another thread. */
  public static OptionalDouble progress(Statement statement) {
    return ConnectionWrapper.progress(statement);
  }

  public void register(TableFunction function) throws SQLException {
    try (Registration registration = new Registration(driver)) {
      TableBridge.register(registration, function);
    }
  }

  public void register(ScalarFunction function) throws SQLException {
    try (Registration registration = new Registration(driver)) {
      ScalarBridge.register(registration, function);
    }
  }

  /** Runs statements that give no rows, such as definitions of views and macros. */
  public void execute(String script) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(script);
    }
  }

  /**
   * The connection, which reads hex literals. Closing it closes the database. A new statement ends
   * the result that was streaming.
   */
  public Connection connection() {
    return connection;
  }

  /** Another connection, for queries made while one runs. The database lasts until it is closed. */
  public Connection newConnection() throws SQLException {
    return ConnectionWrapper.wrap(driver.duplicate());
  }

  /**
   * Takes away files and extensions for good, and fixes the settings. Queries then cannot spill to
   * disk, since SQL may use the temporary directory even without external access.
   *
   * @return so many connections that report progress, which no later one can be set to do
   */
  public List<Connection> lockDown(int connections) throws SQLException {
    List<Connection> opened = new ArrayList<>();
    while (opened.size() < connections) {
      opened.add(newConnection());
      try (Statement statement = opened.getLast().createStatement()) {
        statement.execute(REPORT_PROGRESS);
      }
    }
    // ConnectionWrapper has to turn streaming off to learn why a query failed.
    execute(
        """
        SET temp_directory = '';
        SET allow_community_extensions = false;
        SET allow_persistent_secrets = false;
        SET enable_external_access = false;
        SET disabled_filesystems = 'LocalFileSystem';
        SET allowed_configs = ['jdbc_stream_results'];
        SET lock_configuration = true
        """);
    return opened;
  }

  @Override
  public void close() throws SQLException {
    driver.close();
  }
}
