package dev.copal.symbols.print;

import dev.copal.symbols.types.StringPrinter;
import java.util.Collections;
import java.util.StringJoiner;

/** The items of a printed list, with a long run of equal ones as {@code 0 <repeats 29 times>}. */
final class Runs {
  private final StringJoiner finished = new StringJoiner(", ");
  private String last = "";
  private long run;
  private long count;
  private int shown;

  /** False, and the item is left out, once the list has as many as gdb would show. */
  boolean add(String item) {
    if (run > 0 && !item.equals(last)) {
      finishRun();
    }
    if (shown >= StringPrinter.MAX_ELEMENTS) {
      return false;
    }
    last = item;
    run++;
    count++;
    return true;
  }

  long count() {
    return count;
  }

  int length() {
    return finished.length();
  }

  String text() {
    finishRun();
    return finished.toString();
  }

  private void finishRun() {
    if (run > StringPrinter.MAX_RUN) {
      finished.add(last + " <repeats " + run + " times>");
    } else {
      Collections.nCopies((int) run, last).forEach(finished::add);
    }
    shown += (int) Math.min(run, StringPrinter.MAX_RUN);
    run = 0;
  }
}
