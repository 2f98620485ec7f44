package dev.copal.program.values;

import dev.copal.index.Recording;
import dev.copal.index.lookup.ThreadState;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.index.lookup.memory.MemoryBytes;
import dev.copal.program.names.OwnCode;
import dev.copal.program.names.Symbols;
import dev.copal.program.names.ThreadStorage;
import dev.copal.symbols.dwarf.expression.EvaluationContext;
import dev.copal.symbols.dwarf.expression.FrameState;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What one thread sees outside its registers, just before a tick: memory, and the loaded files. */
record ThreadView(
    Recording recording,
    Symbols symbols,
    GuestThread thread,
    long time,
    @Nullable ChangedMemory changed) {
  ThreadView(Recording recording, Symbols symbols, GuestThread thread, long time) {
    this(recording, symbols, thread, time, null);
  }

  /** The state of a module's global variables. */
  private record Globals(ThreadView view, LoadedModule module, long loadBias) implements InThread {
    @Override
    public byte @Nullable [] register(int number) {
      return null;
    }

    @Override
    public OptionalLong tlsAddress(long offset) {
      return view.tlsAddress(module, offset);
    }
  }

  /** A state that leaves to a view what is the same in every frame. */
  interface InThread extends FrameState {
    ThreadView view();

    @Override
    default byte @Nullable [] memory(long address, int size) {
      return view().read(address, size);
    }

    @Override
    default Stream<EvaluationContext> modules(boolean runtime) {
      return view().modules(runtime);
    }

    @Override
    default @Nullable EvaluationContext moduleAt(long address) {
      LoadedModule module =
          view().recording.spaces().moduleAt(view().thread.space(), address, view().time);
      return module == null ? null : view().globalsOf(module);
    }
  }

  byte @Nullable [] read(long address, int size) {
    if (changed != null && changed.differs()) {
      return changed.read(address, size);
    }
    MemoryBytes memory = recording.memory().read(thread.space(), address, size, time);
    return memory.allKnown() ? memory.bytes() : null;
  }

  /** The first module, which is the executable. Empty before anything is mapped. */
  Optional<LoadedModule> executable() {
    return loaded().findFirst();
  }

  OptionalLong tlsAddress(@Nullable LoadedModule module, long offset) {
    OptionalLong block =
        module == null ? OptionalLong.empty() : storage().block(module, threadPointer());
    return block.isEmpty() ? block : OptionalLong.of(block.getAsLong() + offset);
  }

  ThreadStorage storage() {
    return new ThreadStorage(recording, symbols, thread.space(), time);
  }

  long threadPointer() {
    ThreadState state = recording.registers().of(thread.tid(), time);
    return state == null ? 0 : state.slots()[Register.FS_BASE];
  }

  EvaluationContext globalsOf(LoadedModule module) {
    return symbols.file(module).globals(new Globals(this, module, symbols.loadBias(module)));
  }

  private Stream<EvaluationContext> modules(boolean runtime) {
    return loaded()
        .filter(module -> OwnCode.isRuntime(Symbols.moduleName(module.object())) == runtime)
        .map(this::globalsOf);
  }

  private Stream<LoadedModule> loaded() {
    return recording.spaces().modulesOf(thread.space()).stream()
        .filter(module -> module.executable() && module.livesAt(time));
  }
}
