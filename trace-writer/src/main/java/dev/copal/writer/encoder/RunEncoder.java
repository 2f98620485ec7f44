package dev.copal.writer.encoder;

import dev.copal.trace.model.Block;
import dev.copal.trace.model.FunctionMap;
import dev.copal.trace.model.RawSegment;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.replay.Machine;
import dev.copal.trace.replay.SegmentSummarizer;
import dev.copal.trace.replay.Surprises;
import dev.copal.trace.replay.jit.RecipeRoutines;
import dev.copal.trace.store.ByteWriter;
import dev.copal.trace.store.SequenceCodec;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Takes the compiled code through the runs of a raw log, and sees to what that code leaves to Java.
 */
final class RunEncoder {
  /** The coded runs of a segment. */
  @SuppressWarnings("ArrayRecordComponent") // Only passed along.
  record Runs(Block[] blocks, byte[] choices, byte[] edges, Surprises.Packed values) {}

  /** The code returns after this much log, because no garbage can be collected while it runs. */
  private static final int PIECE_WORDS = 1 << 13;

  private static final int NOT_RUN = 0;

  final long[] slots = new long[Frame.SLOTS];
  final byte[] shadow = new byte[Machine.SHADOW_MASK + Long.BYTES];
  final CallMarks marks = new CallMarks(slots);
  private final PageCache pages = new PageCache(slots);
  private final EdgeTable edges = new EdgeTable(slots);
  private final BlockStates states;
  private final EncoderCompiler compiler;
  private final @Nullable FunctionMap functions;
  private final SegmentSummarizer<?> summarizer;
  private final MemorySegment entrance;

  /** By id: the blocks that it has met, and 1 + their places in {@link #inOrder}. */
  private CompiledBlock[] known = {};

  private int[] numbers = {};
  private final BitSet watched = new BitSet();
  private final List<CompiledBlock> inOrder = new ArrayList<>();

  /** The blocks that have run since the last {@link #flush}. */
  private final List<CompiledBlock> running = new ArrayList<>();

  private long[] takenEdges = new long[1 << 10];
  private int takenCount;
  private ByteWriter codedEdges = new ByteWriter();
  private byte[] choices = {};
  private long[] notes = {};

  /** Over all known blocks: the longest record, and the most words of notes for a word of log. */
  private int longestRecord;

  private int notesPerWord;

  RunEncoder(
      EncoderCompiler compiler, @Nullable FunctionMap functions, SegmentSummarizer<?> summarizer) {
    this.compiler = compiler;
    this.functions = functions;
    this.summarizer = summarizer;
    states = new BlockStates(compiler.entrances.exit);
    entrance = MemorySegment.ofAddress(compiler.entrances.entrance);
    slots[Frame.STATE_AT] = BlockStates.BIAS;
  }

  int runCount() {
    return (int) slots[Frame.CHOICE_AT];
  }

  int tick() {
    return (int) Math.min(slots[Frame.TICK_NOW], Integer.MAX_VALUE);
  }

  void skipTick() {
    slots[Frame.TICK_NOW]++;
  }

  /** Encodes the runs from where it has got to up to a position in the log. */
  void encodeUpTo(RawSegment raw, int end) {
    if (position() == end) {
      return;
    }
    Block first = meet(raw, raw.log[position()]).block();
    marks.start(first, watched.get(first.id()), tick());
    for (int start = position(); position() < end; ) {
      int before = position();
      int limit = Math.min(end, before + PIECE_WORDS);
      int lastId = lastId();
      // What lay between two stretches of runs has had its marks already.
      Block.Exit exit = before == start ? Block.Exit.NEXT : known[lastId].block().exit();
      slots[Frame.DEPARTURE] = compiler.entrances.departure(EncoderRoutines.Departure.of(exit));
      reserve(raw, limit);
      enter(raw.log, limit);
      readNotes();
      if (position() < limit) {
        addEdge(lastId(), meet(raw, raw.log[position()]));
      }
    }
    if (position() != end) {
      throw overwritten();
    }
    marks.stop(known[lastId()].block(), tick());
  }

  /** Reports all runs and accesses so far. */
  void flush() {
    pages.flush(summarizer);
    for (CompiledBlock block : running) {
      states.takeRuns(block, summarizer);
    }
    running.clear();
  }

  /** Ends a segment, and gets ready for the next. */
  Runs finish() {
    flush();
    Block[] blocks = new Block[inOrder.size()];
    for (int i = 0; i < blocks.length; i++) {
      blocks[i] = inOrder.get(i).block();
      numbers[blocks[i].id()] = NOT_RUN;
    }
    Runs runs =
        new Runs(
            blocks,
            Arrays.copyOf(choices, runCount()),
            codedEdges.toArray(),
            states.finish(inOrder, (int) (slots[Frame.SURPRISE_AT] / Long.BYTES)));
    for (int i = 0; i < takenCount; i++) {
      edges.forgetChoice(takenEdges[i]);
    }
    takenCount = 0;
    inOrder.clear();
    codedEdges = new ByteWriter(4 * blocks.length + 16);
    MemorySegment.ofArray(shadow).fill((byte) 0);
    slots[Frame.STATE_AT] = BlockStates.BIAS;
    slots[Frame.LOG_AT] = 0;
    slots[Frame.CHOICE_AT] = 0;
    slots[Frame.SURPRISE_AT] = 0;
    slots[Frame.TICK_NOW] = 0;
    return runs;
  }

  private int position() {
    return (int) (slots[Frame.LOG_AT] / Long.BYTES);
  }

  private int lastId() {
    return states.idAt((int) ((slots[Frame.STATE_AT] - BlockStates.BIAS) / Long.BYTES));
  }

