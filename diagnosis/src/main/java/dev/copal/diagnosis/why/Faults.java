package dev.copal.diagnosis.why;

import dev.copal.diagnosis.findings.Action;
import dev.copal.diagnosis.findings.Fault;
import dev.copal.diagnosis.findings.Moment;
import dev.copal.diagnosis.findings.Role;
import dev.copal.diagnosis.scene.Scene;
import dev.copal.index.lookup.Tick;
import dev.copal.program.addresses.Addresses;
import dev.copal.program.heap.Allocation;
import dev.copal.program.origin.Attempt;
import dev.copal.program.origin.Input;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Register;
import dev.copal.x86.Disassembler;
import dev.copal.x86.InstructionFacts;
import dev.copal.x86.InstructionKind;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Explains a signal that an instruction raised. */
final class Faults {

  /** The code of a fault with no address: a general protection fault. */
  private static final int SI_KERNEL = 0x80;

  private static final int FPE_INTDIV = 1;
  private static final int ADDRESS_BITS = 48;

  private final Inquiry inquiry;
  private final Scene scene;
  private final Change.Signal signal;
  private final BadValue values;

  Faults(Inquiry inquiry, Change.Signal signal) {
    this.inquiry = inquiry;
    this.signal = signal;
    scene = inquiry.scene;
    values = new BadValue(inquiry);
  }

  void explain() {
    long pc = inquiry.failure.pc();
    Attempt attempt = scene.origins.attemptAt(inquiry.thread(), pc, inquiry.time());
    if (signal.name().equals("SIGTRAP")) {
      trapped(Fault.Plain.BREAKPOINT);
    } else if (attempt == null
        || (signal.name().equals("SIGSEGV") && signal.address() == pc && !isWritten(attempt, pc))) {
      arrivedNowhere(pc);
    } else if (signal.name().equals("SIGFPE")) {
      arithmetic(attempt);
    } else if (signal.name().equals("SIGILL") && facts().is(InstructionKind.TRAP)) {
      trapped(Fault.Plain.TRAP);
    } else if (signal.name().equals("SIGILL")) {
      headline(new Fault.Unsupported(attempt.text()));
    } else {
      accessed(attempt);
    }
  }

  private static boolean isWritten(Attempt attempt, long pc) {
    return attempt.reaches().stream()
        .anyMatch(reach -> reach.writes() && reach.address() == pc && !Addresses.isNull(pc));
  }

  private void trapped(Fault what) {
    headline(what);
    inquiry.blameThisLine(Action.Plain.RUNS_TRAP);
    new LastTest(inquiry).show();
  }

  private void arithmetic(Attempt attempt) {
    if (signal.code() != FPE_INTDIV || !facts().is(InstructionKind.DIVIDE)) {
      headline(new Fault.FloatingPoint(attempt.text()));
      return;
    }
    Place divisor = attempt.operands().getFirst();
    boolean zero = scene.value(divisor, inquiry.time()) == 0;
    headline(zero ? Fault.Plain.DIVISION_BY_ZERO : Fault.Plain.DIVISION_OVERFLOW);
    inquiry.blame(values.follow(Role.DIVISOR, divisor, inquiry.time(), BadValue.Use.NUMBER));
  }

  private void arrivedNowhere(long pc) {
    Place rip = new Place.InRegister(inquiry.thread().tid(), Place.RIP, 0, Long.BYTES);
    List<OriginStep> steps = scene.origins.of(rip, inquiry.time(), 1);
    OriginStep jump = steps.isEmpty() ? null : steps.getFirst();
    if (jump == null || jump.from() == null) {
      headline(new Fault.NoCode(pc));
    } else {
      inquiry.failure = jump.tick();
      jumped(jump.tick().facts(), jump.from(), jump.tick());
    }
  }

  private void jumped(InstructionFacts instruction, Place target, Tick jump) {
    long value = scene.value(target, jump.time());
    if (instruction.is(InstructionKind.RETURN) && target instanceof Place.InMemory slot) {
      headline(new Fault.BadReturn(value));
      new SmashedStack(inquiry).returnAddress(slot, jump);
      return;
    }
    headline(new Fault.BadCall(value));
    Moment stale = target instanceof Place.InMemory ? badTable(jump) : null;
    inquiry.blame(stale);
    inquiry.blame(values.follow(Role.FUNCTION_POINTER, target, jump.time(), BadValue.Use.POINTER));
    new BlockLives(scene).describe(inquiry, value, jump);
  }

  /** A virtual call on a freed object takes its table from what the allocator left there. */
  private @Nullable Moment badTable(Tick jump) {
    for (Input input : scene.inputs(jump)) {
      Misuse.Found found =
          input.forAddress()
              ? new Misuse(scene).along(Trail.of(scene, input.place(), jump.time()), false)
              : null;
      if (found != null) {
        return values.follow(Role.TABLE_ADDRESS, input.place(), jump.time(), BadValue.Use.POINTER);
      }
    }
    return null;
  }

