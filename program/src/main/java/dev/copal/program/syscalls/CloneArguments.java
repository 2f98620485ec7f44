package dev.copal.program.syscalls;

import static dev.copal.program.syscalls.Literals.hex;
import static dev.copal.program.syscalls.Literals.pointer;

import dev.copal.base.syscalls.Constants;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/**
 * Prints the arguments of {@code clone} and {@code clone3}, leaving out those that are not used.
 */
final class CloneArguments {
  private static final int EXIT_SIGNAL = 0xff;
  private static final int PIDFD = 0x1000;
  private static final int SETTLS = 0x80000;
  private static final int PARENT_SETTID = 0x100000;
  private static final int CHILD_CLEARTID = 0x200000;
  private static final int CHILD_SETTID = 0x1000000;

  /** The words of {@code struct clone_args} that every version has. */
  private static final int WORDS = 8;

  private CloneArguments() {}

  static String ofClone(RecordedCall call) {
    long flags = call.argument(0);
    List<String> names =
        new ArrayList<>(
            Constants.named("CLONE").namesOf(Integer.toUnsignedLong((int) flags & ~EXIT_SIGNAL)));
    if ((flags & EXIT_SIGNAL) != 0 || names.isEmpty()) {
      names.add(Literals.signal((int) flags & EXIT_SIGNAL));
    }
    return "child_stack="
        + pointer(call.argument(1))
        + ", flags="
        + String.join("|", names)
        + ((flags & (PARENT_SETTID | PIDFD)) == 0
            ? ""
            : ", parent_tid=" + stored(call, call.argument(2)))
        + ((flags & SETTLS) == 0 ? "" : ", tls=" + pointer(call.argument(4)))
        + ((flags & (CHILD_SETTID | CHILD_CLEARTID)) == 0
            ? ""
            : ", child_tidptr=" + pointer(call.argument(3)));
  }

  static String ofClone3(RecordedCall call, long address) {
    return call.structure(
        address,
        WORDS * Long.BYTES,
        false,
        words -> {
          long flags = words.getLong();
          long pidfd = words.getLong();
          long childTid = words.getLong();
          long parentTid = words.getLong();
          StringJoiner given =
              new StringJoiner(", ", "{", "}").add("flags=" + Constants.named("CLONE").text(flags));
          StringJoiner filled = new StringJoiner(", ", " => {", "}").setEmptyValue("");
          if ((flags & PIDFD) != 0) {
            given.add("pidfd=" + pointer(pidfd));
            filled.add("pidfd=" + stored(call, pidfd));
          }
          if ((flags & (CHILD_SETTID | CHILD_CLEARTID)) != 0) {
            given.add("child_tid=" + pointer(childTid));
          }
          if ((flags & PARENT_SETTID) != 0) {
            given.add("parent_tid=" + pointer(parentTid));
            filled.add("parent_tid=" + stored(call, parentTid));
          }
          given.add("exit_signal=" + Literals.signal((int) words.getLong()));
          given.add("stack=" + pointer(words.getLong())).add("stack_size=" + hex(words.getLong()));
          if ((flags & SETTLS) != 0) {
            given.add("tls=" + pointer(words.getLong()));
          }
          return given + (call.succeeded() ? filled.toString() : "");
        });
  }

  private static String stored(RecordedCall call, long address) {
    return call.succeeded()
        ? call.structure(address, Integer.BYTES, true, id -> "[" + id.getInt() + "]")
        : pointer(address);
  }
}
