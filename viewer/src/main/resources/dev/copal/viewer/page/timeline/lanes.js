// A lane for each thread: when it lived and ran, with its system calls and signals.
import { baseName, clamp, grouped } from '../core/format.js';
import { jump, place } from '../core/place.js';
import { FEW_SEGMENTS, overlapping, programOf, run, threadLabel } from '../core/run.js';
import { colour } from '../core/theme.js';
import { GUTTER } from './scene.js';

/** @import { Rows, Thread } from '../core/rows.js' */
/** @import { Ask } from '../core/task.js' */
/** @import { Scene, Strip } from './scene.js' */

const TALLEST = 18;
const LOWEST_LABELLED = 10;
const PIXELS_PER_SYSCALL = 3;
const FAULT = /^SIG(SEGV|BUS|ILL|FPE|ABRT)$/;

export class Lanes {
  /** @type {Map<number, Rows['turns'][]>} */
  #turns = new Map();

  /** @type {Map<number, Rows['syscall_marks'][]>} */
  #syscalls = new Map();

  /** @type {Map<number, Rows['signals'][]>} */
  #signals = new Map();

  /**
   * @param {Ask} ask
   * @param {Scene} scene
   */
  async load(ask, { range, ticksPerPixel }) {
    const step = Math.ceil(ticksPerPixel);
    const segments = overlapping(run.segments, range.from, range.to);
    const shared = segments.filter((segment) => segment.tids.length > 1);
    // From afar, a thread counts as running in all of each segment that it appears in.
    const rough = () => segments.flatMap((segment) => segment.tids.map((tid) => ({ ...segment, tid })));
    const [turns, syscalls, signals] = await Promise.all([
      shared.length > 2 * FEW_SEGMENTS ? rough() : ask('turns', { ...range, step }),
      ask('syscall_marks', { ...range, step: Math.ceil(ticksPerPixel * PIXELS_PER_SYSCALL) }),
      ask('signals', { ...range, step }),
    ]);
    this.#turns = Map.groupBy(turns, (each) => each.tid);
    this.#syscalls = Map.groupBy(syscalls, (each) => each.tid);
    this.#signals = Map.groupBy(signals, (each) => each.tid);
  }

  /**
   * @param {Scene} scene
   * @param {Strip} room
   * @param {number | undefined} chosen a thread
   * @returns {number} how much of the room it took
   */
  draw(scene, room, chosen) {
    const { from, to } = scene.range;
    const threads = run.threads.filter((each) => each.start_time < to && (each.end_time ?? to) >= from);
    threads.sort((a, b) => a.pid - b.pid || a.start_time - b.start_time);
    const height = Math.min(TALLEST, room.height / Math.max(1, threads.length));
    threads.forEach((thread, i) =>
      this.#drawLane(scene, thread, { top: room.top + i * height, height }, thread.tid === chosen),
    );
    // Where lanes are too low for a label each, the chosen one and every so many others have one.
    const every = Math.ceil(LOWEST_LABELLED / height);
    const anchor = threads.findIndex((thread) => thread.tid === chosen);
    threads.forEach(({ pid, tid }, i) => {
      if ((i - Math.max(0, anchor)) % every !== 0) return;
      const label = `${pid === tid ? '' : '└ '}${threadLabel(tid)}`;
      scene.label(label, room.top + (i + 0.5) * height, i === anchor ? 'text' : 'dim');
    });
    return Math.ceil(threads.length * height);
  }

  /**
   * @param {Scene} scene
   * @param {Thread} thread
   * @param {Strip} strip
   * @param {boolean} chosen
   */
  #drawLane(scene, thread, strip, chosen) {
    const { pen } = scene;
    const { pid, tid, start_time: start } = thread;
    const end = thread.end_time ?? run.last;
    const middle = strip.top + strip.height / 2;
    const band = (/** @type {number} */ share) => ({
      top: middle - (strip.height * share) / 2,
      height: strip.height * share,
    });
    const nameAt = (/** @type {number} */ time) => baseName(programOf(pid, time)?.executable ?? '');
    if (chosen) {
      pen.fillStyle = colour('hover');
      pen.fillRect(0, strip.top, scene.width, strip.height);
    }
    scene.bar(start, end, { top: middle - 0.5, height: 1 }, colour('turn'));
    for (const turn of this.#turns.get(tid) ?? []) {
      scene.bar(Math.max(start, turn.first_time), Math.min(end, turn.last_time), band(0.4), colour('turn'));
    }
    const visit = (/** @type {number} */ time) => jump(clamp(time, start + 1, end), { tid });
    scene.offer([0, GUTTER], strip, () => ({
      lines: [`Thread ${threadLabel(tid)} of process ${pid}`, nameAt(end)],
      click: () => visit(place.value.time),
    }));
    scene.offer([GUTTER, scene.width], strip, (time) => ({
      lines: [`Thread ${threadLabel(tid)} of process ${pid}`, nameAt(time), `time ${grouped(time)}`],
      click: () => visit(time),
    }));
    const mark = (/** @type {number} */ time, /** @type {number} */ reach, /** @type {string} */ title) => {
      const x = scene.x(time);
      if (x < GUTTER) return null;
      scene.offer([x - reach, x + reach], strip, () => ({
        lines: [title, `thread ${tid}`, `time ${grouped(time)}`],
        click: () => visit(time),
      }));
      return x;
    };
    for (const { time, name, count } of this.#syscalls.get(tid) ?? []) {
      const x = mark(
        time,
        3,
        count > 1 ? `${name} and ${grouped(count - 1)} more system calls` : `System call ${name}`,
      );
      pen.fillStyle = colour('syscall');
      if (x !== null) pen.fillRect(Math.round(x), band(0.7).top, 2, band(0.7).height);
    }
    for (const { time, name } of this.#signals.get(tid) ?? []) {
      const x = mark(time, 7, name);
      pen.fillStyle = colour(FAULT.test(name) || time === run.crash?.time ? 'bad' : 'keyword');
      if (x !== null) pen.fill(new Path2D(`M${x} ${middle - 7}l7 7l-7 7l-7 -7z`));
    }
  }
}
