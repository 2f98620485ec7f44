package dev.copal.program.sources;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.ByteString;
import dev.copal.symbols.dwarf.CompiledFile;
import dev.copal.trace.store.KeptSource.Match;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class BuildTimeTest {
  private static final Instant BUILT = Instant.ofEpochSecond(100);

  private static Match judge(boolean exact, String path, long modified) {
    return new BuildTime(BUILT, exact)
        .judge(
            new CompiledFile(path, "", null),
            new DiskSource.Found(ByteString.EMPTY, Instant.ofEpochSecond(modified)));
  }

  @Test
  void anOldFileMatchesOnlyIfBothItAndTheProgramAreSurelyTheOnes() {
    assertThat(judge(true, "/a.c", 100)).isEqualTo(Match.MATCHES);
    assertThat(judge(false, "/a.c", 99)).isEqualTo(Match.UNKNOWN);
    assertThat(judge(true, "a.c", 99)).isEqualTo(Match.UNKNOWN);
    assertThat(judge(false, "a.c", 101)).isEqualTo(Match.DIFFERS);
  }
}
