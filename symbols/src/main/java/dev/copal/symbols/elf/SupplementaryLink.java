package dev.copal.symbols.elf;

import java.util.HexFormat;
import java.util.Optional;

/** Names a dwz file, from {@code .gnu_debugaltlink} or DWARF 5's {@code .debug_sup}. */
public record SupplementaryLink(String name, String id) {
  private static final int VERSION_AND_FLAG_SIZE = 3;

  public static Optional<SupplementaryLink> of(ElfFile elf) {
    boolean standard = elf.has(".debug_sup");
    if (!standard && !elf.has(".gnu_debugaltlink")) {
      return Optional.empty();
    }
    SectionReader in =
        standard
            ? elf.section(".debug_sup").at(VERSION_AND_FLAG_SIZE)
            : elf.section(".gnu_debugaltlink").at(0);
    String name = in.string();
    String id = HexFormat.of().formatHex(in.bytes(standard ? in.uleb() : in.remaining()));
    return id.isEmpty() ? Optional.empty() : Optional.of(new SupplementaryLink(name, id));
  }

  public boolean leadsTo(ElfFile candidate) {
    Optional<String> own =
        Malformed.orElse(() -> of(candidate).map(SupplementaryLink::id), Optional.empty());
    return candidate.buildId().or(() -> own).filter(id::equals).isPresent();
  }
}
