package dev.copal.rerun.rebuilt;

import dev.copal.base.linux.Errno;
import dev.copal.base.syscalls.Syscall;
import dev.copal.dbt.DirectedThread;
import dev.copal.dbt.Director.Verdict;
import dev.copal.index.Recording;
import dev.copal.index.lookup.SystemCall;
import dev.copal.index.lookup.ThreadState;
import dev.copal.program.Program;
import dev.copal.program.io.Buffers;
import dev.copal.program.io.DescriptorLife;
import dev.copal.program.names.CodeAddress;
import dev.copal.rerun.Request;
import dev.copal.rerun.rebuilt.ReplayedThread.State;
import dev.copal.trace.model.Mapping;
import dev.copal.trace.model.Register;
import dev.copal.trace.model.Timed;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the recorded step that a call of the new run stands for, and says what becomes of the call.
 */
final class CallMatching {
  private static final Verdict WAIT = new Verdict.Wait();
  private static final int PR_SET_NAME = 15;

  final Outputs outputs;
  final Registrations registrations = new Registrations();

  private final Program program;
  private final Recording recording;
  private final Script script;
  private final ThreadOrder order;
  private final LoadedFiles files;
  private final Narration narration;
  private final Remarks remarks;
  private final Comparison comparison;
  private final Answers answers;
  private final FileMappings mappings;
  private final ExtraCalls extras;

  CallMatching(
      Program program,
      Script script,
      ThreadOrder order,
      LoadedFiles files,
      Narration narration,
      Remarks remarks,
      Outputs outputs) {
    this.program = program;
    this.script = script;
    this.order = order;
    this.files = files;
    this.narration = narration;
    this.remarks = remarks;
    this.outputs = outputs;
    recording = program.recording();
    comparison = new Comparison(remarks);
    answers = new Answers(recording, registrations);
    mappings = new FileMappings(recording, remarks);
    extras =
        new ExtraCalls(
            program, script, order, narration, remarks, outputs, comparison, answers, mappings);
  }

  Verdict decide(ReplayedThread thread, Request live) {
    CallRole role = CallRole.of(live, circumstancesOf(thread));
    Step step = thread.admitted ? thread.script.next() : stepFor(thread, live, role);
    thread.compared = step;
    if (step == null) {
      return extras.decide(thread, live, role);
    }
    passOver(thread, step);
    if (!(step instanceof Step.Syscall made)) {
      thread.state = State.AT_STEP;
      return WAIT;
    } else if (!order.admits(thread)) {
      return WAIT;
    }
    order.take(thread);
    return follow(thread, Request.recorded(recording, made.call()), live, role);
  }

  /** Leaves out the steps before one. */
  void passOver(ReplayedThread thread, Step step) {
    for (Step passed;
        (passed = thread.script.next()) != null && !passed.equals(step);
        thread.script.advance()) {
      if (passed.weight() != Step.Weight.INCIDENTAL) {
        Step lacking = passed;
        remarks.once(
            passed.getClass(),
            () ->
                "%s, has left out %s"
                    .formatted(
                        narration.who(thread), narration.describe(lacking, thread.script.life)));
      }
    }
  }

  ReplayedThread started(DirectedThread guest, ReplayedThread parent) {
    SystemCall clone = Objects.requireNonNull(parent.following);
    ReplayedThread child = new ReplayedThread(guest, Objects.requireNonNull(script.childOf(clone)));
    Lifetimes.rename(guest, Objects.requireNonNull(parent.request), idOfChild(clone, child.script));
    if (child.pid() != parent.pid()) {
      registrations.forked(parent.pid(), child.pid());
      mappings.forked(parent, child, recording.threadAt(child.position).space());
    }
    return child;
  }

  /**
   * The step that a call stands for, or the signal that has to come first. Null if it needs none.
   */
  private @Nullable Step stepFor(ReplayedThread thread, Request live, CallRole role) {
    ThreadScript steps = thread.script;
    Predicate<Step> same =
        step ->
            step instanceof Step.Syscall made
                && made.role() == role
                && made.number() == live.number()
                && isSame(Request.recorded(recording, made.call()), live, role);
    if (role == CallRole.QUERY && CallRole.asksAboutFile(live)) {
      Step step = steps.findOrSignal(same);
      return step != null ? step : requiredFor(thread, live);
    }
    return switch (role) {
      case LOCAL, LOADING -> null;
      case SIGNAL_STATE, QUERY, OUTPUT -> {
        // An added printf may come before the call that a signal broke into.
        boolean signalFirst =
            steps.next() instanceof Step.Signal signal
                && (role == CallRole.SIGNAL_STATE
                    || (signal.handled() && signal.arrival() == Step.Arrival.COMPUTING)
                    || interrupts(signal, live));
        yield signalFirst ? steps.next() : steps.find(same, 0);
      }
      case WAITING -> live.number() == Syscall.FUTEX ? steps.find(same, 0) : null;
      case CLOCK -> steps.findOrSignal(same);
      case MATCHED -> requiredFor(thread, live);
    };
  }

  /** Whether a handler ran at a write like this one, which goes on after it. */
  private boolean interrupts(Step.Signal signal, Request live) {
    Timed delivery = signal.delivery();
    ThreadState state = recording.registers().of(delivery.thread().tid(), delivery.time());
    return signal.handled()
        && state != null
        && (int) state.slots()[Register.RDI] == live.integer(0)
        && state.slots()[Register.RDX] == live.argument(2);
  }

