package dev.copal.debugger.dap;

import dev.copal.program.navigation.NoSuchPosition;
import java.lang.reflect.InvocationTargetException;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.eclipse.lsp4j.jsonrpc.MessageIssueException;
import org.eclipse.lsp4j.jsonrpc.ResponseErrorException;
import org.eclipse.lsp4j.jsonrpc.messages.Message;
import org.eclipse.lsp4j.jsonrpc.messages.MessageIssue;
import org.eclipse.lsp4j.jsonrpc.messages.RequestMessage;
import org.eclipse.lsp4j.jsonrpc.messages.ResponseErrorCode;

/** Words the error replies to an editor. */
final class Refusals {
  /** The requests that the adapter can answer only with their arguments. */
  private static final Set<String> WITH_ARGUMENTS =
      Set.of(
          "initialize",
          "setBreakpoints",
          "setFunctionBreakpoints",
          "setInstructionBreakpoints",
          "setDataBreakpoints",
          "setExceptionBreakpoints",
          "dataBreakpointInfo",
          "next",
          "stepIn",
          "stepOut",
          "stepBack",
          "stackTrace",
          "scopes",
          "variables",
          "evaluate",
          "source",
          "readMemory",
          "disassemble");

  private final Function<Throwable, String> otherwise;

  /** {@code otherwise} words a failure that is not the request's fault. */
  Refusals(Function<Throwable, String> otherwise) {
    this.otherwise = otherwise;
  }

  /** The library checks the fields of a request's arguments, but not that it has any. */
  static void requireArguments(Message message) {
    if (message instanceof RequestMessage request
        && request.getParams() == null
        && WITH_ARGUMENTS.contains(request.getMethod())) {
      throw new MessageIssueException(
          message,
          new MessageIssue(
              "'" + request.getMethod() + "' needs 'arguments'",
              ResponseErrorCode.InvalidParams.getValue()));
    }
  }

  String describe(Throwable failure) {
    return switch (failure) {
      case UnsupportedOperationException _ -> "copal does not support this request";
      case ResponseErrorException _ -> String.valueOf(failure.getMessage());
      case CompletionException _, InvocationTargetException _ when failure.getCause() != null ->
          describe(failure.getCause());
      case IllegalArgumentException _, NoSuchPosition _ -> String.valueOf(failure.getMessage());
      case RuntimeException _ when failure.getCause() instanceof InvocationTargetException inner ->
          describe(inner);
      default -> otherwise.apply(failure);
    };
  }
}
