package dev.copal.instrument;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.x86.Disassembler;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TrampolineTest {
  private static final long FUNCTION = 0x1000;

  /** Beside each instruction: what a thread that is stopped there has saved, and its marks. */
  @Test
  void itsBytesAndItsOffsetsAgreeWithADisassembler() {
    byte[] function = HexFormat.of().parseHex("b807000000c3");
    Detour.Function counted =
        new Detour.Function(
            FUNCTION,
            function.length,
            Arrays.copyOf(function, function.length + Detour.Function.BEYOND),
            Detour.Action.COUNT,
            false);
    Trampoline trampoline =
        new Trampoline(Detour.plan(List.of(counted), true).getFirst(), Map.of(FUNCTION, 0L), null);
    Map<Long, String> marks =
        Map.of(
            (long) Trampoline.START,
            " start",
            trampoline.syscallPc(),
            " syscall",
            trampoline.body(),
            " body");

    StringBuilder listing = new StringBuilder();
    for (Disassembler.Line line : Disassembler.listing(Arrays.copyOf(trampoline.code(), 0x66), 0)) {
      Trampoline.ResumePoint place = trampoline.resumePointOf(line.address(), 0);
      listing.append(
          "%2x  %-36s %d%s%s\n"
              .formatted(
                  line.address(),
                  line.text()
                      .replace("0x" + Long.toHexString(Trampoline.counter(0)), "counters")
                      .replace("0x" + Long.toHexString(Trampoline.WAITING), "waiting"),
                  place.saved(),
                  place.counted() ? " counted" : "",
                  marks.getOrDefault(
                      line.address(), trampoline.waitsAt(line.address()) ? " waits" : "")));
    }
    assertThat(listing.toString())
        .isEqualTo(
"""
 0  mov [rsp-0x18], rsp                  2 waits
 5  mov rax, waiting                     2 waits
 f  mov [rax], rsp                       2 waits
12  pause                                2 waits
14  test byte ptr [rax+0xb], 0x40        2 waits
18  je 0xf                               2 waits
1a  jmp 0x52                             2 waits
1c  syscall                              2 syscall
1e  mov [rsp-8], rax                     0 start
23  mov [rsp-0x10], rcx                  0
28  mov rcx, rsp                         2
2b  shr rcx, 0x11                        2
2f  imul ecx, 0x9e3779b1                 2
35  shr ecx, 0x1a                        2
38  shl ecx, 7                           2
3b  mov rax, counters                    2
45  cmp byte ptr [rax-0x80], 0           2
49  je 0x4c                              2
4b  lock dec qword ptr [rax+rcx]         2
50  js 0                                 2 counted
52  mov rax, [rsp-8]                     2 counted
57  mov rcx, [rsp-0x10]                  2 counted
5c  mov eax, 7                           0 counted body
61  jmp 0x1005                           0
""");
  }
}
