package dev.copal.trace.store;

import dev.copal.trace.model.Change;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.Register;
import java.util.ArrayList;
import java.util.List;

/** A change as bytes: a tag, then the record's components in order. Tags are never reused. */
public final class ChangeCodec {
  private static final int MEMORY_WRITE = 0;
  private static final int REGISTER_WRITE = 1;
  private static final int REGISTERS_SET = 2;
  private static final int SYSCALL_ENTRY = 3;
  private static final int SYSCALL_RETURN = 4;
  private static final int THREAD_START = 5;
  private static final int THREAD_EXIT = 6;
  private static final int PROCESS_EXIT = 7;
  private static final int EXEC = 8;
  private static final int SIGNAL = 9;
  private static final int DESCRIBED = 10;
  private static final int MAPPED = 11;
  private static final int UNMAPPED = 12;
  private static final int PROTECTED = 13;
  private static final int MOVED = 14;
  private static final int DISCARDED = 15;
  private static final int OBJECT_WRITE = 16;
  private static final int WARNING = 17;
  private static final int PROCESS_FOUND = 18;
  private static final int THREAD_FOUND = 19;
  private static final int RESTORED = 20;
  private static final int COPIED = 21;
  private static final int SWITCHED_OUT = 22;
  private static final int LAST_WRITES = 23;
  private static final int CLOCK = 24;
  private static final int DESCRIPTOR_SEEN = 25;
  private static final int THREAD_NAMED = 26;

  private ChangeCodec() {}

  public static void write(ByteWriter out, Change change) {
    switch (change) {
      case Change.MemoryWrite c -> {
        numbers(out, MEMORY_WRITE, c.address());
        out.blob(c.bytes());
      }
      case Change.RegisterWrite c -> numbers(out, REGISTER_WRITE, c.slot(), c.value());
      case Change.RegistersSet c -> {
        numbers(out, REGISTERS_SET, c.registers());
        out.flag(c.fresh());
      }
      case Change.SwitchedOut _ -> numbers(out, SWITCHED_OUT);
      case Change.LastWrites _ -> numbers(out, LAST_WRITES);
      case Change.SyscallEntry c -> {
        numbers(out, SYSCALL_ENTRY, c.number());
        out.text(c.name());
        numbers(out, c.arguments().length, c.arguments());
      }
      case Change.SyscallReturn c -> {
        numbers(out, SYSCALL_RETURN, c.enteredByTid(), c.result());
        out.flag(c.writesKnown());
      }
      case Change.ThreadStart c -> {
        numbers(out, THREAD_START);
        writeThread(out, c.parent());
      }
      case Change.ThreadExit _ -> numbers(out, THREAD_EXIT);
      case Change.ProcessExit c -> numbers(out, PROCESS_EXIT, c.exitCode(), c.signal());
      case Change.Exec c -> {
        numbers(out, EXEC, c.formerTid());
        out.text(c.executable());
        out.unsigned(c.arguments().size());
        c.arguments().forEach(out::blob);
      }
      case Change.Signal c -> {
        numbers(out, SIGNAL, c.number());
        out.text(c.name());
        out.signed(c.code());
        out.flag(c.fault());
        out.signed(c.address());
        out.signed(c.handler());
      }
      case Change.Described(MemoryObject object) -> {
        numbers(out, DESCRIBED, object.id());
        out.text(object.path());
        out.text(object.kind().name());
        out.signed(object.size());
        out.signed(object.debugObject());
        out.signed(object.supplementObject());
      }
      case Change.Mapped(Mapping m) -> {
        numbers(out, MAPPED, m.start(), m.end(), m.protection());
        out.flag(m.shared());
        out.signed(m.object());
        out.signed(m.offset());
        out.text(m.name());
      }
      case Change.Unmapped c -> numbers(out, UNMAPPED, c.start(), c.end());
      case Change.Protected c -> numbers(out, PROTECTED, c.start(), c.end(), c.protection());
      case Change.Moved c -> numbers(out, MOVED, c.start(), c.end(), c.to());
      case Change.Discarded c -> numbers(out, DISCARDED, c.start(), c.end());
      case Change.ObjectWrite c ->
          numbers(out, OBJECT_WRITE, c.object(), c.start(), c.end(), c.source());
      case Change.ProcessFound c -> {
        numbers(out, PROCESS_FOUND, c.parentPid());
        out.text(c.executable());
        out.unsigned(c.arguments().size());
        c.arguments().forEach(out::blob);
      }
      case Change.ThreadFound c -> numbers(out, THREAD_FOUND, c.parentTid());
      case Change.Copied c -> numbers(out, COPIED, c.start(), c.end());
      case Change.Restored c -> numbers(out, RESTORED, c.start(), c.end(), c.source());
      case Change.Clock c -> numbers(out, CLOCK, c.micros(), c.callNanos());
      case Change.DescriptorSeen c -> {
        numbers(out, DESCRIPTOR_SEEN, c.number());
        out.text(c.path());
        out.flag(c.closesOnExec());
        out.flag(c.likeOutput());
        out.flag(c.likeError());
      }
      case Change.ThreadNamed c -> {
        numbers(out, THREAD_NAMED, c.tid());
        out.text(c.name());
      }
      case Change.Warning c -> {
        numbers(out, WARNING);
        out.text(c.text());
      }
    }
  }

