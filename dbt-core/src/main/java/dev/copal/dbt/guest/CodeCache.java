package dev.copal.dbt.guest;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.copal.base.ByteString;
import dev.copal.dbt.linux.SharedMemory;
import dev.copal.instrument.Assembler;
import dev.copal.instrument.FaultMap;
import dev.copal.instrument.GuestCode;
import dev.copal.instrument.Layout;
import dev.copal.instrument.Routines;
import dev.copal.instrument.Style;
import dev.copal.instrument.Translation;
import dev.copal.instrument.Translator;
import dev.copal.trace.model.Block;
import dev.copal.trace.model.Mapping;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The translated code of an address space, in memory that is shared with the guest. Blocks are
 * chained: a direct jump is aimed at its target's translation, or at a stub that leaves the cache
 * while there is none. The cache is changed only while no thread is inside it.
 *
 * <p>The translations that an earlier run of the program left are <em>dormant</em>: no jump leads
 * to those of an object until they have all been compared with the code that is there now.
 */
public final class CodeCache {
  /** A guest address that some branch goes to. */
  public static final class Target {
    public final long pc;
    private final int number;
    private final List<Jump> jumps = new ArrayList<>(2);
    private boolean stubWritten;
    private boolean hasLanding;

    /** The object whose {@link ObjectCode#entrances} have it, or -1. */
    private int entranceOf = -1;

    public @Nullable PlacedBlock placed;

    /**
     * How many more times a jump here leaves the cache although there is a translation. That lets
     * the scheduler preempt the thread here.
     */
    public int pauses;

    /**
     * Whether every jump here leaves the cache, as it must at the function that closes the window.
     */
    public boolean watched;

    private Target(long pc, int number) {
      this.pc = pc;
      this.number = number;
    }

    private long stub() {
      return Layout.STUBS + (long) number * Routines.STUB_BYTES;
    }
  }

  /** A translation, and where it is. */
  public record PlacedBlock(Target target, long address, Translation translation) {
    public long entry() {
      return address + translation.entry();
    }

    public boolean contains(long cacheAddress) {
      return cacheAddress >= address && cacheAddress < address + translation.code().length;
    }

    /** How things stand for a thread that has stopped at an address of it. */
    public FaultMap.FaultSite faultSite(long cacheAddress) {
      return translation.faults().at((int) (cacheAddress - address));
    }

    private int object() {
      return translation.block().origin().object();
    }

    boolean isLive() {
      return target.placed != null && target.placed.address == address;
    }
  }

  /**
   * A jump that is aimed at a target.
   *
   * @param at the address of its 32-bit displacement
   * @param checked whether it has to pass the check for a full log
   * @param owner the block that holds it, or null if it is in a landing
   */
  private record Jump(long at, boolean checked, @Nullable PlacedBlock owner) {}

  private static final int MOST_TARGETS = 1 << 22;
  private static final long BLOCKS = Layout.STUBS + (long) MOST_TARGETS * Routines.STUB_BYTES;
  public static final int BLOCK_BYTES = (int) (Layout.END - BLOCKS);

  /** More than one translation or a batch of links could need. */
  private static final int RESERVE = 1 << 17;

  /** Room for a few dozen blocks. */
  public static final int FEWEST_BYTES = RESERVE + (1 << 13);

  /** Forward jumps within this much code skip the check: they cannot overrun the log by much. */
  private static final int UNCHECKED_REGION_BITS = 15;

  static final int LONGEST_BLOCK = Block.MOST_INSTRUCTIONS * 15;
  private static final byte JUMP = (byte) 0xe9;

  /** {@code nop [rax + rax + 0]}, which is as long as a jump. */
  private static final byte NO_OP_OPCODE = 0x0f;

  private static final int NO_OP_REST = 0x441f;

  private static final byte[] EMPTY_TABLE = emptyTable();

  public final SharedMemory shared = new SharedMemory(Layout.CODE_BYTES);

  private final MemorySegment memory = shared.memory();
  final ByteString program;
  private final CodeCaches owner;
  private final int capacity;
  private final Map<Integer, ObjectCode> byObject = new HashMap<>();
  private final BitSet dormantObjects = new BitSet();
  private final List<Target> watchedForNow = new ArrayList<>();
  private final Assembler assembler = new Assembler();
  private final Map<Long, Target> targets = new HashMap<>();
  private final List<Target> byNumber = new ArrayList<>();
  private final List<PlacedBlock> byAddress = new ArrayList<>();
  private final TreeMap<Long, List<PlacedBlock>> byGuestPage = new TreeMap<>();
  private long next;
  private int users = 1;
  private int generation;
  private Style style = Style.FULL;

