package dev.copal.diagnosis.check;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import dev.copal.base.Cancellation;
import dev.copal.diagnosis.findings.Caveat;
import dev.copal.diagnosis.findings.CheckReport;
import dev.copal.diagnosis.findings.Finding;
import dev.copal.diagnosis.threads.Deadlocks;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.scan.KeptResult;
import dev.copal.program.Program;
import dev.copal.program.names.SourcePlace;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Finds the errors in a run. The result is kept in the trace's index.
 *
 * <pre>
 * for (Finding finding : Checker.check(program, Arenas.NONE).findings()) { ... }
 * </pre>
 */
public final class Checker {
  private static final Gson JSON = new Gson();

  private Checker() {}

  /**
   * Throws an IllegalArgumentException, with a message for the user, if the arenas do not fit the
   * program.
   */
  public static CheckReport check(Program program, Arenas arenas) {
    if (!arenas.equals(Arenas.NONE)) {
      return find(program, arenas);
    }
    return new KeptResult(program.trace(), "findings-2")
        .get(
            () -> find(program, arenas),
            report -> JSON.toJson(report).getBytes(UTF_8),
            Checker::unpack);
  }

  private static CheckReport unpack(byte[] bytes) {
    return JSON.fromJson(new String(bytes, UTF_8), CheckReport.class);
  }

  private static CheckReport find(Program program, Arenas arenas) {
    try (CheckPass pass = new CheckPass(program, arenas)) {
      program.recording().scan().run(program.progress(), pass);
      pass.events.finish();
      List<String> notRun = pass.hooks.arenaFunctionsNotRun();
      if (!notRun.isEmpty() && notRun.containsAll(arenas.allocators().keySet())) {
        throw new IllegalArgumentException(
            "no function named "
                + String.join(" or ", arenas.allocators().keySet())
                + " ran; it may have been inlined");
      }
      Stories stories = new Stories(program);
      List<Finding> found = new ArrayList<>();
      for (Sightings.Tally tally : pass.state.sightings.all()) {
        Cancellation.check();
        stories.tell(tally.first, tally.count).ifPresent(found::add);
      }
      found.addAll(stories.tell(pass.events.leaks));
      pass.events.standstills.forEach(
          standstill -> found.addAll(new Deadlocks(program).in(standstill)));
      List<Finding> ofSignalled =
          pass.state.sightings.signalled.stream()
              .flatMap(
                  pid ->
                      byPlace(found.stream().filter(each -> each.error().pid() == pid).toList())
                          .stream())
              .toList();
      return new CheckReport(byPlace(found), ofSignalled, caveats(program, pass));
    }
  }

  /** One for each kind and line of source, in order of time. */
  private static List<Finding> byPlace(List<Finding> findings) {
    Map<List<Object>, Finding> merged = new LinkedHashMap<>();
    for (Finding finding :
        findings.stream().sorted(Comparator.comparingLong(each -> each.error().time())).toList()) {
      SourcePlace place = finding.error().place();
      List<Object> key =
          place.file() == null
              ? List.of(
                  finding.kind(), place, place.function() == null ? finding.error().time() : 0L)
              : List.of(finding.kind(), place.file(), place.line());
      merged.merge(key, finding, (first, later) -> first.counted(first.count() + later.count()));
    }
    return List.copyOf(merged.values());
  }

  private static List<Caveat> caveats(Program program, CheckPass pass) {
    Set<Caveat> caveats = EnumSet.copyOf(pass.state.caveats);
    List<ProcessImage> images = program.recording().processes().all();
    Map<Caveat, Boolean> holds =
        Map.of(
            Caveat.STARTS_LATE, program.trace().startsLate(),
            Caveat.NO_EXIT,
                images.stream()
                    .noneMatch(
                        image ->
                            image.pid() == images.getFirst().pid() && image.exitCode().isPresent()),
            Caveat.TOO_MANY_FINDINGS, pass.state.sightings.overflowed(),
            Caveat.TOO_MANY_VARIABLES, pass.state.shadow.variables().overflowed(),
            Caveat.THREADS_WITHOUT_SOURCE, pass.sawThreadsWithoutSource(),
            Caveat.GO, pass.state.shadow.ranGo());
    holds.forEach(
        (caveat, applies) -> {
          if (applies) {
            caveats.add(caveat);
          }
        });
    return List.copyOf(caveats);
  }
}
