package dev.copal.cli.check;

import dev.copal.cli.CommandFailure;
import dev.copal.cli.Failures;
import dev.copal.diagnosis.check.Arenas;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Option;

/** The options by which {@code check} and {@code why} learn of a program's own allocator. */
public final class ArenaOptions {
  private static final Pattern WITH_POSITION = Pattern.compile("(.*[^:]):(\\d+)");

  @Option(
      names = "--arena",
      split = ",",
      paramLabel = "FUNCTION[:N]",
      description =
          "A function that hands out blocks of an arena. Its Nth argument is the size (default: the"
              + " first integer).")
  private List<String> allocators = new ArrayList<>();

  @Option(
      names = "--arena-reset",
      split = ",",
      paramLabel = "FUNCTION",
      description = "One that takes back all blocks of the arena that is its first argument.")
  private List<String> resets = new ArrayList<>();

  @Option(
      names = "--arena-free",
      split = ",",
      paramLabel = "FUNCTION",
      description = "One that takes back one block.")
  private List<String> frees = new ArrayList<>();

  public Arenas parse() {
    if (allocators.isEmpty() && !(resets.isEmpty() && frees.isEmpty())) {
      throw new CommandFailure(
          Failures.USAGE,
          "--arena-reset and --arena-free need --arena, for the function that hands out the"
              + " blocks");
    }
    Map<String, Integer> positions = new HashMap<>();
    for (String allocator : allocators) {
      Matcher parts = WITH_POSITION.matcher(allocator);
      if (parts.matches() && !parts.group(2).matches("[1-6]")) {
        throw new CommandFailure(
            Failures.USAGE, "the size must be one of arguments 1 to 6, not " + parts.group(2));
      }
      positions.put(
          parts.matches() ? parts.group(1) : allocator,
          parts.matches() ? Integer.parseInt(parts.group(2)) : 0);
    }
    return new Arenas(positions, Set.copyOf(resets), Set.copyOf(frees));
  }
}
