package dev.copal.x86.flow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.x86.ir.Reg;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.StringJoiner;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Each row has an instruction's bytes and text, the bytes that are asked about, and their sources.
 * {@code rbx.1} is byte 1 of {@code rbx} and {@code @2000} is a byte of memory. A source is a copy
 * of such a byte, {@code =} if untouched, {@code k} if constant, {@code 0} or {@code s} if it is a
 * zero or sign extension, and {@code *} if computed.
 */
class DataFlowTest {
  private static final long ZERO_FLAG = 1 << 6;
  private static final Map<String, Reg> REGISTERS = registersByName();

  private final State before =
      new State().set("rsp", 0x1000).set("rsi", 0x2000).set("rdi", 0x3000).set("rbp", 0x4000);
  private final State after = new State();

  @ParameterizedTest(name = "{1}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          89d8       | mov eax, ebx                  | rax.2  | 4 | rbx.2 rbx.3 0 0
          88fc       | mov ah, bh                    | rax.0  | 3 | = rbx.1 =
          b805000000 | mov eax, 5                    | rax.3  | 2 | k 0
          0fb706     | movzx eax, word ptr [rsi]     | rax.0  | 3 | @2000 @2001 0
          0fbec7     | movsx eax, bh                 | rax.0  | 5 | rbx.1 s s s 0
          895f04     | mov [rdi+4], ebx              | @3006  | 2 | rbx.2 rbx.3
          53         | push rbx                      | @ff8   | 2 | rbx.0 rbx.1
          5b         | pop rbx                       | rbx.6  | 2 | @1006 @1007
          5b         | pop rbx                       | rsp.0  | 1 | *
          c9         | leave                         | rbp.0  | 1 | @4000
          ffd0       | call rax                      | @ff8   | 1 | RETURN_ADDRESS
          488d06     | lea rax, [rsi]                | rax.0  | 1 | rsi.0
          488d4601   | lea rax, [rsi+1]              | rax.0  | 1 | *
          86e0       | xchg al, ah                   | rax.0  | 3 | rax.1 rax.0 =
          f00fc11f   | lock xadd [rdi], ebx          | rbx.3  | 2 | @3003 0
          29c0       | sub eax, eax                  | rax.0  | 1 | k
          01d8       | add eax, ebx                  | rax.3  | 2 | * 0
          01d8       | add eax, ebx                  | rbx.0  | 1 | =
          c1e808     | shr eax, 8                    | rax.0  | 2 | rax.1 rax.2
          c1e808     | shr eax, 8                    | rax.0  | 4 | * * * *
          c1e804     | shr eax, 4                    | rax.0  | 1 | *
          c1f008     | shl eax, 8                    | rax.1  | 1 | rax.0
          c1c808     | ror eax, 8                    | rax.0  | 4 | rax.1 rax.2 rax.3 rax.0
          25ff000000 | and eax, 0xff                 | rax.0  | 1 | rax.0
          25ff000000 | and eax, 0xff                 | rax.1  | 2 | k k
          25ff000000 | and eax, 0xff                 | rax.0  | 2 | * *
          f0830f00   | lock or dword ptr [rdi], 0    | @3000  | 2 | @3000 @3001
          f30f7e06   | movq xmm0, [rsi]              | zmm0.7 | 2 | @2007 0
          0f1006     | movups xmm0, [rsi]            | zmm0.15 | 2 | @200f =
          c5f81006   | vmovups xmm0, [rsi]           | zmm0.15 | 2 | @200f 0
          660f6cc1   | punpcklqdq xmm0, xmm1         | zmm0.7 | 2 | = zmm1.0
          c5f877     | vzeroupper                    | zmm3.15 | 2 | = k
          """)
  void followsWhatTheIrSpellsOut(
      String code, String text, String first, int size, String expected) {
    assertThat(sources(flow(code, text), first, size)).isEqualTo(expected);
  }

  @ParameterizedTest(name = "{1}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          0fc8         | bswap eax                   | rax.2  | 3 | rax.1 rax.0 0
          8f0424       | pop qword ptr [rsp]         | @1008  | 1 | @1000
          f30fb8c3     | popcnt eax, ebx             | rax.3  | 2 | * 0
          66ab         | stosw [rdi]                 | @3000  | 2 | rax.0 rax.1
          660f60c1     | punpcklbw xmm0, xmm1        | zmm0.0 | 4 | zmm0.0 zmm1.0 zmm0.1 zmm1.1
          660f70c11b   | pshufd xmm0, xmm1, 0x1b     | zmm0.3 | 2 | zmm1.15 zmm1.8
          660f3820c1   | pmovsxbw xmm0, xmm1         | zmm0.0 | 3 | zmm1.0 s zmm1.1
          f20f58c1     | addsd xmm0, xmm1            | zmm0.7 | 2 | * =
          c5f358c2     | vaddsd xmm0, xmm1, xmm2     | zmm0.15 | 2 | zmm1.15 0
          660fefc0     | pxor xmm0, xmm0             | zmm0.15 | 2 | k =
          0fae07       | fxsave [rdi]                | @30af  | 2 | zmm0.15 zmm1.0
          """)
  void hasRulesForWhatTheIrLeavesToTheCpu(
      String code, String text, String first, int size, String expected) {
    assertThat(sources(flow(code, text), first, size)).isEqualTo(expected);
  }

