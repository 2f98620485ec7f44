package dev.copal.samples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Copal;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Scratch;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Spark, in local mode and with its default reader, on the export of a small run. */
class SparkTest {
  private static Recording recording;
  private static Path export;
  private static SparkSession spark;

  @BeforeAll
  static void exportAndStartSpark() {
    recording = Recording.ofGuest("export/workers.c");
    export = Scratch.directory("spark").resolve("out");
    Copal.run("export", recording.trace(), export).succeeded();
    spark =
        SparkSession.builder()
            .master("local[2]")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.ui.enabled", false)
            .config("spark.log.level", "WARN")
            .config("spark.sql.warehouse.dir", Scratch.directory("warehouse").toString())
            .getOrCreate();
  }

  @AfterAll
  static void stopSpark() {
    spark.stop();
  }

  @Test
  void readsEveryColumnOfEveryView() {
    File[] views = export.toFile().listFiles();
    assertThat(views).hasSizeGreaterThan(6);
    List<String> counts = new ArrayList<>();
    List<String> queries = new ArrayList<>();
    for (File view : views) {
      String name = view.getName();
      // The hash makes Spark decode every value.
      counts.add(name + "," + read(name).selectExpr("count(*)", "max(hash(*))").first().get(0));
      queries.add("SELECT '" + name + "', count(*) FROM " + name);
    }
    assertThat(counts)
        .containsExactlyInAnyOrderElementsOf(recording.query(String.join(" UNION ALL ", queries)));
  }

  @Test
  void computesWhatCopalDoes() {
    String columns =
        "bit_xor(time), bit_xor(address), bit_xor(value), count(value), sum(line),"
            + " sum(length(function)), sum(octet_length(bytes))";
    Row row = read("memory_writes").selectExpr(columns.split(", ", -1)).first();
    assertThat(recording.query("SELECT " + columns + " FROM memory_writes"))
        .containsExactly(row.mkString(","));
  }

  @Test
  void aTimeFilterSkipsRowGroups() {
    long all = read("executions").count();
    String filter = "time BETWEEN 2000000 AND 2000999";
    Dataset<Row> window = read("executions").where(filter).select("pc");
    List<String> pcs = window.collectAsList().stream().map(Row::mkString).toList();
    assertThat(pcs)
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(
            recording.query("SELECT pc FROM executions WHERE " + filter));

    SparkPlan scan = window.queryExecution().executedPlan().collectLeaves().head();
    long scanned = scan.metrics().apply("numOutputRows").value();
    System.out.println("Spark scanned " + scanned + " of " + all + " rows");
    assertThat(scanned).isBetween((long) pcs.size(), all / 10);
  }

  private static Dataset<Row> read(String view) {
    return spark.read().parquet(export.resolve(view).toString());
  }
}
