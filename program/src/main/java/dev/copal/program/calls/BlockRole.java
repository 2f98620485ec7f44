package dev.copal.program.calls;

import dev.copal.trace.model.Block;
import org.jspecify.annotations.Nullable;

/**
 * What the symbols say about the part that a block can play in a call.
 *
 * @param function where the function that owns it starts, or 0 if that is unknown
 * @param name that function's name, or in stripped code the block's own place, as in {@code
 *     a.out+0x1139}
 * @param linkName the name of the PLT entry that it is in, or of the GOT slot that it leaves by
 * @param shared whether it starts a function of the program that has several names
 */
record BlockRole(
    Block block,
    Kind kind,
    long function,
    @Nullable String name,
    @Nullable String linkName,
    boolean shared) {
  enum Kind {
    BODY,
    ENTRY,
    /** The entry of a piece that the compiler split from a function of the same name. */
    PART,
    STUB,
    /** The head of the PLT, which leads to the lazy binder. */
    BINDER_STUB
  }

  boolean isEntry() {
    return kind == Kind.ENTRY || kind == Kind.PART;
  }

  boolean isStub() {
    return kind == Kind.STUB || kind == Kind.BINDER_STUB;
  }

  /** Whether going from this block to that one can open or close a frame. */
  boolean leadsAway(BlockRole to) {
    return switch (block.exit()) {
      case CALL, INDIRECT_CALL, RETURN -> true;
      case NEXT, REPEAT, SYSCALL -> false;
      case INDIRECT_JUMP -> linkName != null || !staysWith(to);
      case JUMP -> jumpsToCallee(to);
      case BRANCH -> jumpsToCallee(to) && to.block.pc() != block.endPc();
    };
  }

  boolean mayLeadToABody() {
    return switch (block.exit()) {
      case CALL, INDIRECT_CALL, RETURN, INDIRECT_JUMP -> true;
      case NEXT, REPEAT, SYSCALL, JUMP, BRANCH -> false;
    };
  }

  private boolean jumpsToCallee(BlockRole to) {
    return to.kind != Kind.BODY && !staysWith(to);
  }

  private boolean staysWith(BlockRole to) {
    return (function != 0 && function == to.function)
        || (to.kind == Kind.PART && name != null && name.equals(to.name));
  }
}
