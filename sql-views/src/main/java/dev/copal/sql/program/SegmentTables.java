package dev.copal.sql.program;

import static dev.copal.sql.duckdb.SqlType.Simple.BIGINT;
import static dev.copal.sql.duckdb.SqlType.Simple.VARCHAR;

import dev.copal.index.Recording;
import dev.copal.index.tables.Scope;
import dev.copal.index.tables.Use;
import dev.copal.program.calls.Calls;
import dev.copal.sql.duckdb.Arguments;
import dev.copal.sql.duckdb.ScalarFunction;
import dev.copal.sql.duckdb.SqlType;
import dev.copal.sql.duckdb.TableFunction;
import dev.copal.sql.effects.SegmentChoice;
import dev.copal.sql.tables.Columns;
import dev.copal.sql.tables.Columns.Partitions;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Event;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timeline;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** How the run divides into segments and into the turns of its threads. */
final class SegmentTables {
  private static final int PC = 0;
  private static final int FUNCTION = 1;
  private static final int ADDRESS = 2;
  private static final int SIZE = 3;
  private static final int PID = 4;

  private record Turn(long firstTime, long lastTime, GuestThread thread) {}

  private final Recording recording;
  private final Calls calls;

  SegmentTables(Recording recording, Calls calls) {
    this.recording = recording;
    this.calls = calls;
  }

  ScalarFunction slices() {
    Columns<SegmentInfo> columns =
        new Columns<SegmentInfo>()
            .integer("first_time", SegmentInfo::startTime)
            .integer("last_time", info -> info.endTime() - 1)
            .with(
                "tids",
                new SqlType.ListOf(BIGINT),
                info -> info.threads().stream().map(each -> (long) each.tid()).distinct().toList());
    return new ScalarFunction(
        "copal_slices",
        List.of(),
        List.of(BIGINT, VARCHAR, BIGINT, BIGINT, BIGINT),
        columns.listType(),
        given ->
            columns.list(
                chosen(given).stream()
                    .mapToObj(recording.trace().segments()::get)
                    .filter(info -> info.startTime() < info.endTime())
                    .toList()));
  }

  TableFunction turns() {
    return new Columns<Turn>()
        .integer("first_time", Turn::firstTime)
        .integer("last_time", Turn::lastTime)
        .integer("pid", turn -> turn.thread().pid())
        .integer("tid", turn -> turn.thread().tid())
        .table(
            "copal_turns",
            recording.trace().segments().size(),
            filter ->
                Partitions.of(
                    SegmentChoice.byTime(recording.trace(), filter, "first_time", "last_time"),
                    this::turnsIn));
  }

  private BitSet chosen(Arguments given) {
    Scope scope = given.isNull(PID) ? Scope.ANY : Scope.ofProcess((int) given.getLong(PID));
    BitSet found = recording.index().segmentsOf(scope::includes);
    if (!given.isNull(PC)) {
      long pc = given.getLong(PC);
      found = recording.index().segmentsUsing(Use.EXECUTE, scope, pc, pc + 1, found);
    }
    if (!given.isNull(FUNCTION)) {
      found = calls.segmentsCallingByName(given.getString(FUNCTION), found);
    }
    if (!given.isNull(ADDRESS)) {
      long start = given.getLong(ADDRESS);
      long end = start + given.getOptionalLong(SIZE).orElse(1);
      found = recording.index().segmentsUsing(Use.WRITE, scope, start, end, found);
    }
    return found;
  }

  private List<Turn> turnsIn(int segment) {
    SegmentInfo info = recording.trace().segments().get(segment);
    List<Turn> turns = new ArrayList<>();
    if (info.threads().size() == 1 && goesOn(info.threads().getFirst(), segment + 1)) {
      extend(turns, info.startTime(), info.endTime(), info.threads().getFirst());
      return turns;
    }
    Timeline line = recording.segment(segment).timeline();
    for (int event = 0; event < line.eventCount(); event++) {
      int end = line.tickAfter(event);
      long start = info.startTime();
      if (!isSwitch(line.event(event))) {
        extend(turns, start + line.eventTick(event), start + end, line.eventThread(event));
      }
    }
    return turns;
  }

  /** If not, the thread's last tick in the segment before may be a switch. */
  private boolean goesOn(GuestThread thread, int segment) {
    List<SegmentInfo> all = recording.trace().segments();
    return segment == all.size() || all.get(segment).threads().contains(thread);
  }

  private static boolean isSwitch(Event event) {
    return event instanceof Event.KernelStep step
        && step.changes().contains(new Change.SwitchedOut());
  }

  private static void extend(List<Turn> turns, long start, long end, GuestThread thread) {
    if (start < end) {
      boolean same = !turns.isEmpty() && turns.getLast().thread().tid() == thread.tid();
      turns.add(new Turn(same ? turns.removeLast().firstTime() : start, end - 1, thread));
    }
  }
}
