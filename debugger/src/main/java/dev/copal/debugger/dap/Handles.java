package dev.copal.debugger.dap;

import java.util.HashMap;
import java.util.Map;

/**
 * Numbers for the things that an editor refers to later. They start at 1, and none is given out
 * twice.
 */
final class Handles<T> {
  private final Map<Integer, T> things = new HashMap<>();
  private final String kind;
  private int last;

  Handles(String kind) {
    this.kind = kind;
  }

  int add(T thing) {
    things.put(++last, thing);
    return last;
  }

  T get(int handle) {
    T thing = things.get(handle);
    if (thing == null) {
      throw new IllegalArgumentException("there is no " + kind + " " + handle + " at this stop");
    }
    return thing;
  }

  void clear() {
    things.clear();
  }
}
