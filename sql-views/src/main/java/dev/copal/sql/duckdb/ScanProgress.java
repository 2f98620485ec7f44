package dev.copal.sql.duckdb;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.DoubleSupplier;

/**
 * How far the scans of one statement have come. DuckDB updates its own figure only after many
 * chunks, which a scan that finds few rows may never give.
 */
final class ScanProgress {
  /** One scan, which has done nothing until it starts. */
  static final class Part {
    private final long weight;
    volatile DoubleSupplier done = () -> 0;

    private Part(long weight) {
      this.weight = weight;
    }
  }

  private final List<Part> parts = new CopyOnWriteArrayList<>();

  Part add(long estimatedRows) {
    Part part = new Part(Math.max(1, estimatedRows));
    parts.add(part);
    return part;
  }

  /** From 0 to 1. */
  double done() {
    double done = 0;
    double total = 0;
    for (Part part : parts) {
      done += part.weight * part.done.getAsDouble();
      total += part.weight;
    }
    return total == 0 ? 0 : done / total;
  }
}
