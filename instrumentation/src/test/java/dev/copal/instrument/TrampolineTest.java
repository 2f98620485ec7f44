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
        new Trampoline(Detour.plan(List.of(counted), true).getFirst(), Map.of(FUNCTION, 0L));
    Map<Long, String> marks =
        Map.of(
            (long) Trampoline.START,
            " start",
            trampoline.stoppedAt(),
            " stopped",
            trampoline.body(),
            " body");

    StringBuilder listing = new StringBuilder();
    for (Disassembler.Line line : Disassembler.listing(trampoline.code(), 0)) {
      Trampoline.ResumePoint place = trampoline.resumePointOf(line.address(), 0);
      listing.append(
          "%2x  %-36s %d%s%s\n"
              .formatted(
                  line.address(),
                  line.text().replace("0x" + Long.toHexString(Trampoline.counter(0)), "counters"),
                  place.saved(),
                  place.counted() ? " counted" : "",
                  marks.getOrDefault(line.address(), "")));
    }
    assertThat(listing.toString())
        .isEqualTo(
"""
 0  mov [rsp-0x18], r11                  2
 5  mov [rsp-0x20], rdi                  2
 a  mov [rsp-0x28], rsi                  2
 f  mov eax, 0xba                        5
14  syscall                              5
16  mov edi, eax                         5
18  mov esi, 0x13                        5
1d  mov eax, 0xc8                        5
22  syscall                              5
24  jmp 0xf                              5 stopped
26  mov [rsp-8], rax                     0 start
2b  mov [rsp-0x10], rcx                  0
30  mov rcx, rsp                         2
33  shr rcx, 0x11                        2
37  imul ecx, 0x9e3779b1                 2
3d  shr ecx, 0x1a                        2
40  shl ecx, 7                           2
43  mov rax, counters                    2
4d  cmp byte ptr [rax-0x80], 0           2
51  je 0x54                              2
53  lock dec qword ptr [rax+rcx]         2
58  js 0                                 2 counted
5a  mov rax, [rsp-8]                     2 counted
5f  mov rcx, [rsp-0x10]                  2 counted
64  mov eax, 7                           0 counted body
69  jmp 0x1005                           0
""");
  }
}
