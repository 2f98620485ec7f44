// When a call ends, for the process that is looked at.
import { run } from './run.js';

/** @import { Ask } from './task.js' */

/**
 * A forked child inherits calls whose rows are its parent's, so its own stack is searched for their end.
 * @param {Ask} ask
 * @param {number} call the time of its first tick
 * @param {{pid: number, time: number}} viewpoint
 * @returns {Promise<number | undefined>} the time of its last
 */
export async function endOfCall(ask, call, { pid, time }) {
  const span = (await ask('span', { time: call })).at(0);
  const heir = run.threads.findLast((each) => each.tid === pid && each.start_time < time);
  if (!span || span.pid === pid || !heir) return span?.last_time;
  const isOpen = async (/** @type {number} */ then) => (await ask('is_open', { call, time: then, tid: pid }))[0].open;
  let [open, closed] = [heir.start_time, heir.end_time ?? run.last];
  if (await isOpen(closed)) return closed;
  while (closed - open > 1) {
    const middle = Math.floor((open + closed) / 2);
    if (await isOpen(middle)) open = middle;
    else closed = middle;
  }
  return open;
}
