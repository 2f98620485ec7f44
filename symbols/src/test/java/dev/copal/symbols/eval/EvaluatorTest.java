package dev.copal.symbols.eval;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.dwarf.expression.FrameState;
import dev.copal.symbols.print.ValuePrinter;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Expressions that need no program: a frame with no variables, in which rax is -2 and the first
 * page counts up.
 */
class EvaluatorTest {
  private static final FrameState STATE =
      new FrameState() {
        @Override
        public byte[] register(int number) {
          return number == 0 ? HexFormat.of().parseHex("feffffffffffffff") : null;
        }

        @Override
        public byte[] memory(long address, int size) {
          byte[] bytes = new byte[size];
          for (int i = 0; i < size; i++) {
            bytes[i] = (byte) (address + i);
          }
          return address >= 0 && address < 4096 ? bytes : null;
        }

        @Override
        public long loadBias() {
          return 0;
        }
      };
  private static final ObjectFile NOTHING = ObjectFile.open(ByteBuffer.allocate(0));

  private static String eval(String expression) {
    return ValuePrinter.print(Evaluator.evaluate(expression, NOTHING.frameAt(0, 0, STATE)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      quoteCharacter = '`',
      textBlock =
          """
          2147483647 + 1 => -2147483648
          2147483648 + 1 => 2147483649
          0xffffffff + 1 => 0
          010 + 0b11 => 11
          1e3f / 3 => 333.333344
          0 && 1 / 0 => false
          1 << 32 => <shift out of range>
          $eax + $al => -4
          (uint16_t)$rax => 65534
          $rbx => <optimized out>
          *(short *)2 => 770
          *(unsigned char *)4096 => <unavailable>
          (long *)8 + 2 => 0x18
          "ab" < "b" => true
          '\\n' + 0 => 10
          """)
  void anExpressionHasItsValueInC(String expression, String value) {
    assertThat(eval(expression)).isEqualTo(value);
  }

  @Test
  void randomSumsAgreeWithJavaWhoseIntsWrapAlike() {
    Random random = new Random(1);
    for (int i = 0; i < 500; i++) {
      int a = random.nextInt() / 2;
      int b = random.nextInt(1, 1000);
      int c = random.nextInt(31);
      assertThat(eval("%d * %d - %1$d / %2$d %% 7 >> %d ^ ~%2$d & %1$d | -%3$d".formatted(a, b, c)))
          .isEqualTo(String.valueOf((((a * b - a / b % 7) >> c) ^ (~b & a)) | -c));
    }
  }

  @Test
  void anyTextGivesAValueOrAMessage() {
    List<String> words =
        List.of(
            "( ) [ ] * & - . -> , ? : :: @ < > == && 1 2.5 0x x int char void struct const sizeof \"s\" 'c' '' \" $rax size"
                .split(" ", -1));
    Random random = new Random(1);
    int values = 0;
    for (int i = 0; i < 50_000; i++) {
      String text =
          random
              .ints(random.nextInt(9), 0, words.size())
              .mapToObj(words::get)
              .collect(Collectors.joining(" "));
      try {
        values += eval(text).isEmpty() ? 0 : 1;
      } catch (BadExpression e) {
        assertThat(e).message().as(text).isNotBlank();
      }
    }
    assertThat(values).isGreaterThan(100);
  }

  @Test
  void depthAndLengthAreLimited() {
    assertThatThrownBy(() -> eval("(".repeat(500) + "1" + ")".repeat(500)))
        .hasMessageStartingWith("it nests too deeply");
    assertThatThrownBy(() -> eval("1+".repeat(2000) + "1"))
        .hasMessageContaining("at most 2000 characters");
    assertThat(eval("1+".repeat(900) + "1")).isEqualTo("901");
  }
}
