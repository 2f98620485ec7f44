package dev.copal.distribution;

import static org.assertj.core.api.Assertions.assertThat;

import dev.copal.system.support.Outcome;
import dev.copal.system.support.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** Gives what is generated to the programs that will read it. */
class ManualTest {
  private final CommandLine copal = Commands.model();

  @TempDir Path directory;

  ManualTest() throws ReflectiveOperationException {}

  @Test
  void everyCommandHasAPageWithEveryOption() {
    String overview = render(copal.getCommandSpec());
    assertThat(overview).contains("copal-record(1)", "copal-doctor(1)");
    for (CommandSpec command : Commands.visibleIn(copal.getCommandSpec())) {
      String page = render(command);
      assertThat(overview).contains("copal-" + command.name() + "(1)");
      assertThat(page).contains("copal-" + command.name() + " - ");
      command.options().stream()
          .filter(option -> !option.hidden())
          .forEach(option -> assertThat(page).contains(option.names()));
    }
  }

  @Test
  void bashCompletesCommandsOptionsAndChoices() throws IOException {
    Files.writeString(directory.resolve("copal"), BashCompletion.of(copal));
    String script =
        """
        . ./copal
        try() {
          COMP_WORDS=(copal "$@") COMP_CWORD=$# COMP_LINE="copal $*"
          _complete_copal 2>/dev/null
          echo "${COMPREPLY[@]}"
        }
        try doc; try record --no-i; try export --format perf
        """;

    assertThat(run(script, "bash")).isEqualTo("doctor\n--no-index\nperfetto\n");
  }

  /** Completion works only in a line editor, so zsh drives another zsh on a pseudo-terminal. */
  @Test
  void zshCompletesCommandsOptionsAndChoices() throws IOException {
    Files.writeString(directory.resolve("_copal"), ZshCompletion.of(copal.getCommandSpec()));
    String script =
        """
        zmodload zsh/zpty
        zpty user TERM=vt100 zsh -f
        zpty -w user 'fpath=($PWD $fpath); autoload compinit; compinit -u -D; copal() { echo $* >>typed }'
        zpty -w user $'copal doc\\t\\ncopal record --no-i\\t\\ncopal export --format perf\\t\\nexit'
        zpty -r user >/dev/null
        cat typed
        """;

    assertThat(run(script, "zsh", "-f"))
        .isEqualTo("doctor\nrecord --no-index\nexport --format perfetto\n");
  }

  private String render(CommandSpec command) {
    ProcessBuilder groff =
        new ProcessBuilder(Tools.require("groff"), "-man", "-ww", "-Tascii", "-P-cbou");
    Outcome outcome = Outcome.of(groff, ManPage.of(command, "1.0"));
    assertThat(outcome.err()).isEmpty();
    return outcome.succeeded();
  }

  private String run(String script, String... shell) {
    Tools.require(shell[0]);
    return Outcome.of(new ProcessBuilder(shell).directory(directory.toFile()), script).succeeded();
  }
}
