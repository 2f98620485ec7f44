package dev.copal.trace.store;

import dev.copal.base.MemoryBudget;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Extent;
import dev.copal.trace.model.SegmentInfo;
import dev.copal.trace.model.Timed;
import dev.copal.trace.model.Timeline;
import dev.copal.trace.model.TraceException;
import dev.copal.trace.store.arrow.ArrowStream;
import dev.copal.trace.store.arrow.Batch;
import dev.copal.trace.store.arrow.Column;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A trace on disk, open for reading. It needs no closing, and is thread-safe. */
public final class Trace {
  public static final String SEGMENTS = "segments";
  static final String PARTS = "parts";

  /** Where derived tables go. They can be deleted at any time. */
  public static final String INDEX = "index";

  /** All that belongs to a trace in its directory, with what marks it as one last. */
  public static final List<String> ENTRIES =
      List.of(
          INDEX,
          AddedDebugFiles.DIRECTORY,
          SEGMENTS,
          PARTS,
          Piece.CHUNKS,
          Piece.FILE,
          Journal.FILE,
          Contents.FILE,
          Opening.FILE,
          KeptSource.FILE,
          KeptSource.UNFINISHED,
          Manifest.SPARE,
          Manifest.FILE);

  private final Path directory;
  private final Manifest manifest;
  private final List<Batch> journal = new ArrayList<>();

  /** Each directory that has a journal, by the number of its first segment. */
  private final TreeMap<Integer, Path> parts = new TreeMap<>();

  private final List<SegmentInfo> segments = new ArrayList<>();
  private final MemoryBudget budget = new MemoryBudget();
  private final LongAdder segmentsRead = new LongAdder();
  private @Nullable AddedDebugFiles addedDebugFiles;
  private @Nullable BlockTable blocks;
  private @Nullable Contents contents;
  private @Nullable List<Timed> history;
  private @Nullable Opening opening;

  private Trace(Path directory, Manifest manifest) {
    this.directory = directory;
    this.manifest = manifest;
    Path lastJournal = manifest.hasParts() ? addKeptParts() : addPart(directory);
    HeapLimit.forRecords().admit(journal, Journal.THREADS);
    for (Batch row : journal) {
      SegmentInfo info = row.decode(() -> Journal.info(segments.size(), row, isLight()));
      if (!segments.isEmpty() && info.startTime() != endTime()) {
        throw TraceException.damaged(
            journalFile(info.number() - 1),
            "segment " + info.number() + " is missing or misplaced");
      }
      segments.add(info);
    }
    expect(journal.size(), manifest.segments(), lastJournal);
  }

  public static Trace open(Path directory) {
    return new Trace(directory, Manifest.read(directory));
  }

  /** Whether it has only what is needed to run the program again, and not every effect. */
  public boolean isLight() {
    return manifest.setup().light();
  }

  /** Refuses a light recording, by saying how to make a full one of it. */
  public void requireEffects() {
    if (isLight()) {
      throw new TraceException(
          ("%s is a light recording, which has no instructions or memory to look at: 'copal expand"
               + " %1$s -o OUT --last 100M' makes a trace of its end, and without --last of all of"
               + " it")
              .formatted(directory));
    }
  }

  /** The numbers of the segments with which its parts start. */
  public NavigableSet<Integer> partStarts() {
    return Collections.unmodifiableNavigableSet(parts.navigableKeySet());
  }

  /** The trace as if the parts before the one that holds a segment had been dropped. */
  public Trace fromPartOf(int segment) {
    int skipped = parts.headMap(segment, true).size() - 1;
    if (skipped == 0) {
      return this;
    }
    Extent extent = manifest.extent();
    return new Trace(
        directory,
        new Manifest(
            manifest.formatVersion(),
            manifest.setup(),
            Manifest.STILL_OPEN,
            Manifest.STILL_OPEN,
            manifest.cutShort(),
            extent.fromPart(extent.firstPart() + skipped)));
  }

  /** What every cache of this trace, and of all that is worked out from it, has to share. */
  public MemoryBudget budget() {
    return budget;
  }

  public Path directory() {
    return directory;
  }

  public Manifest manifest() {
    return manifest;
  }

  public List<SegmentInfo> segments() {
    return Collections.unmodifiableList(segments);
  }

  public long startTime() {
    return segments.isEmpty() ? 0 : segments.getFirst().startTime();
  }

  /**
   * The first time at which threads have a state: 1, after the first exec, unless it starts late.
   */
  public long firstTime() {
    return Math.max(1, startTime());
  }

  /** The time after the last tick. */
  public long endTime() {
    return segments.isEmpty() ? 0 : segments.getLast().endTime();
  }

  /** Whether it begins with an {@link Opening}, and not with the program's start. */
  public boolean startsLate() {
    return startTime() != 0;
  }

  /** Empty unless it {@link #startsLate}. */
  public synchronized Opening opening() {
    if (opening == null) {
      opening = startsLate() ? readOpening() : Opening.NONE;
    }
    return opening;
  }

