// Finds where a step lands. It reads short windows of what a thread ran, and passes over a call by its span.
import { clamp } from './format.js';
import { isOwnCode } from './moment.js';
import { slicesOfThread } from './run.js';

/** @import { Moment } from './moment.js' */
/** @import { Step, Where } from './rows.js' */
/** @import { Ask } from './task.js' */
/** @typedef {1 | -1} Direction */
/** @typedef {(ask: Ask, from: Moment, direction: Direction) => Promise<number | undefined>} Move */

const FIRST_WINDOW = 100;
const LARGEST_WINDOW = 3200;

/** More instructions in a row without a line are no stub, but code without debug information. */
const LONGEST_STUB = 16;

/**
 * What a thread ran from a tick on, or back from it.
 * @param {Ask} ask
 * @param {{tid: number, start: number, direction: Direction}} way
 * @param {(edge: Step) => boolean} [skips] whether to leave out a call, given its first instruction on the way
 * @returns {AsyncGenerator<Step>}
 */
async function* walk(ask, { tid, start, direction }, skips) {
  const ordered = /** @type {<T>(list: T[]) => T[]} */ (list) => (direction > 0 ? list : list.toReversed());
  const ahead = (/** @type {number} */ a, /** @type {number} */ b) => (direction > 0 ? Math.max(a, b) : Math.min(a, b));
  let next = start;
  let size = FIRST_WINDOW;
  for (const slice of ordered(slicesOfThread(tid))) {
    if (direction > 0 ? slice.last_time < next : slice.first_time > next) continue;
    const whole = { from: slice.first_time, to: slice.last_time, step: 1 };
    const turns = slice.tids.length === 1 ? [{ ...slice, tid }] : await ask('turns', whole);
    for (const turn of ordered(turns.filter((each) => each.tid === tid))) {
      next = ahead(next, direction > 0 ? turn.first_time : turn.last_time);
      while (next >= turn.first_time && next <= turn.last_time) {
        const end = clamp(next + direction * size, turn.first_time, turn.last_time);
        size = Math.min(2 * size, LARGEST_WINDOW);
        const window = { tid, from: Math.min(next, end), to: Math.max(next, end) };
        const [steps, spans] = await Promise.all([
          ask('steps', window),
          skips ? ask(direction > 0 ? 'calls_starting' : 'calls_ending', window) : [],
        ]);
        for (const step of ordered(steps)) {
          if (ahead(step.time, next) !== step.time) continue;
          const call = spans.find((span) => (direction > 0 ? span.time : span.last_time) === step.time);
          if (call && skips?.(step)) next = (direction > 0 ? call.last_time : call.time) + direction;
          else yield step;
        }
        next = ahead(next, end + direction);
      }
    }
  }
}

/**
 * @param {AsyncGenerator<Step>} steps
 * @param {(step: Step) => boolean} wanted
 */
async function first(steps, wanted) {
  for await (const step of steps) if (wanted(step)) return step;
  return undefined;
}

/**
 * @param {Where} a
 * @param {Where} b
 */
const sameLine = (a, b) => a.line === b.line && a.file === b.file;

/** @param {Step} step */
const isStub = (step) => step.function?.endsWith('@plt') ?? false;

/** Accepts the first step with a line, or one that is too far from any to be in a stub. */
function pastStubs() {
  let unknown = 0;
  return (/** @type {Step} */ step) => {
    unknown = step.line === null ? unknown + 1 : 0;
    return unknown === 0 || unknown > LONGEST_STUB;
  };
}

/**
 * The tick just after a call, or just before it.
 * @param {Ask} ask
 * @param {number} time
 * @param {Direction} direction
 */
async function beyondCall(ask, time, direction) {
  return direction < 0 ? time - 1 : ((await ask('span', { time })).at(0)?.last_time ?? time) + 1;
}

/**
 * @param {Ask} ask
 * @param {number} tid
 * @param {Step} last
 */
async function startOfLine(ask, tid, last) {
  let start = last;
  const counts = pastStubs();
  for await (const step of walk(ask, { tid, start: last.time - 1, direction: -1 }, () => true)) {
    if (!counts(step)) continue;
    if (!sameLine(step, last)) break;
    start = step;
  }
  return start.time;
}

/**
 * @param {boolean} into whether to stop inside a call of code with source
 * @returns {Move}
 */
function byLine(into) {
  return async (ask, { time, tid, stack, frame }, direction) => {
    if (!frame) return undefined;
    const inner = stack.findLast((each) => (each.call_time ?? 0) > (frame.call_time ?? 0))?.call_time ?? null;
    const start = inner === null ? time + direction : await beyondCall(ask, inner, direction);
    const enters = (/** @type {Step} */ edge) =>
      into && (frame.line === null || (isOwnCode(frame) ? isOwnCode(edge) : edge.line !== null));
    const steps = walk(ask, { tid, start, direction }, (edge) => !enters(edge));
    if (frame.line === null) return (await first(steps, (step) => !isStub(step)))?.time;
    const counts = pastStubs();
    const found = await first(steps, (step) => counts(step) && !sameLine(step, frame));
    return found && found.line !== null && direction < 0 ? startOfLine(ask, tid, found) : found?.time;
  };
}

export const stepOver = byLine(false);
export const stepInto = byLine(true);

/** @type {Move} */
export async function stepInstruction(ask, { time, tid }, direction) {
  const steps = walk(ask, { tid, start: time + direction, direction });
  return (await first(steps, () => true))?.time;
}

/** @type {Move} */
export async function stepOut(ask, { tid, frame }, direction) {
  if (!frame || frame.call_time === null) return undefined;
  const start = await beyondCall(ask, frame.call_time, direction);
  const steps = walk(ask, { tid, start, direction }, direction < 0 ? () => true : undefined);
  const counts = pastStubs();
  const hasLines = frame.line !== null && direction < 0;
  return (await first(steps, (step) => (hasLines ? counts(step) : !isStub(step))))?.time;
}
