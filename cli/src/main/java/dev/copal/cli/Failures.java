package dev.copal.cli;

import dev.copal.base.NearNames;
import dev.copal.cli.output.ClosedPipeException;
import dev.copal.cli.output.TerminalText;
import dev.copal.dbt.RecordingFailure;
import dev.copal.dbt.linux.SharedMemory;
import dev.copal.sql.text.SqlErrors;
import dev.copal.trace.model.TraceException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.IExecutionExceptionHandler;
import picocli.CommandLine.IExecutionStrategy;
import picocli.CommandLine.IParameterExceptionHandler;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.RunLast;
import picocli.CommandLine.UnmatchedArgumentException;

/** Turns whatever a command throws into one line on standard error and an exit status. */
public final class Failures
    implements IParameterExceptionHandler, IExecutionExceptionHandler, IExecutionStrategy {
  private static final int FAILURE = 1;
  public static final int USAGE = 2;

  /** {@code record} exits with its guest's status, so its own must be one that guests avoid. */
  private static final int RECORD_FAILURE = 125;

  /** As for diff(1), where 1 says that something was found. */
  private static final int TROUBLE = 2;

  private final int failureStatus;
  private final int usageStatus;

  Failures(String command) {
    boolean recording = List.of("record", "attach", "hunt", "replay").contains(command);
    failureStatus =
        recording
            ? RECORD_FAILURE
            : command.equals("diff") || command.equals("check") ? TROUBLE : FAILURE;
    usageStatus = recording ? RECORD_FAILURE : USAGE;
  }

  @Override
  public int execute(ParseResult parsed) {
    try {
      Undecodable.refuse(parsed);
      return new RunLast().execute(parsed);
    } catch (CommandFailure | Error failure) {
      return report(failure, parsed.commandSpec().commandLine());
    }
  }

  @Override
  public int handleParseException(ParameterException failure, String[] arguments) {
    CommandLine command = failure.getCommandLine();
    String name = command.getCommandSpec().qualifiedName();
    String value = Objects.requireNonNullElse(failure.getValue(), "");
    print(
        command,
        Undecodable.isIn(value)
            ? Undecodable.explain(value)
            : messageOf(failure) + suggestion(failure) + " (see '" + name + " --help')");
    return usageStatus;
  }

  private static String suggestion(ParameterException failure) {
    if (!(failure instanceof UnmatchedArgumentException unmatched)
        || unmatched.getUnmatched().isEmpty()) {
      return "";
    }
    CommandSpec command = failure.getCommandLine().getCommandSpec();
    return new NearNames(unmatched.getUnmatched().getFirst())
            .among(
                Stream.concat(
                    command.subcommands().keySet().stream(),
                    command.optionsMap().keySet().stream().filter(name -> name.startsWith("--"))))
            .stream()
            .findFirst()
            .map(name -> "; did you mean " + name + "?")
            .orElse("");
  }

  @Override
  public int handleExecutionException(Exception failure, CommandLine command, ParseResult parsed) {
    return report(failure, command);
  }

  private int report(Throwable failure, CommandLine command) {
    if (failure instanceof ClosedPipeException) {
      return CommandLine.ExitCode.OK;
    }
    print(command, describe(failure));
    if (System.getenv("COPAL_DEBUG") != null) {
      failure.printStackTrace(command.getErr());
      command.getErr().flush();
    }
    return failure instanceof CommandFailure expected
        ? expected.status().orElse(failureStatus)
        : failureStatus;
  }

  public static String describe(Throwable failure) {
    String message = messageOf(failure);
    return switch (failure) {
      case UncheckedIOException wrapper -> describe(Objects.requireNonNull(wrapper.getCause()));
      case NoSuchFileException _ -> message + ": no such file or directory";
      case AccessDeniedException _ -> message + ": permission denied";
      case FileAlreadyExistsException _ -> message + ": already exists";
      case NotDirectoryException _ -> message + ": not a directory";
      case DirectoryNotEmptyException _ -> message + ": directory not empty";
      case InvalidPathException path when path.getReason().contains("unmappable") ->
          Undecodable.explain(path.getInput());
      case SQLException sql -> SqlErrors.oneLine(sql);
      case CommandFailure _, TraceException _, IOException _, InvalidPathException _ -> message;
      case RecordingFailure _, SharedMemory.Denied _ -> message;
      case OutOfMemoryError _ -> "out of memory (COPAL_JAVA_OPTS=-Xmx... raises the limit)";
      default -> "internal error: " + failure + " (COPAL_DEBUG=1 shows where)";
    };
  }

  private static String messageOf(Throwable failure) {
    return Objects.requireNonNullElse(failure.getMessage(), failure.toString());
  }

  private static void print(CommandLine command, String message) {
    command.getErr().println("copal: " + TerminalText.escape(message));
    command.getErr().flush();
  }
}