  @Test
  void aConditionalMoveFollowsTheFlags() {
    assertThat(flow("0f44c3", "cmove eax, ebx").sourceOf(at("rax.0")))
        .isEqualTo(new ByteSource.NotMoved(at("rax.0")));
    before.set("rflags", ZERO_FLAG);
    assertThat(sources(flow("0f44c3", "cmove eax, ebx"), "rax.3", 2)).isEqualTo("rbx.3 0");
  }

  @Test
  void compareExchangeWritesOneSideOnly() {
    before.set("rax", 7);
    after.set("rax", 7);
    DataFlow success = flow("0fb11f", "cmpxchg [rdi], ebx");
    assertThat(sources(success, "@3000", 1)).isEqualTo("rbx.0");
    assertThat(sources(success, "rax.3", 2)).isEqualTo("= =");
    after.set("rax", 8);
    DataFlow failure = flow("0fb11f", "cmpxchg [rdi], ebx");
    assertThat(sources(failure, "@3000", 1)).isEqualTo("=");
    assertThat(sources(failure, "rax.3", 2)).isEqualTo("@3003 0");
  }

  @Test
  void anOrCopiesAFieldThatOnlyOneOperandHas() {
    before.set("rax", 0x0011).set("rbx", 0x2200);
    DataFlow flow = flow("09d8", "or eax, ebx");
    assertThat(sources(flow, "rax.0", 1)).isEqualTo("rax.0");
    assertThat(sources(flow, "rax.1", 1)).isEqualTo("rbx.1");
    assertThat(sources(flow, "rax.0", 2)).isEqualTo("* *");
  }

  @Test
  void anOverlappingStringMoveRepeatsItsStart() {
    before.set("rdi", 0x2002);
    assertThat(sources(flow("f3a4", "rep movsb [rdi], [rsi]"), "@2002", 4))
        .isEqualTo("@2000 @2001 @2000 @2001");
  }

  @Test
  void aShuffleAndAMaskAreReadFromTheStateBefore() {
    before.set("zmm1", 0x8005).set("k1", 0b10);
    assertThat(sources(flow("660f3800c1", "pshufb xmm0, xmm1"), "zmm0.0", 2)).isEqualTo("zmm0.5 k");
    assertThat(sources(flow("62f17f496f06", "vmovdqu8 zmm0{k1}, [rsi]"), "zmm0.0", 2))
        .isEqualTo("= @2001");
  }

  @Test
  void anX87PushConvertsItsOperandAndRenamesTheRest() {
    after.set("fsw", 7 << 11);
    DataFlow flow = flow("dd06", "fld st, qword ptr [rsi]");
    assertThat(flow.sourceOf(at("st0.9"))).isEqualTo(new ByteSource.Converted(at("@2000").span(8)));
    assertThat(flow.sourceOf(at("st1.9"))).isEqualTo(new ByteSource.Untouched(at("st0.9")));
  }

