package dev.copal.cli.output;

import dev.copal.base.Progress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Shows a pass over a trace as a percentage on standard error, if that is a terminal. */
public final class SegmentProgress implements Progress, AutoCloseable {
  private static final String CLEAR_LINE = "\r\033[K";
  private static final int NOTHING = -1;

  private final String activity;
  private final boolean terminal = errorIsTerminal();
  private int shown = NOTHING;

  public SegmentProgress(String activity) {
    this.activity = activity;
  }

  @Override
  public synchronized void report(int done, int total) {
    int percent = (int) (100L * done / total);
    if (done == total) {
      close();
    } else if (terminal && percent != shown) {
      shown = percent;
      System.err.print(CLEAR_LINE + "copal: " + activity + ", " + percent + "%");
    }
  }

  @Override
  public synchronized void close() {
    if (shown != NOTHING) {
      shown = NOTHING;
      System.err.print(CLEAR_LINE);
    }
  }

  /** {@code System.console()} only knows about standard input and output. */
  public static boolean errorIsTerminal() {
    return isTerminal(2);
  }

  public static boolean isTerminal(int descriptor) {
    try {
      String target = Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor)).toString();
      return target.startsWith("/dev/pts/") || target.startsWith("/dev/tty");
    } catch (IOException e) {
      return false;
    }
  }
}
