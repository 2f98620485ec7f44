package dev.copal.rerun.rebuilt;

import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Tells the user of each way in which the replay is less than exact, the first time that it is. */
final class Remarks {
  private final Consumer<String> listener;
  private final Set<Object> told = new HashSet<>();

  Remarks(Consumer<String> listener) {
    this.listener = listener;
  }

  void once(Object subject, Supplier<String> remark) {
    if (told.add(subject)) {
      listener.accept(remark.get());
    }
  }
}
