package dev.copal.symbols;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.symbols.dwarf.SourceFrame;
import dev.copal.symbols.dwarf.expression.FrameState;
import dev.copal.symbols.elf.DebugFiles;
import dev.copal.symbols.elf.ElfFile;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeded damage to real files. {@code -Dcopal.fuzz.rounds=N} runs longer. */
class DamageTest {
  static final int ROUNDS = Integer.getInteger("copal.fuzz.rounds", 150);

  /** A machine in which everything can be read. */
  static final class Noise implements FrameState {
    @Override
    public byte[] register(int number) {
      return memory(number, 16);
    }

    @Override
    public byte[] memory(long address, int size) {
      byte[] bytes = new byte[size];
      Arrays.fill(bytes, (byte) (address % 5));
      return bytes;
    }

    @Override
    public long loadBias() {
      return 0;
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"GCC_O0", "GCC_O2", "GCC_DWARF4", "GCC_DWARF64", "CLANG_O2", "CLANGXX_O2"})
  void damageNeverThrows(Sample sample) throws IOException {
    Tools.run("objcopy --decompress-debug-sections " + sample.path().getFileName() + " expanded");
    List<byte[]> originals =
        List.of(
            Files.readAllBytes(sample.path()), Files.readAllBytes(Tools.WORK.resolve("expanded")));
    List<Long> addresses = new ArrayList<>();
    sample.open().forEachLine(row -> addresses.add(row.address()));
    int noticed = 0;
    for (int seed = 0; seed < ROUNDS; seed++) {
      var random = new Random(seed * 0x9e3779b97f4a7c15L);
      MemorySegment damaged = damage(originals.get(seed % 2), random);
      Collections.shuffle(addresses, random);
      try {
        noticed += askEverything(damaged, addresses.subList(0, 12)).isEmpty() ? 0 : 1;
      } catch (RuntimeException | StackOverflowError | OutOfMemoryError e) {
        throw new AssertionError("seed " + seed, e);
      }
    }
    assertThat(noticed).isGreaterThan(ROUNDS / 10);
  }

  /** Aims at one section or table, since most bytes of a small file are code or padding. */
  private static MemorySegment damage(byte[] original, Random random) {
    byte[] bytes = original.clone();
    List<ElfFile.SectionHeader> sections =
        new ElfFile(MemorySegment.ofArray(original)).sectionHeaders();
    ElfFile.SectionHeader target =
        sections.get(
            sections.size() - 1 - random.nextInt(random.nextBoolean() ? 12 : sections.size()));
    for (int count = 1 + random.nextInt(30); count > 0; count--) {
      long position =
          switch (random.nextInt(40)) {
            case 0 -> random.nextInt(1024);
            case 1 -> bytes.length - 1 - random.nextInt(2400);
            default -> target.offset() + random.nextLong(target.size() + 1);
          };
      int start = (int) (position % bytes.length);
      int end = Math.min(bytes.length, start + (random.nextInt(8) == 0 ? 8 : 1));
      Arrays.fill(
          bytes,
          start,
          end,
          (byte) (random.nextInt(4) == 0 ? -random.nextInt(2) : random.nextInt()));
    }
    return MemorySegment.ofArray(bytes)
        .asSlice(0, random.nextInt(20) == 0 ? random.nextInt(bytes.length) : bytes.length);
  }

  private static List<String> askEverything(MemorySegment bytes, List<Long> addresses) {
    ObjectFile file = ObjectFile.open(bytes);
    List<Object> answers = new ArrayList<>();
    Collections.addAll(
        answers, file.entry(), file.buildId(), file.soname(), file.executableTlsOffset());
    Collections.addAll(answers, file.symbolsNamed("main"), file.pltEntries(), file.gotSlots());
    answers.add(file.variablesNamed("count"));
    file.forEachLine(answers::add);
    answers.add(DebugFiles.find(Tools.WORK.resolve("absent"), bytes, Tools.WORK));
    for (long address : addresses) {
      Collections.addAll(answers, file.callerAt(address, new Noise()), file.loadBias(0, address));
      answers.add(file.resultAt(address, new Noise()));
      for (int depth = file.framesAt(address).size() - 1; depth >= 0; depth--) {
        answers.add(file.localsAt(address, depth, new Noise()));
      }
    }
    return file.check();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "\177ELF",
        "#!/bin/sh\necho a script that is longer than the header of an ELF file\n"
      })
  void otherFilesHoldNothing(String text) {
    ObjectFile file = ObjectFile.open(ByteBuffer.wrap(text.getBytes(StandardCharsets.UTF_8)));
    assertThat(file.isElf()).isFalse();
    assertThat(file.framesAt(0)).isEmpty();
    assertThat(file.problems()).containsExactly("not an x86-64 ELF file");
  }

  @ParameterizedTest
  @ValueSource(strings = {".debug_info", ".debug_abbrev", ".debug_line", ".debug_aranges"})
  void aCheckFindsDamageBeforeAnyLookUp(String section) throws IOException {
    assertThat(Sample.GCC_O0.open().check()).isEmpty();
    assertThat(withRuined(section).check()).isNotEmpty();
  }

  private static ObjectFile withRuined(String name) throws IOException {
    byte[] bytes = Files.readAllBytes(Sample.GCC_O0.path());
    for (ElfFile.SectionHeader section :
        new ElfFile(MemorySegment.ofArray(bytes)).sectionHeaders()) {
      if (section.name().equals(name)) {
        Arrays.fill(
            bytes, (int) section.offset(), (int) (section.offset() + section.size()), (byte) 0x7f);
      }
    }
    return ObjectFile.open(MemorySegment.ofArray(bytes));
  }

  @Test
  void symbolsOutliveDamagedDwarf() throws IOException {
    ObjectFile file = withRuined(".debug_info");
    assertThat(file.framesAt(file.symbolsNamed("main").getFirst().address()))
        .containsExactly(new SourceFrame("main", null, 0));
    assertThat(file.problems()).singleElement().asString().startsWith(".debug_info: ");
  }
}
