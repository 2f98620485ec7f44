// Every time that a line or an instruction ran.
import { briefly } from '../core/dom.js';
import { fileAndLine } from '../core/format.js';
import { Pager } from '../core/pager.js';
import { place } from '../core/place.js';
import { highlights } from '../timeline/range.js';

/** @import { Subject } from '../core/place.js' */
/** @import { Sheet } from './details.js' */

/**
 * @param {string} title
 * @param {{pcs: bigint[], module: string | null, pid: number | null}} code
 * @param {Sheet} sheet
 */
async function showExecutions(title, code, { ask, until, show }) {
  const segments = await ask('segments_running', code);
  const pager = new Pager(
    {
      segments,
      fetch: (more, page) => more('executions', { ...code, ...page }),
      headings: ['tid', 'function'],
      cells: (row) => [String(row.tid), briefly(row.function)],
      none: 'It never ran.',
      landing: { frame: 0 },
    },
    until,
  );
  show(`Executions of ${title}`, pager.element);
  highlights.set(segments);
  await pager.showAround(place.value.time);
}

/**
 * @param {Subject} subject
 * @param {Sheet} sheet
 */
export async function showLine({ module, file, line }, sheet) {
  const entries = await sheet.ask('line_entries', { module, file, line: Number(line) });
  const pcs = entries.map(({ pc }) => BigInt(pc));
  await showExecutions(fileAndLine(file, Number(line)), { pcs, module, pid: null }, sheet);
}

/**
 * @param {Subject} subject
 * @param {Sheet} sheet
 */
export async function showInstruction({ pc, pid }, sheet) {
  await showExecutions(pc, { pcs: [BigInt(pc)], module: null, pid: Number(pid) }, sheet);
}