  public static Change read(ByteReader in) {
    return read(in, in.unsignedInt());
  }

  static Change readEffect(ByteReader in) {
    int tag = in.unsignedInt();
    if (tag > REGISTERS_SET && tag != SWITCHED_OUT) {
      throw in.malformed("a change that belongs in the journal");
    }
    return read(in, tag);
  }

  private static Change read(ByteReader in, int tag) {
    return switch (tag) {
      case MEMORY_WRITE -> new Change.MemoryWrite(in.signed(), in.blob());
      case REGISTER_WRITE -> new Change.RegisterWrite(slot(in), in.signed());
      case REGISTERS_SET -> new Change.RegistersSet(numbers(in, Register.SLOTS), in.flag());
      case SWITCHED_OUT -> new Change.SwitchedOut();
      case LAST_WRITES -> new Change.LastWrites();
      case SYSCALL_ENTRY ->
          new Change.SyscallEntry(in.signed(), in.text(), numbers(in, in.count()));
      case SYSCALL_RETURN -> new Change.SyscallReturn(integer(in), in.signed(), in.flag());
      case THREAD_START -> new Change.ThreadStart(readThread(in));
      case THREAD_EXIT -> new Change.ThreadExit();
      case PROCESS_EXIT -> new Change.ProcessExit(integer(in), integer(in));
      case EXEC -> new Change.Exec(integer(in), in.text(), blobs(in));
      case SIGNAL ->
          new Change.Signal(
              integer(in), in.text(), integer(in), in.flag(), in.signed(), in.signed());
      case DESCRIBED ->
          new Change.Described(
              new MemoryObject(
                  integer(in),
                  in.text(),
                  MemoryObject.Kind.valueOf(in.text()),
                  in.signed(),
                  integer(in),
                  integer(in)));
      case MAPPED ->
          new Change.Mapped(
              new Mapping(
                  in.signed(),
                  in.signed(),
                  integer(in),
                  in.flag(),
                  integer(in),
                  in.signed(),
                  in.text()));
      case UNMAPPED -> new Change.Unmapped(in.signed(), in.signed());
      case PROTECTED -> new Change.Protected(in.signed(), in.signed(), integer(in));
      case MOVED -> new Change.Moved(in.signed(), in.signed(), in.signed());
      case DISCARDED -> new Change.Discarded(in.signed(), in.signed());
      case OBJECT_WRITE ->
          new Change.ObjectWrite(integer(in), in.signed(), in.signed(), integer(in));
      case PROCESS_FOUND -> new Change.ProcessFound(integer(in), in.text(), blobs(in));
      case THREAD_FOUND -> new Change.ThreadFound(integer(in));
      case COPIED -> new Change.Copied(in.signed(), in.signed());
      case RESTORED -> new Change.Restored(in.signed(), in.signed(), integer(in));
      case CLOCK -> new Change.Clock(in.signed(), in.signed());
      case DESCRIPTOR_SEEN ->
          new Change.DescriptorSeen(integer(in), in.text(), in.flag(), in.flag(), in.flag());
      case THREAD_NAMED -> new Change.ThreadNamed(integer(in), in.text());
      case WARNING -> new Change.Warning(in.text());
      default -> throw in.malformed("an unknown change");
    };
  }

  public static void writeThread(ByteWriter out, GuestThread thread) {
    out.unsigned(thread.pid());
    out.unsigned(thread.tid());
    out.unsigned(thread.space());
  }

  public static GuestThread readThread(ByteReader in) {
    return new GuestThread(in.unsignedInt(), in.unsignedInt(), in.unsignedInt());
  }

  public static void numbers(ByteWriter out, int tag, long... values) {
    out.unsigned(tag);
    for (long value : values) {
      out.signed(value);
    }
  }

  static long[] numbers(ByteReader in, int count) {
    long[] values = new long[count];
    for (int i = 0; i < count; i++) {
      values[i] = in.signed();
    }
    return values;
  }

  private static int slot(ByteReader in) {
    int slot = integer(in);
    if (slot < 0 || !Register.startsAt(slot)) {
      throw in.malformed("an unknown register");
    }
    return slot;
  }

  private static int integer(ByteReader in) {
    return Math.toIntExact(in.signed());
  }

  private static List<byte[]> blobs(ByteReader in) {
    List<byte[]> blobs = new ArrayList<>();
    for (int left = in.count(); left > 0; left--) {
      blobs.add(in.blob());
    }
    return blobs;
  }
}
