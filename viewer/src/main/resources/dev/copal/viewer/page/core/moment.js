// Works out the thread and the frame that the address bar names.
import { byId } from './dom.js';
import { place } from './place.js';
import { livingThread, run } from './run.js';
import { Signal } from './signal.js';
import { Task } from './task.js';

/** @import { Frame } from './rows.js' */
/**
 * @typedef {object} Moment
 * @property {number} time
 * @property {number} since what changes are marked against
 * @property {boolean} stepped whether a step led here from then
 * @property {number} pid
 * @property {number} tid
 * @property {Frame[]} stack its innermost frames
 * @property {boolean} deeper whether there are more
 * @property {boolean} early whether the calls are still being found, so that only the first frame is known
 * @property {Frame | undefined} frame the chosen one
 */

const FRAMES_AT_ONCE = 200;
const PATIENCE_MILLISECONDS = 200;

export const moment = new Signal(/** @type {Moment | null} */ (null));

/** @param {Promise<unknown>} work */
function isSlow(work) {
  return Promise.race([work.then(() => false), new Promise((say) => setTimeout(say, PATIENCE_MILLISECONDS, true))]);
}

export function followPlace() {
  let knowsCalls = false;
  const task = new Task(byId('stack'));
  place.watch(
    ({ time, tid: named, frame: depth, since }) =>
      task.run(async (ask) => {
        // A window may open with every thread waiting, so that none has had a turn.
        const { pid, tid } = livingThread(named, time) ?? (await ask('runner', { time }))[0] ?? run.threads[0];
        const frames = FRAMES_AT_ONCE + (depth ?? 0);
        const when = { time, since: since ?? Math.max(run.first, time - 1), stepped: since !== null, pid, tid };
        const stacking = ask('stack', { time, tid, frames: frames + 1 });
        if (!knowsCalls && (await isSlow(stacking))) {
          const stack = await ask('innermost', { time, tid });
          moment.set({ ...when, stack, deeper: false, early: true, frame: stack[0] });
        }
        const all = await stacking;
        knowsCalls = true;
        const stack = all.slice(0, frames);
        const frame = (depth === null ? stack.find((each) => each.own) : stack.at(depth)) ?? stack.at(0);
        const deeper = all.length > frames;
        moment.set({ ...when, stack, deeper, early: false, frame });
      }),
    (now) => [now.time, now.tid, now.frame, now.since],
  );
}
