package dev.copal.dbt;

import dev.copal.base.ByteString;
import java.util.List;
import java.util.Set;

/**
 * What to run, and the state that it would have inherited had the user run it directly.
 *
 * @param program its path, or a name to look for on the environment's PATH
 * @param descriptors those of this process that the guest gets
 * @param blockedSignals a set as the kernel keeps it; likewise {@code ignoredSignals}
 * @param openFileLimit the soft limit, which the JVM raises for itself
 */
public record Launch(
    ByteString program,
    List<ByteString> arguments,
    List<ByteString> environment,
    Set<Integer> descriptors,
    long blockedSignals,
    long ignoredSignals,
    long openFileLimit,
    boolean randomiseAddresses) {
  /** Of the program that the first argument names. */
  public Launch(
      List<ByteString> arguments,
      List<ByteString> environment,
      Set<Integer> descriptors,
      long blockedSignals,
      long ignoredSignals,
      long openFileLimit,
      boolean randomiseAddresses) {
    this(
        arguments.getFirst(),
        arguments,
        environment,
        descriptors,
        blockedSignals,
        ignoredSignals,
        openFileLimit,
        randomiseAddresses);
  }
}
