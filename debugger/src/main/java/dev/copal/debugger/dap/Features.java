package dev.copal.debugger.dap;

import org.eclipse.lsp4j.debug.Capabilities;
import org.eclipse.lsp4j.debug.ExceptionBreakpointsFilter;

/** What the adapter tells an editor that it can do. */
final class Features {
  /** The filters of exception breakpoints. */
  static final String CRASHES = "crashes";

  static final String SIGNALS = "signals";

  private Features() {}

  static Capabilities all() {
    var can = new Capabilities();
    can.setSupportsConfigurationDoneRequest(true);
    can.setSupportsStepBack(true);
    can.setSupportsFunctionBreakpoints(true);
    can.setSupportsConditionalBreakpoints(true);
    can.setSupportsDataBreakpoints(true);
    can.setSupportsInstructionBreakpoints(true);
    can.setSupportsLogPoints(true);
    can.setSupportsEvaluateForHovers(true);
    can.setSupportsReadMemoryRequest(true);
    can.setSupportsDisassembleRequest(true);
    can.setSupportsSteppingGranularity(true);
    can.setSupportsDelayedStackTraceLoading(true);
    can.setExceptionBreakpointFilters(
        new ExceptionBreakpointsFilter[] {
          filter(CRASHES, "Signals that end a process", true), filter(SIGNALS, "All signals", false)
        });
    return can;
  }

  private static ExceptionBreakpointsFilter filter(String id, String label, boolean byDefault) {
    var filter = new ExceptionBreakpointsFilter();
    filter.setFilter(id);
    filter.setLabel(label);
    filter.setDefault_(byDefault);
    return filter;
  }
}
