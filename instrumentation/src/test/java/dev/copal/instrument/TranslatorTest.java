package dev.copal.instrument;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.dec.Decoder;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.MemoryObject;
import dev.copal.x86.Disassembler;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What emitted code looks like. The single-step oracle in {@code cli} checks what it does. */
class TranslatorTest {
  private static final long PC = 0x401000;
  private static final long PLACE = Layout.STUBS + 0x10000;
  private static final byte EVEX = 0x62;
  private static final byte VEX = (byte) 0xc4;
  private static final int TRIES_OF_AN_ENCODING = 12;
  private static final List<String> STARTS =
      List.of("", "0f", "660f", "f30f", "660f38", "660f3a", "6466", "6748", "c4", "62", "62", "62");

  private final Translator translator = new Translator(64, true, true);

  /**
   * Each row is a block's bytes and text, with its translation indented below. To add one, write
   * its bytes on a line, run with {@code -Dapprove=true}, and read the result.
   */
  @ParameterizedTest
  @ValueSource(strings = {"blocks.txt", "avx512.txt"})
  void emitsAsApproved(String name) throws IOException {
    Path file = Path.of("src/test/resources/emitted", name);
    StringBuilder text = new StringBuilder();
    for (String line : Files.readAllLines(file)) {
      if (line.isEmpty() || line.startsWith("#")) {
        text.append(line).append('\n');
      } else if (!line.startsWith(" ")) {
        describe(line.split(" ", 2)[0], text);
      }
    }
    if (Boolean.getBoolean("approve")) {
      Files.writeString(file, text);
    }
    assertThat(file).hasContent(text.toString());
  }

  /** This covers the instructions of other CPUs too, whose operands get encoded anew. */
  @Test
  void anyInstructionSurvivesTranslation() {
    SplittableRandom random = new SplittableRandom(1);
    int[] tried = new int[Short.MAX_VALUE];
    for (int i = 0; i < 2_000_000; i++) {
      byte[] bytes = randomCode(random);
      Instruction original = new Decoder(Long.SIZE, bytes, PC).decode();
      if (original.isInvalid() || tried[original.getCode()]++ >= TRIES_OF_AN_ENCODING) {
        continue;
      }
      assertSurvives(original, bytes);
    }
    assertThat(Arrays.stream(tried).filter(count -> count > 0).count()).isGreaterThan(3500);
  }

  /** The size of an address can be that of another operand too, as in {@code movdir64b}. */
  @ParameterizedTest
  @ValueSource(strings = {"", "67", "6467"})
  void everyLegacyEncodingSurvivesWithAnOperandThatMoves(String prefixes) {
    Set<List<Integer>> tried = new HashSet<>();
    for (String mandatory : List.of("", "66", "f2", "f3")) {
      for (String map : List.of("", "0f", "0f38", "0f3a", "48", "480f", "480f38", "480f3a")) {
        byte[] start = HexFormat.of().parseHex(prefixes + mandatory + map);
        byte[] bytes = Arrays.copyOf(start, 16);
        for (int opcodeAndModRm = 0; opcodeAndModRm < 256 * 64; opcodeAndModRm++) {
          bytes[start.length] = (byte) (opcodeAndModRm / 64);
          bytes[start.length + 1] = (byte) (opcodeAndModRm % 64);
          Instruction original = new Decoder(Long.SIZE, bytes, PC).decode();
          if (original.hasOpKind(OpKind.MEMORY)
              && tried.add(List.of(original.getCode(), original.getMemoryBase()))) {
            assertSurvives(original, bytes);
          }
        }
      }
    }
    assertThat(tried).hasSizeGreaterThan(5000);
  }

