// The tabs under the code. Each starts when it is first shown.
import { byId } from '../core/dom.js';
import { keep, recall } from '../core/kept.js';
import { moment } from '../core/moment.js';
import { showTabs } from '../core/tabs.js';
import { startBookmarks } from './bookmarks.js';
import { startFindings } from './findings.js';
import { startOutput } from './output.js';
import { startSql } from './sql.js';
import { startSyscalls } from './syscalls.js';

const LABELS = { output: 'Output', findings: 'Findings', syscalls: 'System calls', bookmarks: 'Bookmarks', sql: 'SQL' };

const unstarted = new Map([
  ['output', startOutput],
  ['findings', startFindings],
  ['syscalls', startSyscalls],
  ['bookmarks', startBookmarks],
  ['sql', startSql],
]);

/** @param {string} chosen */
function choose(chosen) {
  keep('tab', chosen);
  showTabs(byId('dock'), LABELS, chosen, choose);
  for (const name of Object.keys(LABELS)) byId(name).hidden = name !== chosen;
  unstarted.get(chosen)?.();
  unstarted.delete(chosen);
}

export function startDock() {
  // Not before the first moment, which should not have to share the cores.
  moment.watch(
    () => choose(recall('tab', 'output')),
    () => [],
  );
}
