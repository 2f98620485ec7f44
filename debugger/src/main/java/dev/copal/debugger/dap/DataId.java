package dev.copal.debugger.dap;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.program.Program;
import dev.copal.program.navigation.StopSite;
import dev.copal.program.navigation.Watchpoint;
import dev.copal.program.values.Expressions;
import dev.copal.symbols.values.Value;
import dev.copal.trace.model.GuestThread;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.eclipse.lsp4j.debug.DataBreakpointAccessType;
import org.jspecify.annotations.Nullable;

/**
 * Names an object for a data breakpoint: some bytes as a thread saw them at a time. The editor
 * keeps it as text.
 */
record DataId(
    GuestThread thread, long time, long address, long size, Value.@Nullable BitField bits) {
  private static final Pattern FORM =
      Pattern.compile("(\\d{1,9} ){3}(\\d{1,18} ){3}[0-7] \\d{1,3}");

  static DataId parse(String text) {
    if (!FORM.matcher(text).matches()) {
      throw new IllegalArgumentException("that is no data of this trace");
    }
    long[] parts = Stream.of(text.split(" ", -1)).mapToLong(Long::parseLong).toArray();
    return new DataId(
        new GuestThread((int) parts[0], (int) parts[1], (int) parts[2]),
        parts[3],
        parts[4],
        parts[5],
        parts[7] == 0 ? null : new Value.BitField((int) parts[6], (int) parts[7]));
  }

  String text() {
    Value.BitField field = Objects.requireNonNullElse(bits, new Value.BitField(0, 0));
    return LongStream.of(
            thread.pid(),
            thread.tid(),
            thread.space(),
            time,
            address,
            size,
            field.offset(),
            field.width())
        .mapToObj(Long::toString)
        .collect(Collectors.joining(" "));
  }

  /** A read of a bit field cannot be told from one of its neighbours. */
  List<DataBreakpointAccessType> accessTypes() {
    return bits == null
        ? List.of(DataBreakpointAccessType.values())
        : List.of(DataBreakpointAccessType.WRITE);
  }

  StopSite.Data site(Program program, DataBreakpointAccessType access) {
    ProcessImage image = program.recording().processes().at(thread.pid(), time);
    if (image == null || image.space() != thread.space()) {
      throw new IllegalArgumentException("that is no data of this trace");
    } else if (!accessTypes().contains(access)) {
      throw new IllegalArgumentException("only the writes to a bit field can be watched");
    }
    Expressions.Lifetime life = program.expressions().lifetime(address, size, thread, time);
    return new StopSite.Data(
        thread.space(),
        new Watchpoint(
            access != DataBreakpointAccessType.READ,
            access != DataBreakpointAccessType.WRITE,
            address,
            size),
        bits,
        // Whoever watches freed memory wants to know who has used it since.
        time < life.toTime()
            ? life
            : new Expressions.Lifetime(life.fromTime(), Recording.NEVER, _ -> true));
  }
}
