package dev.copal.instrument;

import dev.copal.trace.model.Block;
import dev.copal.x86.ir.Control;
import dev.copal.x86.ir.Lifted;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Gives blocks their ids. The same code at the same place is one block, in whichever process. */
final class BlockRegistry {
  /** {@code variant} tells apart the blocks of one instruction, such as a rep's rounds. */
  private record BlockIdentity(Block.Origin origin, ByteBuffer code, Object variant) {}

  private final Map<BlockIdentity, Block> known = new HashMap<>();
  private Block[] byId = new Block[1 << 12];
  private int firstId;

  void startAt(int id) {
    firstId = id;
    byId = new Block[id + byId.length];
  }

  Block define(
      Block.Origin origin,
      List<Lifted> instructions,
      Block.Exit exit,
      Object variant,
      LoggingPass.Plan plan) {
    byte[] lengths = new byte[instructions.size()];
    byte[] code = new byte[(int) (instructions.getLast().nextPc() - origin.pc())];
    for (int i = 0; i < lengths.length; i++) {
      Lifted instruction = instructions.get(i);
      lengths[i] = (byte) instruction.code().length;
      System.arraycopy(
          instruction.code(), 0, code, (int) (instruction.pc() - origin.pc()), lengths[i]);
    }
    BlockIdentity key = new BlockIdentity(origin, ByteBuffer.wrap(code), variant);
    Block block = known.get(key);
    if (block == null) {
      int id = firstId + known.size();
      block = new Block(id, origin, code, lengths, exit, plan.words(), plan.recipe());
      known.put(key, block);
      if (id == byId.length) {
        byId = Arrays.copyOf(byId, 2 * id);
      }
      byId[id] = block;
    }
    return block;
  }

  Block[] byId() {
    return byId;
  }

  static Block.Exit exit(Control control) {
    return switch (control) {
      case Control.Jump _ -> Block.Exit.JUMP;
      case Control.Branch _, Control.CountBranch _ -> Block.Exit.BRANCH;
      case Control.Call _ -> Block.Exit.CALL;
      case Control.IndirectJump _ -> Block.Exit.INDIRECT_JUMP;
      case Control.IndirectCall _ -> Block.Exit.INDIRECT_CALL;
      case Control.Return _ -> Block.Exit.RETURN;
      case Control.Syscall _ -> Block.Exit.SYSCALL;
      default -> Block.Exit.NEXT;
    };
  }
}
