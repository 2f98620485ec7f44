package dev.copal.rerun;

import dev.copal.program.io.StandardStream;

/** Takes what a program prints while it runs again. */
@FunctionalInterface
public interface Printing {
  void print(StandardStream stream, byte[] bytes);
}