  @Test
  void followsTheTargetOfAJump() {
    assertThat(flow("c3", "ret").sourceOfNextPc(1)).isEqualTo(new ByteSource.Copy(at("@1001")));
    assertThat(flow("ffd4", "call rsp").sourceOfNextPc(1))
        .isEqualTo(new ByteSource.Copy(at("rsp.1")));
    assertThat(flow("90", "nop").sourceOfNextPc(1)).isEqualTo(ByteSource.Produced.CONSTANT);
  }

  @Test
  void listsWhatAnInstructionReads() {
    DataFlow flow = flow("134604", "adc eax, [rsi+4]");
    DataFlow.Read base = new DataFlow.Read(at("rsi.0").span(8), "rsi", true);
    assertThat(flow.inputs())
        .contains(
            base,
            new DataFlow.Read(at("@2004").span(4), null, false),
            new DataFlow.Read(at("rflags.0").span(8), "rflags", false));
    assertThat(flow.memoryAccesses())
        .containsExactly(new DataFlow.MemoryAccess(0x2004, 4, false, base, null, 1));
    assertThat(flow.operands()).containsExactly(at("rax.0").span(4), at("@2004").span(4));
  }

  @Test
  void decodesNothingFromInvalidOrIncompleteCode() {
    assertThat(new FlowDecoder().decode(HexFormat.of().parseHex("0690"), 0)).isNull();
    assertThat(new FlowDecoder().decode(HexFormat.of().parseHex("b801"), 0)).isNull();
  }

  private DataFlow flow(String code, String text) {
    DecodedInstruction instruction =
        new FlowDecoder().decode(HexFormat.of().parseHex(code), 0x401000);
    assertThat(instruction.text()).isEqualTo(text);
    return instruction.flow(before, after);
  }

  private static String sources(DataFlow flow, String first, int size) {
    Span value = at(first).span(size);
    StringJoiner sources = new StringJoiner(" ");
    for (int i = 0; i < size; i++) {
      Location location = value.start().plus(i);
      sources.add(
          switch (flow.sourceOf(location, other -> value.indexOf(other) >= 0)) {
            case ByteSource.Copy(Location from) ->
                from.inMemory()
                    ? "@" + Long.toHexString(from.offset())
                    : from.register().name() + "." + from.offset();
            case ByteSource.Untouched(Location same) when same.equals(location) -> "=";
            case ByteSource.SignExtension _ -> "s";
            case ByteSource.Produced.ZERO_EXTENSION -> "0";
            case ByteSource.Produced.CONSTANT -> "k";
            case ByteSource.Produced.COMPUTED -> "*";
            case ByteSource other -> other.toString();
          });
    }
    return sources.toString();
  }

  private static Location at(String text) {
    int dot = text.indexOf('.');
    return dot < 0
        ? Location.memory(Long.parseLong(text.substring(1), 16))
        : new Location(
            REGISTERS.get(text.substring(0, dot)), Integer.parseInt(text.substring(dot + 1)));
  }

  private static Map<String, Reg> registersByName() {
    Map<String, Reg> registers = new HashMap<>();
    for (Reg.Bank bank : Reg.Bank.values()) {
      for (int number = 0; number < 8; number++) {
        Reg register = new Reg(bank, number);
        registers.putIfAbsent(register.name(), register);
      }
    }
    return registers;
  }

  /** A machine in which everything is zero, but for the low lanes that a test sets. */
  private static final class State implements MachineState {
    private final Map<Reg, Long> values = new HashMap<>();

    State set(String register, long value) {
      values.put(REGISTERS.get(register), value);
      return this;
    }

    @Override
    public long lane(Reg register, int lane) {
      return lane == 0 ? values.getOrDefault(register, 0L) : 0;
    }

    @Override
    public byte[] read(long address, int size) {
      return new byte[size];
    }
  }
}
