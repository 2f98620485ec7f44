package dev.copal.system.values;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.copal.base.Progress;
import dev.copal.program.Program;
import dev.copal.program.values.Expressions;
import dev.copal.program.values.MemberWrite;
import dev.copal.system.support.Recording;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * {@code history_of}, {@code fields}, the numeric forms of {@code eval}, and what each says about a
 * mistake.
 */
class ObjectsTest {
  private static final Recording LIVES = Recording.ofGuest("values/lives.c");

  /** {@code STOP} stands for the time and the frame of a call of {@code stop}, counted from 0. */
  private static List<String> at(int stop, String sql) {
    String time =
        LIVES.query("SELECT time FROM calls WHERE function = 'stop' ORDER BY time").get(stop);
    return LIVES.query(sql.replace("STOP", time + ", depth := 1"));
  }

  @Test
  void aHeapObjectsHistoryIsOfItsOwnBlockWithoutTheAllocatorsWrites() {
    assertThat(
            at(
                1,
                "SELECT function, line, member, new_value, number FROM history_of('*order', STOP)"
                    + " WHERE member NOT IN ('paid', 'sent')"))
        .containsExactly("main,28,id,2,2.0", "main,29,sizes[1],-2,-2.0", "main,30,price,3,3.0");
    assertThat(at(1, "SELECT member, old_value, new_value FROM history_of('order->price', STOP)"))
        .singleElement()
        .asString()
        .matches(",.*,3");
  }

  @Test
  void settingABitFieldIsNoWriteToItsNeighbour() {
    assertThat(
            at(
                0,
                "SELECT member, old_value, new_value FROM history_of('*order', STOP) WHERE line ="
                    + " 32"))
        .containsExactly("sent,0,1");
  }

  @Test
  void aLocalsHistoryIsOfItsOwnCall() {
    assertThat(at(4, "SELECT new_value FROM history_of('total', STOP)"))
        .containsExactly("20", "21");
  }

  @Test
  void aParameterHasItsHistoryAndItsValueFromTheStartOfItsCall() {
    assertThat(
            LIVES.query(
                "SELECT eval_int('from', c.time) = number FROM calls c, history_of('from', c.time)"
                    + " WHERE c.function = 'count'"))
        .containsExactly("true", "true", "true");
  }

  @Test
  void aThreadLocalsHistoryCoversEveryThreadUnlessOneIsNamed() {
    String written =
        "SELECT function, new_value FROM history_of('requests', STOP%s) WHERE function IN ('main',"
            + " 'worker')";
    assertThat(at(6, written.formatted(""))).containsExactly("worker,101", "main,7");
    assertThat(at(6, written.formatted(", tid := (SELECT max(tid) FROM threads)")))
        .containsExactly("worker,101");
    assertThat(
            LIVES.query(
                "SELECT symbolize(address, time) FROM history('requests') WHERE function IN"
                    + " ('main', 'worker')"))
        .containsExactly("requests", "requests");
  }

  @Test
  void aSignedVariablesHistoryIsSigned() {
    assertThat(
            LIVES.query("SELECT old_value, new_value FROM history('balance') WHERE new_value < 0"))
        .containsExactly("5,-1");
    assertThat(at(0, "SELECT number FROM history_of('balance', STOP) WHERE function = 'main'"))
        .containsExactly("5.0", "-1.0");
  }

  @Test
  void aHistoryReplaysOnlyTheSegmentsThatHaveRows() {
    long time =
        Long.parseLong(
            at(
                    0,
                    "SELECT min(time) FROM calls, history_of('balance', STOP) h(written) WHERE"
                        + " calls.function = 'stop'")
                .getFirst());
    Program program = Program.open(LIVES.trace(), Progress.NONE);
    var context = new Expressions.Context(program.recording().threadAt(time), time, 1);

    List<MemberWrite> writes = program.expressions().history("balance", context, false, false);

    assertThat(writes).map(MemberWrite::newValue).endsWith("5", "-1");
    assertThat(program.trace().segments()).hasSizeGreaterThan(10);
    assertThat(program.trace().segmentsRead()).isLessThanOrEqualTo(2);
  }

  @Test
  void eachFieldsExpressionGivesIt() {
    assertThat(
            at(
                0,
                "SELECT name, type, size, expression, value = eval(expression, STOP) FROM"
                    + " fields('order', STOP)"))
        .containsExactly(
            "id,int,4,order->id,true",
            "sizes,short int [2],4,order->sizes,true",
            "price,double,8,order->price,true",
            "paid,unsigned int,1,order->paid,true",
            "sent,unsigned int,1,order->sent,true",
            "note,char [4],4,order->note,true");
    assertThat(
            at(
                0,
                "SELECT name, value, address = eval_int('&' || expression, STOP) FROM"
                    + " fields('order->sizes', STOP)"))
        .containsExactly("[0],0,true", "[1],-1,true");
  }

  @Test
  void numbersAreSignedByTheirTypesAndNullIfTheyCannotBeHad() {
    assertThat(
            at(
                0,
                "SELECT eval_int('order->sizes[1]', STOP), eval_int('-1ul', STOP),"
                    + " eval_int('order->price', STOP), eval_double('order->price', STOP),"
                    + " eval_int('*(int *)8', STOP), eval_double('*(double *)0', STOP)"))
        .containsExactly("-1,18446744073709551615,1,1.5,,");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          eval('ordr->id', STOP) | no variable named 'ordr'; did you mean order?
          eval('order->prize', STOP) | struct order has no member named 'prize'; did you mean price?
          eval('order->id + ', STOP) | expected a value at column 13: order->id + >>>
          eval('(round 1', STOP) | expected ) at column 8: (round >>>1
          eval('round = 1', STOP) | to compare, write ==
          eval('strlen(order->note)', STOP) | cannot call a function
          eval('*round', STOP) | a value of type int is not a pointer
          eval('(nothing *)order', STOP) | no type named 'nothing'
          eval('round', STOP - 1) | main has one, at depth := 1
          eval('round', STOP + 99) | has depths 0 to
          eval_int('*order', STOP) | struct order is not a number
          * FROM history_of('round + 1', STOP) | is not an object in memory
          """)
  void aMistakeIsNamed(String select, String message) {
    assertThatThrownBy(() -> at(0, "SELECT " + select))
        .cause()
        .hasMessageContaining(message)
        .hasMessageNotContaining("internal error");
  }
}