  private CompiledBlock meet(RawSegment raw, long id) {
    if (id < 0 || id >= raw.blocksById.length || raw.blocksById[(int) id] == null) {
      throw overwritten();
    }
    if (known.length <= id) {
      known = Arrays.copyOf(known, raw.blocksById.length);
      numbers = Arrays.copyOf(numbers, known.length);
    }
    if (known[(int) id] == null) {
      Block block = raw.blocksById[(int) id];
      CompiledBlock compiled = compiler.compile(block);
      states.admit(compiled);
      known[block.id()] = compiled;
      watched.set(block.id(), functions != null && functions.isWatched(block));
      longestRecord = Math.max(longestRecord, block.logWords());
      // A run can note an edge and itself, and each access a page or itself in two notes.
      int noteWords = 2 * Frame.NOTE_WORDS * (1 + compiled.accesses());
      notesPerWord = Math.max(notesPerWord, Math.ceilDiv(noteWords, block.logWords()));
    }
    return known[(int) id];
  }

  private void addEdge(int fromId, CompiledBlock to) {
    int id = to.block().id();
    int flags = functions == null || fromId < 0 ? 0 : flags(functions, known[fromId].block(), to);
    edges.add(BlockStates.keyOf(fromId, id), to.code(), flags);
  }

  private int flags(FunctionMap map, Block from, CompiledBlock to) {
    int wanted = watched.get(to.block().id()) ? EdgeTable.WATCHED : 0;
    return switch (EncoderRoutines.Departure.of(from.exit())) {
      case UNMARKED -> 0;
      case RETURN -> wanted;
      case CALL -> wanted | EdgeTable.UNSEEN | (CallMarks.setsStack(from) ? EdgeTable.SWITCHES : 0);
      case JUMP ->
          switch (map.classify(from, to.block())) {
            case INSIDE -> 0;
            case TO_FUNCTION -> EdgeTable.MARKED | wanted | EdgeTable.UNSEEN;
            case UNKNOWN -> EdgeTable.MARKED_UNLESS_REPEATED;
          };
    };
  }

  /** Makes room for all that the runs which start before a position can add. */
  private void reserve(RawSegment raw, int limit) {
    int words = limit - position() + longestRecord;
    if (raw.log.length < limit + longestRecord) {
      raw.log = Arrays.copyOf(raw.log, raw.log.length + longestRecord);
    }
    if (choices.length < runCount() + words) {
      choices = Arrays.copyOf(choices, 2 * (runCount() + words));
    }
    states.surprises =
        withRoom(states.surprises, Frame.SURPRISE_AT, BlockStates.SURPRISE_WORDS * words);
    marks.words = withRoom(marks.words, Frame.MARK_AT, 2 * CallMarks.WORDS * words);
    slots[Frame.NOTE_AT] = 0;
    notes = withRoom(notes, Frame.NOTE_AT, Math.multiplyExact(notesPerWord, words));
  }

  private long[] withRoom(long[] array, int usedBytes, int more) {
    int needed = Math.addExact((int) (slots[usedBytes] / Long.BYTES), more);
    return array.length >= needed ? array : Arrays.copyOf(array, needed + needed / 2);
  }

  private void readNotes() {
    long[] all = notes;
    for (int at = 0, end = (int) (slots[Frame.NOTE_AT] / Long.BYTES);
        at < end;
        at += Frame.NOTE_WORDS) {
      long subject = all[at + 1];
      switch ((byte) all[at]) {
        case Frame.NEW_EDGE -> took(subject);
        case Frame.FIRST_RUN -> running.add(known[BlockStates.sourceOf(subject)]);
        case Frame.NEW_PAGE -> pages.added(subject);
        default -> {
          PageCache.report(all[at], subject, all[at + 2], summarizer);
          at += Frame.NOTE_WORDS;
        }
      }
    }
    if (pages.isFull()) {
      pages.flush(summarizer);
    }
  }

  /** Codes an edge that was taken with a choice of 0. */
  private void took(long key) {
    if (takenCount == takenEdges.length) {
      takenEdges = Arrays.copyOf(takenEdges, 2 * takenCount);
    }
    takenEdges[takenCount++] = key;
    int id = (int) key;
    if (numbers[id] == NOT_RUN) {
      inOrder.add(known[id]);
      numbers[id] = inOrder.size();
      SequenceCodec.writeEdgeToNew(codedEdges, id, Math.max(0, BlockStates.sourceOf(key)));
    } else {
      SequenceCodec.writeEdgeToKnown(codedEdges, inOrder.size() - numbers[id]);
    }
  }

  private void enter(long[] log, int limit) {
    slots[Frame.LOG_END] = (long) limit * Long.BYTES;
    try {
      Downcall.ENTER.invokeExact(
          entrance,
          MemorySegment.ofArray(slots),
          MemorySegment.ofArray(states.words),
          MemorySegment.ofArray(pages.words),
          MemorySegment.ofArray(shadow),
          MemorySegment.ofArray(edges.words),
          MemorySegment.ofArray(log),
          MemorySegment.ofArray(choices),
          MemorySegment.ofArray(states.surprises),
          MemorySegment.ofArray(marks.words),
          MemorySegment.ofArray(notes));
    } catch (Throwable impossible) {
      throw new AssertionError(impossible);
    } finally {
      Reference.reachabilityFence(compiler);
    }
  }

  private static TraceException overwritten() {
    return new TraceException("the log is garbled: the program may have written over it");
  }

  /** Linked when it is first used. */
  private static final class Downcall {
    static final MethodHandle ENTER = RecipeRoutines.caller(Frame.ARRAYS);
  }
}
