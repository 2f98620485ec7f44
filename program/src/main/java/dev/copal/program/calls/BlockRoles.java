package dev.copal.program.calls;

import dev.copal.program.names.CodeAddress;
import dev.copal.program.names.Symbols;
import dev.copal.symbols.ObjectFile;
import dev.copal.symbols.elf.GotSlot;
import dev.copal.symbols.elf.PltEntry;
import dev.copal.symbols.elf.Symbol;
import dev.copal.symbols.unwind.CfaRule;
import dev.copal.trace.model.Block;
import dev.copal.trace.store.BlockTable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Works out each block's {@link BlockRole} once. It reads debug information only to name a call of
 * a function with several names.
 */
final class BlockRoles {
  private static final int DWARF_RSP = 7;

  /** An opcode and its ModRM byte, for operands of the form {@code [rip + displacement]}. */
  private static final short CALL_THROUGH_RIP = 0x15ff;

  private static final short JUMP_THROUGH_RIP = 0x25ff;
  private static final short PUSH_THROUGH_RIP = 0x35ff;
  private static final int THROUGH_RIP_BYTES = Short.BYTES + Integer.BYTES;

  /** No frame is this large, whatever its unwind rule allows. */
  private static final long LARGEST_FRAME = 64 << 20;

  /** How glibc names the variants that an IFUNC chooses from. */
  private static final Pattern VARIANT =
      Pattern.compile("__(\\w+?)_(?:sse\\d|ssse3|avx|evex|erms|fma|generic)\\w*");

  private final Symbols symbols;
  private final Map<Long, Optional<String>> sourceNames = new ConcurrentHashMap<>();

  /** Unsynchronised: a role is immutable, and a race only works one out twice. */
  private final @Nullable BlockRole[] roles;

  private final Map<Long, Optional<CfaRule>> rules = new ConcurrentHashMap<>();

  BlockRoles(int idLimit, Symbols symbols) {
    this.symbols = symbols;
    roles = new BlockRole[idLimit];
  }

  BlockRole of(Block block) {
    BlockRole role = roles[block.id()];
    if (role == null) {
      role = classify(block);
      roles[block.id()] = role;
    }
    return role;
  }

  /** Likewise by id, which usually saves a look at the block. */
  BlockRole of(int id, BlockTable blocks) {
    BlockRole role = id >= 0 && id < roles.length ? roles[id] : null;
    return role != null ? role : of(blocks.get(id));
  }

  /**
   * What a function is called when a block calls it. The linker may have folded several into it.
   */
  @Nullable String calleeName(@Nullable Block site, BlockRole callee) {
    if (site == null || !callee.shared()) {
      return callee.name();
    }
    return sourceNames
        .computeIfAbsent(
            (long) site.id() * roles.length + callee.block().id(),
            _ ->
                Optional.ofNullable(symbols.code(callee.block(), callee.block().pc()))
                    .flatMap(entry -> symbols.nameUsedBy(site, entry)))
        .orElse(callee.name());
  }

  /** Also true in stripped code, where the unwind tables show that nothing has been pushed yet. */
  boolean looksLikeEntry(BlockRole role) {
    return role.isEntry()
        || (role.function() == 0
            && ruleAt(role.block(), 0) instanceof CfaRule.RegisterOffset(int register, long offset)
            && register == DWARF_RSP
            && offset == Long.BYTES);
  }

  /** Whether an instruction can run with its frame's return address this far above rsp. */
  boolean allowsFrameOf(long bytes, Block block, int instruction) {
    return switch (ruleAt(block, instruction)) {
      case CfaRule.RegisterOffset(int register, long offset) when register == DWARF_RSP ->
          offset == bytes + Long.BYTES;
      case null ->
          bytes <= (symbols.moduleOf(block) == null ? LARGEST_FRAME : UnwindTarget.SMALL_FRAME);
      default -> bytes < LARGEST_FRAME;
    };
  }

  private @Nullable CfaRule ruleAt(Block block, int instruction) {
    Long key = (long) instruction * roles.length + block.id();
    Optional<CfaRule> rule = rules.get(key);
    if (rule == null) {
      rule =
          Optional.ofNullable(symbols.code(block, block.pcOf(instruction)))
              .flatMap(code -> code.file().cfaRuleAt(code.elfAddress()));
      rules.put(key, rule);
    }
    return rule.orElse(null);
  }

