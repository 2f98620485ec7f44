// The chain of copies that brought a value to where it is.
import { button, clipped, el, fill, hint, link } from '../core/dom.js';
import { counted, fileAndLine, hex, natural } from '../core/format.js';
import { instructionText, operandNames } from '../core/instructions.js';
import { timedRow } from '../core/pager.js';
import { go } from '../core/place.js';
import { isShortRun } from '../core/run.js';
import { memorySubject, registerSubject } from './subjects.js';

/** @import { Names } from '../core/names.js' */
/** @import { Copy, Held } from '../core/rows.js' */
/** @import { Ask, Task } from '../core/task.js' */
/** @import { Value } from './value.js' */

const FIRST_STEPS = 4;
const WORD = 8;

/** A register that each call saves and restores can lead through the whole run, so that waits to be asked for. */
const UNASKED = { writes: 200, segments: 3 };
const UNLIMITED = { writes: null, segments: null };

/** @type {Record<string, string>} */
const SOURCES = {
  computed: 'Computed',
  constant: 'A constant',
  syscall: 'From a system call',
  kernel: 'From the kernel',
  file: 'From a file',
  initial: 'There from the start',
  unknown: 'Not known',
};

/**
 * @param {Held} input
 * @param {Copy} step
 */
function inputLink({ register, address, size, value }, { time, pid, tid }) {
  const when = { time: time ?? 0, pid };
  const subject =
    register === null
      ? memorySubject({ address: address ?? 0, size, ...when })
      : registerSubject({ register, size: Math.min(size, WORD), tid, ...when });
  const label = `${register ?? `[${hex(address ?? 0)}]`}${value === null ? '' : ` = ${natural(value)}`}`;
  return link(label, () => go({ subject }), 'Follow this one');
}

/** @param {Copy} step */
function sourceOf(step) {
  const inputs = (step.inputs ?? []).flatMap((input, i) => [i > 0 ? ', ' : ' from ', inputLink(input, step)]);
  return [el('strong', {}, SOURCES[step.kind] ?? step.kind), step.note !== null && `: ${step.note}`, ...inputs];
}

/** @param {import('../core/dom.js').Child[]} text */
function remark(...text) {
  const cell = el('td.remark', {}, ...text);
  cell.colSpan = 3;
  return el('tr', {}, el('td'), cell);
}

/**
 * @param {Copy} step
 * @param {Names} names
 */
function rowsOf(step, names) {
  const cells = [
    clipped(step.function ?? hex(step.pc ?? 0)),
    step.file === null ? null : el('span.dim', {}, clipped(fileAndLine(step.file, step.line))),
    instructionText(step.instruction ?? '', names),
  ];
  return [
    ...(step.skipped > 0 ? [remark(`${counted(step.skipped, 'repeated step')} left out`)] : []),
    ...(step.time === null ? [] : [timedRow(step.time, cells, { frame: 0 })]),
    ...(step.is_source ? [remark(...sourceOf(step))] : []),
  ];
}

/**
 * A long chain is folded in the middle, so that its source and the history stay in view.
 * @param {Ask} ask
 * @param {HTMLElement} body
 * @param {Task} task
 * @param {Value} value
 * @param {boolean} [toTheEnd]
 * @returns {Promise<void>}
 */
export async function showOrigin(ask, body, task, value, toTheEnd = isShortRun()) {
  const limits = toTheEnd ? UNLIMITED : UNASKED;
  const found = await ask(`${value.kind}_origin`, { ...value.where, time: value.time, ...limits });
  // What a limited search could not tell, a full one may.
  const steps = found.filter((step) => toTheEnd || step.kind !== 'unknown');
  if (found.length === 0) return fill(body, hint('There is nothing there.'));
  const names = await operandNames(
    ask,
    steps.map((step) => step.instruction),
    value,
  );
  const rows = (/** @type {Copy[]} */ some) => some.flatMap((step) => rowsOf(step, names));
  const follow = () => task.run((more) => showOrigin(more, body, task, value, true));
  const offer =
    found.length > steps.length &&
    el('div.more.dim', {}, 'A short search did not reach its source. ', button('Follow it', follow));
  const draw = (/** @type {HTMLElement[]} */ all) => fill(body, el('table.rows', {}, ...all), offer);
  const folded = steps.length - FIRST_STEPS - 1;
  if (folded < 2) return draw(rows(steps));
  const others = steps.slice(FIRST_STEPS, -1).filter((step) => step.is_source).length;
  const label = `${counted(folded, 'more step')}${others > 0 ? `, with ${counted(others, 'other source')}` : ''}`;
  const unfold = remark(link(label, () => draw(rows(steps))));
  draw([...rows(steps.slice(0, FIRST_STEPS)), unfold, ...rows(steps.slice(-1))]);
}
