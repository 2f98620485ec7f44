package dev.copal.program.names;

/** Names of functions for reports that people read. */
public final class ShortNames {
  private ShortNames() {}

  /** A function as its caller would write it: no template arguments, and no glibc variant. */
  public static String of(String function) {
    String name =
        function.replaceFirst("^__(\\w+?)_(sse|ssse|avx|evex|erms).*|^__libc_(\\w+)", "$1$3");
    for (String last = ""; !name.equals(last); ) {
      last = name;
      name = name.replaceAll("(?<=[\\w=])<[^<>]*>", "");
    }
    return name.replaceFirst("^<(\\S+) as [^<>]*>", "$1");
  }
}
