package dev.copal.diagnosis.check;

import dev.copal.diagnosis.shadow.HeapBlocks;
import dev.copal.diagnosis.shadow.ShadowMemory;
import dev.copal.trace.model.Register;
import dev.copal.trace.replay.Effects;
import java.util.function.LongPredicate;

/** One call of a function that has a {@link Contract}. Lengths are in characters. */
final class StringCall implements LibraryCall {
  private static final long UNLIMITED = Long.MAX_VALUE;

  /** How much of a range that is wrong is taken to have been written. */
  private static final long MOST_DAMAGE = 1 << 24;

  private final CheckState state;
  private final Bounds bounds;
  private final Contract contract;
  private final int unit;
  private final long time;
  private final long returnAddress;
  private final long[] arguments;
  private final long[] tags;
  private final SeenBytes[] seen;

  StringCall(CheckState state, Bounds bounds, Contract.Function function) {
    this.state = state;
    this.bounds = bounds;
    contract = function.contract();
    unit = function.unit();
    time = state.shadow.time();
    returnAddress = state.returnAddress();
    state.requireArguments(contract == Contract.COPY || contract == Contract.COMPARE ? 3 : 1);
    arguments = new long[] {state.argument(0), state.argument(1), state.argument(2)};
    tags = new long[] {state.argumentTag(0), state.argumentTag(1)};
    seen =
        contract.isKnownAtEntry()
            ? new SeenBytes[0]
            : new SeenBytes[] {new SeenBytes(arguments[0]), new SeenBytes(arguments[1])};
    switch (contract) {
      case COPY -> copy(limit(2));
      case FILL -> fill(0, limit(2));
      case ZERO -> fill(0, limit(1));
      default -> {}
    }
  }

  @Override
  public void accessed(Effects rows) {
    for (int row = 0; seen.length > 0 && row < rows.count(); row++) {
      if (!rows.isWrite(row)) {
        seen[0].note(rows, row);
        seen[1].note(rows, row);
      }
    }
  }

  @Override
  public void returned() {
    long result = state.register(Register.RAX);
    judge(result);
    state.registers().setTag(Register.RAX, contract.returnsPointer() && result != 0 ? tags[0] : 0);
  }

  @Override
  public void faulted() {
    judge(contract == Contract.LENGTH ? seen[0].count(unit) : 0);
  }

  private void judge(long result) {
    int wanted = unit == 1 ? Byte.toUnsignedInt((byte) arguments[1]) : (int) arguments[1];
    long found = result == 0 ? -1 : (result - arguments[0]) / unit;
    switch (contract) {
      case COPY, FILL, ZERO -> {}
      case LENGTH, SPAN -> {
        use(0, result + 1);
        if (contract == Contract.SPAN) {
          use(1, string(1, UNLIMITED));
        }
      }
      case LENGTH_BOUNDED -> use(0, string(0, limit(1)));
      case FIND -> use(0, through(0, limit(2), i -> seen[0].at(i, unit) == wanted));
      case FIND_UNBOUNDED -> use(0, found + 1);
      case FIND_LAST -> use(0, Math.max(0, found), limit(2) - Math.max(0, found));
      case FIND_IN_STRING -> use(0, found >= 0 ? found + 1 : string(0, UNLIMITED));
      case FIND_LAST_IN_STRING -> use(0, string(0, UNLIMITED));
      case FIND_ANY, FIND_STRING -> {
        use(0, found >= 0 ? found + 1 : string(0, UNLIMITED));
        use(1, string(1, UNLIMITED));
      }
      case COMPARE -> compare(limit(2), i -> seen[0].at(i, unit) != seen[1].at(i, unit));
      case COMPARE_STRINGS, COMPARE_STRINGS_BOUNDED ->
          compare(
              contract == Contract.COMPARE_STRINGS ? UNLIMITED : limit(2),
              i -> seen[0].at(i, unit) != seen[1].at(i, unit) || seen[0].at(i, unit) == 0);
      case COMPARE_FOLDED, COMPARE_FOLDED_BOUNDED ->
          compare(
              contract == Contract.COMPARE_FOLDED ? UNLIMITED : limit(2),
              i ->
                  Character.toLowerCase(seen[0].at(i, 1)) != Character.toLowerCase(seen[1].at(i, 1))
                      || seen[0].at(i, 1) == 0);
      case COPY_STRING -> copyString(0, UNLIMITED);
      case COPY_STRING_PADDED -> {
        long copied = copyString(0, limit(2));
        fill(copied, limit(2) - copied);
      }
      case APPEND, APPEND_BOUNDED -> append(contract == Contract.APPEND ? UNLIMITED : limit(2));
    }
  }

