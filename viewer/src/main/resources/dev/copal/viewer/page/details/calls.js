// Every call of a function.
import { el, fill, link, visible } from '../core/dom.js';
import { brief, compact, fileAndLine, natural } from '../core/format.js';
import { Pager } from '../core/pager.js';
import { jump, place } from '../core/place.js';
import { segmentsWhere } from '../core/run.js';
import { highlights } from '../timeline/range.js';
import { probeBoxes, probed } from './probe.js';

/** @import { Subject } from '../core/place.js' */
/** @import { Call, Invocation } from '../core/rows.js' */
/** @import { Ask } from '../core/task.js' */
/** @import { Sheet } from './details.js' */

/** @param {Invocation} call */
function argumentsOf({ arg0, arg1, arg2, arg3, arg4, arg5 }) {
  return [arg0, arg1, arg2, arg3, arg4, arg5].map(natural);
}

/**
 * Replaces the six registers with named parameters, where the function has debug information.
 * @param {Ask} ask
 * @param {Call[]} calls
 * @param {Map<number, HTMLElement>} cells by the call's time
 */
async function nameParameters(ask, calls, cells) {
  const times = calls.map((call) => call.time);
  const named = await ask('arguments', { times, from: Math.min(...times), to: Math.max(...times) });
  for (const { time, arguments: text } of named) {
    const cell = cells.get(time);
    if (!cell || text === null) continue;
    fill(cell, text);
    cell.title = visible(text);
  }
}

/**
 * Likewise replaces rax with the result, as its type has it.
 * @param {Ask} ask
 * @param {Call[]} calls
 * @param {Map<number, HTMLElement>} cells by the call's time
 */
async function typeResults(ask, calls, cells) {
  const results = await ask('results', {
    times: calls.map((call) => call.time),
    pcs: calls.map((call) => BigInt(call.pc)),
    ends: calls.map((call) => call.end_time),
    results: calls.map(({ result }) => (result === null ? null : BigInt(result))),
  });
  for (const { time, value } of results) {
    const cell = cells.get(time);
    if (cell && value !== null) fill(cell, value);
  }
}

/**
 * @param {Subject} subject
 * @param {Sheet} sheet
 */
export async function showCalls(subject, { ask, until, show }) {
  const named = 'name' in subject;
  /** @type {import('../core/api.js').Arguments} */
  const callee = named ? { function: subject.name } : { pc: BigInt(subject.pc), pid: Number(subject.pid) };
  const segments = await segmentsWhere(ask, callee);
  /** @type {Map<number, HTMLElement>} */
  const argumentCells = new Map();
  /** @type {Map<number, HTMLElement>} */
  const resultCells = new Map();
  const cells = (/** @type {Call} */ call) => {
    const { time, end_time: end, result } = call;
    const registers = argumentsOf(call).join(', ');
    const cell = el('span.arguments', { title: `rdi, rsi, rdx, rcx, r8, r9: ${registers}` }, registers);
    argumentCells.set(time, cell);
    const label = result === null ? 'unwound' : `rax=${natural(result)}`;
    const returned =
      end === null ? el('span', {}, 'never') : link(label, () => jump(end, { frame: 0 }), 'Go to its end');
    returned.classList.add('result');
    resultCells.set(time, returned);
    const site = el(
      'span',
      { title: fileAndLine(call.file, call.line) },
      brief(call.caller ?? ''),
      call.line !== null && `:${call.line}`,
    );
    return [cell, returned, end === null ? '' : compact(end - time + 1), site];
  };
  const pager = new Pager(
    probed(subject, {
      segments,
      fetch: (more, page) => more(named ? 'calls_named' : 'calls_at', { ...callee, ...page }),
      headings: ['arguments', 'returned', 'ticks', 'from'],
      cells,
      none: 'It was never called by this name, or only inlined.',
      dense: true,
      landing: { frame: 0 },
      complete: async (more, calls) => {
        await Promise.all([nameParameters(more, calls, argumentCells), typeResults(more, calls, resultCells)]);
      },
    }),
    until,
  );
  show(`Calls of ${named ? brief(subject.name) : subject.pc}`, probeBoxes(subject), pager.element);
  highlights.set(segments);
  await pager.showAround(place.value.time);
}
