package dev.copal.symbols.dwarf;

/** The {@code DW_TAG} numbers that are read here. */
public final class Tag {
  public static final int ARRAY_TYPE = 0x01;
  public static final int CLASS_TYPE = 0x02;
  public static final int ENUMERATION_TYPE = 0x04;
  public static final int FORMAL_PARAMETER = 0x05;
  public static final int LEXICAL_BLOCK = 0x0b;
  public static final int MEMBER = 0x0d;
  public static final int POINTER_TYPE = 0x0f;
  public static final int REFERENCE_TYPE = 0x10;
  public static final int STRUCTURE_TYPE = 0x13;
  public static final int SUBROUTINE_TYPE = 0x15;
  public static final int TYPEDEF = 0x16;
  public static final int UNION_TYPE = 0x17;
  public static final int UNSPECIFIED_PARAMETERS = 0x18;
  public static final int VARIANT = 0x19;
  public static final int INHERITANCE = 0x1c;
  public static final int INLINED_SUBROUTINE = 0x1d;
  public static final int PTR_TO_MEMBER_TYPE = 0x1f;
  public static final int SUBRANGE_TYPE = 0x21;
  public static final int BASE_TYPE = 0x24;
  public static final int CONST_TYPE = 0x26;
  public static final int ENUMERATOR = 0x28;
  public static final int SUBPROGRAM = 0x2e;
  public static final int VARIANT_PART = 0x33;
  public static final int VARIABLE = 0x34;
  public static final int VOLATILE_TYPE = 0x35;
  public static final int RESTRICT_TYPE = 0x37;
  static final int NAMESPACE = 0x39;
  public static final int UNSPECIFIED_TYPE = 0x3b;
  public static final int RVALUE_REFERENCE_TYPE = 0x42;
  public static final int ATOMIC_TYPE = 0x47;
  public static final int GNU_FORMAL_PARAMETER_PACK = 0x4108;

  public static final int STRING_TYPE = 0x12;
  static final int MODULE = 0x1e;
  static final int CONSTANT = 0x27;
  public static final int TEMPLATE_TYPE_PARAMETER = 0x2f;

  private Tag() {}
}
