package dev.copal.x86;

/** The kinds of instruction that explanations have to tell apart. */
public enum InstructionKind {
  CALL,
  JUMP,
  RETURN,
  PUSH,
  POP,
  LEAVE,
  ADD,
  SUBTRACT,
  /** Adds or subtracts 1. */
  COUNT,
  SIGNED_MULTIPLY,
  DIVIDE,
  NEGATE,
  AND,
  SHIFT_LEFT,
  LOAD_ADDRESS,
  COMPARE,
  TEST,
  SET_IF,
  MOVE_IF,
  /** Moves one float or double. */
  MOVE_FLOAT,
  /** Exists only to raise SIGILL. */
  TRAP,
  READ_CLOCK,
  OTHER;

  /** Given the name that the manual has for it. */
  static InstructionKind of(String mnemonic) {
    return switch (mnemonic) {
      case "CALL" -> CALL;
      case "JMP" -> JUMP;
      case "RET" -> RETURN;
      case "PUSH" -> PUSH;
      case "POP" -> POP;
      case "LEAVE" -> LEAVE;
      case "ADD" -> ADD;
      case "SUB" -> SUBTRACT;
      case "INC", "DEC" -> COUNT;
      case "IMUL" -> SIGNED_MULTIPLY;
      case "DIV", "IDIV" -> DIVIDE;
      case "NEG" -> NEGATE;
      case "AND" -> AND;
      case "SHL" -> SHIFT_LEFT;
      case "LEA" -> LOAD_ADDRESS;
      case "CMP" -> COMPARE;
      case "TEST" -> TEST;
      case "MOVSS", "MOVSD", "VMOVSS", "VMOVSD" -> MOVE_FLOAT;
      case "UD0", "UD1", "UD2" -> TRAP;
      case "RDTSC", "RDTSCP" -> READ_CLOCK;
      default ->
          mnemonic.startsWith("CMOV") ? MOVE_IF : mnemonic.startsWith("SET") ? SET_IF : OTHER;
    };
  }
}
