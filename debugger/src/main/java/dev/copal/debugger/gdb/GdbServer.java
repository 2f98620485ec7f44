package dev.copal.debugger.gdb;

import dev.copal.base.Resources;
import dev.copal.debugger.gdb.inferior.DebugDirectory;
import dev.copal.debugger.gdb.inferior.Inferior;
import dev.copal.debugger.gdb.inferior.InstalledFiles;
import dev.copal.debugger.gdb.inferior.LoaderProbes;
import dev.copal.debugger.gdb.inferior.SourceDirectory;
import dev.copal.debugger.gdb.protocol.Connection;
import dev.copal.index.Recording;
import dev.copal.index.lookup.ProcessImage;
import dev.copal.index.lookup.memory.LoadedModule;
import dev.copal.program.Program;
import dev.copal.program.divert.Diversion;
import dev.copal.program.navigation.Position;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.StandardSocketOptions;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Serves a recording to gdb. Each client starts at the same place. */
public final class GdbServer {
  private static final String COMMANDS = "commands.gdb";

  private final Program program;
  private final Diversion.Source diversions;
  private final Recording recording;
  private final Position start;
  private final Consumer<String> complaints;
  private volatile Inferior.Naming naming = (path, _) -> path;

  /**
   * Chooses where to start: by default, at the recording's first instruction.
   *
   * @param diversions where the functions run that gdb calls
   * @param pid without a time, starts at the first instruction of that process's last program
   * @param time without a process, starts in the one that runs then
   * @param complaints hears the reasons that the protocol has no room for
   * @throws NoSuchPosition if the trace has no such place
   */
  public GdbServer(
      Program program,
      Diversion.Source diversions,
      @Nullable Integer pid,
      @Nullable Long time,
      Consumer<String> complaints) {
    this.program = program;
    this.diversions = diversions;
    this.complaints = complaints;
    recording = program.recording();
    start = program.schedule().find(pid, time);
    recording.index();
  }

  /** Serves one client until it detaches or is gone. */
  public void serve(InputStream in, OutputStream out) {
    try (Connection connection = new Connection(in, out);
        Session session = new Session(program, diversions, naming, start, connection, complaints)) {
      session.run();
    } catch (IOException _) {
      // The client has gone.
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }

  /** Waits for one client, and serves it. */
  public void serve(ServerSocketChannel listener) throws IOException {
    try (SocketChannel client = listener.accept()) {
      if (client.supportedOptions().contains(StandardSocketOptions.TCP_NODELAY)) {
        client.setOption(StandardSocketOptions.TCP_NODELAY, true);
      }
      serve(Channels.newInputStream(client), Channels.newOutputStream(client));
    }
  }

  /**
   * Gets ready for a gdb on this machine. Writes what it needs into a directory, and returns the
   * script that it must read before it connects.
   */
  public Path prepare(Path directory) throws IOException {
    DebugDirectory.fillWithAdded(program, directory);
    DebugDirectory.fill(recording, directory);
    StringBuilder script = new StringBuilder(Resources.text(GdbServer.class, COMMANDS));
    Path split = directory.resolve(DebugDirectory.SPLIT);
    if (Files.exists(directory.resolve(".build-id")) || Files.exists(split)) {
      script.append(
          "set debug-file-directory "
              + DebugDirectory.SYSTEM
              + ":"
              + directory
              + ":"
              + split
              + "\n");
    }
    script.append(
        SourceDirectory.fill(program.sources().kept(), directory.resolve("sources"), complaints));
    InstalledFiles installed = new InstalledFiles(recording);
    if (recording.processes().all().stream().allMatch(image -> hasLoader(image, installed))) {
      naming = installed::name;
      script.append("set sysroot\n");
    }
    return Files.writeString(directory.resolve(COMMANDS), script);
  }

  /**
   * gdb opens a loader by the name in the executable, so only a sysroot can send it to the trace.
   */
  private boolean hasLoader(ProcessImage image, InstalledFiles installed) {
    return image.inherited()
        || recording.spaces().modulesOf(image.space()).stream()
            .map(LoadedModule::object)
            .filter(LoaderProbes::mayBeLoader)
            .allMatch(loader -> installed.isInstalled(loader.path(), loader));
  }
}
