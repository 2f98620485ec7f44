package dev.copal.sql.catalog;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** The catalog's descriptions, as the reference page and as the shell's help. */
public final class Reference {
  private static final String INTRODUCTION =
      """
      # SQL reference

      <!-- Generated from the .sql files of sql-views: see ../internals/extending.md. -->

      [The guide](../guide/sql.md) explains time, numbers and what makes a query fast, and
      [the glossary](../glossary.md) ticks, steps, turns and segments. A column is a `BIGINT` unless it says otherwise.
      The process or thread of a function is the one that runs at its time, or else the first process; `pid := N` or
      `tid := N` names another. Only `history` and `slices` cover all processes. Every function also works per row.
      """;

  /** A subject's file starts with a comment that gives its title. */
  private record Subject(String title, List<Definition> definitions) {}

  private final List<Subject> subjects = new ArrayList<>();

  public Reference() {
    for (String script : Catalog.scripts()) {
      String title = script.lines().findFirst().orElseThrow().replaceFirst("^-- ", "");
      subjects.add(new Subject(title, Definition.parse(script)));
    }
  }

  public List<Definition> definitions() {
    return subjects.stream().flatMap(subject -> subject.definitions().stream()).toList();
  }

  /** The names of all views, functions and columns. */
  public List<String> words() {
    Set<String> words = new LinkedHashSet<>();
    for (Definition definition : definitions()) {
      words.add(definition.name());
      definition.typedColumns().forEach(column -> words.add(column.name()));
    }
    return List.copyOf(words);
  }

  /** Plain text on a view or function, or a list of them all if the name is empty. */
  public String help(String name) {
    String text =
        name.isEmpty()
            ? overview()
            : definitions().stream()
                .filter(definition -> definition.name().equals(name))
                .map(Reference::details)
                .findFirst()
                .orElse("No view or function is called " + name + "; .help lists them.");
    return text.replace("`", "");
  }

  /** The whole of docs/reference/sql.md. */
  public String markdown() {
    StringBuilder page = new StringBuilder(INTRODUCTION);
    page.append("\n| Subject | Views and functions |\n|---|---|\n");
    for (Subject subject : subjects) {
      String links =
          subject.definitions().stream()
              .map(definition -> "[`%1$s`](#%1$s)".formatted(definition.name()))
              .collect(Collectors.joining(", "));
      page.append("| %s | %s |\n".formatted(subject.title(), links));
    }
    for (Subject subject : subjects) {
      page.append("\n## ").append(subject.title()).append('\n');
      subject.definitions().forEach(definition -> page.append(section(definition)));
    }
    return page.toString();
  }

  private static String section(Definition definition) {
    StringBuilder text = new StringBuilder("\n### " + definition.name() + "\n\n");
    if (definition.kind() != Definition.Kind.VIEW) {
      text.append('`').append(definition.usage()).append("`\n\n");
    }
    text.append(definition.description()).append('\n');
    if (!definition.columns().isEmpty()) {
      text.append("\n| Column | Holds |\n|---|---|\n");
    }
    for (Definition.ColumnGroup group : definition.columns()) {
      text.append("| %s | %s |\n".formatted(names(group), group.description().replace("|", "\\|")));
    }
    return text.toString();
  }

  private String overview() {
    StringBuilder text = new StringBuilder();
    for (Subject subject : subjects) {
      text.append(subject.title()).append('\n');
      for (Definition definition : subject.definitions()) {
        String name = definition.name() + (definition.kind() == Definition.Kind.VIEW ? "" : "()");
        text.append("  %-17s %s\n".formatted(name, definition.summary()));
      }
    }
    return text.toString();
  }

  private static String details(Definition definition) {
    StringBuilder text = new StringBuilder(definition.usage() + "\n" + definition.description());
    for (Definition.ColumnGroup group : definition.columns()) {
      text.append("\n  %s: %s".formatted(names(group), group.description()));
    }
    return text.toString();
  }

  private static String names(Definition.ColumnGroup group) {
    return group.columns().stream()
        .map(each -> "`" + each.name() + (each.type().equals("BIGINT") ? "`" : "` " + each.type()))
        .collect(Collectors.joining(", "));
  }
}
