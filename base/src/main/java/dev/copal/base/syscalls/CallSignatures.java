package dev.copal.base.syscalls;

import dev.copal.base.Resources;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads {@code signatures.txt}, when it is first needed, which while recording is never. */
final class CallSignatures {
  static final Map<String, List<CallSignature>> BY_CALL = read();

  private CallSignatures() {}

  static @Nullable CallSignature find(String name, long[] arguments) {
    for (CallSignature signature : BY_CALL.getOrDefault(name, List.of())) {
      if (signature.fits(arguments)) {
        return signature;
      }
    }
    return null;
  }

  private static Map<String, List<CallSignature>> read() {
    Map<String, List<CallSignature>> all = new HashMap<>();
    for (String line : Resources.text(CallSignatures.class, "signatures.txt").lines().toList()) {
      if (line.isEmpty() || line.startsWith("#")) {
        continue;
      }
      String[] sides = line.split(" = ", -1);
      List<String> words = List.of(sides[0].split(" ", -1));
      for (String call : words.getFirst().split(",", -1)) {
        List<CallSignature.Parameter> parameters =
            words.stream().skip(1).map(word -> parameter(call, word)).toList();
        all.computeIfAbsent(call, _ -> new ArrayList<>())
            .add(
                new CallSignature(
                    parameters, sides.length > 1 ? kind(sides[1]) : ArgumentKind.LONG));
      }
    }
    return all;
  }

  private static CallSignature.Parameter parameter(String call, String word) {
    if (!Character.isUpperCase(word.charAt(0))) {
      boolean filled = word.startsWith(">");
      return new CallSignature.Parameter(
          kind(filled ? word.substring(1) : word), filled, null, List.of());
    }
    List<String> parts = List.of(word.split("[=,]", -1));
    Constants names =
        parts.getFirst().equals("COMMAND")
            ? Constants.choiceOf(((Commands) SyscallTable.row(call).rule()).ownNumbers())
            : Constants.named(parts.getFirst());
    return new CallSignature.Parameter(
        ArgumentKind.NAMED, false, names, parts.subList(1, parts.size()));
  }

  private static ArgumentKind kind(String word) {
    return ArgumentKind.valueOf(word.toUpperCase(Locale.ROOT));
  }
}
