package dev.copal.dbt.window;

import dev.copal.base.ByteString;
import dev.copal.base.linux.Signals;
import dev.copal.dbt.Contexts;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.Window;
import dev.copal.dbt.guest.GuestMemory;
import dev.copal.dbt.guest.SharedLog;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.linux.Registers;
import dev.copal.instrument.ContextTest;
import dev.copal.instrument.Detour;
import dev.copal.instrument.FunctionInputs;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Register;
import java.io.File;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Decides whether a call is in a new context, and teaches the guest's {@link ContextTest}s each one
 * that is not. Those tests only spare stops: a call that fails one is judged here, by the profile.
 */
final class Novelty {
  /** A value, and the addresses whose values are of its kind. Its bits count from {@code low}. */
  private record Found(Contexts.Value value, long raw, long low, long span, boolean hasBits) {
    ContextTable.Rule rule(Contexts.Bits bits, boolean follow) {
      return equals(UNREAD)
          ? ContextTable.Rule.NOTHING
          : new ContextTable.Rule(
              low, span, bits.first(), hasBits ? ~bits.differed() : 0, follow, raw);
    }
  }

  private static final String NUMBER = "number";

  /** A field whose pointer is not followed. */
  private static final Found UNREAD = new Found(new Contexts.Value("unread", 0), 0, 0, 0, false);

  private final Window.Start.NewContext start;
  private final Contexts profile;
  private final boolean fromEarlierRun;
  private final ContextTable table;

  Novelty(Window.Start.NewContext start, SharedLog shared) {
    this.start = start;
    profile = start.profile();
    fromEarlierRun = !profile.builds().isEmpty();
    table = new ContextTable(shared);
  }

  /** Call it when no thread runs: a window has used the tests' memory for other things. */
  void restore() {
    table.restore();
  }

  /** The test for a function in a file. */
  ContextTest testFor(Detour.Function function, String build, ByteString path) {
    if (fromEarlierRun && !profile.builds().contains(build)) {
      throw new RecordingFailure(
          "the profile %s is of another build than %s".formatted(start.name(), path.decode()));
    }
    profile.builds().add(build);
    return table.testFor(function.address(), FunctionInputs.of(function));
  }

  /** For a thread at the function's first instruction. */
  boolean isNew(int tid, GuestMemory memory, Registers registers, ContextTest test) {
    List<Proc.Region> regions = Proc.maps(tid);
    long sp = registers.get(Register.RSP);
    long returnAddress = memory.readLong(sp);
    String site =
        nameOf(returnAddress, regions, sp) + " calls " + nameOf(registers.pc(), regions, sp);
    boolean mayFollow = mayFault(tid, Signals.SEGV) && mayFault(tid, Signals.BUS);
    Map<FunctionInputs.Input, Long> followed = new HashMap<>();
    List<Found> found = new ArrayList<>();
    for (FunctionInputs.Input input : test.inputs()) {
      Long value =
          switch (input) {
            case FunctionInputs.Argument argument -> registers.get(argument.register());
            case FunctionInputs.Global global -> memory.readLong(global.address());
            case FunctionInputs.Field field -> {
              Long pointer = followed.get(field.pointer());
              yield pointer == null
                  ? null
                  : Long.valueOf(memory.readLong(pointer + field.offset()));
            }
          };
      if (value == null) {
        found.add(UNREAD);
      } else if (input.size() < Long.BYTES) {
        found.add(number(value & (-1L >>> (Long.SIZE - input.size() * Byte.SIZE))));
      } else {
        found.add(classify(value, regions, sp));
        if (mayFollow && canReadFields(input, value, test, regions)) {
          followed.put(input, value);
        }
      }
    }
    boolean novel = profile.learn(site, found.stream().map(Found::value).toList());
    List<ContextTable.Rule> rules = new ArrayList<>();
    for (int i = 0; i < found.size(); i++) {
      Found each = found.get(i);
      Contexts.Bits bits = profile.summary(site, i, each.value());
      rules.add(each.rule(bits, followed.containsKey(test.inputs().get(i))));
    }
    table.accept(test, returnAddress, rules);
    return novel;
  }

  /**
   * A fault whose signal is blocked or ignored makes the kernel forget what the program had set.
   */
  private static boolean mayFault(int tid, int signal) {
    return !Proc.hasSignal(tid, "SigIgn", signal)
        && !(Proc.hasSignal(tid, "SigBlk", signal) && Proc.hasSignal(tid, "SigCgt", signal));
  }

  private static boolean canReadFields(
      FunctionInputs.Input pointer, long address, ContextTest test, List<Proc.Region> regions) {
    return isPlainMemory(address, regions)
        && test.fieldsOf(pointer).stream()
            .allMatch(
                field ->
                    isPlainMemory(address + field.offset(), regions)
                        && isPlainMemory(address + field.offset() + field.size() - 1, regions));
  }

  /** Shared memory may be a device's, where a read has effects. */
  private static boolean isPlainMemory(long address, List<Proc.Region> regions) {
    return regions.stream()
        .anyMatch(
            each ->
                each.contains(address)
                    && !each.isShared()
                    && (each.protection() & Mapping.READ) != 0);
  }

  private static String nameOf(long address, List<Proc.Region> regions, long sp) {
    Contexts.Value place = classify(address, regions, sp).value();
    return place.kind() + "+0x" + Long.toHexString(place.bits());
  }

  private static Found number(long value) {
    return new Found(new Contexts.Value(NUMBER, value), value, 0, -1, true);
  }

  /** A value that is the address of some memory is taken to be a pointer. */
  private static Found classify(long value, List<Proc.Region> regions, long sp) {
    for (int i = 0; i < regions.size(); i++) {
      Proc.Region region = regions.get(i);
      if (!region.contains(value)) {
        continue;
      }
      // A file's zeroed data follows it with no name.
      boolean isBss =
          i > 0
              && region.name().isEmpty()
              && regions.get(i - 1).end() == region.start()
              && isProgram(regions.get(i - 1), regions);
      Proc.Region owner = isBss ? regions.get(i - 1) : region;
      if (isProgram(owner, regions) && !region.contains(sp)) {
        long low =
            regions.stream()
                .filter(each -> each.name().equals(owner.name()))
                .findFirst()
                .orElse(owner)
                .start();
        String name = new File(owner.name().decode()).getName();
        return new Found(
            new Contexts.Value(name, value - low), value, low, region.end() - 1 - low, true);
      }
      boolean grows = region.name().spells("[heap]") && i + 1 < regions.size();
      long end = grows ? regions.get(i + 1).start() : region.end();
      String kind = region.contains(sp) || region.name().spells("[stack]") ? "stack" : "heap";
      return new Found(
          new Contexts.Value(kind, 0), value, region.start(), end - 1 - region.start(), false);
    }
    return number(value);
  }

  private static boolean isProgram(Proc.Region region, List<Proc.Region> regions) {
    return region.name().startsWith("/")
        && regions.stream()
            .anyMatch(each -> each.isExecutable() && each.name().equals(region.name()));
  }
}
