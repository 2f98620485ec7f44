package dev.copal.system.gdb;

import dev.copal.base.Progress;
import dev.copal.debugger.gdb.GdbServer;
import dev.copal.index.Recording;
import dev.copal.program.Program;
import dev.copal.rerun.diverge.SandboxDiversion;
import dev.copal.system.support.Guests;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A guest and its recording, made once. */
record Subject(String source, List<String> arguments, Program program) {
  private static Subject tour;
  private static Subject family;
  private static Subject callee;

  static synchronized Subject tour() {
    if (tour == null) {
      tour = of("gdb/tour.c", Guests.executable("gdb/plugin.c").toString());
    }
    return tour;
  }

  static synchronized Subject family() {
    if (family == null) {
      family = of("gdb/family.c");
    }
    return family;
  }

  static synchronized Subject callee() {
    if (callee == null) {
      callee = of("gdb/callee.cpp");
    }
    return callee;
  }

  private static Subject of(String source, String... arguments) {
    Path trace = dev.copal.system.support.Recording.ofGuest(source, arguments).trace();
    return new Subject(source, List.of(arguments), Program.open(trace, Progress.NONE));
  }

  Recording recording() {
    return program.recording();
  }

  GdbServer server(Integer pid, Long time) {
    return new GdbServer(program, SandboxDiversion::new, pid, time, _ -> {});
  }

  /** {@code file:line} of the line that ends in a comment. */
  String line(String comment) {
    try {
      List<String> lines = Files.readAllLines(Guests.RESOURCES.resolve(source));
      String found =
          lines.stream().filter(line -> line.endsWith("// " + comment)).findFirst().orElseThrow();
      return Path.of(source).getFileName() + ":" + (lines.indexOf(found) + 1);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
