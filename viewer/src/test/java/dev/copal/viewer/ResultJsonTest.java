package dev.copal.viewer;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResultJsonTest {
  private static JsonObject result(String sql, int mostRows) throws SQLException {
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
        Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      return ResultJson.of(rows, mostRows);
    }
  }

  @Test
  void whatJavaScriptWouldChangeIsSentAsText() throws SQLException {
    JsonObject result =
        result(
            "SELECT 42, 9007199254740993, 18446744073709551615::UBIGINT, 'nan'::DOUBLE,"
                + " from_hex('00ff'), NULL, [{'a': true}]",
            1);
    assertThat(result.get("rows"))
        .hasToString(
            "[[42,\"9007199254740993\",\"18446744073709551615\",\"NaN\",\"00ff\",null,[{\"a\":true}]]]");
  }

  @ParameterizedTest
  @CsvSource({"2, false", "3, true"})
  void aResultSaysWhetherRowsAreLeftOut(int rows, boolean more) throws SQLException {
    assertThat(result("SELECT range AS n FROM range(" + rows + ")", 2))
        .hasToString(
            "{\"columns\":[\"n\"],\"types\":[\"BIGINT\"],\"rows\":[[0],[1]],\"more\":"
                + more
                + "}");
  }
}
