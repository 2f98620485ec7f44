package dev.copal.sql.tables;

import dev.copal.index.Recording;
import dev.copal.index.tables.PageEffect;
import dev.copal.index.tables.Scope;
import dev.copal.index.tables.Use;
import dev.copal.sql.duckdb.Database;
import dev.copal.sql.duckdb.Filter;
import dev.copal.sql.duckdb.Ranges;
import dev.copal.sql.effects.SegmentChoice;
import dev.copal.sql.effects.ThreadFilter;
import dev.copal.sql.tables.Columns.Partitions;
import dev.copal.trace.model.Mapping;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;

/** What each segment did to each page, from the index, and to each address, from a replay. */
public final class MemoryCounts {
  private static final long PAGES_OF_A_SEGMENT = 500;
  private static final long ADDRESSES_OF_A_SEGMENT = 50_000;

  private MemoryCounts() {}

  public static void register(Database database, Recording recording) throws SQLException {
    int segments = recording.trace().segments().size();
    database.register(
        new Columns<PageEffect>()
            .integer("pid", PageEffect::pid)
            .integer("page", PageEffect::page)
            .text("kind", row -> kind(row.use()))
            .integer("first_time", PageEffect::firstTime)
            .integer("last_time", PageEffect::lastTime)
            .integer("count", PageEffect::count)
            .table(
                "copal_page_effects",
                segments * PAGES_OF_A_SEGMENT,
                filter -> pages(recording, filter)));
    database.register(
        new Columns<AddressTally.Row>()
            .integer("pid", row -> row.pid)
            .integer("address", row -> row.address)
            .integer("size", row -> row.size)
            .text("kind", row -> kind(row.write ? Use.WRITE : Use.READ))
            .integer("first_time", row -> row.firstTime)
            .integer("last_time", row -> row.lastTime)
            .integer("count", row -> row.count)
            .table(
                "copal_address_effects",
                segments * ADDRESSES_OF_A_SEGMENT,
                filter -> addresses(recording, filter)));
  }

  private static String kind(Use use) {
    return switch (use) {
      case READ -> "read";
      case WRITE -> "write";
      case EXECUTE -> "execute";
    };
  }

  private static Partitions<PageEffect> pages(Recording recording, Filter filter) {
    Ranges pages = filter.ranges("page");
    Ranges bytes =
        Ranges.union(
            pages.asList().stream()
                .map(each -> Ranges.between(each.low(), each.high() | (Mapping.PAGE_SIZE - 1)))
                .toList());
    return Partitions.of(
        segments(recording, filter, usesOf(filter, Use.values()), bytes),
        segment -> {
          List<PageEffect> rows = new ArrayList<>();
          recording.index().pageEffects(segment, rows::add);
          rows.removeIf(row -> !pages.contains(row.page()));
          return rows;
        });
  }

  private static Partitions<AddressTally.Row> addresses(Recording recording, Filter filter) {
    Ranges addresses = filter.ranges("address");
    List<Use> uses = usesOf(filter, Use.READ, Use.WRITE);
    return Partitions.of(
        segments(recording, filter, uses, addresses),
        segment -> new AddressTally(uses, addresses).of(recording.scannedSegment(segment)));
  }

  private static List<Use> usesOf(Filter filter, Use... possible) {
    return Stream.of(possible).filter(use -> filter.mayMatch("kind", kind(use))).toList();
  }

  private static BitSet segments(Recording recording, Filter filter, List<Use> uses, Ranges bytes) {
    BitSet chosen = SegmentChoice.byTime(recording.trace(), filter, "first_time", "last_time");
    if (!bytes.isAll()) {
      Scope scope = ThreadFilter.of(filter).scope();
      BitSet using = new BitSet();
      uses.forEach(use -> using.or(SegmentChoice.byAddress(recording, use, scope, bytes, chosen)));
      chosen.and(using);
    }
    return chosen;
  }
}
