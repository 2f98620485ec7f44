package dev.copal.dbt.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.ByteString;
import org.junit.jupiter.api.Test;

class ProcTest {
  @Test
  void aRegionKeepsEveryByteOfItsName() {
    ByteString name = ByteString.of("/a b\r").concat(ByteString.of(new byte[] {(byte) 0xe9, ' '}));
    ByteString line = ByteString.of("1000-3000 r-xs 00002000 fe:01 77      ").concat(name);
    assertThat(Proc.region(0, line))
        .isEqualTo(new Proc.Region(0x1000, 0x3000, "r-xs", 0x2000, 0xfe01, 77, name));
  }

  @Test
  void anAnonymousRegionHasNoName() {
    assertThat(Proc.region(0, ByteString.of("1000-2000 rw-p 00000000 00:00 0 ")).name())
        .isEqualTo(ByteString.EMPTY);
  }
}
