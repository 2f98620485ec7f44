package dev.copal.system.files;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Guests;
import dev.copal.system.support.Outcome;
import dev.copal.system.support.Recording;
import dev.copal.system.support.Rows;
import dev.copal.system.support.Scratch;
import dev.copal.system.support.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The text of system calls, against what strace prints for another run of the same program. */
class SyscallTextTest {
  private static final Pattern CALL = Pattern.compile("\\w+\\(.*");

  private static final Pattern WITH_IDS =
      Pattern.compile("get[pt]id|set_tid_address|v?fork|clone|wait|\\w*kill");

  @Test
  void eachKindOfArgumentIsPrintedAsStracePrintsIt() throws IOException, SQLException {
    List<String> command = List.of(Guests.executable("files/calls.c").toString());
    assertThat(fromTheStart(recorded(command)))
        .hasSizeGreaterThan(60)
        .containsExactlyElementsOf(fromTheStart(straced(command)));
  }

  @Test
  void aFailureHasItsPathAndItsError() {
    assertThat(
            Recording.ofGuest("files/calls.c")
                .query(
                    "SELECT name, path, error FROM syscalls WHERE path LIKE 'd%' AND name NOT LIKE"
                        + " 'open%' OR arg0 = 99 ORDER BY time"))
        .containsExactly(
            "mkdir,d,",
            "readlink,d/link,",
            "access,d/link,ENOENT",
            "renameat2,d/link,",
            "unlinkat,d,ENOTEMPTY",
            "close,,EBADF");
  }

  /** Prints each call that strace has no twin of, by name, and the share that do have one. */
  @Test
  @Tag("slow")
  void realProgramsAgreeNearlyAlways() throws IOException, SQLException {
    List<String> command =
        List.of(
            "sh",
            "-c",
            """
            mkdir d; cp /etc/passwd d; ln -s passwd d/link; ls -l d; tar cf d.tar d; gzip d.tar
            sort d/passwd > sorted; find d -type f; grep -c root sorted; git init -q d; rm -r d; sleep 0.01
            perl -e 'print 1'; /usr/bin/python3 -S -c 'import os; print(os.listdir("/usr"))'
            """);
    Set<String> expected = new HashSet<>(straced(command));
    List<String> calls = recorded(command);
    Map<String, List<String>> differing =
        calls.stream()
            .filter(call -> !expected.contains(call))
            .collect(
                Collectors.groupingBy(
                    call -> call.substring(0, call.indexOf('(')),
                    TreeMap::new,
                    Collectors.toList()));
    differing.forEach(
        (name, texts) -> System.out.println(texts.size() + " like " + texts.getFirst()));
    int agreeing = calls.size() - differing.values().stream().mapToInt(List::size).sum();
    System.out.println(agreeing + " of " + calls.size() + " calls agree with strace");
    assertThat(agreeing).isGreaterThan(calls.size() * 9 / 10).isGreaterThan(1000);
  }

  private static List<String> fromTheStart(List<String> calls) {
    return calls.stream().dropWhile(call -> !call.contains("the start")).toList();
  }

  private static List<String> straced(List<String> command) throws IOException {
    Path logs = Scratch.directory("strace");
    List<String> strace =
        new ArrayList<>(List.of(Tools.require("strace"), "-ff", "-o", logs + "/log"));
    strace.addAll(command);
    Outcome.of(strace).succeeded();
    List<String> calls = new ArrayList<>();
    List<String> ids = new ArrayList<>();
    try (Stream<Path> files = Files.list(logs)) {
      for (Path log : files.toList()) {
        ids.add(log.toString().replaceFirst(".*\\.", ""));
        Files.readAllLines(log).stream().filter(CALL.asMatchPredicate()).forEach(calls::add);
      }
    }
    return comparable(calls, ids);
  }

  private static List<String> recorded(List<String> command) throws SQLException {
    Recording run =
        Recording.of(Path.of(command.getFirst()), command.stream().skip(1).toArray(String[]::new));
    run.outcome().succeeded();
    try (Connection database = dev.copal.sql.Copal.open(run.trace())) {
      return comparable(
          Rows.of(database, "SELECT text FROM syscalls ORDER BY time"),
          Rows.of(database, "SELECT tid FROM threads"));
    }
  }

  /** Without strace's padding, and what differs between any two runs. */
  private static List<String> comparable(List<String> calls, List<String> ids) {
    String anyId = "\\b(" + String.join("|", ids) + ")\\b";
    return calls.stream()
        .map(call -> WITH_IDS.matcher(call).lookingAt() ? call.replaceAll(anyId, "ID") : call)
        .map(
            call ->
                call.replaceAll("\\) += ", ") = ")
                    .replaceAll("0x\\p{XDigit}{6,}", "ADDRESS")
                    .replaceAll("/cwd\\d+", "/cwd")
                    .replaceAll("\\\\x\\p{XDigit}{2}", "?")
                    .replaceAll("\\d+ vars", "N vars"))
        .toList();
  }
}
