package dev.copal.debugger.gdb.inferior;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

class DebugDirectoryTest {
  @Test
  void onlySectionsOfScriptsLoseTheirNames() {
    byte[] names = ".debug_gdb_scripts\0.debug_info\0.zdebug_gdb_scripts\0".getBytes(US_ASCII);

    DebugDirectory.disarm(MemorySegment.ofArray(names));

    assertThat(new String(names, US_ASCII))
        .isEqualTo("._ebug_gdb_scripts\0.debug_info\0.z_ebug_gdb_scripts\0");
  }
}
