package dev.copal.rerun.follow;

import dev.copal.base.syscalls.GuestReader;
import dev.copal.dbt.Sandbox;
import dev.copal.index.lookup.SystemCall;
import dev.copal.program.Program;
import dev.copal.program.io.Buffers;
import dev.copal.program.io.DescriptorLife;
import dev.copal.program.io.StandardStream;
import dev.copal.program.io.Write;
import dev.copal.rerun.Printing;
import java.io.ByteArrayOutputStream;
import org.jspecify.annotations.Nullable;

/** Passes on what the threads of a sandbox write to the recorded command's output and error. */
public final class Printer {
  /** A write may be shorter than it was asked to be. */
  public static final int MOST_BYTES = 1 << 24;

  private final Program program;
  private final Sandbox sandbox;
  private final Printing printing;

  public Printer(Program program, Sandbox sandbox, Printing printing) {
    this.program = program;
    this.sandbox = sandbox;
    this.printing = printing;
  }

  /** Where a call prints, going by the descriptors that the recording had at its time; or null. */
  public @Nullable StandardStream streamOf(SystemCall call) {
    int descriptor = Buffers.destination(call);
    DescriptorLife life = descriptor < 0 ? null : program.descriptors().usedBy(call, descriptor);
    return life == null ? null : life.stream();
  }

  /** No more than some of the bytes that a call is to write. */
  public byte[] bytesOf(SystemCall call, long most) {
    GuestReader memory = (address, length) -> sandbox.read(call.thread().space(), address, length);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (Write.Piece piece : Buffers.in(memory).of(call, most)) {
      bytes.writeBytes(memory.read(piece.address(), piece.size()));
    }
    return bytes.toByteArray();
  }

  /** Prints so many bytes of a call's at most, if it prints. Returns how many that was. */
  public int print(SystemCall call, long most) {
    StandardStream stream = most > 0 ? streamOf(call) : null;
    if (stream == null) {
      return 0;
    }
    byte[] bytes = bytesOf(call, most);
    printing.print(stream, bytes);
    return bytes.length;
  }
}