  CodeCache(int capacity, ByteString program, CodeCaches owner) {
    this.capacity = capacity;
    this.program = program;
    this.owner = owner;
    write(Layout.ROUTINES, Routines.code(style));
    clear();
  }

  /** Starts afresh, unless its translations are of this style. */
  public void adopt(Style wanted) {
    if (style != wanted) {
      style = wanted;
      write(Layout.ROUTINES, Routines.code(style));
      clear();
    }
  }

  CodeCache share() {
    users++;
    return this;
  }

  public boolean isShared() {
    return users > 1;
  }

  /** For an address space that is done with it. */
  public void release() {
    if (--users == 0) {
      owner.giveBack(this);
    }
  }

  /** Makes every jump to an address leave the cache, until it is put to sleep. */
  public void watch(long pc) {
    Target target = target(pc);
    if (!target.watched) {
      watchedForNow.add(target);
      target.watched = true;
      point(target, target.placed);
    }
  }

  void putToSleep() {
    for (Target target : watchedForNow) {
      target.watched = false;
      point(target, target.placed);
    }
    watchedForNow.clear();
    byObject.keySet().forEach(dormantObjects::set);
    byObject.values().forEach(this::aimEntrances);
  }

  /** If a target's translation is dormant, checks all of its object's, and drops or wakes each. */
  public void wake(Target target, ObjectCode.Source source) {
    PlacedBlock placed = target.placed;
    if (placed != null && dormantObjects.get(placed.object())) {
      dormantObjects.clear(placed.object());
      ObjectCode code = codeOf(placed.object());
      code.findChanged(source, changed -> point(changed.target(), null));
      aimEntrances(code);
    }
  }

  private void aimEntrances(ObjectCode code) {
    for (Target target : List.copyOf(code.entrances)) {
      for (int i = 0; i < target.jumps.size(); i++) {
        aim(target.jumps.get(i), target);
      }
    }
  }

  private ObjectCode codeOf(int object) {
    return byObject.computeIfAbsent(object, ObjectCode::new);
  }

  public boolean isFull() {
    return next - BLOCKS > capacity - RESERVE || byNumber.size() > MOST_TARGETS - RESERVE;
  }

  public void clear() {
    write(Layout.TABLE, EMPTY_TABLE);
    targets.clear();
    generation++;
    byNumber.clear();
    byAddress.clear();
    byGuestPage.clear();
    byObject.clear();
    dormantObjects.clear();
    watchedForNow.clear();
    next = BLOCKS;
  }

  public Target target(long pc) {
    Target target = targets.get(pc);
    if (target == null) {
      target = new Target(pc, byNumber.size());
      targets.put(pc, target);
      byNumber.add(target);
    }
    return target;
  }

  public void setPauses(Target target, int pauses) {
    boolean changesJumps = (target.pauses == 0) != (pauses == 0);
    target.pauses = pauses;
    if (changesJumps) {
      point(target, target.placed);
    }
  }

  /** Changes whenever the cache is cleared. */
  public int generation() {
    return generation;
  }

  public List<Target> targets() {
    return Collections.unmodifiableList(byNumber);
  }

  public Target numbered(int number) {
    return byNumber.get(number);
  }

