package dev.copal.cli;

import dev.copal.cli.check.CheckCommand;
import dev.copal.cli.debug.DapCommand;
import dev.copal.cli.debug.GdbCommand;
import dev.copal.cli.debug.GdbserverCommand;
import dev.copal.cli.debug.ViewCommand;
import dev.copal.cli.doctor.DoctorCommand;
import dev.copal.cli.explain.AnomaliesCommand;
import dev.copal.cli.explain.DiffCommand;
import dev.copal.cli.explain.WhyCommand;
import dev.copal.cli.inspect.AddDebugCommand;
import dev.copal.cli.inspect.IndexCommand;
import dev.copal.cli.inspect.InfoCommand;
import dev.copal.cli.inspect.LiftCommand;
import dev.copal.cli.inspect.VerifyCommand;
import dev.copal.cli.query.ExportCommand;
import dev.copal.cli.query.SqlCommand;
import dev.copal.cli.record.AttachCommand;
import dev.copal.cli.record.HuntCommand;
import dev.copal.cli.record.RecordCommand;
import dev.copal.cli.record.ShutdownGuard;
import dev.copal.cli.rerun.ExpandCommand;
import dev.copal.cli.rerun.ReplayCommand;
import dev.copal.cli.rerun.WhatIfCommand;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.Spec;

/** The entry point, which hands the arguments to one command. */
@Command(
    name = "copal",
    description = "Records everything that a program does and turns the run into a database.",
    synopsisSubcommandLabel = "COMMAND",
    mixinStandardHelpOptions = true,
    versionProvider = Main.Version.class,
    scope = ScopeType.INHERIT)
public final class Main implements Runnable {
  /** A command's name, repeated here so that choosing one does not inspect the others. */
  record Subcommand(String name, Class<?> type) {}

  /** Every command, in the order of the help. */
  private static final List<Subcommand> COMMANDS =
      List.of(
          new Subcommand("record", RecordCommand.class),
          new Subcommand("attach", AttachCommand.class),
          new Subcommand("replay", ReplayCommand.class),
          new Subcommand("check", CheckCommand.class),
          new Subcommand("sql", SqlCommand.class),
          new Subcommand("why", WhyCommand.class),
          new Subcommand("gdb", GdbCommand.class),
          new Subcommand("gdbserver", GdbserverCommand.class),
          new Subcommand("dap", DapCommand.class),
          new Subcommand("view", ViewCommand.class),
          new Subcommand("hunt", HuntCommand.class),
          new Subcommand("expand", ExpandCommand.class),
          new Subcommand("what-if", WhatIfCommand.class),
          new Subcommand("diff", DiffCommand.class),
          new Subcommand("anomalies", AnomaliesCommand.class),
          new Subcommand("info", InfoCommand.class),
          new Subcommand("index", IndexCommand.class),
          new Subcommand("add-debug", AddDebugCommand.class),
          new Subcommand("export", ExportCommand.class),
          new Subcommand("verify", VerifyCommand.class),
          new Subcommand("doctor", DoctorCommand.class),
          new Subcommand("lift", LiftCommand.class));

  @Spec
  @SuppressWarnings("NullAway.Init") // picocli sets it.
  private CommandSpec spec;

  private Main() {}

  public static void main(String[] arguments) {
    Caller.remember();
    HeapTrimmer.start();
    ShutdownGuard.exit(commandLine(COMMANDS, arguments).execute(arguments));
  }

  /** Builds picocli's model, which is slow, for only the named command if there is one. */
  static CommandLine commandLine(List<Subcommand> commands, String... arguments) {
    String first = arguments.length == 0 ? "" : arguments[0];
    List<Subcommand> named = commands.stream().filter(each -> each.name().equals(first)).toList();
    CommandLine line = new CommandLine(new Main());
    for (Subcommand command : named.isEmpty() ? commands : named) {
      line.addSubcommand(command.name(), command.type());
    }
    Failures failures = new Failures(first);
    return line.setExpandAtFiles(false)
        .setStopAtPositional(first.equals("record") || first.equals("hunt"))
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setParameterExceptionHandler(failures)
        .setExecutionExceptionHandler(failures)
        .setExecutionStrategy(failures);
  }

  @Override
  public void run() {
    throw new ParameterException(spec.commandLine(), "no command given");
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"copal " + Main.class.getPackage().getImplementationVersion()};
    }
  }
}
