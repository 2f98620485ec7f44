package dev.copal.debugger.dap;

import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.program.Program;
import dev.copal.program.names.CodeKind;
import dev.copal.program.names.SourcePlace;
import dev.copal.x86.Disassembler;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.eclipse.lsp4j.debug.DisassembleArguments;
import org.eclipse.lsp4j.debug.DisassembleResponse;
import org.eclipse.lsp4j.debug.DisassembledInstruction;
import org.eclipse.lsp4j.debug.DisassembledInstructionPresentationHint;
import org.eclipse.lsp4j.debug.ReadMemoryArguments;
import org.eclipse.lsp4j.debug.ReadMemoryResponse;
import org.jspecify.annotations.Nullable;

/**
 * Memory and its disassembly. A reference is an address, and after an {@code @} a thread if not the
 * one that stopped.
 */
final class MemoryRequests {
  private static final Pattern THREAD = Pattern.compile("@(\\d{1,9})$");
  private static final int MOST_BYTES = 1 << 20;
  private static final int MOST_INSTRUCTIONS = 10_000;

  private final Program program;
  private final Cursor cursor;
  private final SourceFiles sources;
  private final int firstLine;

  MemoryRequests(Program program, Cursor cursor, SourceFiles sources, int firstLine) {
    this.program = program;
    this.cursor = cursor;
    this.sources = sources;
    this.firstLine = firstLine;
  }

  static String reference(long address) {
    return "0x" + Long.toHexString(address);
  }

  static long address(String given, @Nullable Integer offset) {
    String reference = THREAD.matcher(given).replaceFirst("");
    if (!reference.matches("0[xX]\\p{XDigit}{1,16}|\\d{1,18}")) {
      throw new IllegalArgumentException("'" + reference + "' is not an address");
    }
    return (reference.matches("\\d+")
            ? Long.parseLong(reference)
            : Long.parseUnsignedLong(reference.substring(2), 16))
        + Objects.requireNonNullElse(offset, 0);
  }

  ReadMemoryResponse read(ReadMemoryArguments request) {
    long address = address(request.getMemoryReference(), request.getOffset());
    int space = spaceOf(request.getMemoryReference());
    int count = within("count", request.getCount(), 0, MOST_BYTES);
    byte[] bytes = bytes(space, address, count);
    var reply = new ReadMemoryResponse();
    reply.setAddress(reference(address));
    reply.setData(Base64.getEncoder().encodeToString(bytes));
    reply.setUnreadableBytes(count - bytes.length);
    return reply;
  }

  /**
   * The protocol wants exactly as many instructions as were asked for, with stand-ins where there
   * is no code.
   */
  DisassembleResponse disassemble(DisassembleArguments request) {
    long address = address(request.getMemoryReference(), request.getOffset());
    int space = spaceOf(request.getMemoryReference());
    int count = within("instructionCount", request.getInstructionCount(), 0, MOST_INSTRUCTIONS);
    int offset =
        within(
            "instructionOffset",
            Objects.requireNonNullElse(request.getInstructionOffset(), 0),
            -MOST_INSTRUCTIONS,
            MOST_INSTRUCTIONS);
    List<Disassembler.Line> before = leadingTo(space, address, Math.max(0, -offset));
    List<Disassembler.Line> after =
        listing(space, address, Math.max(0, offset + count) * Disassembler.LONGEST_INSTRUCTION);
    long lowest = before.isEmpty() ? address : before.getFirst().address();
    long end = after.isEmpty() ? address : after.getLast().address() + after.getLast().length();
    var reply = new DisassembleResponse();
    reply.setInstructions(
        IntStream.range(offset, offset + count)
            .mapToObj(
                i ->
                    i < -before.size()
                        ? missing(lowest + i + before.size())
                        : i >= after.size()
                            ? missing(end + i - after.size())
                            : instruction(
                                space, i < 0 ? before.get(before.size() + i) : after.get(i)))
            .toArray(DisassembledInstruction[]::new));
    return reply;
  }

  /** Code cannot be decoded backward, but decoding from far enough before falls into step. */
  private List<Disassembler.Line> leadingTo(int space, long address, int count) {
    for (int distance = count * Disassembler.LONGEST_INSTRUCTION;
        distance > 0;
        distance -=
            bytes(space, address - distance, 1).length == 0 ? Math.max(1, distance / 4) : 1) {
      List<Disassembler.Line> lines =
          listing(space, address - distance, distance + Disassembler.LONGEST_INSTRUCTION).stream()
              .takeWhile(line -> line.address() < address)
              .toList();
      if (!lines.isEmpty() && lines.getLast().address() + lines.getLast().length() == address) {
        return lines;
      }
      if (!lines.isEmpty()
          && count * Disassembler.LONGEST_INSTRUCTION - distance
              > Disassembler.LONGEST_INSTRUCTION) {
        distance /= 2;
      }
    }
    return List.of();
  }

  private List<Disassembler.Line> listing(int space, long address, int size) {
    byte[] code = bytes(space, address, size);
    return Disassembler.listing(code, address).stream()
        .takeWhile(line -> line.address() + line.length() <= address + code.length)
        .toList();
  }

  private DisassembledInstruction instruction(int space, Disassembler.Line line) {
    DisassembledInstruction shown = missing(line.address());
    SourcePlace place = program.symbols().at(space, line.address(), cursor.time());
    shown.setInstruction(line.text());
    shown.setPresentationHint(null);
    shown.setInstructionBytes(
        HexFormat.ofDelimiter(" ").formatHex(bytes(space, line.address(), line.length())));
    shown.setSymbol(place.function());
    if (place.file() != null && place.line() > 0 && place.kind() == CodeKind.PROGRAM) {
      shown.setLocation(sources.of(place.file()));
      shown.setLine(place.line() + firstLine - 1);
    }
    return shown;
  }

  private static DisassembledInstruction missing(long address) {
    var shown = new DisassembledInstruction();
    shown.setAddress(reference(address));
    shown.setInstruction("??");
    shown.setPresentationHint(DisassembledInstructionPresentationHint.INVALID);
    return shown;
  }

  /** As far as they are known. */
  private byte[] bytes(int space, long address, int size) {
    if (address < 0 || size == 0) {
      return new byte[0];
    }
    MemoryBytes memory = program.recording().memory().read(space, address, size, cursor.time());
    return Arrays.copyOf(memory.bytes(), memory.knownPrefix());
  }

  private int spaceOf(String reference) {
    Matcher thread = THREAD.matcher(reference);
    return cursor.thread(thread.find() ? Integer.parseInt(thread.group(1)) : cursor.tid()).space();
  }

  static int within(String name, int value, int least, int most) {
    if (value < least || value > most) {
      throw new IllegalArgumentException(
          "'%s' must be from %d to %d, not %d".formatted(name, least, most, value));
    }
    return value;
  }
}
