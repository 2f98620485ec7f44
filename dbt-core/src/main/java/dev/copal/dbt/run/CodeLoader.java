package dev.copal.dbt.run;

import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.context.ClosingFunction;
import dev.copal.dbt.context.GuestClock;
import dev.copal.dbt.context.RecorderContext;
import dev.copal.dbt.guest.AddressSpace;
import dev.copal.dbt.guest.ChangeableCode;
import dev.copal.dbt.guest.CodeCache;
import dev.copal.dbt.guest.ObjectCode;
import dev.copal.dbt.guest.Task;
import dev.copal.dbt.linux.Proc;
import dev.copal.dbt.turns.Turns;
import dev.copal.instrument.GuestCode;
import dev.copal.instrument.Style;
import dev.copal.instrument.Translation;
import dev.copal.instrument.Translator;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.MemoryObject;
import dev.copal.x86.Disassembler;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Fills code caches: with the block that a thread needs, and those that it soon will. */
public final class CodeLoader {
  private static final int BYTES_READ = 384;

  private static final int MOST_BLOCKS_AHEAD = 64;

  /** The kernel emulates three calls on this page; we run the system calls that they stand for. */
  private static final long VSYSCALL_PAGE = 0xffff_ffff_ff60_0000L;

  private static final int VSYSCALL_SPACING = 0x400;
  private static final int[] VSYSCALLS = {Syscall.GETTIMEOFDAY, Syscall.TIME, Syscall.GETCPU};

  private final Translator translator;
  private final ChangeableCode changeableCode;
  private final BiFunction<CodeCache, GuestCode, GuestCode> cutter;
  private final ClosingFunction until;
  private final GuestClock clock;
  private final boolean ahead;
  private final Deque<Successor> successors = new ArrayDeque<>();

  /** Code that is likely to run soon. A call {@code returns} to some. */
  private record Successor(long pc, boolean returns) {}

  CodeLoader(RecorderContext context, Turns turns) {
    cutter = turns::cut;
    clock = context.clock();
    until = context.until();
    translator = context.translator();
    changeableCode = context.changeableCode();
    ahead = context.tuning().translateAhead();
  }

  /** For a trace that runs again, where nothing preempts a thread or closes a window. */
  public CodeLoader(Translator translator, ChangeableCode changeableCode, boolean ahead) {
    cutter = (_, code) -> code;
    clock = new GuestClock(() -> 0);
    until = new ClosingFunction(null);
    this.translator = translator;
    this.changeableCode = changeableCode;
    this.ahead = ahead;
  }

  /** The translation for where a thread is, or null if the CPU would fault on fetching there. */
  public CodeCache.@Nullable PlacedBlock load(Task task, boolean reachedIndirectly) {
    AddressSpace space = task.space();
    if (space.cache.isFull()) {
      space.cache.clear();
    }
    CodeCache.Target target = space.cache.target(task.pc());
    space.cache.wake(target, new ObjectCode.Source(space, changeableCode));
    CodeCache.PlacedBlock placed = target.placed;
    if (placed == null) {
      placed = clock.without(() -> translate(task, target));
    }
    if (placed != null && reachedIndirectly) {
      space.cache.addLanding(target);
    }
    return placed;
  }

  /** Likewise, for a thread that is to run no more than some instructions. */
  public CodeCache.@Nullable PlacedBlock loadSteps(Task task, int most) {
    CodeCache cache = task.space().cache;
    if (cache.isFull()) {
      cache.clear();
    }
    CodeCache.Target target = cache.target(task.pc());
    return fetchAndInstall(task, code -> cache.installSteps(target, code, most, translator));
  }

  private CodeCache.@Nullable PlacedBlock translate(Task task, CodeCache.Target target) {
    successors.clear();
    CodeCache.PlacedBlock placed =
        fetchAndInstall(task, code -> install(task.space(), target, code));
    translateSuccessors(task.space());
    return placed;
  }

  private CodeCache.@Nullable PlacedBlock fetchAndInstall(
      Task task, Function<GuestCode, CodeCache.@Nullable PlacedBlock> installer) {
    GuestCode code = fetch(task.space(), task.pc());
    CodeCache.PlacedBlock placed = code == null ? null : installer.apply(code);
    code = placed == null ? fetchAsKernelWould(task) : null;
    return code == null ? placed : installer.apply(code);
  }

