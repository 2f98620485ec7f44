package dev.copal.cli.debug;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SocketDirectoryTest {
  @Test
  void avoidsATemporaryDirectoryThatIsLongOrOdd() {
    assertThat(SocketDirectory.parent("/run/user/1000/tmp-1.a_b"))
        .hasToString("/run/user/1000/tmp-1.a_b");
    assertThat(SocketDirectory.parent("/a b")).hasToString("/tmp");
    assertThat(SocketDirectory.parent("/" + "a".repeat(64))).hasToString("/tmp");
  }
}
