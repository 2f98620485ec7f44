package dev.copal.distribution;

import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;

import dev.copal.trace.store.Disk;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.spi.ToolProvider;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** Lays out a copal that needs no JDK, and packs it. Its class path is that of the product. */
public final class Archive {
  /** What jdeps finds for the libraries, which would take it ten seconds in each build. */
  private static final String LIBRARIES_NEED =
      "java.desktop,java.management,java.naming,java.sql,jdk.jfr,jdk.unsupported";

  private final Path checkout;
  private final String version;
  private final Path tree;

  private Archive(Path checkout, String version, String name) {
    this.checkout = checkout;
    this.version = version;
    this.tree = checkout.resolve("distribution/target").resolve(name);
  }

  /** Takes the checkout's root, the version and the archive's name without its extension. */
  public static void main(String[] arguments) throws Exception {
    new Archive(Path.of(arguments[0]).toRealPath(), arguments[1], arguments[2]).build();
  }

  private void build() throws IOException, InterruptedException, ReflectiveOperationException {
    Disk.delete(tree);
    copy(".", "copal", "bin");
    copy("cli/target/runtime", "{copal.jar,*.so}", "lib");
    copy("cli/src/main/jvm", "*", "lib");
    copy("debugger/target", "copal.vsix", "share/copal");
    copy(".", "{README.md,CHANGELOG.md,LICENSE*}", "share/doc/copal");
    copy("docs", "*", "share/doc/copal/docs");
    copy("distribution/licenses", "*", "licenses");
    Path licenses = tree.resolve("licenses");
    Notices.gather(jars(false), Files.readString(licenses.resolve("README.md")), licenses);
    describeCommands();
    linkJava();
    pack();
  }

  private void describeCommands() throws IOException, ReflectiveOperationException {
    CommandLine copal = Commands.model();
    CommandSpec top = copal.getCommandSpec();
    write("share/bash-completion/completions/copal", BashCompletion.of(copal));
    write("share/zsh/site-functions/_copal", ZshCompletion.of(top));
    List<CommandSpec> commands = new ArrayList<>(Commands.visibleIn(top));
    commands.add(top);
    for (CommandSpec command : commands) {
      write("share/man/man1/" + ManPage.nameOf(command) + ".1", ManPage.of(command, version));
    }
  }

  private void linkJava() throws IOException, InterruptedException {
    List<String> analyse =
        new ArrayList<>(List.of("--print-module-deps", "--ignore-missing-deps", "--no-recursive"));
    jars(true).forEach(jar -> analyse.add(jar.toString()));
    String modules = tool("jdeps", analyse).strip() + "," + LIBRARIES_NEED;
    Path java = tree.resolve("lib/java");
    tool(
        "jlink",
        List.of(
            "--add-modules=" + modules, "--no-header-files", "--no-man-pages", "--output=" + java));
    // Speeds up the runs that have no ahead-of-time cache. jlink's own option would make two.
    run(java.resolve("bin/java").toString(), "-Xshare:dump", "-Xlog:disable");
  }

  private void pack() throws IOException, InterruptedException {
    String name = tree.getFileName().toString();
    run(
        "tar",
        "--create",
        "--use-compress-program=gzip -4",
        "--file=" + name + ".partial",
        "--sort=name",
        "--owner=0",
        "--group=0",
        "--mode=u+w,go-w,a+rX",
        name);
    run("mv", name + ".partial", name + ".tar.gz");
    System.out.println("The archive is " + tree + ".tar.gz");
  }

  /** Either copal's modules, which have its version, or the libraries. */
  private List<Path> jars(boolean ours) {
    return Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator, -1))
        .filter(entry -> entry.endsWith(".jar"))
        .map(Path::of)
        .filter(jar -> jar.getFileName().toString().endsWith("-" + version + ".jar") == ours)
        .toList();
  }

  private void copy(String from, String pattern, String to) throws IOException {
    Path directory = Files.createDirectories(tree.resolve(to));
    try (DirectoryStream<Path> files = Files.newDirectoryStream(checkout.resolve(from), pattern)) {
      for (Path file : files) {
        Path name = file.getFileName();
        if (Files.isDirectory(file)) {
          copy(from + "/" + name, "*", to + "/" + name);
        } else {
          Files.copy(file, directory.resolve(name), COPY_ATTRIBUTES);
        }
      }
    }
  }

  private void write(String name, String text) throws IOException {
    Path file = tree.resolve(name);
    Files.createDirectories(file.getParent());
    Files.writeString(file, text);
  }

  private static String tool(String name, List<String> arguments) throws IOException {
    StringWriter said = new StringWriter();
    PrintWriter out = new PrintWriter(said, true);
    ToolProvider tool = ToolProvider.findFirst(name).orElseThrow();
    if (tool.run(out, out, arguments.toArray(String[]::new)) != 0) {
      throw new IOException(name + " failed: " + said);
    }
    return said.toString();
  }

  private void run(String... command) throws IOException, InterruptedException {
    ProcessBuilder builder = new ProcessBuilder(command).directory(tree.toFile().getParentFile());
    if (builder.inheritIO().start().waitFor() != 0) {
      throw new IOException(command[0] + " failed");
    }
  }
}
