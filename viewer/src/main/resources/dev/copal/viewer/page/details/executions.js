// Every time that a line or an instruction ran.
import { briefly } from '../core/dom.js';
import { fileAndLine } from '../core/format.js';
import { Pager } from '../core/pager.js';
import { place } from '../core/place.js';
import { highlights } from '../timeline/range.js';
import { probeBoxes, probed } from './probe.js';

/** @import { Subject } from '../core/place.js' */
/** @import { Sheet } from './details.js' */

/**
 * @param {Subject} subject
 * @param {string} title
 * @param {{pcs: bigint[], module: string | null, pid: number | null}} code
 * @param {Sheet} sheet
 */
async function showExecutions(subject, title, code, { ask, until, show }) {
  const segments = await ask('segments_running', code);
  const pager = new Pager(
    probed(subject, {
      segments,
      fetch: (more, page) => more('executions', { ...code, ...page }),
      headings: ['tid', 'function'],
      cells: (row) => [String(row.tid), briefly(row.function)],
      none: 'It never ran.',
      landing: { frame: 0 },
    }),
    until,
  );
  show(`Executions of ${title}`, probeBoxes(subject), pager.element);
  highlights.set(segments);
  await pager.showAround(place.value.time);
}

/**
 * @param {Subject} subject
 * @param {Sheet} sheet
 */
export async function showLine(subject, sheet) {
  const { module, file, line } = subject;
  const entries = await sheet.ask('line_entries', { module, file, line: Number(line) });
  const pcs = entries.map(({ pc }) => BigInt(pc));
  await showExecutions(subject, fileAndLine(file, Number(line)), { pcs, module, pid: null }, sheet);
}

/**
 * @param {Subject} subject
 * @param {Sheet} sheet
 */
export async function showInstruction(subject, sheet) {
  const { pc, pid } = subject;
  await showExecutions(subject, pc, { pcs: [BigInt(pc)], module: null, pid: Number(pid) }, sheet);
}
