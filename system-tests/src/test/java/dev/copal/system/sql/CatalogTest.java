package dev.copal.system.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.sql.catalog.Catalog;
import dev.copal.sql.catalog.Definition;
import dev.copal.sql.catalog.Reference;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.text.SqlScript;
import dev.copal.system.support.Copal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;

/** The descriptions in the {@code .sql} files, against DuckDB's own catalog and the docs. */
@ResourceLock(Ledger.CONNECTION)
class CatalogTest {
  private static final Reference REFERENCE = new Reference();

  @Test
  void everyViewAndFunctionIsDescribed() throws SQLException {
    try (Database empty = Database.open()) {
      String names =
          "SELECT view_name FROM duckdb_views() UNION SELECT function_name FROM duckdb_functions()";
      Set<String> added = new TreeSet<>(Ledger.rows(names));
      Ledger.rows(empty.connection(), names).forEach(added::remove);
      added.removeIf(name -> name.startsWith(Catalog.INTERNAL_PREFIX));
      assertThat(REFERENCE.definitions().stream().map(Definition::name))
          .containsExactlyInAnyOrderElementsOf(added);
    }
    assertThat(REFERENCE.definitions())
        .allSatisfy(each -> assertThat(each.description()).as(each.name()).endsWith("."));
  }

  @Test
  void everyColumnIsDescribedWithItsType() throws SQLException {
    for (Definition definition : REFERENCE.definitions()) {
      if (definition.kind() == Definition.Kind.SCALAR_FUNCTION) {
        continue;
      }
      String query =
          definition.kind() == Definition.Kind.VIEW
              ? "FROM " + definition.name()
              : definition
                  .usage()
                  .replaceAll(", \\w+ := [^,)]+", "")
                  .replaceAll("\\w+(?=[,)])", "NULL");
      assertThat(definition.typedColumns().stream().map(each -> each.name() + " " + each.type()))
          .as(query)
          .containsExactlyElementsOf(
              Ledger.rows("SELECT column_name, column_type FROM (DESCRIBE " + query + ")"));
      assertThat(definition.columns())
          .allSatisfy(each -> assertThat(each.description()).as(query).isNotBlank());
    }
  }

  @Test
  void theReferencePageIsUpToDate() throws IOException {
    Path page = Copal.ROOT.resolve("docs/reference/sql.md");
    if (Boolean.getBoolean("copal.regenerate")) {
      Files.writeString(page, REFERENCE.markdown());
    }
    assertThat(Files.readString(page))
        .withFailMessage(
            "docs/reference/sql.md is stale. Run: mvn -q test -Dquick -pl system-tests -am"
                + " -Dtest=CatalogTest -Dsurefire.failIfNoSpecifiedTests=false"
                + " -Dcopal.regenerate=true")
        .isEqualTo(REFERENCE.markdown());
  }

  @Test
  void theRecipesOfTheGuideRun() throws IOException, SQLException {
    Matcher examples =
        Pattern.compile("```sql\n(.*?)```", Pattern.DOTALL)
            .matcher(Files.readString(Copal.ROOT.resolve("docs/guide/sql.md")));
    List<String> statements =
        examples.results().flatMap(each -> SqlScript.split(each.group(1)).stream()).toList();
    assertThat(statements).hasSizeGreaterThan(8);
    for (String sql : statements) {
      if (sql.startsWith("SET")) {
        try (Statement statement = Ledger.connection().createStatement()) {
          statement.execute(sql);
        }
      } else {
        assertThat(Ledger.rows(sql)).as(sql).isNotEmpty();
      }
    }
  }

  @Test
  void helpAndCompletionComeFromTheDescriptions() {
    assertThat(REFERENCE.help("")).contains("memory_writes", "last_write()");
    assertThat(REFERENCE.help("history"))
        .contains("FROM history(", "old_value, new_value: All the watched bytes");
    assertThat(REFERENCE.help("nothing")).startsWith("No view or function");
    assertThat(REFERENCE.words()).contains("executions", "load_bias", "string_at");
  }
}
