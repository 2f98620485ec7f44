package dev.copal.system.oracle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.github.icedland.iced.x86.Code;
import dev.copal.system.oracle.Tick.Access;
import dev.copal.system.oracle.Tick.Executed;
import dev.copal.system.support.Guests;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Register;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class OracleTest {
  private static Subject awkward;

  @BeforeAll
  static void record() {
    awkward = Subject.record(Guests.executable("oracle/awkward.S"));
  }

  @Test
  void awkwardInstructionsAgreeWithTheCpu() {
    assertThat(Oracle.check(awkward, awkward.ticks()).signals()).isEqualTo(32);
  }

  @Tag("slow")
  @Test
  void aDynamicallyLinkedProgramAgreesWithTheCpu() {
    Subject subject = Subject.record(Guests.executable("oracle/libc_tour.c"));
    assertThat(Oracle.check(subject, subject.ticks()).instructions()).isGreaterThan(50_000);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource
  void plantedFaultsAreFound(String fault, Consumer<List<Tick>> plant, String complaint) {
    List<Tick> ticks = awkward.ticks();
    plant.accept(ticks);
    assertThatThrownBy(() -> Oracle.check(awkward, ticks))
        .isInstanceOf(Disagreement.class)
        .hasMessageContaining(complaint);
  }

  static Stream<Arguments> plantedFaultsAreFound() {
    int add = Code.ADD_RM64_IMM8;
    int load = Code.MOV_R64_RM64;
    int store = Code.MOV_RM64_R64;
    int vector = Code.MOVUPS_XMM_XMMM128;
    return Stream.of(
        inFirst(add, "no register row", tick -> dropRow(tick, Register.RBX), "rbx is"),
        inFirst(add, "no flags row", tick -> dropRow(tick, Register.RFLAGS), "rflags is"),
        inFirst(Code.RDTSC, "no input row", tick -> dropRow(tick, Register.RAX), "rax has no row"),
        inFirst(vector, "a vector's bit", tick -> flip(tick.registers().getLast().bytes()), "zmm1"),
        inFirst(load, "a read's bit", tick -> flip(first(tick).bytes()), "the trace reads"),
        inFirst(load, "no read", tick -> tick.accesses().clear(), "an operand reads"),
        inFirst(Code.BT_RM32_R32, "no unlisted read", tick -> tick.accesses().clear(), "rflags is"),
        inFirst(store, "a write's bit", tick -> flip(first(tick).bytes()), "the trace writes"),
        inFirst(store, "no write", tick -> tick.accesses().clear(), "the trace has no row"),
        inFirst(
            vector,
            "an invented write of the same value",
            tick ->
                tick.accesses()
                    .add(new Access(first(tick).address() + 99, new byte[] {0x5a}, true)),
            "the trace writes"),
        planted(
            "no write of the same value",
            ticks -> ((Executed) ticks.get(indexOf(ticks, store) + 1)).accesses().clear(),
            "the trace has no row"),
        planted("no instruction", ticks -> ticks.remove(indexOf(ticks, add)), "rip is"),
        planted("no end", List::removeLast, "the trace ends before"),
        planted("no signal frame", OracleTest::dropKernelWrites, "the trace has no row"));
  }

  private static Arguments planted(String fault, Consumer<List<Tick>> plant, String complaint) {
    return arguments(fault, plant, complaint);
  }

  private static Arguments inFirst(
      int code, String fault, Consumer<Executed> plant, String complaint) {
    return planted(
        fault, ticks -> plant.accept((Executed) ticks.get(indexOf(ticks, code))), complaint);
  }

  private static int indexOf(List<Tick> ticks, int code) {
    int index = 0;
    while (!(ticks.get(index) instanceof Executed tick && Oracle.decode(tick).getCode() == code)) {
      index++;
    }
    return index;
  }

  private static void dropKernelWrites(List<Tick> ticks) {
    for (Tick tick : ticks) {
      if (tick instanceof Tick.Kernel kernel) {
        kernel.changes().removeIf(Change.MemoryWrite.class::isInstance);
      }
    }
  }

  private static void dropRow(Executed tick, int slot) {
    tick.registers().removeIf(row -> row.slot() == slot);
  }

  private static Access first(Executed tick) {
    return tick.accesses().getFirst();
  }

  private static void flip(byte[] bytes) {
    bytes[bytes.length - 1] ^= 1;
  }
}
