package dev.copal.base.linux;

/** The constants of {@code sys/mman.h}. */
public final class Mman {
  public static final int MAP_SHARED = 0x1;
  public static final int MAP_PRIVATE = 0x2;
  public static final int MAP_TYPE = 0xf;
  public static final int MAP_FIXED = 0x10;
  public static final int MAP_ANONYMOUS = 0x20;
  public static final int MREMAP_FIXED = 2;
  public static final int MADV_DONTNEED = 4;

  private Mman() {}
}
