package dev.copal.diagnosis.why;

import dev.copal.diagnosis.why.Explanation.Moment;
import dev.copal.index.lookup.Tick;
import dev.copal.program.heap.Allocation;
import dev.copal.program.origin.Attempt;
import dev.copal.program.origin.Input;
import dev.copal.program.origin.OriginStep;
import dev.copal.program.origin.Place;
import dev.copal.trace.model.Change;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Register;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Explains a signal that an instruction raised. */
final class Faults {
  /** Linux maps nothing below this, so an address there is null plus an offset. */
  private static final long LOWEST_MAPPING = 1 << 16;

  /** The code of a fault with no address: a general protection fault. */
  private static final int SI_KERNEL = 0x80;

  private static final int FPE_INTDIV = 1;
  private static final int ADDRESS_BITS = 48;

  private final Inquiry findings;
  private final Scene scene;
  private final Change.Signal signal;
  private final BadValue values;

  Faults(Inquiry findings, Change.Signal signal) {
    this.findings = findings;
    this.signal = signal;
    scene = findings.scene;
    values = new BadValue(findings);
  }

  static boolean isNull(long address) {
    return address >= 0 && address < LOWEST_MAPPING;
  }

  void explain() {
    long pc = findings.failure.pc();
    Attempt attempt = scene.origins.attemptAt(findings.thread(), pc, findings.time());
    if (signal.name().equals("SIGTRAP")) {
      trapped("a breakpoint instruction");
    } else if (attempt == null
        || (signal.name().equals("SIGSEGV") && signal.address() == pc && !isWritten(attempt, pc))) {
      arrivedNowhere(pc);
    } else if (signal.name().equals("SIGFPE")) {
      arithmetic(attempt);
    } else if (signal.name().equals("SIGILL") && attempt.mnemonic().startsWith("UD")) {
      trapped("a trap, from __builtin_trap or code that the compiler proved undefined");
    } else if (signal.name().equals("SIGILL")) {
      headline("this CPU does not run " + attempt.text());
    } else {
      accessed(attempt);
    }
  }

  private static boolean isWritten(Attempt attempt, long pc) {
    return attempt.reaches().stream()
        .anyMatch(reach -> reach.writes() && reach.address() == pc && !isNull(pc));
  }

  private void trapped(String what) {
    headline(what);
    findings.blameThisLine("runs the trap");
    new LastTest(findings).show();
  }

  private void arithmetic(Attempt attempt) {
    if (signal.code() != FPE_INTDIV || !attempt.mnemonic().endsWith("DIV")) {
      headline("a floating-point exception in " + attempt.text());
      return;
    }
    Place divisor = attempt.operands().getFirst();
    boolean zero = scene.value(divisor, findings.time()) == 0;
    headline(zero ? "division by zero" : "a division whose result does not fit");
    findings.blame(values.follow("the divisor", divisor, findings.time(), BadValue.Use.NUMBER));
  }

  private void arrivedNowhere(long pc) {
    Place rip = new Place.InRegister(findings.thread().tid(), Place.RIP, 0, Long.BYTES);
    List<OriginStep> steps = scene.origins.of(rip, findings.time(), 1);
    OriginStep jump = steps.isEmpty() ? null : steps.getFirst();
    if (jump == null || jump.from() == null) {
      headline("there is no code to run at " + Words.hex(pc));
    } else {
      findings.failure = jump.tick();
      jumped(Trail.mnemonic(jump), jump.from(), jump.tick());
    }
  }

  private void jumped(String mnemonic, Place target, Tick jump) {
    long value = scene.value(target, jump.time());
    if (mnemonic.equals("ret") && target instanceof Place.InMemory slot) {
      headline("a return to " + Words.pointer(value) + ", which is not where the call came from");
      new SmashedStack(findings).returnAddress(slot, jump);
      return;
    }
    headline(
        value == 0
            ? "a call through a null function pointer"
            : "a call through a bad function pointer, " + Words.pointer(value));
    Moment stale = target instanceof Place.InMemory ? badTable(jump) : null;
    findings.blame(stale);
    findings.blame(
        values.follow("the function pointer", target, jump.time(), BadValue.Use.POINTER));
    new Addresses(scene).describe(findings, value, jump);
  }

