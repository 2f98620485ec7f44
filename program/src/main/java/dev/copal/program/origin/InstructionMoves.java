package dev.copal.program.origin;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.info.UsedRegister;
import dev.copal.trace.model.Register;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Says where an instruction took each byte that it may have written. */
final class InstructionMoves implements Function<Cell, Source> {
  private final Execution run;
  private final Collection<Cell> asked;
  private @Nullable SaveArea area;

  /** {@code asked} decides whether a shift or a mask only moves the bytes of interest. */
  InstructionMoves(Execution run, Collection<Cell> asked) {
    this.run = run;
    this.asked = asked;
  }

  @Override
  public Source apply(Cell cell) {
    if (cell.slot() == Place.RIP.slot()) {
      return jumpTarget(cell.byteInRegister());
    } else if (cell.isIn(Register.RFLAGS, Register.K0)) {
      boolean restores = run.name.contains("RSTOR");
      return restores || mayChangeUnwritten(cell) ? changedOrNot(cell) : Source.COMPUTED;
    } else if (run.is("F?X(SAVE|RSTOR).*")) {
      area = area != null ? area : SaveArea.of(run);
      return cell.inMemory() ? area.saved(cell) : area.restored(cell);
    } else if (run.instruction.isStringInstruction()) {
      Source source = StringMoves.of(run, cell);
      return source != null ? source : computed(cell);
    }
    Source source = X87Moves.of(run, cell);
    source = source != null ? source : IntegerMoves.of(run, cell, asked);
    source = source != null ? source : VectorMoves.of(run, cell);
    return source != null ? source : computed(cell);
  }

  private Source jumpTarget(int index) {
    return switch (run.instruction.getFlowControl()) {
      case FlowControl.RETURN -> new Source.Copy(run.memory(run.valueOf(Register.RSP) + index));
      case FlowControl.INDIRECT_BRANCH, FlowControl.INDIRECT_CALL -> run.copy(0, index);
      default -> Source.CONSTANT;
    };
  }

  private static boolean mayChangeUnwritten(Cell cell) {
    return cell.slot() >= Register.MXCSR;
  }

  private Source changedOrNot(Cell cell) {
    boolean same = cell.register().same(run.before().slots(), run.after().slots());
    return same ? new Source.Untouched(cell) : Source.COMPUTED;
  }

  /** A write of part of a register leaves the rest alone. */
  private Source computed(Cell cell) {
    boolean named = false;
    for (UsedRegister used : cell.inMemory() ? List.<UsedRegister>of() : run.decoded.registers()) {
      Place.InRegister place = run.register(used.getRegister());
      if (place != null
          && Execution.writes(used.getAccess())
          && place.register().equals(cell.register())) {
        if (cell.indexIn(place) >= 0) {
          return Source.COMPUTED;
        }
        named = true;
      }
    }
    return named ? new Source.Untouched(cell) : Source.COMPUTED;
  }
}
