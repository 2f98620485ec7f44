package dev.copal.diagnosis.check;

import dev.copal.diagnosis.findings.Deed;
import dev.copal.diagnosis.findings.Finding;
import dev.copal.diagnosis.findings.FindingKind;
import dev.copal.diagnosis.findings.Subject;
import dev.copal.diagnosis.findings.Witness;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.diagnosis.scene.Witnesses;
import dev.copal.diagnosis.shadow.Birth;
import dev.copal.diagnosis.shadow.VariableTable;
import dev.copal.diagnosis.threads.LockOrder;
import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.Tick;
import dev.copal.index.lookup.memory.Memory;
import dev.copal.program.Program;
import dev.copal.program.calls.StackFrame;
import dev.copal.program.heap.Allocation;
import dev.copal.program.io.DescriptorLife;
import dev.copal.program.names.CodeKind;
import dev.copal.program.names.OwnCode;
import dev.copal.program.names.SourcePlace;
import dev.copal.program.origin.Input;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import dev.copal.symbols.values.FunctionFrame;
import dev.copal.trace.model.GuestThread;
import dev.copal.trace.model.Register;
import dev.copal.x86.InstructionKind;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Tells sightings as findings. It drops those that the rest of the trace does not bear out. */
final class Stories {
  private static final Pattern ALLOCATOR_SOURCE =
      Pattern.compile("/(jemalloc|tcmalloc|gperftools|mimalloc)[^/]*/|/src/malloc/");
  private static final int MOST_SUMS = 20;
  private static final int MOST_WRITES = 10_000;

  private final Program program;
  private final Scene scene;
  private final Witnesses witnesses;

  Stories(Program program) {
    this.program = program;
    scene = new Scene(program);
    witnesses = new Witnesses(program);
  }

  Optional<Finding> tell(Sighting sighting, long count) {
    Finding finding =
        switch (sighting.detail()) {
          case Sighting.OfBlock block -> ofBlock(sighting, block);
          case Sighting.OfVariable(Subject variable, boolean doubtful) -> {
            Witness error = access(sighting, variable);
            boolean named =
                String.valueOf(error.expression())
                    .startsWith(String.valueOf(variable.name()).replaceFirst(".*::", "") + "[");
            yield doubtful && !named
                ? null
                : new Finding(sighting.kind(), variable, 1, error, null, List.of());
          }
          case Sighting.OfDeadFrame frame -> ofDeadFrame(sighting, frame);
          case Sighting.OfUnset unset -> ofUnset(sighting, unset);
          case Sighting.OfRace race -> ofRace(sighting, race);
          case Sighting.OfLockOrder(List<LockOrder.Edge> cycle) -> ofLockOrder(sighting, cycle);
          case Sighting.OfDescriptor descriptor -> ofDescriptor(sighting, descriptor);
          case Sighting.OfNothing _ -> {
            Subject subject = witnesses.subjectAt(sighting.time(), sighting.address());
            yield new Finding(
                sighting.kind(), subject, 1, access(sighting, subject), null, List.of());
          }
        };
    return Optional.ofNullable(finding).map(found -> found.counted(count));
  }

  private Witness access(Sighting sighting, Subject subject) {
    return witnesses.accessing(
        sighting.deed(), sighting.time(), sighting.address(), sighting.bytes(), subject);
  }

  private @Nullable Finding ofBlock(Sighting sighting, Sighting.OfBlock block) {
    var subject =
        new Subject(
            Subject.Sort.BLOCK,
            null,
            block.start(),
            block.size(),
            sighting.address() - block.start());
    Witness error = access(sighting, subject);
    if (!block.byTag()
        && !error.stack().isEmpty()
        && ALLOCATOR_SOURCE.matcher(String.valueOf(error.stack().getFirst().file())).find()) {
      return null;
    }
    Witness made = witnesses.at(Deed.ALLOCATES, block.time());
    Witness freed =
        block.freeTime() > sighting.time()
            ? null
            : witnesses.at(block.inArena() ? Deed.RESETS_ARENA : Deed.FREES, block.freeTime());
    if (block.inArena()) {
      made = callerOf(made);
      freed = freed == null ? null : callerOf(freed);
    } else {
      int space = scene.tick(sighting.time()).thread().space();
      Allocation known = scene.heap.at(space, block.start(), block.time() + 1);
      if (known != null && known.time() == block.time()) {
        made = Witnesses.charged(made, known.caller());
        freed =
            freed == null || known.freeTime() == Recording.NEVER
                ? freed
                : Witnesses.charged(freed, known.freeCaller());
      }
    }
    return freed == null
        ? new Finding(sighting.kind(), subject, 1, error, made, List.of())
        : new Finding(sighting.kind(), subject, 1, error, freed, List.of(made));
  }

  /** An arena's functions are the program's own, but their callers are what matters. */
  private static Witness callerOf(Witness inArena) {
    List<SourcePlace> callers = inArena.stack().stream().skip(1).toList();
    return callers.isEmpty()
        ? inArena
        : inArena
            .at(callers.get(OwnCode.depthIn(callers)))
            .through(inArena.stack().getFirst().function());
  }

