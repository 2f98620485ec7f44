package dev.copal.debugger.dap;

import dev.copal.base.Progress;
import org.eclipse.lsp4j.debug.ProgressEndEventArguments;
import org.eclipse.lsp4j.debug.ProgressStartEventArguments;
import org.eclipse.lsp4j.debug.ProgressUpdateEventArguments;
import org.eclipse.lsp4j.debug.services.IDebugProtocolClient;

/** Shows an editor how far a scan of the trace has come. */
final class ProgressEvents implements Progress {
  private static final String ID = "scan";

  private final IDebugProtocolClient editor;
  private boolean shown;

  ProgressEvents(IDebugProtocolClient editor) {
    this.editor = editor;
  }

  @Override
  public synchronized void report(int done, int total) {
    if (done < total) {
      if (!shown) {
        var start = new ProgressStartEventArguments();
        start.setProgressId(ID);
        start.setTitle("Reading the trace");
        editor.progressStart(start);
      }
      var update = new ProgressUpdateEventArguments();
      update.setProgressId(ID);
      update.setPercentage(100.0 * done / total);
      editor.progressUpdate(update);
    } else if (shown) {
      var end = new ProgressEndEventArguments();
      end.setProgressId(ID);
      editor.progressEnd(end);
    }
    shown = done < total;
  }
}
