package dev.copal.dbt.window;

import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.guest.SharedLog;
import dev.copal.instrument.ContextTest;
import dev.copal.instrument.FunctionInputs;
import dev.copal.instrument.Layout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The sites and rules of the {@link ContextTest}s, in memory that all guests share. Threads read it
 * while it changes, so nothing is ever moved or freed, and a thing is linked in once it is whole.
 * When it is full, the calls that it lacks go on stopping.
 */
final class ContextTable {
  /** See {@link ContextTest}. {@code seen} is the value that it was made for. */
  record Rule(long low, long span, long first, long fixed, boolean follow, long seen) {
    /** Accepts nothing. It holds the place of a field that has not been read. */
    static final Rule NOTHING = new Rule(-1, 0, 1, -1, false, 0);

    private Rule forAnyPointer() {
      return new Rule(1L << Integer.SIZE, 1L << 47, 0, 0, follow, seen);
    }
  }

  private record Tested(long address, List<FunctionInputs.Input> inputs) {}

  /**
   * A program with many threads or arenas would have long lists. After so many rules, any pointer
   * passes.
   */
  private static final int MOST_RULES = 32;

  private static final int RULE_BYTES = ContextTest.RULE_WORDS * Long.BYTES;
  private static final long END = Layout.CALLS + Layout.CALL_BYTES;

  private final SharedLog shared;

  /** Our own copy, since a guest can write to the other, and a window does. */
  private final long[] words = new long[Layout.CALL_BYTES / Long.BYTES];

  private final Map<Tested, ContextTest> tests = new HashMap<>();
  private long next = Layout.CALLS;

  ContextTable(SharedLog shared) {
    this.shared = shared;
  }

  void restore() {
    shared.write(Layout.CALLS, MemorySegment.ofArray(words).toArray(ValueLayout.JAVA_BYTE));
  }

  ContextTest testFor(long address, List<FunctionInputs.Input> inputs) {
    return tests.computeIfAbsent(
        new Tested(address, inputs),
        _ -> {
          int bytes = ContextTest.SITES * ContextTest.SITE_BYTES;
          if (END - next < 2L * bytes) {
            throw new RecordingFailure(
                "too many functions have that name to tell new calls of them");
          }
          next += bytes;
          return new ContextTest(next - bytes, inputs);
        });
  }

  /** Makes a test accept what these rules do, one for each input, at a call site. */
  void accept(ContextTest test, long returnAddress, List<Rule> rules) {
    int slot = ContextTest.firstSite(returnAddress);
    while (get(site(test, slot)) != 0 && get(site(test, slot)) != returnAddress) {
      slot++;
    }
    long site = site(test, slot);
    if (slot == ContextTest.SITES - 1 || END - next < (long) rules.size() * RULE_BYTES) {
      return;
    } else if (get(site) == 0) {
      long first = 0;
      for (Rule rule : rules.reversed()) {
        first = add(rule, first);
      }
      set(site + Long.BYTES, first);
      set(site, returnAddress);
      return;
    }
    long list = get(site + Long.BYTES);
    for (Rule rule : rules) {
      merge(list, rule);
      if (!rule.follow()) {
        stopFollowing(list, rule.seen());
      }
      list = get(word(list, ContextTest.NEXT));
    }
  }

  private void merge(long list, Rule rule) {
    long at = list;
    for (int count = 1; get(word(at, ContextTest.LOW)) != rule.low(); count++) {
      long another = get(word(at, ContextTest.ANOTHER));
      if (another == 0) {
        Rule added = count >= MOST_RULES && rule.fixed() == 0 ? rule.forAnyPointer() : rule;
        set(word(at, ContextTest.ANOTHER), add(added, get(word(list, ContextTest.NEXT))));
        return;
      }
      at = another;
    }
    set(word(at, ContextTest.FIXED), rule.fixed());
    set(word(at, ContextTest.FOLLOW), rule.follow() ? 1 : 0);
    long span = word(at, ContextTest.SPAN);
    set(span, Long.compareUnsigned(get(span), rule.span()) > 0 ? get(span) : rule.span());
  }

  /** Else a pointer into memory that has gone would fault at every call. */
  private void stopFollowing(long list, long pointer) {
    for (long at = list; at != 0; at = get(word(at, ContextTest.ANOTHER))) {
      long offset = pointer - get(word(at, ContextTest.LOW));
      if (Long.compareUnsigned(offset, get(word(at, ContextTest.SPAN))) <= 0) {
        set(word(at, ContextTest.FOLLOW), 0);
      }
    }
  }

  private long add(Rule rule, long nextInput) {
    long at = next;
    next += RULE_BYTES;
    set(word(at, ContextTest.LOW), rule.low());
    set(word(at, ContextTest.SPAN), rule.span());
    set(word(at, ContextTest.FIRST), rule.first());
    set(word(at, ContextTest.FIXED), rule.fixed());
    set(word(at, ContextTest.FOLLOW), rule.follow() ? 1 : 0);
    set(word(at, ContextTest.NEXT), nextInput);
    return at;
  }

  private static long site(ContextTest test, int slot) {
    return test.table() + (long) slot * ContextTest.SITE_BYTES;
  }

  private static long word(long rule, int index) {
    return rule + (long) index * Long.BYTES;
  }

  private long get(long address) {
    return words[(int) (address - Layout.CALLS) / Long.BYTES];
  }

  private void set(long address, long value) {
    words[(int) (address - Layout.CALLS) / Long.BYTES] = value;
    VarHandle.releaseFence();
    shared.set(address, value);
  }
}
