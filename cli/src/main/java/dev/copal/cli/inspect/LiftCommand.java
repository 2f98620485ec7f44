package dev.copal.cli.inspect;

import static java.util.Comparator.comparingLong;

import dev.copal.base.Progress;
import dev.copal.cli.CommandFailure;
import dev.copal.cli.Failures;
import dev.copal.cli.TraceLocation;
import dev.copal.cli.output.StandardOutput;
import dev.copal.index.Recording;
import dev.copal.instrument.GuestCode;
import dev.copal.instrument.Listing;
import dev.copal.sql.text.Numbers;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.store.BlockTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code copal lift}. */
@Command(
    name = "lift",
    customSynopsis = {"copal lift [DIR] ADDRESS", "   or: copal lift --bytes HEX [ADDRESS]"},
    description = "Shows the IR and the emitted code of the block at an address.")
public final class LiftCommand implements Callable<Integer> {
  private static final long DEFAULT_ADDRESS = 0x401000;
  private static final int WIDEST_VECTORS = 64;

  @Option(
      names = "--bytes",
      paramLabel = "HEX",
      description = "Machine code, such as '48 01 d8 c3'.")
  private @Nullable String bytes;

  @Parameters(
      arity = "0..2",
      paramLabel = "[DIR] ADDRESS",
      hideParamSyntax = true,
      description = "A trace (default: the newest here), and an instruction that ran in it.")
  private List<String> place = List.of();

  @Override
  public Integer call() throws IOException {
    if (bytes == null ? place.isEmpty() : place.size() > 1) {
      throw new CommandFailure(Failures.USAGE, "give an address of a trace, or --bytes");
    }
    long address = place.isEmpty() ? DEFAULT_ADDRESS : address(place.getLast());
    List<String> lines = bytes == null ? ofTrace(address) : ofBytes(bytes, address);
    if (lines.isEmpty()) {
      throw new CommandFailure("the bytes end inside their first instruction");
    }
    StandardOutput.print(lines);
    return 0;
  }

  /** Several programs may have had code at the address. Then each is listed, under its file. */
  private List<String> ofTrace(long address) {
    Path directory = TraceLocation.resolve(place.size() > 1 ? Path.of(place.getFirst()) : null);
    Recording recording = Recording.open(directory, Progress.NONE);
    BlockTable blocks = recording.trace().blocks();
    Map<Integer, Block> longestByObject = new LinkedHashMap<>();
    for (int id = 0; id < blocks.idLimit(); id++) {
      if (blocks.contains(id)
          && blocks.pc(id) <= address
          && address < blocks.endPc(id)
          && hasInstructionAt(blocks.get(id), address)) {
        Block block = blocks.get(id);
        longestByObject.merge(
            block.origin().object(), block, BinaryOperator.maxBy(comparingLong(Block::endPc)));
      }
    }
    if (longestByObject.isEmpty()) {
      throw new CommandFailure("no instruction ran at 0x" + Long.toHexString(address));
    }
    List<String> lines = new ArrayList<>();
    for (Block block : longestByObject.values()) {
      if (longestByObject.size() > 1) {
        MemoryObject object = recording.spaces().object(block.origin().object());
        lines.add("In " + (object == null ? "anonymous memory" : object.path()) + ":");
      }
      GuestCode code =
          new GuestCode(origin(address), block.code(), (int) (address - block.pc()), false);
      lines.addAll(Listing.of(code, recording.trace().manifest().vectorBytes()));
    }
    return lines;
  }

  private static List<String> ofBytes(String hex, long address) {
    try {
      byte[] code = HexFormat.of().parseHex(hex.replaceAll("(?i)0x|\\\\x|[\\s,]", ""));
      return Listing.of(new GuestCode(origin(address), code, 0, false), WIDEST_VECTORS);
    } catch (IllegalArgumentException e) {
      throw new CommandFailure(
          Failures.USAGE, "--bytes takes pairs of hex digits, not '" + hex + "'");
    }
  }

  private static boolean hasInstructionAt(Block block, long address) {
    for (int i = 0; i < block.instructionCount(); i++) {
      if (block.pcOf(i) == address) {
        return true;
      }
    }
    return false;
  }

  private static long address(String text) {
    try {
      return Numbers.parse(text);
    } catch (NumberFormatException e) {
      throw new CommandFailure(
          Failures.USAGE, "'" + text + "' is not an address, such as 0x401136");
    }
  }

  private static Block.Origin origin(long address) {
    return new Block.Origin(address, MemoryObject.NONE, 0);
  }
}
