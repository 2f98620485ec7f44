package dev.copal.cli.check;

import dev.copal.diagnosis.findings.Finding;
import dev.copal.diagnosis.findings.Witness;
import dev.copal.diagnosis.narrator.Narrator;
import dev.copal.program.names.SourcePlace;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Findings in SARIF 2.1.0, which code hosts and editors show beside the source. */
final class Sarif {
  private Sarif() {}

  static Map<String, Object> of(List<Finding> findings) {
    List<Map<String, Object>> rules =
        findings.stream()
            .map(Finding::kind)
            .distinct()
            .map(kind -> object("id", kind.id()))
            .toList();
    Map<String, Object> run =
        object(
            "tool",
            object("driver", object("name", "copal", "rules", rules)),
            "results",
            findings.stream().map(Sarif::result).toList());
    return object(
        "$schema",
        "https://json.schemastore.org/sarif-2.1.0.json",
        "version",
        "2.1.0",
        "runs",
        List.of(run));
  }

  private static Map<String, Object> result(Finding finding) {
    List<Witness> story = finding.story();
    List<Map<String, Object>> related = new ArrayList<>();
    for (int i = 1; i < story.size(); i++) {
      related.add(object("id", i, "message", message(Narrator.tell(story.get(i)))));
      related.getLast().putAll(location(story.get(i).place()));
    }
    Witness error = finding.error();
    return object(
        "ruleId",
        finding.kind().id(),
        "level",
        "error",
        "message",
        message(Narrator.tell(finding)),
        "locations",
        List.of(location(error.place())),
        "relatedLocations",
        related,
        "stacks",
        story.stream().map(Sarif::stack).distinct().toList(),
        "occurrenceCount",
        finding.count(),
        "properties",
        object("time", error.time(), "pid", error.pid(), "tid", error.tid()));
  }

  private static Map<String, Object> stack(Witness witness) {
    return object(
        "message",
        message("time " + witness.time()),
        "frames",
        witness.stack().stream()
            .map(frame -> object("location", location(frame), "threadId", witness.tid()))
            .toList());
  }

  private static Map<String, Object> location(SourcePlace place) {
    Map<String, Object> location = object();
    if (place.file() != null) {
      Map<String, Object> physical = object("artifactLocation", object("uri", uri(place.file())));
      if (place.line() > 0) {
        physical.put("region", object("startLine", place.line()));
      }
      location.put("physicalLocation", physical);
    }
    if (place.function() != null) {
      location.put(
          "logicalLocations",
          List.of(object("fullyQualifiedName", place.function(), "kind", "function")));
    }
    return location;
  }

  /**
   * A code host wants a path relative to its checkout, which is taken to be the current directory.
   */
  private static String uri(String file) {
    String here = Path.of("").toAbsolutePath() + "/";
    String path = file.startsWith(here) ? file.substring(here.length()) : file;
    try {
      return (path.startsWith("/")
              ? new URI("file", "", path, null)
              : new URI(null, null, path.contains(":") ? "./" + path : path, null))
          .toASCIIString();
    } catch (URISyntaxException e) {
      throw new IllegalStateException("a path is always quoted", e);
    }
  }

  /** In SARIF, brackets start a link and braces a placeholder. */
  private static Map<String, Object> message(String text) {
    return object("text", text.replace("](", "\\](").replace("{", "{{").replace("}", "}}"));
  }

  /** Its members stay in order. */
  private static Map<String, Object> object(Object... namesAndValues) {
    Map<String, Object> object = new LinkedHashMap<>();
    for (int i = 0; i < namesAndValues.length; i += 2) {
      object.put((String) namesAndValues[i], namesAndValues[i + 1]);
    }
    return object;
  }
}
