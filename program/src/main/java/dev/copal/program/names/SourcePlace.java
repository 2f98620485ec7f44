package dev.copal.program.names;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where an instruction came from.
 *
 * @param module the ELF file's name without its directory; null for generated code
 * @param function the innermost inlined one, or {@code free@plt} in a stub
 * @param line 0 when unknown
 */
public record SourcePlace(
    @Nullable String module,
    @Nullable String function,
    @Nullable String file,
    int line,
    CodeKind kind) {
  public static final SourcePlace UNKNOWN = new SourcePlace(null, null, null, 0, CodeKind.NONE);

  public SourcePlace withFunction(@Nullable String name) {
    return new SourcePlace(module, name, file, line, kind);
  }

  /** The file's name without its directory. */
  public @Nullable String fileName() {
    return file == null ? null : file.substring(file.lastIndexOf('/') + 1);
  }

  public boolean isSameLine(SourcePlace other) {
    return line == other.line && Objects.equals(file, other.file);
  }

  /** Whether the program's authors wrote it. */
  public boolean isOwn() {
    return kind == CodeKind.PROGRAM && !OwnCode.isLibrarySource(this);
  }

  /** Likewise, and there is a source file to show. */
  public boolean hasOwnSource() {
    return file != null && isOwn();
  }

  /** Whether it is a library's source that was compiled into the program, as a template is. */
  public boolean isCompiledInLibrary() {
    return kind == CodeKind.PROGRAM && OwnCode.isLibrarySource(this);
  }

  /**
   * As in {@code parser.c:12}, or without a line {@code a.out+0x1139}. It holds in every run of a
   * build.
   */
  public String brief(long elfAddress) {
    return file != null && line > 0
        ? fileName() + ":" + line
        : Objects.requireNonNullElse(module, "memory") + "+0x" + Long.toHexString(elfAddress);
  }
}