  /** The translation that holds an address of the cache, if one does. */
  public @Nullable PlacedBlock holding(long address) {
    int low = 0;
    int high = byAddress.size() - 1;
    while (low < high) {
      int middle = (low + high + 1) >>> 1;
      if (byAddress.get(middle).address() <= address) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return high >= 0 && address >= byAddress.get(low).address() && address < next
        ? byAddress.get(low)
        : null;
  }

  /** Translates a target's code and links it in, unless its first instruction is cut off. */
  public @Nullable PlacedBlock install(Target target, GuestCode code, Translator translator) {
    Translation.Placement placement = new Translation.Placement(next, target.stub(), target.number);
    Translation translation = translator.translate(code, placement);
    if (translation == null) {
      return null;
    }
    writeStub(target);
    PlacedBlock placed = new PlacedBlock(target, next, translation);
    append(translation.code());
    byAddress.add(placed);
    codeOf(placed.object()).add(placed);
    byGuestPage.computeIfAbsent(target.pc / Mapping.PAGE_SIZE, _ -> new ArrayList<>()).add(placed);
    point(target, placed);
    for (Translation.Link link : translation.links()) {
      boolean checked =
          link.target() <= target.pc || (link.target() ^ target.pc) >>> UNCHECKED_REGION_BITS != 0;
      link(target(link.target()), new Jump(placed.address() + link.offset(), checked, placed));
    }
    return placed;
  }

  /**
   * Translates a target's first instructions, so that every way out of them leaves the cache.
   * Nothing leads there, and the next translation overwrites it.
   */
  public @Nullable PlacedBlock installSteps(
      Target target, GuestCode code, int most, Translator translator) {
    Translation.Placement placement = new Translation.Placement(next, target.stub(), target.number);
    Translation translation = translator.translateSteps(code, most, placement);
    if (translation == null) {
      return null;
    }
    write(next, translation.code());
    for (Translation.Link link : translation.links()) {
      Target following = target(link.target());
      writeStub(following);
      aim(next + link.offset(), following.stub());
    }
    return new PlacedBlock(target, next, translation);
  }

  /**
   * Lets indirect branches reach a target without leaving the cache. A landing is an entry of the
   * hash table that they search, in the form of code: see {@link Routines#landing}.
   */
  public void addLanding(Target target) {
    if (target.hasLanding) {
      return;
    }
    target.hasLanding = true;
    long landing = next;
    long bucket =
        (target.pc & (Layout.TABLE_ENTRIES - 1)) * Long.BYTES + Layout.TABLE - Layout.CODE;
    append(Routines.landing(assembler, style, landing, target.pc));
    aim(landing + Routines.LANDING_NEXT, memory.get(JAVA_LONG, bucket));
    memory.set(JAVA_LONG, bucket, landing);
    link(target, new Jump(next - Integer.BYTES, true, null));
  }

  /** Drops the translations of any code in a range, but for dormant ones. */
  public void invalidate(long start, long end) {
    long firstPage = (start - LONGEST_BLOCK) / Mapping.PAGE_SIZE;
    for (List<PlacedBlock> page :
        byGuestPage.subMap(firstPage, Math.ceilDiv(end, Mapping.PAGE_SIZE)).values()) {
      for (PlacedBlock placed : page) {
        Block block = placed.translation().block();
        if (placed.isLive()
            && block.pc() < end
            && block.endPc() > start
            && !dormantObjects.get(placed.object())) {
          point(placed.target(), null);
        }
      }
      page.removeIf(placed -> !placed.isLive());
    }
  }

  private void point(Target target, @Nullable PlacedBlock placed) {
    target.placed = placed;
    if (placed == null) {
      target.jumps.removeIf(jump -> jump.owner() != null && !jump.owner().isLive());
    }
    for (Jump jump : target.jumps) {
      aim(jump, target);
    }
  }

  private void link(Target target, Jump jump) {
    target.jumps.add(jump);
    aim(jump, target);
  }

  private void aim(Jump jump, Target target) {
    PlacedBlock placed = target.placed;
    boolean dormant = placed != null && dormantObjects.get(placed.object());
    if (placed != null
        && target.entranceOf != placed.object()
        && (dormant || jump.owner() == null || jump.owner().object() != placed.object())) {
      target.entranceOf = placed.object();
      codeOf(placed.object()).entrances.add(target);
    }
    if (placed == null || target.pauses > 0 || target.watched || dormant) {
      writeStub(target);
      aim(jump.at(), target.stub());
    } else if (jump.checked()) {
      aim(jump.at(), placed.address() + placed.translation().checkedEntry());
    } else {
      aim(jump.at(), placed.entry());
    }
  }

  /** A plain jump to the very next byte becomes a no-op, and turns back when it is aimed afresh. */
  private void aim(long displacementAt, long destination) {
    int displacement = Math.toIntExact(destination - (displacementAt + Integer.BYTES));
    long at = displacementAt - Layout.CODE;
    byte opcode = memory.get(JAVA_BYTE, at - 1);
    if (opcode == JUMP || opcode == NO_OP_OPCODE) {
      memory.set(JAVA_BYTE, at - 1, displacement == 0 ? NO_OP_OPCODE : JUMP);
      displacement = displacement == 0 ? NO_OP_REST : displacement;
    }
    memory.set(JAVA_INT_UNALIGNED, at, displacement);
  }

  private void writeStub(Target target) {
    if (!target.stubWritten) {
      target.stubWritten = true;
      write(target.stub(), Routines.stub(assembler, target.stub(), target.number, target.pc));
    }
  }

  private void append(byte[] code) {
    write(next, code);
    next += code.length;
  }

  private void write(long address, byte[] code) {
    MemorySegment.copy(code, 0, memory, JAVA_BYTE, address - Layout.CODE, code.length);
  }

  private static byte[] emptyTable() {
    long[] table = new long[Layout.TABLE_ENTRIES];
    Arrays.fill(table, Routines.NOT_FOUND);
    return MemorySegment.ofArray(table).toArray(JAVA_BYTE);
  }
}