  private void translateSuccessors(AddressSpace space) {
    for (int left = MOST_BLOCKS_AHEAD; !successors.isEmpty() && !space.cache.isFull(); ) {
      Successor successor = successors.remove();
      CodeCache.Target target = space.cache.target(successor.pc());
      if (successor.returns()) {
        space.cache.addLanding(target);
      }
      if (target.placed == null && left > 0) {
        install(space, target, fetch(space, target.pc));
        left--;
      }
    }
  }

  private CodeCache.@Nullable PlacedBlock install(
      AddressSpace space, CodeCache.Target target, @Nullable GuestCode code) {
    if (code == null) {
      return null;
    }
    target.watched |= until.isEntry(code.origin().object(), code.origin().offset());
    GuestCode cut = cutter.apply(space.cache, code);
    CodeCache.PlacedBlock placed = space.cache.install(target, cut, translator);
    if (placed == null || !ahead) {
      return placed;
    }
    Translation translation = placed.translation();
    Block block = translation.block();
    boolean light = translator.style() == Style.LIGHT;
    if (block.exit() == Block.Exit.CALL || block.exit() == Block.Exit.INDIRECT_CALL) {
      successors.add(new Successor(block.endPc(), true));
    }
    // Translating both sides of a branch costs as much as the stop that it saves.
    if (block.exit() != Block.Exit.BRANCH) {
      translation.links().forEach(link -> successors.add(new Successor(link.target(), false)));
    }
    // Light code is worth laying out as the compiler did, so that it needs no jump to fall through.
    if (light && (block.exit() == Block.Exit.BRANCH || block.exit() == Block.Exit.NEXT)) {
      successors.addFirst(new Successor(block.endPc(), false));
    }
    return placed;
  }

  private @Nullable GuestCode fetch(AddressSpace space, long pc) {
    Mapping mapping = space.mappings.at(pc);
    if (mapping == null || !mapping.allows(Mapping.EXECUTE)) {
      return null;
    }
    long length = Math.min(BYTES_READ, mapping.end() - pc);
    boolean changeable = changeableCode.includes(mapping);
    Mapping following =
        length < Disassembler.LONGEST_INSTRUCTION ? space.mappings.at(mapping.end()) : null;
    if (following != null && following.allows(Mapping.EXECUTE)) {
      length = Disassembler.LONGEST_INSTRUCTION;
      changeable |= changeableCode.includes(following);
    }
    Block.Origin origin = new Block.Origin(pc, mapping.object(), mapping.offsetOf(pc));
    return new GuestCode(origin, space.memory.read(pc, (int) length), 0, changeable);
  }

  /**
   * Fetches code by the kernel's list of mappings, where ours says that the fetch would fault.
   * Memory can be executable without any call having asked for that: a stack that grew, or anything
   * readable under the READ_IMPLIES_EXEC personality.
   */
  private static @Nullable GuestCode fetchAsKernelWould(Task task) {
    long pc = task.pc();
    long end = pc;
    for (Proc.Region region : Proc.maps(task.tid)) {
      if (region.contains(end) && region.isExecutable()) {
        end = region.end();
      }
    }
    Block.Origin origin = new Block.Origin(pc, MemoryObject.NONE, 0);
    if (end == pc) {
      return null;
    } else if ((pc & -Mapping.PAGE_SIZE) == VSYSCALL_PAGE) {
      return new GuestCode(origin, vsyscallPage(), (int) (pc - VSYSCALL_PAGE), false);
    }
    byte[] bytes = task.space().memory.read(pc, (int) Math.min(BYTES_READ, end - pc));
    return new GuestCode(origin, bytes, 0, true);
  }

  /** At each entry: {@code mov eax, NUMBER; syscall; ret}. Anywhere else: {@code hlt}. */
  private static byte[] vsyscallPage() {
    byte[] page = new byte[Mapping.PAGE_SIZE];
    Arrays.fill(page, (byte) 0xf4);
    for (int i = 0; i < VSYSCALLS.length; i++) {
      int number = VSYSCALLS[i];
      byte[] entry = {
        (byte) 0xb8, (byte) number, (byte) (number >> 8), 0, 0, 0x0f, 0x05, (byte) 0xc3
      };
      System.arraycopy(entry, 0, page, i * VSYSCALL_SPACING, entry.length);
    }
    return page;
  }
}