  private void accessed(Attempt attempt) {
    Attempt.Reach reach = attempt.reaches().stream().filter(this::faulted).findFirst().orElse(null);
    InstructionFacts instruction = facts();
    if (reach != null) {
      reached(reach);
    } else if (instruction.is(InstructionKind.RETURN)) {
      long sp = scene.register(inquiry.thread(), Register.RSP, inquiry.time());
      jumped(instruction, new Place.InMemory(inquiry.space(), sp, Long.BYTES), inquiry.failure);
    } else if (instruction.is(InstructionKind.CALL, InstructionKind.JUMP)
        && !attempt.operands().isEmpty()) {
      jumped(instruction, attempt.operands().getFirst(), inquiry.failure);
    } else if (attempt.reaches().size() == 1
        && attempt.reaches().getFirst().address() % Math.max(1, attempt.reaches().getFirst().size())
            != 0) {
      Attempt.Reach only = attempt.reaches().getFirst();
      headline(new Fault.Misaligned(attempt.text(), only.address()));
      if (only.base() != null) {
        inquiry.blame(
            values.follow(Role.POINTER, only.base().place(), inquiry.time(), BadValue.Use.NUMBER));
      }
    } else {
      headline(new Fault.Refused(attempt.text()));
    }
  }

  private boolean faulted(Attempt.Reach reach) {
    int unused = Long.SIZE - ADDRESS_BITS;
    return signal.code() == SI_KERNEL
        ? reach.address() << unused >> unused != reach.address()
        : Long.compareUnsigned(signal.address() - reach.address(), Math.max(1, reach.size())) < 0;
  }

  private void reached(Attempt.Reach reach) {
    long address = signal.code() == SI_KERNEL ? reach.address() : signal.address();
    if (new StackOverflow(inquiry).explain(signal.name(), address)) {
      return;
    }
    String library = scene.libraryCall(inquiry.failure);
    Mapping page = scene.recording.spaces().pageAt(inquiry.space(), address, inquiry.time());
    BlockLives blocks = new BlockLives(scene);
    Allocation block = scene.addresses.blockAt(inquiry.space(), address, inquiry.time());
    Input base = reach.base();
    Input index = reach.index();
    if (base != null
        && index != null
        && reach.scale() == 1
        && (isPointer(index) || (index.value() == 0 && Addresses.isNull(address)))
        && !isPointer(base)
        && base.value() != 0) {
      base = reach.index();
      index = reach.base();
    }
    boolean isNull = Addresses.isNull(address) && (base == null || Addresses.isNull(base.value()));
    var access =
        new Fault.BadAccess(
            reach.writes(), address, library, isNull ? Fault.Trouble.NULL_POINTER : trouble(page));
    headline(access);
    if (Scene.allocatorIn(inquiry.stack()) != null && new HeapDamage(inquiry).explain() != null) {
      return;
    } else if (block != null && block.isFreedAt(inquiry.time())) {
      inquiry.blame(new Misuse(scene).usedAfterFree(block, inquiry.failure));
    } else if (page != null) {
      inquiry.blameThisLine(new Action.Accesses(access));
    }
    if (index != null && index.value() != 0 && (base == null ? !isNull : isPointer(base))) {
      inquiry.blame(values.follow(Role.INDEX, index.place(), inquiry.time(), BadValue.Use.INDEX));
      if (base != null) {
        blocks.describe(inquiry, base.value(), inquiry.failure);
      }
    } else if (base != null) {
      Role what = isNull ? Role.NULL_POINTER : Role.POINTER;
      inquiry.blame(values.follow(what, base.place(), inquiry.time(), BadValue.Use.POINTER));
    } else {
      inquiry.blameThisLine(Action.Plain.USES_CONSTANT_ADDRESS);
    }
    blocks.describe(inquiry, address, inquiry.failure);
  }

  private Fault.Trouble trouble(@Nullable Mapping page) {
    if (page == null) {
      return Fault.Trouble.UNMAPPED;
    } else if (signal.name().equals("SIGBUS")) {
      return Fault.Trouble.UNBACKED;
    }
    return page.allows(Mapping.READ) ? Fault.Trouble.READ_ONLY : Fault.Trouble.PROTECTED;
  }

  private boolean isPointer(Input input) {
    return scene.addresses.isAccessible(inquiry.space(), input.value(), inquiry.time());
  }

  /** The instruction that faulted took no tick, so it is read from memory. */
  private InstructionFacts facts() {
    return InstructionFacts.of(
        scene
            .recording
            .memory()
            .read(
                inquiry.space(),
                inquiry.failure.pc(),
                Disassembler.LONGEST_INSTRUCTION,
                inquiry.time())
            .bytes());
  }

  private void headline(Fault fault) {
    inquiry.failsWith(signal.name(), fault);
  }
}
