package dev.copal.symbols.elf;

import org.jspecify.annotations.Nullable;

/** A stub that leads to the function whose address is in {@code slot}. */
public record PltEntry(long address, long size, GotSlot slot) {
  public @Nullable String name() {
    return slot.name();
  }
}
