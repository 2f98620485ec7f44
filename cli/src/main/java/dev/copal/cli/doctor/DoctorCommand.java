package dev.copal.cli.doctor;

import dev.copal.cli.output.ClosedPipeException;
import dev.copal.cli.output.StandardOutput;
import dev.copal.dbt.linux.InheritedFilter;
import dev.copal.dbt.linux.Policy;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code copal doctor}. */
@Command(
    name = "doctor",
    description = "Checks that this machine can record, and says how to fix what it lacks.",
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {"0:a trial recording worked", "1:a check failed"})
public final class DoctorCommand implements Callable<Integer> {
  @Parameters(
      arity = "0..1",
      paramLabel = "DIR",
      description = "Where you mean to keep traces (default: here).")
  private Path directory = Path.of("").toAbsolutePath();

  @Override
  public Integer call() throws IOException {
    try (Writer out = StandardOutput.open()) {
      Report report = new Report(out);
      examine(report);
      out.write(report.hasFailure() ? "copal cannot record here.\n" : "copal can record here.\n");
      return report.hasFailure() ? 1 : 0;
    } catch (ClosedPipeException _) {
      // Other commands then exit with 0, which here would be a verdict.
      return 1;
    }
  }

  private void examine(Report report) throws IOException {
    KernelChecks kernel = new KernelChecks(Policy.HERE);
    report.check("cpu", KernelChecks::cpu);
    // The other checks make system calls by their numbers on x86-64.
    if (report.hasFailure()) {
      return;
    }
    report.check("kernel", () -> KernelChecks.version(System.getProperty("os.version", "")));
    InheritedFilter.probe();
    // Never a failure in itself: other checks try the calls that it might forbid.
    report.check("confinement", () -> Observation.ok(Policy.HERE.confinement()));
    report.check("/proc", KernelChecks::proc);
    report.check("/bin/sh", kernel::shell);
    report.check("ptrace", kernel::ptrace);
    report.check("shared memory", KernelChecks::sharedMemory);
    report.check("address space", KernelChecks::addressSpace);
    report.check("randomisation", kernel::randomisation);
    report.check("file size", KernelChecks::fileSize);
    report.check("disk", () -> UserChecks.disk(directory));
    report.check("locale", UserChecks::locale);
    report.check("gdb", UserChecks::gdb);
    if (!report.hasFailure()) {
      report.check("recording", () -> TrialRecording.in(directory));
    }
  }
}
