package dev.copal.debugger.gdb;

import dev.copal.debugger.gdb.protocol.Refusal;
import dev.copal.program.navigation.Schedule;
import java.util.List;

/** The commands after gdb's {@code monitor}. Each gives a line to print, or empty. */
record Monitor(RunControl control, Schedule schedule, Places places, InferiorCalls calls) {
  private static final String HELP =
      """
      monitor when              show the time
      monitor goto T            make the next continue go to time T
      monitor calls end         throw away what called functions have changed
      monitor calls anywhere    let displays, conditions and front ends call functions too\
      """;

  String run(String command) {
    List<String> words = List.of(command.strip().split("\\s+", -1));
    if (words.equals(List.of("when"))) {
      return places.describe(control.position());
    } else if (words.size() == 2 && words.getFirst().equals("goto")) {
      control.jumpOnResume(schedule.find(null, time(words.getLast())));
      return "";
    } else if (words.size() == 2 && words.getFirst().equals("calls")) {
      switch (words.getLast()) {
        case "begin" -> calls.beginCommand();
        case "end" -> calls.endCommand();
        case "anywhere" -> calls.allowAnywhere();
        default -> throw unknown();
      }
      return "";
    } else if (words.equals(List.of("help"))) {
      return HELP;
    }
    throw unknown();
  }

  private static Refusal unknown() {
    return new Refusal("unknown command; there are:\n" + HELP);
  }

  private static long time(String word) {
    try {
      return Long.parseLong(word);
    } catch (NumberFormatException _) {
      throw new Refusal("a time is a decimal number");
    }
  }
}
