package dev.copal.symbols;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.symbols.dwarf.expression.FrameState;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** A program that gdb has stopped: what gdb sees there, and the machine for us to look at. */
final class GdbStop implements FrameState {
  record Variable(int depth, String name, String type, String value) {}

  final List<Variable> variables = new ArrayList<>();
  final Map<Integer, byte[]> registers = new HashMap<>();
  Map<Integer, byte[]> entryRegisters = Map.of();
  long address;
  long callerStackPointer;
  boolean again;

  private final Process gdb;
  private long bias;
  private long tlsBlock;

  private GdbStop(Process gdb) {
    this.gdb = gdb;
  }

  static void visit(
      List<String> command,
      String language,
      ObjectFile file,
      Set<Long> stops,
      Consumer<GdbStop> visitor)
      throws IOException, InterruptedException {
    Tools.resource("stops.py");
    ProcessBuilder builder =
        Tools.command(
            List.of(
                "gdb",
                "-batch",
                "-nx",
                "-iex=set auto-load off",
                "-x",
                "stops.py",
                command.getFirst()));
    builder.environment().put("ARGUMENTS", String.join(" ", command.subList(1, command.size())));
    builder.environment().put("LANGUAGE_OF_SAMPLE", language);
    builder.environment().put("ENTRY", Long.toString(file.entry()));
    builder
        .environment()
        .put("STOPS", stops.stream().map(String::valueOf).collect(Collectors.joining(" ")));
    Path errors = Tools.WORK.resolve("gdb-errors");
    Process gdb = builder.redirectError(errors.toFile()).start();
    try {
      for (var stop = new GdbStop(gdb); stop.read(file); stop = new GdbStop(gdb)) {
        visitor.accept(stop);
        stop.send(stop.again ? "again" : "once");
      }
      assertThat(gdb.waitFor()).isZero();
      assertThat(Files.readString(errors)).doesNotContain("Traceback");
    } finally {
      gdb.destroy();
    }
  }

  private boolean read(ObjectFile file) {
    for (List<String> fields = receive(); !fields.isEmpty(); fields = receive()) {
      long first = Long.parseLong(fields.get(1));
      switch (fields.getFirst()) {
        case "register" -> registers.put((int) first, HexFormat.of().parseHex(fields.get(2)));
        case "variable" ->
            variables.add(new Variable((int) first, fields.get(2), fields.get(3), fields.get(4)));
        default -> {
          address = first;
          bias = Long.parseLong(fields.get(2));
          callerStackPointer = Long.parseLong(fields.get(3));
          tlsBlock = Long.parseLong(fields.get(4)) - file.executableTlsOffset();
          return true;
        }
      }
    }
    return false;
  }

  private List<String> receive() {
    try {
      var reader = gdb.inputReader(StandardCharsets.UTF_8);
      for (String line = reader.readLine(); line != null; line = reader.readLine()) {
        if (line.startsWith("@\t")) {
          return List.of(line.substring(2).split("\t", -1));
        }
      }
      return List.of();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void send(String line) {
    try {
      gdb.outputWriter(StandardCharsets.UTF_8).append(line).append('\n').flush();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public byte[] register(int number) {
    return registers.get(number);
  }

  @Override
  public byte[] registerAtEntry(int number) {
    return entryRegisters.get(number);
  }

  @Override
  public byte[] memory(long start, int size) {
    send(Long.toUnsignedString(start) + " " + size);
    List<String> answer = receive();
    return answer.getFirst().equals("memory") ? HexFormat.of().parseHex(answer.get(1)) : null;
  }

  @Override
  public long loadBias() {
    return bias;
  }

  @Override
  public OptionalLong tlsAddress(long offset) {
    return OptionalLong.of(tlsBlock + offset);
  }
}
