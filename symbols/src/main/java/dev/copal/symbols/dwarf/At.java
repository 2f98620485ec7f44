package dev.copal.symbols.dwarf;

/** The {@code DW_AT} numbers that are read here. */
public final class At {
  public static final int LOCATION = 0x02;
  static final int NAME = 0x03;
  public static final int BYTE_SIZE = 0x0b;
  public static final int BIT_OFFSET = 0x0c;
  public static final int BIT_SIZE = 0x0d;
  static final int STMT_LIST = 0x10;
  public static final int LOW_PC = 0x11;
  static final int HIGH_PC = 0x12;
  static final int LANGUAGE = 0x13;
  public static final int DISCR = 0x15;
  public static final int DISCR_VALUE = 0x16;
  static final int COMP_DIR = 0x1b;
  public static final int CONST_VALUE = 0x1c;
  public static final int CONTAINING_TYPE = 0x1d;
  public static final int PROTOTYPED = 0x27;
  public static final int UPPER_BOUND = 0x2f;
  public static final int ABSTRACT_ORIGIN = 0x31;
  public static final int CALLING_CONVENTION = 0x36;
  public static final int COUNT = 0x37;
  public static final int DATA_MEMBER_LOCATION = 0x38;
  public static final int DECLARATION = 0x3c;
  public static final int ENCODING = 0x3e;
  public static final int FRAME_BASE = 0x40;
  static final int SPECIFICATION = 0x47;
  static final int TYPE = 0x49;
  public static final int RANGES = 0x55;
  static final int CALL_FILE = 0x58;
  static final int CALL_LINE = 0x59;
  public static final int SIGNATURE = 0x69;
  public static final int DATA_BIT_OFFSET = 0x6b;
  public static final int ENUM_CLASS = 0x6d;
  static final int LINKAGE_NAME = 0x6e;
  static final int STR_OFFSETS_BASE = 0x72;
  static final int ADDR_BASE = 0x73;
  static final int RNGLISTS_BASE = 0x74;
  static final int LOCLISTS_BASE = 0x8c;
  static final int MIPS_LINKAGE_NAME = 0x2007;

  // What types, arrays and calling conventions need.
  public static final int ORDERING = 0x09;
  public static final int STRING_LENGTH = 0x19;
  public static final int LOWER_BOUND = 0x22;
  static final int PRODUCER = 0x25;
  public static final int ARTIFICIAL = 0x34;
  public static final int EXTERNAL = 0x3f;
  public static final int VIRTUALITY = 0x4c;
  public static final int VTABLE_ELEM_LOCATION = 0x4d;
  public static final int ALLOCATED = 0x4e;
  public static final int ASSOCIATED = 0x4f;
  public static final int DATA_LOCATION = 0x50;
  public static final int BYTE_STRIDE = 0x51;
  public static final int STRING_LENGTH_BYTE_SIZE = 0x70;
  public static final int ALIGNMENT = 0x88;
  public static final int DELETED = 0x8a;
  public static final int DEFAULTED = 0x8b;
  public static final int GNU_VECTOR = 0x2107;
  static final int GO_RUNTIME_TYPE = 0x2904;

  private At() {}

  public static final int DECL_LINE = 0x3b;
  public static final int CALL_ALL_CALLS = 0x7a;
  public static final int GNU_ALL_CALL_SITES = 0x2117;
}
