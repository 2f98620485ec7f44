package dev.copal.diagnosis.check;

import dev.copal.diagnosis.shadow.ShadowSpace;
import dev.copal.diagnosis.threads.Locks;
import dev.copal.diagnosis.threads.Races;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the check keeps of one address space. */
final class CheckedSpace {
  final ShadowSpace shadow;
  final long startTime;

  /** Those that have ended too. */
  final List<CheckedThread> threads = new ArrayList<>();

  /** The rows of each arena's blocks, by the arena's address. */
  final Map<Long, Set<Integer>> arenas = new HashMap<>();

  /** Null until it has a second thread. */
  @Nullable Races races;

  final Locks locks = new Locks();
  boolean allocates;
  boolean growsHeap;

  CheckedSpace(ShadowSpace shadow, long startTime) {
    this.shadow = shadow;
    this.startTime = startTime;
  }
}