  private void assertSurvives(Instruction original, byte[] bytes) {
    byte[] one = Arrays.copyOf(bytes, original.getLength());
    List<Instruction> emitted = new ArrayList<>();
    byte[] code = translate(one).code();
    new Decoder(Long.SIZE, code, PLACE).forEach(emitted::add);
    assertThat(emitted).as("%s", original).noneMatch(Instruction::isInvalid);
    Lifted lifted = translator.lift(guest(one)).getFirst();
    if (lifted.control() instanceof Control.Next) {
      assertThat(emitted).as("%s", original).anyMatch(copy -> sameButForAddress(original, copy));
    }
  }

  private static byte[] randomCode(SplittableRandom random) {
    byte[] bytes = new byte[16];
    random.nextBytes(bytes);
    byte[] start = HexFormat.of().parseHex(STARTS.get(random.nextInt(STARTS.size())));
    System.arraycopy(start, 0, bytes, 0, start.length);
    if (bytes[0] == EVEX || bytes[0] == VEX) {
      // A map that exists, the reserved bits right, and often no second source.
      bytes[1] = (byte) ((bytes[1] & 0xe0) | random.nextInt(1, bytes[0] == EVEX ? 7 : 4));
      bytes[2] |= (byte) (random.nextBoolean() ? 0x78 : 0);
      bytes[2] |= (byte) (bytes[0] == EVEX ? 4 : 0);
    }
    return bytes;
  }

  private static boolean sameButForAddress(Instruction original, Instruction copy) {
    if (original.getCode() == Code.LEA_R64_M && original.isIPRelativeMemoryOperand()) {
      return copy.getMnemonic() == Mnemonic.MOV
          && Register.getFullRegister(copy.getOp0Register()) == original.getOp0Register()
          && copy.getOp1Kind() != OpKind.MEMORY
          && copy.getOp1Kind() != OpKind.REGISTER
          && copy.getImmediate(1) == original.ipRelativeMemoryAddress();
    }
    Instruction moved = original.copy();
    if (original.hasOpKind(OpKind.MEMORY)) {
      moved.setSegmentPrefix(copy.getSegmentPrefix());
      moved.setMemoryBase(copy.getMemoryBase());
      moved.setMemoryIndex(copy.getMemoryIndex());
      moved.setMemoryIndexScale(copy.getMemoryIndexScale());
      moved.setMemoryDisplacement64(copy.getMemoryDisplacement64());
      moved.setMemoryDisplSize(copy.getMemoryDisplSize());
    }
    return moved.equals(copy);
  }

  private void describe(String hex, StringBuilder text) {
    byte[] bytes = HexFormat.of().parseHex(hex);
    List<String> guest = Disassembler.listing(bytes, PC).stream().map(line -> line.text()).toList();
    text.append(hex).append("  ").append(String.join("; ", guest)).append('\n');
    Translation translation = translate(bytes);
    for (Disassembler.Line line : Disassembler.listing(translation.code(), PLACE)) {
      if (line.address() >= PLACE + translation.entry()) {
        text.append("    %3x  %s\n".formatted(line.address() - PLACE, named(line.text())));
      }
    }
  }

  private static String named(String text) {
    for (int register = 0; register < 16; register++) {
      text = text.replace(hex(Layout.spill(register)), "spill" + register);
    }
    return text.replace(hex(Layout.LOG_POINTER), "log_pointer")
        .replace(hex(Layout.BRANCH_TARGET), "branch_target")
        .replace(hex(Layout.STACK_TOP), "stack_top")
        .replace(hex(Layout.SCRATCH), "scratch")
        .replace(hex(Layout.TABLE), "table")
        .replaceAll(hex(PLACE >> 12) + "0*(\\p{XDigit}+)", "+$1");
  }

  private static String hex(long address) {
    return "0x" + Long.toHexString(address);
  }

  private Translation translate(byte[] bytes) {
    return translator.translate(guest(bytes), new Translation.Placement(PLACE, Layout.STUBS, 0));
  }

  private static GuestCode guest(byte[] bytes) {
    return new GuestCode(new Block.Origin(PC, MemoryObject.NONE, 0), bytes, 0, false);
  }
}
