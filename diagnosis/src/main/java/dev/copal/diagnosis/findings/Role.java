package dev.copal.diagnosis.findings;

/** What a value that is followed back was being used as. */
public enum Role {
  POINTER,
  NULL_POINTER,
  FUNCTION_POINTER,
  /** The address of an object's table of virtual functions. */
  TABLE_ADDRESS,
  STACK_POINTER,
  RETURN_ADDRESS,
  CANARY,
  INDEX,
  LENGTH,
  DIVISOR,
  TESTED_VALUE,
  VALUE
}