  private @Nullable Finding ofDeadFrame(Sighting sighting, Sighting.OfDeadFrame frame) {
    Tick use = scene.tick(sighting.time());
    Tick taken =
        addressTaken(
            Scene.registerPlace(use.thread(), frame.pointer()),
            sighting.time(),
            frame.returnSlot());
    if (taken == null) {
      Subject.Sort sort = witnesses.subjectAt(use.time(), sighting.address()).sort();
      return sort != Subject.Sort.STACK && sort != Subject.Sort.LOCAL
          ? null
          : new Finding(
              sighting.kind(),
              frame.variable(),
              1,
              access(sighting, frame.variable()),
              null,
              List.of());
    }
    Subject named = witnesses.subjectAt(taken.time(), sighting.address());
    Subject variable =
        frame.variable().name() == null && named.sort() == Subject.Sort.LOCAL
            ? named
            : frame.variable();
    List<Witness> returned =
        scene
            .recording
            .memory()
            .reads(use.thread().space(), frame.returnSlot(), Long.BYTES, taken.time(), use.time())
            .filter(read -> read.tick().facts().is(InstructionKind.RETURN))
            .limit(1)
            .map(read -> witnesses.at(Deed.RETURNS, read.time()))
            .toList();
    return new Finding(
        sighting.kind(),
        variable,
        1,
        access(sighting, variable),
        witnesses.at(Deed.TAKES_ADDRESS, taken.time()),
        returned);
  }

  /**
   * Follows a pointer back, through copies and sums, to where it was made from the stack pointer or
   * the frame pointer.
   */
  private @Nullable Tick addressTaken(Place pointer, long time, long returnSlot) {
    Place place = pointer;
    long before = time;
    for (int sums = 0; sums < MOST_SUMS; sums++) {
      List<OriginStep> steps = scene.origins.of(place, before, MOST_WRITES);
      OriginStep made =
          steps.stream()
              .filter(step -> isStackPointer(step.from()) || step.kind().isSource())
              .findFirst()
              .orElse(null);
      if (made == null || isStackPointer(made.from())) {
        return made == null ? null : made.tick();
      }
      Input near =
          made.kind() != OriginStep.Kind.COMPUTED
              ? null
              : scene.origins.inputsOf(made.tick()).stream()
                  .filter(input -> Math.abs(input.value() - returnSlot) < VariableTable.DEEPEST)
                  .reduce((_, last) -> last)
                  .orElse(null);
      if (near == null
          || isStackPointer(near.place())
          || ("rbp".equals(near.name()) && near.value() == returnSlot - Long.BYTES)) {
        return near == null ? null : made.tick();
      }
      place = near.place();
      before = made.time();
    }
    return null;
  }

  private static boolean isStackPointer(@Nullable Place place) {
    return place instanceof Place.InRegister part && part.register().slot() == Register.RSP;
  }

  private @Nullable Finding ofUnset(Sighting sighting, Sighting.OfUnset unset) {
    Birth birth = unset.birth();
    Tick read = scene.tick(birth.time());
    Subject subject = witnesses.subjectAt(birth.time(), birth.address());
    Witness made = null;
    if (subject.sort() == Subject.Sort.BLOCK) {
      made = witnesses.allocationOf(birth.time(), birth.address());
    } else {
      StackFrame frame = scene.addresses.stacks().frameHolding(birth.address(), read);
      // The runtime's own padding is not the program's to set.
      if (frame != null && frame.place().kind() != CodeKind.PROGRAM) {
        return null;
      }
      made = frame == null || Scene.entryTime(frame) < 0 ? null : declaration(frame, subject, read);
    }
    Witness first =
        witnesses.accessing(Deed.READS_UNSET, birth.time(), birth.address(), 0, subject);
    Witness error = witnesses.at(sighting.deed(), sighting.time()).naming(first.expression(), 0);
    error = unset.call() != null && error.callee() == null ? error.through(unset.call()) : error;
    return new Finding(
        sighting.kind(),
        subject,
        1,
        error,
        made,
        first.place().equals(error.place()) ? List.of() : List.of(first));
  }

  /** The entry of a variable's function, at the variable's line if that is known. */
  private Witness declaration(StackFrame frame, Subject variable, Tick read) {
    Witness entry = witnesses.at(Deed.DECLARES, Scene.entryTime(frame));
    List<StackFrame> stack = scene.stack(read);
    for (StackFrame each : stack) {
      FunctionFrame variables =
          variable.name() == null || !Objects.equals(each.activation(), frame.activation())
              ? null
              : program.values().frame(each, read.thread(), read.time());
      int line = variables == null ? 0 : variables.lineOf(String.valueOf(variable.name()));
      if (line > 0) {
        SourcePlace place = each.place();
        return entry.at(
            new SourcePlace(place.module(), place.function(), place.file(), line, place.kind()));
      }
    }
    return entry;
  }

