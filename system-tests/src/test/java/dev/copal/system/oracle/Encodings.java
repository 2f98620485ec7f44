package dev.copal.system.oracle;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.CpuidFeature;
import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.info.OpCodeInfo;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * iced-x86's 64-bit encodings, sorted into those that this CPU runs and those that it lacks by
 * trying each one.
 *
 * @param excluded the rest, by the reason why they are not tried
 */
record Encodings(List<Integer> present, List<Integer> absent, Map<String, List<Integer>> excluded) {
  private static final Map<Integer, String> NAMES = names();

  static Encodings ofThisCpu() {
    List<Integer> candidates = new ArrayList<>();
    Map<String, List<Integer>> excluded = new TreeMap<>();
    for (int code : NAMES.keySet()) {
      OpCodeInfo info = Code.toOpCode(code);
      if (info.isInstruction() && info.getMode64()) {
        String reason = reasonToExclude(info);
        (reason == null ? candidates : excluded.computeIfAbsent(reason, _ -> new ArrayList<>()))
            .add(code);
      }
    }
    Set<Integer> absent = illegalAmong(candidates);
    absent.removeIf(code -> Code.flowControl(code) == FlowControl.EXCEPTION);
    candidates.removeAll(absent);
    return new Encodings(candidates, List.copyOf(absent), excluded);
  }

  static String nameOf(int code) {
    return Objects.requireNonNull(NAMES.get(code));
  }

  private static @Nullable String reasonToExclude(OpCodeInfo info) {
    int code = info.getCode();
    if (info.isPrivileged() || !info.getCpl3()) {
      return "privileged";
    }
    if ((info.getDecoderOption() != 0 && !has(code, CpuidFeature.MPX))
        || has(code, CpuidFeature.KNC, CpuidFeature.PADLOCK_PMM, CpuidFeature.PADLOCK_UNDOC)) {
      return "of other vendors or withdrawn";
    }
    if (info.getFwait()) {
      return "two instructions, each tried alone";
    }
    if (!info.getIntelDecoder64() && Code.flowControl(code) != FlowControl.NEXT) {
      return "16-bit branch, on which Intel and AMD differ";
    }
    if (has(code, CpuidFeature.VMX, CpuidFeature.SVM, CpuidFeature.SEV_ES, CpuidFeature.SMX)
        || has(code, CpuidFeature.SGX1, CpuidFeature.TDX, CpuidFeature.SEP, CpuidFeature.UINTR)) {
      return "calls a hypervisor, an enclave or the kernel";
    }
    if (has(code, CpuidFeature.RTM, CpuidFeature.MONITOR, CpuidFeature.MONITORX)
        || has(code, CpuidFeature.WAITPKG, CpuidFeature.RDPMC)) {
      return "depends on timing";
    }
    return switch (info.getMnemonic()) {
      case Mnemonic.INT -> "calls a hypervisor, an enclave or the kernel";
      case Mnemonic.LSS -> "moves the stack segment";
      case Mnemonic.RETF, Mnemonic.IRET, Mnemonic.IRETD, Mnemonic.IRETQ -> "far branch";
      default -> Code.isJmpFarIndirect(code) || Code.isCallFarIndirect(code) ? "far branch" : null;
    };
  }

  static boolean has(int code, int... features) {
    return Arrays.stream(Code.cpuidFeatures(code))
        .anyMatch(needed -> Arrays.stream(features).anyMatch(feature -> feature == needed));
  }

  private static Set<Integer> illegalAmong(List<Integer> codes) {
    RandomProgram program = new RandomProgram(0);
    Map<Long, Integer> codeAt = new TreeMap<>();
    codes.forEach(code -> codeAt.put(program.add(code), code));
    Path executable = program.finish();
    Set<Integer> illegal = new TreeSet<>();
    try (Tracee tracee = new Tracee(executable, List.of())) {
      Tracee.Stop stop = tracee.resume(0);
      while (stop instanceof Tracee.Signalled(int signal)) {
        if (signal == Linux.SIGILL && codeAt.containsKey(tracee.rip())) {
          illegal.add(codeAt.get(tracee.rip()));
        }
        stop = tracee.resume(signal);
      }
      if (!stop.equals(new Tracee.Ended(0, 0))) {
        throw new IllegalStateException("the program that tries each encoding " + stop);
      }
    }
    return illegal;
  }

  private static Map<Integer, String> names() {
    Map<Integer, String> names = new TreeMap<>();
    for (Field field : Code.class.getFields()) {
      try {
        names.put(field.getInt(null), field.getName());
      } catch (IllegalAccessException e) {
        throw new LinkageError(field.getName(), e);
      }
    }
    return names;
  }
}
