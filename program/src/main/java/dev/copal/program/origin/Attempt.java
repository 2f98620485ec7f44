package dev.copal.program.origin;

import com.github.icedland.iced.x86.info.UsedMemory;
import dev.copal.x86.Disassembler;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An instruction with what it is given, whether or not it goes on to fault.
 *
 * @param mnemonic in upper case
 * @param operands the place of each that is a register or in memory, in order
 */
public record Attempt(
    String text, String mnemonic, List<Place> operands, List<Reach> reaches, List<Input> inputs) {

  /** A read or write of memory, with the registers that make its address. */
  public record Reach(
      long address,
      int size,
      boolean writes,
      @Nullable Input base,
      @Nullable Input index,
      int scale) {}

  static Attempt of(Execution run) {
    List<Place> operands = new ArrayList<>();
    for (int operand = 0; operand < run.count(); operand++) {
      if (run.hasPlace(operand)) {
        operands.add(run.place(operand));
      }
    }
    List<Reach> reaches = new ArrayList<>();
    for (UsedMemory used : run.decoded.memory()) {
      reaches.add(
          new Reach(
              run.address(used),
              run.size(used),
              Execution.writes(used.getAccess()),
              term(run, used.getBase()),
              term(run, used.getIndex()),
              used.getScale()));
    }
    String text = Disassembler.text(run.instruction);
    return new Attempt(text, run.decoded.mnemonic(), operands, reaches, Inputs.of(run));
  }

  private static @Nullable Input term(Execution run, int register) {
    Place.InRegister place = run.register(register);
    return place == null
        ? null
        : new Input(
            place, Disassembler.registerName(register), Bytes.in(run.before(), place), true);
  }
}
