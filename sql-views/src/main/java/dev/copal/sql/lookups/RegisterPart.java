package dev.copal.sql.lookups;

import dev.copal.index.lookup.ThreadState;
import dev.copal.trace.model.Register;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/**
 * What a register's name stands for, in up to 64 bits: {@code eax} and {@code ah} are parts of
 * {@code rax}, and a vector is its lowest lane.
 *
 * @param slot as in {@link Register}, or {@link #RIP}
 */
public record RegisterPart(int slot, int shift, int bits) {
  public static final int RIP = -1;
  private static final Map<String, RegisterPart> BY_NAME = declare();

  public static RegisterPart named(String name) throws SQLException {
    RegisterPart part = BY_NAME.get(name.toLowerCase(Locale.ROOT));
    if (part == null) {
      throw new SQLException(
          "no register named '%s'; try rax, eax, al, r8d, rip, rflags, fs_base, xmm0, k1 or st0"
              .formatted(name));
    }
    return part;
  }

  long valueIn(ThreadState state) {
    long whole = slot == RIP ? state.rip() : state.slots()[slot];
    return whole >>> shift & -1L >>> -bits;
  }

  private static Map<String, RegisterPart> declare() {
    Map<String, RegisterPart> all = new HashMap<>();
    all.put("rip", new RegisterPart(RIP, 0, Long.SIZE));
    all.put("eflags", new RegisterPart(Register.RFLAGS, 0, Integer.SIZE));
    for (Register register : Register.on(Register.ZMM_SLOTS * Long.BYTES)) {
      int slot = register.slot();
      String name = register.name();
      String stem = name.substring(1);
      RegisterPart whole =
          new RegisterPart(slot, 0, Math.min(Long.SIZE, register.size() * Byte.SIZE));
      all.put(name, whole);
      if (slot >= Register.ZMM0) {
        all.put("x" + stem, whole);
        all.put("y" + stem, whole);
      } else if (slot < Register.RFLAGS) {
        boolean numbered = slot >= Register.R8;
        all.put(numbered ? name + "d" : "e" + stem, new RegisterPart(slot, 0, Integer.SIZE));
        all.put(numbered ? name + "w" : stem, new RegisterPart(slot, 0, Short.SIZE));
        all.put(
            numbered ? name + "b" : stem.replace("x", "") + "l",
            new RegisterPart(slot, 0, Byte.SIZE));
        if (stem.endsWith("x")) {
          all.put(stem.replace("x", "h"), new RegisterPart(slot, Byte.SIZE, Byte.SIZE));
        }
      }
    }
    return all;
  }
}
