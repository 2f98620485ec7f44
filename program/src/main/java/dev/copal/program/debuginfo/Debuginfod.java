package dev.copal.program.debuginfo;

import dev.copal.symbols.elf.DebugFiles;
import dev.copal.symbols.elf.ElfFile;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * A client of the debuginfod servers that the user names. It shares its cache with gdb's client.
 */
public final class Debuginfod {
  private static final int USUAL_TIMEOUT_SECONDS = 90;
  private static final int MOST_TIMEOUT_SECONDS = 86_400;

  /** A server that fails is not asked again. */
  private final List<String> servers = new ArrayList<>();

  private final Path cache;
  private final int timeoutMillis;
  private final Consumer<String> trouble;

  private Debuginfod(Map<String, String> environment, Consumer<String> trouble) {
    this.trouble = trouble;
    servers.addAll(
        List.of(setting(environment, "DEBUGINFOD_URLS").orElseThrow().split("\\s+", -1)));
    Path home =
        Path.of(setting(environment, "HOME").orElseGet(() -> System.getProperty("user.home")));
    Path caches =
        setting(environment, "XDG_CACHE_HOME").map(Path::of).orElse(home.resolve(".cache"));
    cache =
        setting(environment, "DEBUGINFOD_CACHE_PATH")
            .map(Path::of)
            .orElse(caches.resolve("debuginfod_client"));
    int seconds =
        setting(environment, "DEBUGINFOD_TIMEOUT")
            .filter(text -> text.matches("-?\\d{1,9}"))
            .map(Integer::valueOf)
            .orElse(USUAL_TIMEOUT_SECONDS);
    timeoutMillis = 1000 * Math.clamp(seconds, 0, MOST_TIMEOUT_SECONDS);
  }

  /** Empty unless {@code DEBUGINFOD_URLS} is set. {@code trouble} gets a line for each failure. */
  public static Optional<Debuginfod> of(Map<String, String> environment, Consumer<String> trouble) {
    return setting(environment, "DEBUGINFOD_URLS").map(_ -> new Debuginfod(environment, trouble));
  }

  /** The debug file with a build id, in the cache. One with another id is never taken. */
  Optional<Path> fetch(String buildId) {
    Path file = cache.resolve(buildId).resolve("debuginfo");
    if (has(file, buildId)) {
      return Optional.of(file);
    }
    for (String server : List.copyOf(servers)) {
      try {
        if (download(server, buildId, file)) {
          return Optional.of(file);
        }
      } catch (IOException | IllegalArgumentException e) {
        servers.remove(server);
        // A URL may hold a password.
        trouble.accept(
            ("cannot fetch debug files from " + server + ": " + e.getMessage())
                .replaceAll("//[^/ ]*@", "//"));
      }
    }
    return Optional.empty();
  }

  private boolean download(String server, String buildId, Path file) throws IOException {
    URLConnection connection =
        URI.create(server.replaceFirst("/$", "") + "/buildid/" + buildId + "/debuginfo")
            .toURL()
            .openConnection();
    connection.setConnectTimeout(timeoutMillis);
    connection.setReadTimeout(timeoutMillis);
    InputStream body;
    try {
      body = connection.getInputStream();
    } catch (FileNotFoundException notOnThisServer) {
      return false;
    }
    try (body) {
      if (connection instanceof HttpURLConnection http
          && http.getResponseCode() != HttpURLConnection.HTTP_OK) {
        throw new IOException("it answered with status " + http.getResponseCode());
      }
      Path fresh =
          Files.createDirectories(cache.resolve(buildId)).resolve("debuginfo." + UUID.randomUUID());
      try {
        long size = Files.copy(body, fresh);
        if (size < connection.getContentLengthLong() || !has(fresh, buildId)) {
          throw new IOException("what it sent is not the whole debug file of build " + buildId);
        }
        Files.move(fresh, file, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(fresh);
      }
    }
    return true;
  }

  private static boolean has(Path file, String buildId) {
    return DebugFiles.inspect(file, bytes -> new ElfFile(bytes).buildId())
        .filter(buildId::equals)
        .isPresent();
  }

  private static Optional<String> setting(Map<String, String> environment, String name) {
    return Optional.ofNullable(environment.get(name))
        .map(String::strip)
        .filter(text -> !text.isEmpty());
  }
}