  public long instructions() {
    return segments.stream().mapToLong(SegmentInfo::instructions).sum();
  }

  /** The number of the segment that holds a tick: the first or last one for a time outside. */
  public int segmentAt(long time) {
    int low = 0;
    int high = segments.size() - 1;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (segments.get(middle).endTime() <= time) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /** Reads a segment and decodes its timeline. Nothing is cached. */
  public Segment segment(int number) {
    requireEffects();
    return fullSegment(number);
  }

  /** Likewise for a full segment of a light recording, for a reader that needs no other. */
  public Segment fullSegment(int number) {
    segmentsRead.increment();
    return Segment.read(batchOf(number), segments.get(number), blocks()::get);
  }

  /** Likewise for one segment. Some of a light recording's may be full ones. */
  public boolean isLight(int segment) {
    return isLight() && LightSegment.isIn(batchOf(segment));
  }

  /** Null if the segment is a full one. */
  public @Nullable LightSegment lightSegment(int number) {
    Batch batch = batchOf(number);
    return LightSegment.isIn(batch) ? LightSegment.read(batch, segments.get(number)) : null;
  }

  /** A full segment as another trace can take it, if that leaves its blocks' ids free. */
  public EncodedSegment copyOf(int number) {
    Batch batch = batchOf(number);
    SegmentInfo info = segments.get(number);
    Timeline timeline = Segment.read(batch, info, blocks()::get).timeline();
    byte[] file;
    try {
      file = Files.readAllBytes(batch.file());
    } catch (IOException e) {
      throw TraceException.unreadable(batch.file(), e);
    }
    return new EncodedSegment(
        Arrays.copyOfRange(file, Segment.SCHEMA.length, file.length),
        timeline.ticks(),
        timeline.instructions(),
        info.threads(),
        timeline.blocks,
        journal.get(number).bytes(Journal.HISTORY),
        journal.get(number).bytes(Journal.SYSCALLS),
        null,
        false);
  }

  /** All that the journal lists of a segment, in order of time. */
  public List<Timed> changesIn(int segment) {
    List<Timed> found = new ArrayList<>();
    unpack(segments.get(segment), Journal.HISTORY, found);
    found.addAll(listed(segment, Change.class));
    found.sort(Comparator.comparingLong(Timed::time));
    return found;
  }

  /** Gives another trace of the same run the sources and the debug files that were added here. */
  public void copyAdditionsTo(Path other) throws IOException {
    for (String entry : List.of(KeptSource.FILE, AddedDebugFiles.DIRECTORY)) {
      if (Files.exists(directory.resolve(entry))) {
        try (Stream<Path> files = Files.walk(directory.resolve(entry))) {
          for (Path file : files.toList()) {
            Disk.refuseLink(file);
            Files.copy(file, other.resolve(directory.relativize(file)));
          }
        }
      }
    }
  }

  private Batch batchOf(int segment) {
    Map.Entry<Integer, Path> part = parts.floorEntry(segment);
    Path file = segmentFile(part.getValue(), segment - part.getKey());
    Batch batch = Disk.onlyBatch(file);
    if (batch.checksum() != segments.get(segment).checksum()) {
      throw TraceException.damaged(file, "it is not the segment that the journal lists");
    }
    return batch;
  }

  /** How often {@link #segment} was called: the measure of whether queries prune. */
  public long segmentsRead() {
    return segmentsRead.sum();
  }

  public synchronized AddedDebugFiles addedDebugFiles() {
    if (addedDebugFiles == null) {
      addedDebugFiles = new AddedDebugFiles(directory);
    }
    return addedDebugFiles;
  }

  public synchronized BlockTable blocks() {
    if (blocks == null) {
      HeapLimit.forBytes().admit(journal, Journal.DIRECTORY, Journal.BLOCKS);
      blocks = new BlockTable(journal);
    }
    return blocks;
  }

  public synchronized Contents contents() {
    if (contents == null) {
      contents = readContents();
    }
    return contents;
  }

  /** Processes, threads, signals, mappings and warnings, in order: see {@link Change}. */
  public synchronized List<Timed> history() {
    if (history == null) {
      HeapLimit.forRecords().admit(journal, Journal.HISTORY);
      List<Timed> all = new ArrayList<>(opening().state());
      all.removeIf(
          timed ->
              timed.change() instanceof Change.SyscallEdge
                  || timed.change() instanceof Change.Note);
      for (SegmentInfo segment : segments) {
        unpack(segment, Journal.HISTORY, all);
      }
      history = List.copyOf(all);
    }
    return history;
  }

  /** The {@link Change.SyscallEdge}s of one segment, in order. They come from the journal. */
  public List<Timed> syscalls(int segment) {
    return listed(segment, Change.SyscallEdge.class);
  }

  /** Likewise its {@link Change.SwitchedOut}s. */
  public List<Timed> switches(int segment) {
    return listed(segment, Change.SwitchedOut.class);
  }

  /**
   * Likewise its {@link Change.Note}s. The last may have the time after the segment's last tick.
   */
  public List<Timed> notes(int segment) {
    return listed(segment, Change.Note.class);
  }

  private List<Timed> listed(int segment, Class<? extends Change> kind) {
    HeapLimit.forRecords().admit(List.of(journal.get(segment)), Journal.SYSCALLS);
    List<Timed> found = new ArrayList<>();
    unpack(segments.get(segment), Journal.SYSCALLS, found);
    found.removeIf(timed -> !kind.isInstance(timed.change()));
    return found;
  }

  public static Path segmentFile(Path part, int number) {
    return part.resolve(SEGMENTS).resolve(numbered(number) + ".arrows");
  }

  public static Path partDirectory(Path directory, int number) {
    return directory.resolve(PARTS).resolve(numbered(number));
  }

  static String numbered(long number) {
    return String.format(Locale.ROOT, "%08d", number);
  }

  /**
   * The last part of a trace that was never closed may have got no further than its directory.
   * Returns the last journal.
   */
  private Path addKeptParts() {
    Disk.refuseLink(directory.resolve(PARTS));
    Disk.refuseLink(directory.resolve(Piece.CHUNKS));
    for (int number = manifest.extent().firstPart(); ; number++) {
      Path part = partDirectory(directory, number);
      Disk.refuseLink(part);
      Path added = addPart(part);
      Path next = partDirectory(directory, number + 1);
      boolean wanting = journal.size() < manifest.segments();
      if (!Files.exists(wanting ? next : next.resolve(Journal.FILE))) {
        return added;
      }
    }
  }

  /** Returns its journal. */
  private Path addPart(Path part) {
    Disk.refuseLink(part.resolve(SEGMENTS));
    Path file = part.resolve(Journal.FILE);
    List<Batch> rows = batches(file);
    if (rows.isEmpty() && journal.size() < manifest.segments()) {
      throw cutShort(file);
    } else if (parts.isEmpty() || !rows.isEmpty()) {
      parts.put(journal.size(), part);
      journal.addAll(rows);
    }
    return file;
  }

  private Opening readOpening() {
    Path file = parts.firstEntry().getValue().resolve(Opening.FILE);
    HeapLimit.forRecords().admitWhole(List.of(Disk.onlyBatch(file)));
    return Opening.read(file, startTime());
  }

  private Contents readContents() {
    Path file = directory.resolve(Contents.FILE);
    List<Batch> batches = batches(file);
    if (manifest.chunks() == Manifest.STILL_OPEN
        && batches.size() < storedWith(parts.lastKey()).chunks()) {
      throw cutShort(file);
    }
    List<Piece> pieces = new ArrayList<>();
    int count = batches.size();
    if (manifest.hasParts() || storedWith(parts.lastKey()).pieces() > 0) {
      Disk.refuseLink(directory.resolve(Piece.CHUNKS));
      HeapLimit limit = HeapLimit.forRecords();
      for (int first : parts.keySet()) {
        List<Piece> listed = piecesOf(first, limit);
        count += listed.size();
        listed.stream().filter(piece -> first == 0 || !piece.ofOpening()).forEach(pieces::add);
      }
    }
    expect(count, manifest.chunks(), file);
    return new Contents(batches, pieces, directory, budget);
  }

  /** A part is known by the number of its first segment. */
  private List<Piece> piecesOf(int part, HeapLimit limit) {
    Path file = parts.floorEntry(part).getValue().resolve(Piece.FILE);
    List<Batch> batches = batches(file);
    limit.admitWhole(batches);
    List<Piece> listed = batches.stream().flatMap(batch -> Piece.unpack(batch).stream()).toList();
    if (listed.size() < storedWith(part).pieces()) {
      throw cutShort(file);
    }
    return listed;
  }

  /** What the last segment of a part relies on. */
  private Stored storedWith(int part) {
    int end = Objects.requireNonNullElse(parts.higherKey(part), journal.size());
    return end == 0 ? new Stored(0, 0) : Journal.stored(journal.get(end - 1));
  }

  private void unpack(SegmentInfo segment, Column column, List<Timed> into) {
    try {
      byte[] packed = journal.get(segment.number()).bytes(column);
      EventCodec.unpackFromJournal(packed, segment.startTime(), into);
    } catch (RuntimeException e) {
      throw TraceException.damaged(journalFile(segment.number()), e);
    }
  }

  private Path journalFile(int segment) {
    return parts.floorEntry(segment).getValue().resolve(Journal.FILE);
  }

  /** Only a recording that was never closed may end in the middle of a batch. */
  private List<Batch> batches(Path file) {
    ArrowStream stream = ArrowStream.read(file);
    if (manifest.segments() != Manifest.STILL_OPEN && !stream.whole()) {
      throw cutShort(file);
    }
    return stream.batches();
  }

  private static void expect(int count, int expected, Path file) {
    if (expected != Manifest.STILL_OPEN && count != expected) {
      throw cutShort(file);
    }
  }

  private static TraceException cutShort(Path file) {
    return TraceException.damaged(file, "it is cut short");
  }
}
