package dev.copal.diagnosis.why;

import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.Tick;
import dev.copal.program.origin.OriginStep;
import dev.copal.trace.model.Mapping;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds what took the memory from under a pointer that was once good, such as {@code dlclose}. */
final class Unmapping {
  private Unmapping() {}

  /** Null unless the address was mapped at one of the trail's steps. It must not be at the end. */
  static @Nullable Moment under(Inquiry inquiry, long address, Trail trail) {
    Scene scene = inquiry.scene;
    int space = inquiry.space();
    OriginStep good =
        trail.steps().stream()
            .filter(
                step ->
                    trail.whole() && scene.addresses.isAccessible(space, address, step.time() + 1))
            .findFirst()
            .orElse(null);
    if (good == null) {
      return null;
    }
    long mapped = good.time() + 1;
    for (long gone = inquiry.time(); gone - mapped > 1; ) {
      long middle = (mapped + gone) >>> 1;
      if (scene.addresses.isAccessible(space, address, middle)) {
        mapped = middle;
      } else {
        gone = middle;
      }
    }
    Mapping page = Objects.requireNonNull(scene.recording.spaces().pageAt(space, address, mapped));
    Tick tick = scene.tick(mapped);
    return scene.moment(
        tick,
        new Action.Unmaps(scene.libraryCall(tick), page.name(), scene.ownPlace(inquiry.failure)));
  }
}