  private boolean isSame(Request recorded, Request live, CallRole role) {
    return switch (role) {
      case OUTPUT ->
          recorded.integer(0) == live.integer(0)
              && (recorded.call().exit() == null
                  || recorded.result() < 0
                  || recorded.size() == live.size());
      case SIGNAL_STATE ->
          live.number() == Syscall.RT_SIGRETURN || recorded.integer(0) == live.integer(0);
      // A wait that need not begin is not the one that was cut short.
      case WAITING ->
          Futexes.mayEndAs(live, recorded.call()) && !new Futexes.Wait(live).isOver(live.memory());
      default -> comparison.matches(recorded, live);
    };
  }

  private @Nullable Step requiredFor(ReplayedThread thread, Request live) {
    Step step = thread.script.first(Step.Weight.REQUIRED);
    thread.compared = step;
    if (step instanceof Step.Syscall made && isSame(made, live)) {
      return step;
    } else if (step instanceof Step.Signal signal
        && (signal.handled() || !Lifetimes.exits(live.number()))) {
      return step;
    } else if (ExtraCalls.aborts(thread, live)) {
      return null;
    } else if (step != null && !(Lifetimes.exits(live.number()) && onlyFails(thread.script))) {
      throw new Mismatch(Mismatch.OTHER_CALL);
    }
    while (thread.script.next() != null) {
      thread.script.advance();
    }
    return null;
  }

  private boolean isSame(Step.Syscall made, Request live) {
    return Lifetimes.exits(live.number())
        ? made.number() == live.number()
        : comparison.matches(Request.recorded(recording, made.call()), live);
  }

  /** Whether all that a recorded thread had left to do was to raise a signal and be killed. */
  private static boolean onlyFails(ThreadScript steps) {
    return steps.rest().stream()
        .allMatch(
            step ->
                step.weight() != Step.Weight.REQUIRED
                    || (step instanceof Step.Signal signal && !signal.handled())
                    || (step instanceof Step.Syscall made
                        && (made.number() == Syscall.TGKILL
                            || made.number() == Syscall.TKILL
                            || made.call().exit() == null)));
  }

  /** For a call that has a recorded counterpart, and whose turn it is. */
  private Verdict follow(ReplayedThread thread, Request recorded, Request live, CallRole role) {
    SystemCall call = recorded.call();
    int number = live.number();
    ThreadScript child = Lifetimes.clones(number) ? script.childOf(call) : null;
    if (Lifetimes.exits(number)) {
      return extras.exit(thread, live);
    } else if (role == CallRole.SIGNAL_STATE) {
      return new Verdict.Run(live.arguments());
    } else if (child != null) {
      thread.following = call;
      return Lifetimes.clone(thread, recorded, live, idOfChild(call, child), recording);
    } else if (call.exit() == null) {
      thread.state = State.BEYOND;
      return WAIT;
    } else if (!Errno.isError(recorded.result())) {
      Verdict real = runForReal(thread, recorded, live);
      if (real != null) {
        return real;
      }
      int destination = Buffers.destination(call);
      DescriptorLife life =
          destination < 0 ? null : program.descriptors().usedBy(call, destination);
      if (life != null && role == CallRole.OUTPUT) {
        outputs.write(life, live.sent(recorded.result()), () -> narration.who(thread));
      } else if (life != null) {
        outputs.send(life, recorded, live, () -> narration.who(thread));
      }
      mappings.follow(thread, call);
    }
    return answers.answer(recorded, live, thread.guest);
  }

  /** The few matched calls that the kernel has to see as well. Null for any other. */
  private @Nullable Verdict runForReal(ReplayedThread thread, Request recorded, Request live) {
    int number = live.number();
    if (number == Syscall.MMAP) {
      return mappings.map(thread, recorded, live);
    } else if (number == Syscall.EXECVE || number == Syscall.EXECVEAT) {
      thread.following = recorded.call();
      return Lifetimes.exec(thread, live);
    } else if (number == Syscall.SET_TID_ADDRESS
        || number == Syscall.CHDIR
        || (number == Syscall.PRCTL && live.integer(0) == PR_SET_NAME)) {
      // The working directory matters only for loading, so it may be gone.
      thread.onReturn = _ -> recorded.result();
      return new Verdict.Run(live.arguments());
    }
    return null;
  }

  /** A trace of a replay has real ids, but its calls returned those of the first recording. */
  private static long idOfChild(SystemCall clone, ThreadScript child) {
    return clone.exit() == null ? child.life.tid() : clone.exit().result();
  }

  private CallRole.Circumstances circumstancesOf(ReplayedThread thread) {
    DirectedThread guest = thread.guest;
    return new CallRole.Circumstances() {
      @Override
      public String module() {
        Mapping code = guest.mappings().at(guest.pc());
        return code == null ? "" : code.name();
      }

      @Override
      public @Nullable CodeAddress place(long address) {
        return files.at(guest, address);
      }

      @Override
      public @Nullable DescriptorLife descriptor(int number) {
        return extras.descriptorOf(thread, number);
      }
    };
  }
}
