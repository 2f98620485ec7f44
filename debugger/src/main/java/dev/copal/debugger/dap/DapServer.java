package dev.copal.debugger.dap;

import dev.copal.program.divert.Diversion;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.logging.LogManager;
import org.eclipse.lsp4j.debug.services.IDebugProtocolClient;
import org.eclipse.lsp4j.jsonrpc.Launcher;
import org.eclipse.lsp4j.jsonrpc.debug.DebugLauncher;
import org.eclipse.lsp4j.jsonrpc.debug.messages.DebugResponseMessage;
import org.eclipse.lsp4j.jsonrpc.messages.ResponseError;
import org.eclipse.lsp4j.jsonrpc.messages.ResponseErrorCode;

/** Serves one editor. */
public final class DapServer {
  /** Makes the command that records a program. */
  public interface Recorder {
    ProcessBuilder command(Path trace, List<String> program) throws IOException;
  }

  private DapServer() {}

  /**
   * Returns once the editor disconnects or is gone.
   *
   * @param diversions where the functions run that the debug console calls
   * @param describe words a failure in one line
   */
  public static void serve(
      InputStream in,
      OutputStream out,
      Recorder recorder,
      Diversion.Source diversions,
      Function<Throwable, String> describe) {
    // The library would log each failed request with its stack.
    LogManager.getLogManager().reset();
    var refusals = new Refusals(describe);
    CompletableFuture<Boolean> over = new CompletableFuture<>();
    try (Adapter adapter = new Adapter(recorder, diversions, refusals)) {
      Launcher<IDebugProtocolClient> launcher =
          new DebugLauncher.Builder<IDebugProtocolClient>()
              .setLocalService(adapter)
              .setRemoteInterface(IDebugProtocolClient.class)
              .validateMessages(true)
              .setInput(in)
              .setOutput(out)
              .wrapMessages(
                  next ->
                      message -> {
                        Refusals.requireArguments(message);
                        next.consume(message);
                        if (message instanceof DebugResponseMessage reply
                            && "disconnect".equals(reply.getMethod())) {
                          over.complete(true);
                        }
                      })
              .setExecutorService(
                  Executors.newCachedThreadPool(Thread.ofPlatform().daemon().factory()))
              .setExceptionHandler(
                  failure ->
                      new ResponseError(
                          ResponseErrorCode.RequestFailed, refusals.describe(failure), null))
              .create();
      adapter.connect(launcher.getRemoteProxy());
      Future<Void> listening = launcher.startListening();
      Thread.ofPlatform()
          .daemon()
          .start(
              () -> {
                try {
                  listening.get();
                } catch (InterruptedException | ExecutionException gone) {
                  // Either way there is no editor.
                }
                over.complete(true);
              });
      over.join();
    }
  }
}
