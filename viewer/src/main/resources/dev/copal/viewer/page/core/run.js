// What is true of the whole run.

/** @import { Crash, Interval, Process, Segment, Thread } from './rows.js' */
/** @import { Arguments } from './api.js' */
/** @import { Ask } from './task.js' */

/** Up to this many segments can be read without asking the user first. */
export const FEW_SEGMENTS = 6;

/** What Go and Rust exit with after a panic. */
const PANIC_STATUSES = [2, 101];

/** How far to look for `main`: about two full segments. */
const EARLY_TICKS = 5_000_000;

export const run = {
  /** The first tick starts the first thread, so there is nothing to see before it. */
  first: 0,
  last: 0,
  /** @type {Segment[]} */
  segments: [],
  /** @type {Process[]} */
  processes: [],
  /** @type {Thread[]} */
  threads: [],
  /** @type {Crash | null} */
  crash: null,
  /** Whether heap blocks are quick to ask about. The first question reads every call of the allocator. */
  heapIsQuick: false,
};

/** Whether all of it can be read without asking the user first. */
export const isShortRun = () => run.segments.length <= FEW_SEGMENTS;

export const hasSeveralProcesses = () => run.processes.some(({ pid }) => pid !== run.processes[0].pid);

/**
 * @param {Ask} ask
 * @param {Arguments} filter some of the arguments of `slices()`
 */
export function segmentsWhere(ask, filter) {
  return ask('segments', { pc: null, function: null, address: null, size: 1, pid: null, ...filter });
}

/** @param {Ask} ask */
export async function loadRun(ask) {
  const [segments, processes, threads, crashes] = await Promise.all([
    segmentsWhere(ask, {}),
    ask('processes'),
    ask('threads'),
    ask('crash'),
  ]);
  if (segments.length === 0) throw new Error('The trace is empty.');
  Object.assign(run, { segments, processes, threads, crash: crashes[0] ?? null });
  run.last = segments[segments.length - 1].last_time;
  run.first = Math.min(segments[0].first_time + 1, run.last);
  run.heapIsQuick = isShortRun();
  await findPanic(ask);
}

/**
 * Takes a panic for the crash.
 * @param {Ask} ask
 */
async function findPanic(ask) {
  if (run.crash || !run.processes.some((each) => PANIC_STATUSES.includes(each.exit_code ?? 0))) return;
  run.crash = (await ask('panic')).at(0) ?? null;
}

/**
 * The crash, or else the call of `main` if it comes early, and how much of the run to show around it.
 * @param {Ask} ask
 */
export async function opening(ask) {
  const short = isShortRun();
  const early = Math.min(run.last, run.first + EARLY_TICKS);
  const { pid } = run.crash ?? run.processes[0];
  const pcs = (short || !run.crash ? await ask('main', { pid }) : []).map(({ address }) => BigInt(address));
  const wanted = { pcs, module: null, pid, from: run.first, to: early, direction: 1, count: 1 };
  const [main] = pcs.length > 0 ? await ask('executions', wanted) : [];
  // In a short run, the loader would take most of the timeline.
  const from = short && main ? Math.max(run.first, Math.floor(main.time - (run.last - main.time) / 50)) : null;
  return { time: run.crash?.time ?? main?.time ?? run.first, from };
}

/**
 * @template {Interval} T
 * @param {T[]} intervals
 * @param {number} from
 * @param {number} to
 */
export function overlapping(intervals, from, to) {
  return intervals.filter((each) => each.first_time <= to && each.last_time >= from);
}

/**
 * The parts of some intervals that lie in a range.
 * @param {Interval[]} intervals
 * @param {number} from
 * @param {number} to
 */
export function within(intervals, from, to) {
  return overlapping(intervals, from, to).map((each) => ({
    first_time: Math.max(each.first_time, from),
    last_time: Math.min(each.last_time, to),
  }));
}

/**
 * A thread's id, with the last name that it had.
 * @param {number} tid
 */
export function threadLabel(tid) {
  return `${tid} ${run.threads.findLast((each) => each.tid === tid)?.name ?? ''}`.trim();
}

/** @param {number} tid */
export function segmentsOfThread(tid) {
  return run.segments.filter((segment) => segment.tids.includes(tid));
}

/**
 * The thread of an id, or else the only one that there is then.
 * @param {number | null} tid
 * @param {number} time
 */
export function livingThread(tid, time) {
  const living = run.threads.filter((each) => each.start_time < time && time <= (each.end_time ?? time));
  return living.length === 1 ? living[0] : living.find((each) => each.tid === tid);
}

/**
 * @param {number} pid
 * @param {number} time
 */
export function programOf(pid, time) {
  const programs = run.processes.filter((each) => each.pid === pid);
  return programs.findLast((each) => each.start_time < time) ?? programs.at(0);
}
