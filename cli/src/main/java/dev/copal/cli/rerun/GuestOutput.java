package dev.copal.cli.rerun;

import dev.copal.base.ByteString;
import dev.copal.cli.output.SegmentProgress;
import dev.copal.cli.output.TerminalText;
import dev.copal.program.io.StandardStream;
import dev.copal.rerun.Printing;
import java.io.PrintStream;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Shows what a program prints while it runs again. On a terminal that is text and nothing more. */
final class GuestOutput implements Printing {
  @Override
  public void print(StandardStream stream, byte[] bytes) {
    PrintStream out = stream == StandardStream.STDOUT ? System.out : System.err;
    if (SegmentProgress.isTerminal(stream.descriptor())) {
      out.print(
          Stream.of(ByteString.of(bytes).toString().split("\n", -1))
              .map(TerminalText::escape)
              .collect(Collectors.joining("\n")));
    } else {
      out.writeBytes(bytes);
    }
    out.flush();
  }
}