  private BlockRole classify(Block block) {
    CodeAddress code = symbols.code(block, block.pc());
    if (code == null) {
      return new BlockRole(block, BlockRole.Kind.BODY, 0, null, null, false);
    }
    ObjectFile file = code.file();
    if (file.isPlt(code.elfAddress())) {
      String name = file.pltEntryAt(code.elfAddress()).map(PltEntry::name).orElse(null);
      var kind = pushesFromGot(block) ? BlockRole.Kind.BINDER_STUB : BlockRole.Kind.STUB;
      return new BlockRole(block, kind, 0, null, name, false);
    }
    String linkName = slotName(block, code);
    Symbol function = file.functionAt(code.elfAddress()).orElse(null);
    if (function == null) {
      String place = code.module() + "+0x" + Long.toHexString(code.elfAddress());
      return new BlockRole(block, BlockRole.Kind.BODY, 0, place, linkName, false);
    }
    long start = function.address() + code.loadBias();
    return new BlockRole(
        block,
        start == block.pc() ? kindOfStart(function) : BlockRole.Kind.BODY,
        start,
        nameOf(function, file),
        linkName,
        start == block.pc() && code.hasSeveralNames());
  }

  private static BlockRole.Kind kindOfStart(Symbol function) {
    if (function.isColdPart() || (function.kind() == Symbol.Kind.LABEL && !function.global())) {
      return BlockRole.Kind.BODY;
    }
    return function.rawName().contains(".part.") ? BlockRole.Kind.PART : BlockRole.Kind.ENTRY;
  }

  /** An IFUNC's symbol marks its resolver, and its variants are what the source means by it. */
  private static String nameOf(Symbol function, ObjectFile file) {
    if (function.kind() == Symbol.Kind.IFUNC) {
      return function.name() + "@resolver";
    }
    Matcher variant = VARIANT.matcher(function.name());
    boolean chosen =
        variant.matches()
            && file.symbolsNamed(variant.group(1)).stream()
                .anyMatch(symbol -> symbol.kind() == Symbol.Kind.IFUNC);
    return chosen ? variant.group(1) : function.name();
  }

  private static boolean pushesFromGot(Block block) {
    for (int i = 0; i < block.instructionCount(); i++) {
      ByteBuffer tail = tailOf(block, i);
      if (tail != null && tail.getShort() == PUSH_THROUGH_RIP) {
        return true;
      }
    }
    return false;
  }

  /**
   * Whether its last instruction calls or jumps through a pointer at a fixed place, as in the GOT.
   */
  static boolean leavesThroughRip(Block block) {
    if (block.exit() != Block.Exit.INDIRECT_CALL && block.exit() != Block.Exit.INDIRECT_JUMP) {
      return false;
    }
    ByteBuffer tail = tailOf(block, block.instructionCount() - 1);
    short opcode = tail == null ? 0 : tail.getShort();
    return opcode == CALL_THROUGH_RIP || opcode == JUMP_THROUGH_RIP;
  }

  private static @Nullable String slotName(Block block, CodeAddress code) {
    ByteBuffer tail = leavesThroughRip(block) ? tailOf(block, block.instructionCount() - 1) : null;
    if (tail == null) {
      return null;
    }
    long slot = block.endPc() + tail.getInt(tail.position() + Short.BYTES) - code.loadBias();
    return code.file().gotSlotAt(slot).map(GotSlot::name).orElse(null);
  }

  /** What follows the prefixes, if the instruction has a rip-relative operand and no immediate. */
  private static @Nullable ByteBuffer tailOf(Block block, int instruction) {
    byte[] bytes = block.codeOf(instruction);
    return bytes.length < THROUGH_RIP_BYTES
        ? null
        : ByteBuffer.wrap(bytes, bytes.length - THROUGH_RIP_BYTES, THROUGH_RIP_BYTES)
            .order(ByteOrder.LITTLE_ENDIAN);
  }
}
