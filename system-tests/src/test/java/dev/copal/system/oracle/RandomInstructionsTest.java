package dev.copal.system.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.CpuidFeature;
import com.github.icedland.iced.x86.FlowControl;
import dev.copal.system.support.Scratch;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Each program has every encoding that this CPU runs, with random operands. For a long run, set
 * {@code oracle.programs} and {@code oracle.seed}; program N has the seed plus N. {@code
 * oracle.only} is a pattern for iced-x86's names of the encodings to draw from.
 */
class RandomInstructionsTest {
  private static final long SEED = Long.getLong("oracle.seed", 1);
  private static final int PROGRAMS = Integer.getInteger("oracle.programs", 1);
  private static final Pattern ONLY = Pattern.compile(System.getProperty("oracle.only", ".*"));
  private static final int LEAST_DRAWS = 2000;
  private static final int GROUP = 8;

  /** The instructions whose results a recorder is likely to work out and not log. */
  private static final Pattern DERIVABLE =
      Pattern.compile(
          "(MOV|MOVZX|MOVSXD?|LEA|ADD|SUB|ADC|SBB|INC|DEC|NEG|NOT|AND|OR|XOR|CMP|TEST|SHL|SHR|SAR|ROL"
              + "|IMUL|CMOV.*|SET.*|PUSH|POP|PUSHQ|XADD|BSWAP)_(?!.*(SREG|MOFFS|[FG]S)).*"
              + "|CDQE?|CQO|CWDE|LAHF|SAHF|(VEX_V)?(MOV(DQU|UPS|[DQ])|PXOR)_.*");

  private final Encodings encodings = Encodings.ofThisCpu();
  private final List<Integer> wanted = matching(ONLY);
  private final List<Integer> derivable = matching(DERIVABLE);
  private final List<Integer> awkward =
      wanted.stream()
          .filter(
              code ->
                  Code.isStringInstruction(code)
                      || Code.isStackInstruction(code)
                      || Code.isSaveRestoreInstruction(code)
                      || Encodings.nameOf(code).matches(".*(GATHER|SCATTER|MASKMOV).*")
                      || Encodings.has(code, CpuidFeature.INTEL8086, CpuidFeature.INTEL386))
          .toList();

  @Test
  void tracesAgreeWithTheCpu() {
    BitSet completed = new BitSet();
    long instructions = 0;
    long signals = 0;
    for (long seed : seeds()) {
      Oracle.Tally tally = check(seed, () -> Subject.record(generate(seed)));
      completed.or(tally.encodings());
      instructions += tally.instructions();
      signals += tally.signals();
    }
    List<String> missed =
        wanted.stream()
            .filter(code -> !completed.get(code) && Code.flowControl(code) != FlowControl.EXCEPTION)
            .map(Encodings::nameOf)
            .toList();
    System.out.printf(
        "%d instructions and %d signals compared; %d encodings drawn, %d absent from this CPU%n",
        instructions, signals, wanted.size(), encodings.absent().size());
    encodings.excluded().forEach((why, codes) -> System.out.println(codes.size() + " " + why));
    System.out.println(missed.size() + " never completed under their own name: " + missed);
    assertThat(missed).hasSizeLessThanOrEqualTo(wanted.size() / 20);
    assertThat(signals).isPositive();
  }

  @Tag("slow")
  @Test
  void soDoThoseThatLightRecordingsExpandTo() {
    for (long seed : seeds()) {
      RandomProgram program = new RandomProgram(seed);
      program.leaveOut(dev.copal.instrument.Inputs::needFullRecording);
      assertThat(check(seed, () -> Subject.recordLightly(generate(seed, program))).signals())
          .isPositive();
    }
  }

  private static long[] seeds() {
    return LongStream.range(SEED, SEED + PROGRAMS).toArray();
  }

  private Oracle.Tally check(long seed, Supplier<Subject> recorder) {
    try {
      Subject subject = recorder.get();
      Oracle.Tally tally = Oracle.check(subject, subject.ticks());
      Scratch.delete(subject.trace());
      return tally;
    } catch (AssertionError e) {
      throw new AssertionError("with -Doracle.seed=" + seed + ": " + e.getMessage(), e);
    }
  }

  Path generate(long seed) {
    return generate(seed, new RandomProgram(seed));
  }

  private Path generate(long seed, RandomProgram program) {
    List<Integer> codes = new ArrayList<>(wanted);
    while (codes.size() < LEAST_DRAWS) {
      codes.addAll(wanted);
    }
    Collections.shuffle(codes, new Random(seed));
    Dice dice = new Dice(~seed);
    for (int first = 0; first < codes.size(); first += GROUP) {
      List<Integer> group = codes.subList(first, Math.min(first + GROUP, codes.size()));
      if (dice.percent(25)) {
        program.loop(2 + dice.below(3), () -> addGroup(program, group, dice));
      } else {
        addGroup(program, group, dice);
      }
    }
    return program.finish();
  }

  private void addGroup(RandomProgram program, List<Integer> group, Dice dice) {
    for (int code : group) {
      program.add(code);
      if (!awkward.isEmpty() && dice.percent(40)) {
        program.add(dice.oneOf(awkward));
      }
    }
    if (dice.percent(20)) {
      program.add(dice.oneOf(encodings.absent()));
    }
    List<Integer> chain = new ArrayList<>();
    for (int i = dice.below(dice.oneOf(8, 20, 90)); i > 0; i--) {
      chain.add(dice.oneOf(derivable));
    }
    program.addChain(chain);
  }

  private List<Integer> matching(Pattern pattern) {
    return encodings.present().stream()
        .filter(code -> pattern.matcher(Encodings.nameOf(code)).matches())
        .toList();
  }
}
