package dev.copal.symbols;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.symbols.demangle.Demangler;
import dev.copal.symbols.elf.GotSlot;
import dev.copal.symbols.elf.PltEntry;
import dev.copal.symbols.elf.Symbol;
import dev.copal.symbols.elf.SymbolNames;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Segments, symbols and the PLT, compared with binutils and with this process's own mappings. */
class ElfTest {
  @ParameterizedTest
  @EnumSource(names = {"GCC_O2", "GCC_LTO", "GXX_O2", "GO"})
  void symbolsAreThoseThatNmLists(Sample sample) {
    ObjectFile file = sample.open();
    Set<String> expected = new TreeSet<>();
    for (String line : Tools.run("nm --defined-only --without-symbol-versions " + sample)) {
      String[] fields = line.split(" ", 3);
      if (!fields[1].equalsIgnoreCase("a")) {
        expected.add(
            Tools.hex(fields[0])
                + " "
                + (sample == Sample.GO ? fields[2] : fields[2].replaceFirst("@.*", "")));
      }
    }
    assertThat(
            file.symbols().stream()
                .map(s -> s.address() + " " + s.rawName())
                .collect(Collectors.toSet()))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void libcGoesByTheNamesInSourceCode(boolean withDebugFile) {
    ObjectFile libc =
        withDebugFile ? Tools.open(Tools.libc()) : ObjectFile.open(Tools.contents(Tools.libc()));
    String names =
        "free malloc calloc realloc printf fprintf puts strlen strchr memcmp memcpy open read write"
            + " fopen mmap signal raise strtol fork _exit exit pthread_create pthread_mutex_lock";
    for (String name : names.split(" ", -1)) {
      assertThat(libc.symbolAt(libc.symbolsNamed(name).getFirst().address() + 1).map(Symbol::name))
          .hasValue(name);
    }
    assertThat(libc.aliasesAt(libc.symbolsNamed("free").getFirst().address()))
        .extracting(Symbol::name)
        .contains("cfree", "__libc_free");
    assertThat(libc.symbolsNamed("memcpy").getFirst().kind()).isEqualTo(Symbol.Kind.IFUNC);
    assertThat(libc.soname()).hasValue("libc.so.6");
  }

  @Test
  void coldPartsBelongToTheirFunction() {
    ObjectFile file = Sample.GCC_O2.open();
    Symbol cold = file.symbolsNamed("forget.cold").getFirst();
    assertThat(cold.isColdPart()).isTrue();
    assertThat(file.symbolsNamed("forget"))
        .containsExactly(file.functionAt(cold.address()).orElseThrow());
    assertThat(file.functionAt(cold.address()).orElseThrow().rawName()).isEqualTo("forget");
  }

  @Test
  void overloadsAreAllFound() {
    assertThat(Sample.GXX_O0.open().symbolsNamed("shop::price"))
        .extracting(symbol -> Demangler.signature(symbol.rawName()))
        .containsExactly("shop::price(shop::Item const&, int)", "shop::price(double)");
  }

  @ParameterizedTest
  @CsvSource({
    "f.constprop.0, f", "f.isra.0.cold, f", "f.part.3.lto_priv.0, f", "count.12, count",
    "f.llvm.8123, f", "_ZN1a1fEi.cold, a::f", "main.counter, main.counter", ".annobin, .annobin"
  })
  void suffixesAreDropped(String raw, String name) {
    assertThat(SymbolNames.plain(raw)).isEqualTo(name);
  }

  @ParameterizedTest
  @EnumSource(names = {"GCC_O0", "GCC_O2", "CLANG_O2"})
  void pltStubsAreThoseThatObjdumpLabels(Sample sample) {
    ObjectFile file = sample.open();
    Pattern label = Pattern.compile("(\\w+) <(\\w+)@plt>:");
    List<Matcher> stubs =
        Tools.run("objdump -d " + sample).stream()
            .map(label::matcher)
            .filter(Matcher::matches)
            .toList();
    assertThat(stubs).hasSizeGreaterThan(4);
    for (Matcher stub : stubs) {
      long address = Tools.hex(stub.group(1));
      assertThat(file.pltEntryAt(address + 5).map(e -> e.address() + e.name()))
          .hasValue(address + stub.group(2));
    }
    assertThat(file.isPlt(file.entry())).isFalse();
  }

  @Test
  void staticProgramsReachIfuncsThroughThePlt() {
    assertThat(Sample.GCC_LTO.open().pltEntries())
        .extracting(PltEntry::name)
        .contains("strlen", "memcpy")
        .doesNotContainNull();
  }

  @Test
  void gotSlotsAreThoseThatCallsGoThrough() {
    ObjectFile file = Sample.GCC_DWARF4.open();
    Pattern call = Pattern.compile(".*call +\\*.*# (\\w+) <(\\w+)@GLIBC.*");
    List<Matcher> calls =
        Tools.run("objdump -d GCC_DWARF4").stream()
            .map(call::matcher)
            .filter(Matcher::matches)
            .toList();
    assertThat(calls).hasSizeGreaterThan(4);
    calls.forEach(
        c ->
            assertThat(file.gotSlotAt(Tools.hex(c.group(1))).map(GotSlot::name))
                .hasValue(c.group(2)));
  }

  @Test
  void dynamicSymbolsSurviveWithoutSectionHeaders() {
    Sample.GCC_O0.source();
    Tools.run("gcc -shared -fPIC -Wl,--hash-style=gnu -s -o library.so sample.c");
    Tools.run("llvm-objcopy --strip-sections library.so bare.so");
    assertThat(Tools.open(Tools.WORK.resolve("bare.so")).symbols())
        .hasSizeGreaterThan(5)
        .isEqualTo(Tools.open(Tools.WORK.resolve("library.so")).symbols());
  }

  private static String[] ownMapping(String name) throws IOException {
    return Files.readAllLines(Path.of("/proc/self/maps")).stream()
        .filter(line -> line.endsWith(name) && line.contains(" r-xp "))
        .findFirst()
        .orElseThrow()
        .split("[ ]+|(?<=\\p{XDigit})-(?=\\p{XDigit})", -1);
  }

  @Test
  void loadBiasLeadsToWhereTheLoaderPutAFunction() throws IOException {
    String[] mapping = ownMapping("/libc.so.6");
    ObjectFile libc = ObjectFile.open(Tools.contents(Path.of(mapping[mapping.length - 1])));
    long bias = libc.loadBias(Tools.hex(mapping[0]), Tools.hex(mapping[3])).orElseThrow();
    long address = libc.symbolsNamed("getpid").getFirst().address();
    assertThat(bias + address)
        .isEqualTo(
            java.lang.foreign.Linker.nativeLinker()
                .defaultLookup()
                .findOrThrow("getpid")
                .address());
    assertThat(libc.addressOfOffset(libc.offsetOfAddress(address).orElseThrow())).hasValue(address);
  }

  @Test
  @SuppressWarnings("restricted")
  void theVdsoIsAnElfFileToo() throws IOException {
    String[] mapping = ownMapping("[vdso]");
    long start = Tools.hex(mapping[0]);
    ObjectFile vdso =
        ObjectFile.open(MemorySegment.ofAddress(start).reinterpret(Tools.hex(mapping[1]) - start));
    long address = vdso.symbolsNamed("__vdso_clock_gettime").getFirst().address();
    assertThat(vdso.functionAt(address).map(Symbol::name)).hasValue("clock_gettime");
    assertThat(vdso.soname()).hasValue("linux-vdso.so.1");
  }
}
