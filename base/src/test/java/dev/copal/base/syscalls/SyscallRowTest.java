package dev.copal.base.syscalls;

import static dev.copal.base.syscalls.BufferLayout.IOVECS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.base.syscalls.SyscallFact.Duplicates;
import dev.copal.base.syscalls.SyscallFact.FlagTest;
import dev.copal.base.syscalls.SyscallFact.WritesDescriptor;
import org.junit.jupiter.api.Test;

class SyscallRowTest {
  private static final long[] ZEROS = new long[6];

  @Test
  void everyNameLeadsToTheRowOfItsNumber() {
    for (int number : SyscallTable.ROWS.numbers()) {
      assertThat(SyscallTable.row(SyscallTable.name(number)))
          .isSameAs(SyscallTable.ROWS.row(number));
    }
  }

  @Test
  void anUnknownNameHasNoFacts() {
    assertThat(SyscallTable.row("syscall_999").facts(ZEROS)).isEmpty();
    assertThat(SyscallTable.row("i386_oldstat").facts(ZEROS)).isEmpty();
  }

  @Test
  void anI386CallHasItsNamesakesFactsAndNarrowPointers() {
    SyscallRow row = SyscallTable.row("i386_writev");
    assertThat(row.facts(ZEROS)).containsExactly(new WritesDescriptor(0, IOVECS));
    assertThat(row.pointerBytes()).isEqualTo(4);
    assertThat(SyscallTable.row("writev").pointerBytes()).isEqualTo(8);
  }

  @Test
  void aCommandSelectsItsFactByTheLowHalfOfItsArgument() {
    SyscallRow fcntl = SyscallTable.row("fcntl");
    assertThat(fcntl.facts(new long[] {3, 1L << 40 | 1030, 10}))
        .containsExactly(new Duplicates(0, FlagTest.ALWAYS));
    assertThat(fcntl.find(Duplicates.class, new long[] {3, 4, 0})).isNull();
  }
}
