// The part of the run that the timeline shows.
import { clamp } from '../core/format.js';
import { adjust, place } from '../core/place.js';
import { run } from '../core/run.js';
import { Signal } from '../core/signal.js';

/** @import { Interval } from '../core/rows.js' */
/** @typedef {{from: number, to: number}} Range from one tick to just before another */

const NARROWEST = 16;

/** The segments in which the subject of the details occurs. */
export const highlights = new Signal(/** @type {Interval[]} */ ([]));

/** The run, with a margin that keeps its last tick off the edge. */
export function whole() {
  const start = place.value.from ?? run.first;
  const margin = Math.ceil((run.last - clamp(start, run.first, run.last)) / 100);
  return { from: run.first - 1, to: run.last + 1 + margin };
}

/** @returns {Range} */
export function range() {
  const all = whole();
  const from = clamp(place.value.from ?? all.from, all.from, all.to - 1);
  return { from, to: clamp(place.value.to ?? all.to, from + 1, all.to) };
}

/**
 * @param {number} from
 * @param {number} width
 */
export function showRange(from, width) {
  const first = run.first - 1;
  const ticks = Math.round(Math.max(width, NARROWEST));
  const end = run.last + 1 + Math.ceil(ticks / 100);
  if (ticks >= end - first) return showAll();
  const start = clamp(Math.round(from), first, end - ticks);
  adjust({ from: start, to: start + ticks });
}

export function showAll() {
  adjust({ from: null, to: null });
}

/**
 * @param {number} factor of the width
 * @param {number} pivot a time that stays where it is, or comes to the middle if it is out of view
 */
export function zoom(factor, pivot) {
  const { from, to } = range();
  const share = pivot >= from && pivot <= to ? (pivot - from) / (to - from) : 0.5;
  const width = Math.max(NARROWEST, factor > 1 ? Math.ceil((to - from) * factor) : (to - from) * factor);
  showRange(pivot - share * width, width);
}

/** @param {number} time */
export function bringIntoView(time) {
  const { from, to } = range();
  if (time < from || time >= to) showRange(time - (to - from) / 2, to - from);
}
