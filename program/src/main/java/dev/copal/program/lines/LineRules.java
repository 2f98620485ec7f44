package dev.copal.program.lines;

import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.dwarf.LineRow;
import dev.copal.symbols.dwarf.Statements;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Says where lines begin, as gcov counts them: when control comes from another line of the same
 * call, and in each round of a loop that lies within one line. Coming back from a callee is
 * neither.
 *
 * <p>Only the rows that the compiler marks as statements count, so instructions that an optimiser
 * scattered do not. The statement before is the one above in the code, unless a jump led here. That
 * needs no stack, so a segment can be read by itself. Addresses are ELF addresses.
 */
final class LineRules {
  private LineRules() {}

  /** The lines that begin in a range when control runs through it from the instruction above. */
  static List<LineRow> inSequence(ObjectFile file, long start, long end) {
    List<LineRow> begun = new ArrayList<>();
    List<LineRow> before = List.of();
    for (LineRow row : file.statements().within(start, end)) {
      List<LineRow> nest = file.statements().nestOf(row);
      if (row.address() >= start) {
        boolean called =
            !before.isEmpty()
                && before.getLast().address() < row.address()
                && isEntry(file, row.address());
        begun.addAll(nest.subList(called ? 0 : shared(before, nest), nest.size()));
      }
      before = nest;
    }
    return begun;
  }

  /** The lines that begin at the target of a direct jump. */
  static List<LineRow> afterJump(ObjectFile file, long jump, long target) {
    if (isEntry(file, target)) {
      return inSequence(file, target, target + 1);
    }
    Statements statements = file.statements();
    List<LineRow> left = statements.within(jump, jump + 1);
    List<LineRow> reached = statements.within(target, target + 1);
    List<LineRow> begun = new ArrayList<>();
    List<LineRow> before = left.isEmpty() ? List.of() : statements.nestOf(left.getLast());
    for (LineRow row : reached) {
      if (row.address() == target || (reached.size() == 1 && statements.isUnmarkedStart(target))) {
        List<LineRow> nest = statements.nestOf(row);
        begun.addAll(nest.subList(shared(before, nest), nest.size()));
        before = nest;
      }
    }
    if (target <= jump && !reached.isEmpty()) {
      loopingLine(statements, reached.getLast(), target, jump)
          .filter(line -> begun.stream().noneMatch(row -> isSameLine(row, line)))
          .ifPresent(begun::addFirst);
    }
    return begun;
  }

  /** The line that holds all of a loop, with any calls inlined into it, if one does. */
  private static Optional<LineRow> loopingLine(
      Statements statements, LineRow head, long target, long jump) {
    List<LineRow> nest = statements.nestOf(head);
    int common = nest.size();
    int shallowest = nest.size();
    for (LineRow row : statements.within(target + 1, jump + 1)) {
      List<LineRow> other = statements.nestOf(row);
      common = Math.min(common, shared(nest, other));
      shallowest = Math.min(shallowest, other.size());
      if (common == 0) {
        return Optional.empty();
      }
    }
    // A line with no statement in the loop only called the function that has it.
    return shallowest == common ? Optional.of(nest.get(common - 1)) : Optional.empty();
  }

  /** How many of the outer lines of two nests are the same. */
  private static int shared(List<LineRow> one, List<LineRow> other) {
    int count = 0;
    while (count < Math.min(one.size(), other.size())
        && isSameLine(one.get(count), other.get(count))) {
      count++;
    }
    return count;
  }

  private static boolean isEntry(ObjectFile file, long address) {
    return file.functionAt(address).filter(function -> function.address() == address).isPresent();
  }

  private static boolean isSameLine(LineRow one, LineRow other) {
    return one.line() == other.line() && one.file().equals(other.file());
  }
}
