package dev.copal.index.lookup.memory;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The regions of an address space at one time. It is an immutable treap, so the layouts of all
 * times and of forked children share their nodes.
 */
final class RegionMap {
  private final Region region;
  private final @Nullable RegionMap left;
  private final @Nullable RegionMap right;

  RegionMap(Region only) {
    this(only, null, null);
  }

  private RegionMap(Region region, @Nullable RegionMap left, @Nullable RegionMap right) {
    this.region = region;
    this.left = left;
    this.right = right;
  }

  /** The regions between two addresses, clipped to them, in order. */
  List<Region> within(long start, long end) {
    List<Region> found = new ArrayList<>();
    if (start < end) {
      collect(this, start, end, found);
    }
    return found;
  }

  /** A layout in which a region replaces whatever was in its range. */
  RegionMap with(Region added) {
    RegionMap lower = below(this, added.start());
    RegionMap upper = from(this, added.end());
    return join(join(lower, new RegionMap(added)), upper);
  }

  private static void collect(@Nullable RegionMap node, long start, long end, List<Region> found) {
    for (; node != null; node = node.right) {
      if (start < node.region.start()) {
        collect(node.left, start, end, found);
      }
      if (end <= node.region.start()) {
        return;
      }
      if (start < node.region.end()) {
        found.add(node.region.clip(start, end));
      }
    }
  }

  private static @Nullable RegionMap below(@Nullable RegionMap node, long address) {
    if (node == null) {
      return null;
    }
    if (node.region.start() >= address) {
      return below(node.left, address);
    }
    Region kept = node.region.clip(Long.MIN_VALUE, address);
    return new RegionMap(kept, node.left, below(node.right, address));
  }

  private static @Nullable RegionMap from(@Nullable RegionMap node, long address) {
    if (node == null) {
      return null;
    }
    if (node.region.end() <= address) {
      return from(node.right, address);
    }
    if (node.region.start() < address) {
      // Its start changes, and so does its priority.
      return join(new RegionMap(node.region.clip(address, Long.MAX_VALUE)), node.right);
    }
    RegionMap lower = from(node.left, address);
    RegionMap rest = new RegionMap(node.region, null, node.right);
    return lower == null ? rest : join(lower, rest);
  }

  /** At least one must be given. */
  private static RegionMap join(@Nullable RegionMap lower, @Nullable RegionMap upper) {
    if (lower == null || upper == null) {
      return Objects.requireNonNull(lower == null ? upper : lower);
    }
    return lower.priority() > upper.priority()
        ? new RegionMap(lower.region, lower.left, join(lower.right, upper))
        : new RegionMap(upper.region, join(lower, upper.left), upper.right);
  }

  private long priority() {
    long mixed = region.start() * 0x9e3779b97f4a7c15L;
    return (mixed ^ mixed >>> 32) * 0xbf58476d1ce4e5b9L;
  }
}
