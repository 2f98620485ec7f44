package dev.copal.program.names;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OwnCodeTest {
  private static final SourcePlace LIBC =
      new SourcePlace("libc.so.6", "memcpy", "./string/memcpy.c", 9, CodeKind.RUNTIME);
  private static final SourcePlace TEMPLATE =
      place("std::vector<int>::at", "/usr/include/c++/12/bits/stl_vector.h");
  private static final SourcePlace STRIPPED = place("inflate", null);
  private static final SourcePlace MAIN = place("main", "/src/main.cc");

  private static SourcePlace place(String function, String file) {
    return new SourcePlace("a.out", function, file, file == null ? 0 : 1, CodeKind.PROGRAM);
  }

  @ParameterizedTest
  @CsvSource({
    "libc.so.6, true",
    "libc-2.17.so, true",
    "ld-linux-x86-64.so.2, true",
    "libstdc++.so.6.0.30, true",
    "[vdso], true",
    "libcurl.so.4, false",
    "libmagic.so.1, false",
    "ld, false",
    ", false"
  })
  void theRuntimeIsKnownByItsName(String module, boolean runtime) {
    assertThat(OwnCode.isRuntime(module)).isEqualTo(runtime);
  }

  @ParameterizedTest
  @CsvSource({
    "main, /src/main.c, true",
    "store::open, /src/include/store.h, true",
    "stdio_open, , true",
    "core::find, /src/find.cc, true",
    "getline, /src/lines.c, true",
    "hashbrown::raw::find, /cargo/hashbrown/raw.rs, false",
    "core_dump, /src/core/src/dump.rs, true",
    "strcpy, /usr/include/bits/string_fortified.h, false",
    "std::sort<int*>, , false",
    "operator new, , false",
    "<u8 as core::fmt::Debug>::fmt, , false",
    "unwrap, /rustc/abc/library/core/src/option.rs, false",
    "runtime.mallocgc, /usr/lib/go-1.19/src/runtime/malloc.go, false"
  })
  void librarySourceIsNotTheProgramsOwn(String function, String file, boolean own) {
    assertThat(place(function, file).isOwn()).isEqualTo(own);
    assertThat(place(function, file).isCompiledInLibrary()).isEqualTo(!own);
  }

  @Test
  void aStacksOwnFrameIsTheInnermostWithSourceOrElseWithout() {
    assertThat(OwnCode.depthIn(List.of(LIBC, TEMPLATE, STRIPPED, MAIN, MAIN))).isEqualTo(3);
    assertThat(OwnCode.depthIn(List.of(LIBC, STRIPPED, STRIPPED))).isEqualTo(1);
    assertThat(OwnCode.depthIn(List.of(LIBC, TEMPLATE))).isZero();
  }

  @Test
  void anInlinedTemplateGivesWayToItsCaller() {
    assertThat(OwnCode.innermost(List.of(TEMPLATE, MAIN))).isEqualTo(MAIN);
    assertThat(OwnCode.innermost(List.of(TEMPLATE, LIBC))).isEqualTo(TEMPLATE);
  }
}