  /** A virtual call on a freed object takes its table from what the allocator left there. */
  private @Nullable Moment badTable(Tick jump) {
    for (Input input : scene.inputs(jump)) {
      Misuse.Found found =
          input.forAddress()
              ? new Misuse(scene).along(Trail.of(scene, input.place(), jump.time()), false)
              : null;
      if (found != null) {
        return values.follow(
            "the table's address", input.place(), jump.time(), BadValue.Use.POINTER);
      }
    }
    return null;
  }

  private void accessed(Attempt attempt) {
    Attempt.Reach reach = attempt.reaches().stream().filter(this::faulted).findFirst().orElse(null);
    String mnemonic = attempt.mnemonic().toLowerCase(Locale.ROOT);
    if (reach != null) {
      reached(reach);
    } else if (mnemonic.equals("ret")) {
      long sp = scene.register(findings.thread(), Register.RSP, findings.time());
      jumped(mnemonic, new Place.InMemory(findings.space(), sp, Long.BYTES), findings.failure);
    } else if (mnemonic.matches("call|jmp") && !attempt.operands().isEmpty()) {
      jumped(mnemonic, attempt.operands().getFirst(), findings.failure);
    } else if (attempt.reaches().size() == 1
        && attempt.reaches().getFirst().address() % Math.max(1, attempt.reaches().getFirst().size())
            != 0) {
      Attempt.Reach only = attempt.reaches().getFirst();
      headline(attempt.text() + " needs an aligned address, not " + Words.hex(only.address()));
      if (only.base() != null) {
        findings.blame(
            values.follow(
                "the pointer", only.base().place(), findings.time(), BadValue.Use.NUMBER));
      }
    } else {
      headline(attempt.text() + " was refused");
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
    if (new StackOverflow(findings).explain(signal.name(), address)) {
      return;
    }
    String library = scene.libraryCall(findings.failure);
    String access =
        (reach.writes() ? "a write to " : "a read of ")
            + Words.pointer(address)
            + (library == null ? "" : " in " + library);
    Mapping page = scene.recording.spaces().pageAt(findings.space(), address, findings.time());
    Addresses addresses = new Addresses(scene);
    Allocation block = addresses.blockAt(findings.space(), address, findings.time());
    Input base = reach.base();
    Input index = reach.index();
    if (base != null
        && index != null
        && reach.scale() == 1
        && (isPointer(index) || (index.value() == 0 && isNull(address)))
        && !isPointer(base)
        && base.value() != 0) {
      base = reach.index();
      index = reach.base();
    }
    boolean isNull = isNull(address) && (base == null || isNull(base.value()));
    headline(access + (isNull ? ", through a null pointer" : ", " + trouble(page)));
    if (Scene.allocatorIn(findings.stack()) != null && new HeapDamage(findings).explain() != null) {
      return;
    } else if (block != null && block.isFreedAt(findings.time())) {
      findings.blame(new Misuse(scene).usedAfterFree(block, findings.failure));
    } else if (page != null) {
      findings.blameThisLine("makes " + access + ", " + trouble(page));
    }
    if (index != null && index.value() != 0 && (base == null ? !isNull : isPointer(base))) {
      findings.blame(
          values.follow("the index", index.place(), findings.time(), BadValue.Use.INDEX));
      if (base != null) {
        addresses.describe(findings, base.value(), findings.failure);
      }
    } else if (base != null) {
      String what = isNull ? "the null pointer" : "the pointer";
      findings.blame(values.follow(what, base.place(), findings.time(), BadValue.Use.POINTER));
    } else {
      findings.blameThisLine(
          "the compiler knew the address, so the trace cannot show where it was set");
    }
    addresses.describe(findings, address, findings.failure);
  }

  private String trouble(@Nullable Mapping page) {
    if (page == null) {
      return "where nothing is mapped";
    } else if (signal.name().equals("SIGBUS")) {
      return "which its file or device does not back";
    }
    return page.allows(Mapping.READ) ? "which is read-only" : "which is protected";
  }

  private boolean isPointer(Input input) {
    return scene.isMapped(findings.space(), input.value(), findings.time());
  }

  private void headline(String text) {
    findings.headline = signal.name() + ": " + text;
  }
}
