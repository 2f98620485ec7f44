package dev.copal.program.syscalls;

import static dev.copal.program.syscalls.Literals.hex;
import static dev.copal.program.syscalls.Literals.named;
import static dev.copal.program.syscalls.Literals.pointer;

import java.nio.ByteBuffer;

/** Prints the structures that describe files and terminals. */
final class FileStructures {
  private static final int ST_MODE_AT = 24;
  private static final int ST_RDEV_AT = 40;
  private static final int ST_SIZE_AT = 48;
  private static final int STX_ATTRIBUTES_AT = 8;
  private static final int STX_MODE_AT = 28;
  private static final int STX_SIZE_AT = 40;
  private static final int STATX_TYPE_OR_MODE = 3;
  private static final int STATX_SIZE = 0x200;
  private static final int S_IFMT = 0xf000;
  private static final int S_IFCHR = 0x2000;
  private static final int S_IFBLK = 0x6000;
  private static final int D_RECLEN_AT = 16;
  private static final int L_WHENCE_AT = 2;
  private static final int L_START_AT = 8;
  private static final int L_LEN_AT = 16;
  private static final int L_PID_AT = 24;

  private FileStructures() {}

  static String stat(RecordedCall call, long address) {
    return call.structure(
        address,
        ST_SIZE_AT + Long.BYTES,
        true,
        stat -> {
          int mode = stat.getInt(ST_MODE_AT);
          boolean isDevice = (mode & S_IFMT) == S_IFCHR || (mode & S_IFMT) == S_IFBLK;
          String detail =
              isDevice
                  ? "st_rdev=" + device(stat.getLong(ST_RDEV_AT))
                  : "st_size=" + stat.getLong(ST_SIZE_AT);
          return "{st_mode=" + Literals.fileMode(mode) + ", " + detail + ", ...}";
        });
  }

  static String statx(RecordedCall call, long address) {
    return call.structure(
        address,
        STX_SIZE_AT + Long.BYTES,
        true,
        stat -> {
          int mask = stat.getInt(0);
          return "{stx_mask="
              + named("STATX", mask)
              + ", stx_attributes="
              + named("STATX_ATTRIBUTES", stat.getInt(STX_ATTRIBUTES_AT))
              + ((mask & STATX_TYPE_OR_MODE) == 0
                  ? ""
                  : ", stx_mode=" + Literals.fileMode(stat.getChar(STX_MODE_AT)))
              + ((mask & STATX_SIZE) == 0 ? "" : ", stx_size=" + stat.getLong(STX_SIZE_AT))
              + ", ...}";
        });
  }

  static String entries(RecordedCall call, long address) {
    ByteBuffer entries = call.read(address, (int) call.result(), true);
    if (entries == null) {
      return pointer(address);
    }
    int count = 0;
    for (int at = 0; at + D_RECLEN_AT + Short.BYTES <= entries.limit(); count++) {
      at += Math.max(D_RECLEN_AT, entries.getChar(at + D_RECLEN_AT));
    }
    return pointer(address) + " /* " + count + " entries */";
  }

  static String lock(RecordedCall call, long address, boolean after) {
    return call.structure(
        address,
        L_PID_AT + Integer.BYTES,
        after,
        lock ->
            "{l_type=%s, l_whence=%s, l_start=%s, l_len=%s%s}"
                .formatted(
                    named("LOCK", lock.getChar(0)),
                    named("SEEK", lock.getChar(L_WHENCE_AT)),
                    lock.getLong(L_START_AT),
                    lock.getLong(L_LEN_AT),
                    after ? ", l_pid=" + lock.getInt(L_PID_AT) : ""));
  }

  static String windowSize(RecordedCall call, long address, boolean after) {
    return call.structure(
        address,
        4 * Short.BYTES,
        after,
        size ->
            "{ws_row=%s, ws_col=%s, ws_xpixel=%s, ws_ypixel=%s}"
                .formatted(
                    (int) size.getChar(),
                    (int) size.getChar(),
                    (int) size.getChar(),
                    (int) size.getChar()));
  }

  /** The kernel packs 12 bits of the major number between the low 8 of the minor and its rest. */
  private static String device(long number) {
    return "makedev("
        + hex((number >> 8) & 0xfff)
        + ", "
        + hex((number & 0xff) | ((number >> 12) & 0xfff00))
        + ")";
  }
}
