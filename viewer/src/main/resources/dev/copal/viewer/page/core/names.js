// What values point to. Panes do not wait long for that, since heap blocks can be slow to name.
import { run } from './run.js';

/** @import { Moment } from './moment.js' */
/** @import { Ask } from './task.js' */
/** @typedef {Map<bigint, string | null>} Names */

const PATIENCE_MILLISECONDS = 150;

/**
 * Draws once with the names, and if they are slow to come, once before without.
 * @param {Ask} ask
 * @param {bigint[]} values
 * @param {Moment} now
 * @param {(names: Names) => void} draw
 */
export async function drawNamed(ask, values, { time, pid }, draw) {
  const impatient = setTimeout(() => draw(new Map()), PATIENCE_MILLISECONDS);
  try {
    const names = await ask('names', { values, time, pid, heap: run.heapIsQuick });
    draw(new Map(names.map(({ value, name }) => [BigInt(value), name])));
  } finally {
    clearTimeout(impatient);
  }
}
