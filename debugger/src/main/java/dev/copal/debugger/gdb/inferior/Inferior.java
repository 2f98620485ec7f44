package dev.copal.debugger.gdb.inferior;

import dev.copal.debugger.gdb.protocol.Refusal;
import dev.copal.debugger.gdb.protocol.Replies;
import dev.copal.debugger.gdb.protocol.Snapshot;
import dev.copal.index.Recording;
import dev.copal.program.names.Symbols;
import dev.copal.program.names.ThreadStorage;
import dev.copal.program.navigation.Position;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import dev.copal.trace.model.Register;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The program at a session's position, with what is slow to work out kept until that changes. */
public final class Inferior {
  /** What to call a file so that gdb reads the right one. */
  public interface Naming {
    String of(String path, MemoryObject object);
  }

  private final Recording recording;
  private final Naming naming;
  private final Symbols symbols;
  private final Supplier<Position> position;
  private @Nullable Executable executable;
  private @Nullable Libraries libraries;
  private @Nullable Snapshot librariesAt;

  public Inferior(
      Recording recording, Symbols symbols, Naming naming, Supplier<Position> position) {
    this.naming = naming;
    this.recording = recording;
    this.symbols = symbols;
    this.position = position;
  }

  public Recording recording() {
    return recording;
  }

  Symbols symbols() {
    return symbols;
  }

  public Position position() {
    return position.get();
  }

  public Snapshot now() {
    return Snapshot.at(recording, position());
  }

  String executableName() {
    return Replies.printable(position().image().executable());
  }

  public String executableForGdb() {
    return naming.of(executableName(), executable().module().object());
  }

  public String librariesForGdb() {
    return libraries().xml(naming);
  }

  public Executable executable() {
    if (executable == null || !executable.image().equals(position().image())) {
      executable = new Executable(recording, symbols, position().image());
    }
    return executable;
  }

  Libraries libraries() {
    if (libraries == null || !now().equals(librariesAt)) {
      libraries = new Libraries(executable(), now());
      librariesAt = now();
    }
    return libraries;
  }

  public long threadLocalBlock(int tid, long linkMap) {
    var storage = new ThreadStorage(recording, symbols, now().space(), now().time());
    long thread = now().registers(tid).slots()[Register.FS_BASE];
    return (libraries().isMain(linkMap)
            ? storage.block(executable().module(), thread)
            : storage.block(linkMap, thread))
        .orElseThrow(() -> new Refusal("this thread has no storage for that variable yet"));
  }

  /** As in {@code /proc/PID/maps}, where gdb finds the vDSO. */
  String maps() {
    StringBuilder text = new StringBuilder();
    for (Mapping mapping : recording.spaces().mappingsAt(now().space(), now().time())) {
      text.append(
          "%x-%x %c%c%c%c %08x 00:00 0 %s\n"
              .formatted(
                  mapping.start(),
                  mapping.end(),
                  mapping.allows(Mapping.READ) ? 'r' : '-',
                  mapping.allows(Mapping.WRITE) ? 'w' : '-',
                  mapping.allows(Mapping.EXECUTE) ? 'x' : '-',
                  mapping.shared() ? 's' : 'p',
                  mapping.offset(),
                  Replies.printable(mapping.name())));
    }
    return text.toString();
  }
}
