package dev.copal.base.syscalls;

import static dev.copal.base.syscalls.Sizes.INT;

import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * The vocabulary in which the table's rules are written. Parameters named {@code pointer}, {@code
 * capacity}, {@code count} and {@code length} are argument positions, counted from 0, and sizes are
 * in bytes. For example, {@code fstat(descriptor, buffer)} has {@code fixed(1, STAT)}: on success,
 * it writes a {@code struct stat} at argument 1.
 */
final class Rules {
  static final Rule NOTHING = _ -> _ -> {};

  /** May write anywhere, unless the kernel turned it down. */
  static final Rule UNKNOWN =
      _ ->
          out -> {
            if (!out.refused()) {
              out.markIncomplete();
            }
          };

  private Rules() {}

  static Rule all(Rule... rules) {
    return call -> together(Stream.of(rules).map(rule -> rule.enter(call)).toList());
  }

  static Rule.Effect together(List<Rule.Effect> effects) {
    return out -> effects.forEach(effect -> effect.exit(out));
  }

  /** Applies a rule only to calls with certain arguments. */
  static Rule given(Predicate<Invocation> condition, Rule rule) {
    return call -> (condition.test(call) ? rule : NOTHING).enter(call);
  }

  /** Applies a rule only to calls with certain results. */
  static Rule when(Predicate<Outcome> condition, Rule rule) {
    return call -> {
      Rule.Effect effect = rule.enter(call);
      return out -> {
        if (condition.test(out)) {
          effect.exit(out);
        }
      };
    };
  }

  /** Applies a rule with an argument moved on to a field of the structure that it points to. */
  static Rule field(int pointer, int offset, Rule rule) {
    return given(
        call -> call.word(pointer) != 0,
        call -> rule.enter(call.with(pointer, call.word(pointer) + offset)));
  }

  /** Applies a rule with an argument replaced by a pointer held in the structure it points to. */
  static Rule through(int pointer, int offset, Rule rule) {
    return call -> rule.enter(call.with(pointer, call.memory().word(call.word(pointer) + offset)));
  }

  /** A structure, whatever the result. */
  static Rule always(int pointer, int size) {
    return call -> out -> out.wrote(call.word(pointer), size);
  }

  /** A structure, on success. */
  static Rule fixed(int pointer, int size) {
    return when(Outcome::succeededOrFaulted, always(pointer, size));
  }

  /** A structure, when the result is above zero. */
  static Rule ifPositive(int pointer, int size) {
    return when(out -> out.result() > 0 || out.faulted(), always(pointer, size));
  }

  /** As many bytes as the arguments imply, on success. */
  static Rule sized(int pointer, ToLongFunction<Invocation> size) {
    return when(
        Outcome::succeededOrFaulted,
        call -> {
          long bytes = Outcome.transferable(size.applyAsLong(call));
          return out -> out.wrote(call.word(pointer), bytes);
        });
  }

  /** As many elements as the result says, of the {@code int} count that there is room for. */
  static Rule elements(int pointer, int count, int size) {
    return call ->
        out -> {
          long room = call.unsigned(count);
          out.wrote(
              call.word(pointer), size * (out.faulted() ? room : Math.min(room, out.result())));
        };
  }

  /** As many bytes as the result says, but no more than there is room for. */
  static Rule counted(int pointer, int capacity) {
    return call ->
        out -> {
          long room = Outcome.transferable(call.word(capacity));
          out.wrote(call.word(pointer), out.faulted() ? room : Math.min(room, out.result()));
        };
  }

  /** As many elements as the result says, where no argument gives the room. */
  static Rule unbounded(int pointer, int size) {
    return call ->
        out -> {
          out.wrote(call.word(pointer), out.result() * size);
          if (out.faulted()) {
            out.markIncomplete();
          }
        };
  }

  /** Data read into one buffer. */
  static Rule stream(int pointer, int capacity) {
    return call -> BufferRules.single(call.word(pointer), call.word(capacity)).read(call.memory());
  }

  /** Data read into the buffers of an iovec array. */
  static Rule scattered(int pointer, int count) {
    return call ->
        BufferRules.vector(call.memory(), call.word(pointer), call.unsigned(count))
            .read(call.memory());
  }

  /**
   * Covers an array of records that runs into unwritable memory. The kernel may store a part of the
   * last record there, and then leave it out of the result.
   */
  static Rule tornRecord(int pointer, int count, int size) {
    return call ->
        BufferRules.single(call.word(pointer), call.unsigned(count) * size)
            .watchEdge(call.memory());
  }

  /**
   * A buffer with a value-result length, as in {@code getsockname}. The {@code int} at {@code
   * length} is the buffer's size going in, and the size of the whole value coming out, which may be
   * more.
   */
  static Rule valueResult(int pointer, int length) {
    return call -> {
      int room = call.memory().integer(call.word(length));
      return out -> {
        if (out.succeededOrFaulted()) {
          int size = out.faulted() ? room : out.memory().integer(call.word(length));
          out.wrote(call.word(pointer), Math.min(room, size));
          out.wrote(call.word(length), INT);
        }
      };
    };
  }

  /** A header with an unsigned {@code int} count, then that many elements, on success. */
  static Rule headed(int pointer, int headerSize, int countOffset, int elementSize) {
    return when(
        Outcome::succeededOrFaulted,
        call ->
            out -> {
              long count = out.memory().unsigned(call.word(pointer) + countOffset);
              out.wrote(call.word(pointer), headerSize + count * elementSize);
            });
  }

  /** A field, if its value changed: for writes that the result does not reveal. */
  static Rule ifChanged(int pointer, int size) {
    return call -> new MemoryBeforeCall(call.memory(), call.word(pointer), size)::reportWhole;
  }

  /** An array, through its last changed element: for lengths that the result does not reveal. */
  static Rule changedPrefix(int pointer, int elementSize, ToLongFunction<Invocation> largestSize) {
    return call -> {
      MemoryBeforeCall before =
          new MemoryBeforeCall(call.memory(), call.word(pointer), largestSize.applyAsLong(call));
      return out -> before.reportPrefix(out, elementSize);
    };
  }
}
