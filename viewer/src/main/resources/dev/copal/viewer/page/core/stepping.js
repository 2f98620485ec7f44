// Finds where a step lands. It reads short windows of what a thread ran, and passes over a call by its span.
import { clamp } from './format.js';
import { isOwnCode } from './moment.js';
import { slicesOfThread } from './run.js';
import { endOfCall } from './spans.js';

/** @import { Moment } from './moment.js' */
/** @import { Interval, Step, Where } from './rows.js' */
/** @import { Ask } from './task.js' */
/** @typedef {1 | -1} Direction */
/**
 * Gives the time to go to: undefined if the thread runs out first, and null if the trace cannot tell.
 * @typedef {(ask: Ask, from: Moment, direction: Direction) => Promise<number | undefined | null>} Move
 */

/**
 * @typedef {object} Way
 * @property {number} tid
 * @property {number} start
 * @property {Direction} direction
 * @property {(edge: Step) => boolean} [skips] whether to leave out a call, given its first instruction on the way
 * @property {Where} [loop] a line of which only the last step before another line matters
 */

const FIRST_WINDOW = 100;
const LARGEST_WINDOW = 1600;

/** A line that outlasts that is a loop, and SQL looks for its end in ever larger leaps. */
const FIRST_LEAP = 50_000;

/** More instructions in a row without a line are no stub, but code without debug information. */
const LONGEST_STUB = 16;

/**
 * The turns of a thread from a tick on, or back from it.
 * @param {Ask} ask
 * @param {Way} way
 * @param {() => number} next that tick, which moves on
 * @returns {AsyncGenerator<Interval>}
 */
async function* turnsOf(ask, { tid, direction }, next) {
  for (const slice of inOrder(slicesOfThread(tid), direction)) {
    if (direction > 0 ? slice.last_time < next() : slice.first_time > next()) continue;
    const whole = { from: slice.first_time, to: slice.last_time, step: 1 };
    const turns = slice.tids.length === 1 ? [{ ...slice, tid }] : await ask('turns', whole);
    yield* inOrder(turns, direction).filter((each) => each.tid === tid);
  }
}

/**
 * @template T
 * @param {T[]} list in order of time
 * @param {Direction} direction
 */
function inOrder(list, direction) {
  return direction > 0 ? list : list.toReversed();
}

/**
 * What a thread ran from a tick on, or back from it.
 * @param {Ask} ask
 * @param {Way} way
 * @returns {AsyncGenerator<Step>}
 */
async function* walk(ask, way) {
  const { tid, direction, skips, loop } = way;
  const ahead = direction > 0 ? Math.max : Math.min;
  /** @type {Set<bigint>} */
  const callees = new Set();
  let next = way.start;
  let [size, leap] = [FIRST_WINDOW, FIRST_LEAP];
  for await (const turn of turnsOf(ask, way, () => next)) {
    const reach = (/** @type {number} */ ticks) => {
      const end = clamp(next + direction * ticks, turn.first_time, turn.last_time);
      return { tid, from: Math.min(next, end), to: Math.max(next, end) };
    };
    next = ahead(next, direction > 0 ? turn.first_time : turn.last_time);
    while (next >= turn.first_time && next <= turn.last_time) {
      if (loop && size > LARGEST_WINDOW) {
        const line = { file: loop.file, line: loop.line, callees: [...callees], direction };
        next = (await ask('line_goes_on', { ...reach(leap), ...line }))[0].time ?? next;
        leap *= 4;
      }
      const window = reach(Math.min(size, LARGEST_WINDOW));
      size *= 2;
      const [steps, spans] = await Promise.all([
        ask('steps', window),
        skips ? ask(direction > 0 ? 'calls_starting' : 'calls_ending', window) : [],
      ]);
      for (const step of inOrder(steps, direction)) {
        if (ahead(step.time, next) !== step.time) continue;
        const call = spans.find((span) => (direction > 0 ? span.time : span.last_time) === step.time);
        if (call && skips?.(step)) {
          next = (direction > 0 ? call.last_time : call.time) + direction;
          callees.add(BigInt(call.pc));
        } else {
          yield step;
        }
      }
      next = ahead(next, (direction > 0 ? window.to : window.from) + direction);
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
 * @param {number} call
 * @param {Moment} from
 * @param {Direction} direction
 */
async function beyondCall(ask, call, from, direction) {
  return direction < 0 ? call - 1 : ((await endOfCall(ask, call, from)) ?? call) + 1;
}

/**
 * @param {Ask} ask
 * @param {number} tid
 * @param {Step} last
 */
async function startOfLine(ask, tid, last) {
  let start = last;
  const counts = pastStubs();
  for await (const step of walk(ask, { tid, start: last.time - 1, direction: -1, skips: () => true, loop: last })) {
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
  return async (ask, from, direction) => {
    const { time, tid, stack, frame } = from;
    if (!frame) return undefined;
    const inner = stack.findLast((each) => (each.call_time ?? 0) > (frame.call_time ?? 0))?.call_time ?? null;
    const start = inner === null ? time + direction : await beyondCall(ask, inner, from, direction);
    const enters = (/** @type {Step} */ edge) =>
      into && (frame.line === null || (isOwnCode(frame) ? isOwnCode(edge) : edge.line !== null));
    const loop = frame.line === null ? undefined : frame;
    const steps = walk(ask, { tid, start, direction, skips: (edge) => !enters(edge), loop });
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
export async function stepOut(ask, from, direction) {
  const { tid, frame } = from;
  if (!frame || frame.call_time === null) return null;
  const start = await beyondCall(ask, frame.call_time, from, direction);
  const steps = walk(ask, { tid, start, direction, skips: direction < 0 ? () => true : undefined });
  const counts = pastStubs();
  const hasLines = frame.line !== null && direction < 0;
  return (await first(steps, (step) => (hasLines ? counts(step) : !isStub(step))))?.time;
}
