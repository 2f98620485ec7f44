package dev.copal.diagnosis.anomalies;

import dev.copal.base.Progress;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.program.Program;
import dev.copal.program.names.Build;
import dev.copal.trace.model.TraceException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What passing runs of one build did. It keeps no trace open, and can be saved. */
public final class Profile {
  final Map<Point, ValueRange> points = new HashMap<>();

  /** How their first processes ended: by an exit status, or by a signal's number negated. */
  final Set<Integer> endings = new TreeSet<>();

  @Nullable Build build;
  int runs;

  /** Where its build is known from, for messages. */
  String source = "";

  /** One that has learned nothing. */
  public Profile() {}

  /**
   * Reads a saved one.
   *
   * @throws IOException with one line for a user, if the file is no profile or is damaged
   */
  public static Profile load(Path file) throws IOException {
    return ProfileFile.read(file);
  }

  /** Fails unless {@link #save} may write there: it replaces no file but a profile. */
  public static void checkDestination(Path file) throws IOException {
    ProfileFile.checkDestination(file);
  }

  public void save(Path file) throws IOException {
    ProfileFile.write(this, file);
  }

  public int runs() {
    return runs;
  }

  /**
   * Adds a passing run.
   *
   * @throws TraceException if it is of another program or build
   */
  public void learn(Program program, Progress progress) {
    Recording passing = program.recording();
    Probes probes = new Probes(program, Map.of());
    Build other = program.builds().ofRun();
    checkBuild(other, passing);
    Survey.run(program, probes, progress);
    for (Probe probe : probes.all()) {
      if (probe.values.count > 0 || probe.values.addresses) {
        points.computeIfAbsent(probe.point, _ -> new ValueRange()).addRun(probe.values);
      }
    }
    Map<String, String> modules = new TreeMap<>(other.modules());
    if (build == null) {
      source = passing.trace().directory().toString();
    } else {
      modules.putAll(build.modules());
    }
    build = new Build(other.program(), other.id(), modules);
    endingOf(passing).ifPresent(endings::add);
    runs++;
  }

  /** If so, the run is known to have failed. */
  boolean neverEndedLike(Recording run) {
    return !endings.isEmpty() && endingOf(run).filter(end -> !endings.contains(end)).isPresent();
  }

  private static Optional<Integer> endingOf(Recording run) {
    List<ProcessImage> images = run.processes().all();
    return images.stream()
        .filter(image -> image.pid() == images.getFirst().pid())
        .filter(image -> image.exitCode().isPresent() || image.signal().isPresent())
        .map(image -> image.exitCode().orElse(-image.signal().orElse(0)))
        .findFirst();
  }

  void checkBuild(Build other, Recording recording) {
    Optional<String> conflict = build == null ? Optional.empty() : build.conflictWith(other);
    if (conflict.isPresent()) {
      throw new TraceException(
          source + " and " + recording.trace().directory() + " come from " + conflict.get());
    }
  }
}