  private void append(long limit) {
    long end = Math.max(0, string(0, UNLIMITED) - 1);
    use(0, end + 1);
    long copied = copyString(end, limit);
    if (copied == limit && (copied == 0 || seen[1].at(copied - 1, unit) != 0)) {
      fill(end + copied, 1);
    }
  }

  private long copyString(long to, long limit) {
    long length = string(1, limit);
    use(1, length);
    if (reach(0, to, length, true)) {
      state.memory().copy(arguments[1], arguments[0] + to * unit, length * unit, time);
    }
    return length;
  }

  private void compare(long limit, LongPredicate decides) {
    long length = Math.min(through(0, limit, decides), seen[1].count(unit));
    use(0, length);
    use(1, length);
  }

  /** With its terminator. */
  private long string(int argument, long limit) {
    return through(argument, limit, i -> seen[argument].at(i, unit) == 0);
  }

  /** How many characters there are up to and with the first at which the function stops. */
  private long through(int argument, long limit, LongPredicate stops) {
    long most = Math.min(limit, seen[argument].count(unit));
    for (long i = 0; i < most; i++) {
      if (stops.test(i)) {
        return i + 1;
      }
    }
    return most;
  }

  private void copy(long length) {
    boolean readable = reach(1, 0, length, false);
    if (reach(0, 0, length, true)) {
      if (readable) {
        state.memory().copy(arguments[1], arguments[0], length * unit, time);
      } else {
        state.memory().define(arguments[0], length * unit);
      }
    }
  }

  private void fill(long from, long length) {
    if (reach(0, from, length, true)) {
      state.memory().define(arguments[0] + from * unit, length * unit);
    }
  }

  private void use(int argument, long length) {
    use(argument, 0, length);
  }

  /** The function's result depends on these characters. */
  private void use(int argument, long from, long length) {
    if (reach(argument, from, length, false)) {
      state.requireDefined(arguments[argument] + from * unit, length * unit, time, null);
    }
  }

  /** Whether a range may be accessed. */
  private boolean reach(int argument, long from, long length, boolean write) {
    long address = arguments[argument] + from * unit;
    if (length <= 0) {
      return false;
    }
    boolean untagged =
        state.blocks().withTag(tags[argument]) == HeapBlocks.NONE
            && state.memory().lengthWithout(ShadowMemory.FREED, address, length * unit)
                < length * unit;
    Bounds.By by =
        untagged && state.calledByRuntime(returnAddress, time)
            ? Bounds.By.CONTRACT_OF_RUNTIME
            : Bounds.By.CONTRACT;
    if (bounds.isWrong(
        address,
        length * unit,
        write,
        tags[argument],
        CheckState.argumentSlot(argument),
        by,
        time)) {
      if (write) {
        state.memory().defineAllowed(address, Math.min(length * unit, MOST_DAMAGE));
      }
      return false;
    }
    state.touch(address, length * unit, write, time, returnAddress);
    return length < Bounds.LONGEST_RANGE;
  }

  private long limit(int argument) {
    return Long.compareUnsigned(arguments[argument], Bounds.LONGEST_RANGE) < 0
        ? arguments[argument]
        : Bounds.LONGEST_RANGE;
  }
}