  private Finding ofRace(Sighting sighting, Sighting.OfRace race) {
    Subject subject = witnesses.subjectAt(sighting.time(), sighting.address());
    // The search may have kept one time for a thread's accesses to several bytes of a word.
    Memory memory = scene.recording.memory();
    GuestThread thread = scene.tick(race.otherTime()).thread();
    long bytes = Math.min(sighting.bytes(), Long.BYTES);
    long time =
        (race.otherWrites()
                ? memory.writes(
                    thread.space(), sighting.address(), bytes, race.otherTime(), sighting.time())
                : memory.reads(
                    thread.space(), sighting.address(), bytes, race.otherTime(), sighting.time()))
            .filter(access -> access.tick().thread().equals(thread))
            .mapToLong(access -> access.time())
            .findFirst()
            .orElse(race.otherTime());
    Witness other =
        witnesses.accessing(
            race.otherWrites() ? Deed.WRITES : Deed.READS, time, sighting.address(), 0, subject);
    Witness allocation =
        subject.sort() == Subject.Sort.BLOCK
            ? witnesses.allocationOf(sighting.time(), sighting.address())
            : null;
    return new Finding(
        sighting.kind(),
        subject,
        1,
        access(sighting, subject).about(null, locks(race.locks(), sighting.time())),
        other.about(null, locks(race.otherLocks(), race.otherTime())),
        allocation == null ? List.of() : List.of(allocation));
  }

  private @Nullable List<Subject> locks(@Nullable List<Long> addresses, long time) {
    return addresses == null
        ? null
        : addresses.stream().map(address -> witnesses.subjectAt(time, address)).toList();
  }

  private Finding ofLockOrder(Sighting sighting, List<LockOrder.Edge> cycle) {
    List<Witness> takes =
        cycle.stream()
            .map(
                edge ->
                    witnesses
                        .at(Deed.LOCKS_OUT_OF_ORDER, edge.taken().time())
                        .about(
                            witnesses.subjectAt(edge.taken().time(), edge.taken().address()),
                            List.of(
                                witnesses.subjectAt(edge.taken().time(), edge.held().address()))))
            .toList();
    return new Finding(
        sighting.kind(),
        witnesses.subjectAt(sighting.time(), sighting.address()),
        1,
        takes.getFirst(),
        takes.get(1),
        takes.subList(2, takes.size()));
  }

  private Finding ofDescriptor(Sighting sighting, Sighting.OfDescriptor descriptor) {
    SystemCall close = scene.recording.systemCalls().at(descriptor.closeTime());
    DescriptorLife life =
        close == null ? null : program.descriptors().usedBy(close, (int) sighting.address());
    var subject =
        new Subject(
            Subject.Sort.DESCRIPTOR, life == null ? null : life.path(), sighting.address(), 0, 0);
    List<Witness> opens =
        LongStream.of(descriptor.reopenTime(), descriptor.openTime())
            .filter(time -> time >= 0)
            .mapToObj(time -> witnesses.at(Deed.OPENS, time))
            .toList();
    Witness error = witnesses.at(sighting.deed(), sighting.time());
    return new Finding(
        sighting.kind(),
        subject,
        1,
        error.callee() == null ? error.through(descriptor.call()) : error,
        witnesses.at(Deed.CLOSES, descriptor.closeTime()),
        opens);
  }

  /**
   * One finding for each line that allocated lost blocks. Its bytes are those of them all, with
   * what they hold.
   */
  List<Finding> tell(List<LeakSearch.Leak> leaks) {
    Map<Object, List<LeakSearch.Leak>> byCaller = new LinkedHashMap<>();
    for (LeakSearch.Leak leak : leaks) {
      Allocation known = scene.heap.at(leak.thread().space(), leak.start(), leak.time() + 1);
      byCaller
          .computeIfAbsent(
              known != null && known.time() == leak.time() ? known.caller() : leak.size(),
              _ -> new ArrayList<>())
          .add(leak);
    }
    List<Finding> findings = new ArrayList<>();
    byCaller.entrySet().stream()
        .limit(Sightings.MOST_PLACES)
        .forEach(
            group -> {
              LeakSearch.Leak first = group.getValue().getFirst();
              Witness made = witnesses.at(Deed.LOSES, first.time());
              made =
                  group.getKey() instanceof SourcePlace caller
                      ? Witnesses.charged(made, caller)
                      : made;
              long bytes =
                  group.getValue().stream().mapToLong(leak -> leak.size() + leak.heldBytes()).sum();
              if (made.stack().stream()
                  .anyMatch(
                      place ->
                          place.kind() == CodeKind.PROGRAM && !"_start".equals(place.function()))) {
                findings.add(
                    new Finding(
                        FindingKind.LEAK,
                        new Subject(Subject.Sort.BLOCK, null, first.start(), first.size(), 0),
                        group.getValue().size(),
                        made.naming(null, bytes),
                        null,
                        List.of()));
              }
            });
    return findings;
  }
}
