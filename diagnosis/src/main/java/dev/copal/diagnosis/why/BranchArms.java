package dev.copal.diagnosis.why;

import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.Tick;
import dev.copal.x86.Disassembler;
import dev.copal.x86.flow.DecodedInstruction;
import dev.copal.x86.flow.FlowDecoder;
import dev.copal.x86.ir.Control;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Reads a function's code for where the arms of a branch lead. */
final class BranchArms {
  private static final int MOST_INSTRUCTIONS = 5000;

  private final FlowDecoder decoder = new FlowDecoder();
  private final Scene scene;
  private final Tick branch;

  BranchArms(Scene scene, Tick branch) {
    this.scene = scene;
    this.branch = branch;
  }

  /** Whether one arm is sure to miss an instruction, unless it comes back to the branch. */
  boolean decides(long goal) {
    return successors(branch.pc()).stream().anyMatch(arm -> !mayReach(arm, goal));
  }

  private boolean mayReach(long start, long goal) {
    Set<Long> seen = new HashSet<>(Set.of(branch.pc()));
    Deque<Long> pending = new ArrayDeque<>(List.of(start));
    while (!pending.isEmpty()) {
      long pc = pending.pop();
      if (pc == goal || seen.size() > MOST_INSTRUCTIONS) {
        return true;
      } else if (seen.add(pc)) {
        pending.addAll(successors(pc));
      }
    }
    return false;
  }

  /** Every call is taken to return. */
  private List<Long> successors(long pc) {
    byte[] code =
        scene
            .recording
            .memory()
            .read(branch.thread().space(), pc, Disassembler.LONGEST_INSTRUCTION, branch.time())
            .bytes();
    DecodedInstruction decoded = decoder.decode(code, pc);
    if (decoded == null) {
      return List.of();
    }
    long next = decoded.lifted().nextPc();
    return switch (decoded.lifted().control()) {
      case Control.Jump jump -> List.of(jump.target());
      case Control.Branch other -> List.of(next, other.target());
      case Control.Return _, Control.IndirectJump _, Control.Trap _ -> List.of();
      default -> List.of(next);
    };
  }
}
