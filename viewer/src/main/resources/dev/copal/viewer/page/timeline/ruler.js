// The top of the timeline: where its range lies in the whole run, and the times in it.
import { compact, grouped } from '../core/format.js';
import { keep, recall } from '../core/kept.js';
import { place } from '../core/place.js';
import { run } from '../core/run.js';
import { Signal } from '../core/signal.js';
import { colour } from '../core/theme.js';
import { highlights, showRange, whole } from './range.js';
import { GUTTER } from './scene.js';

/** @import { Ask } from '../core/task.js' */
/** @import { Scene } from './scene.js' */

export const RULER_HEIGHT = 28;
const OVERVIEW = { top: 0, height: 8 };
const PIXELS_PER_MARK = 130;

/** Whether the marks say the seconds since the start, rather than ticks. */
export const inRealTime = new Signal(recall('realTime', false));

export function switchUnit() {
  inRealTime.set(!inRealTime.value);
  keep('realTime', inRealTime.value);
}

/** @type {Map<number, string>} */
let realTimes = new Map();

/** @param {Scene} scene */
function marksOf({ range, ticksPerPixel }) {
  const least = Math.max(1, ticksPerPixel * PIXELS_PER_MARK);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
  const times = [];
  for (let time = Math.ceil(range.from / step) * step; time < range.to; time += step) times.push(time);
  return { step, times };
}

/**
 * @param {Ask} ask
 * @param {Scene} scene
 */
export async function loadRealTimes(ask, scene) {
  const rows = await ask('real_times', { first: run.first, times: marksOf(scene).times });
  realTimes = new Map(rows.map(({ time, seconds }) => [time, seconds === null ? '?' : `${seconds.toFixed(6)} s`]));
}

/** @param {Scene} scene */
function drawOverview({ pen, width, range }) {
  const all = whole();
  const x = (/** @type {number} */ time) => GUTTER + ((time - all.from) / (all.to - all.from)) * (width - GUTTER);
  /** @type {[number, number, string][]} */
  const bars = [
    [all.from, all.to, 'line'],
    [range.from, range.to, 'turn'],
    [place.value.time, place.value.time, 'accent'],
  ];
  for (const [from, to, ink] of bars) {
    pen.fillStyle = colour(ink);
    pen.fillRect(x(from), 2, Math.max(3, x(to) - x(from)), 4);
  }
}

/** @param {Scene} scene */
export function drawRuler(scene) {
  const { range, width, pen } = scene;
  drawOverview(scene);
  scene.offer([GUTTER, width], OVERVIEW, (time) => {
    const all = whole();
    const middle = all.from + ((time - range.from) / (range.to - range.from)) * (all.to - all.from);
    const ticks = range.to - range.from;
    return {
      lines: ['The whole run', 'Click to look at this part'],
      click: () => showRange(middle - ticks / 2, ticks),
    };
  });
  const { step, times } = marksOf(scene);
  for (const time of times) {
    const x = Math.round(scene.x(time));
    const short = step >= 100_000 && step * 100 >= range.to;
    pen.fillStyle = colour('line');
    pen.fillRect(x, OVERVIEW.height + 2, 1, RULER_HEIGHT - OVERVIEW.height - 2);
    const ticks = short ? compact(time) : grouped(time);
    scene.text(
      inRealTime.value ? (realTimes.get(time) ?? '') : ticks,
      [x, width - x < PIXELS_PER_MARK * 0.7 ? x : x + PIXELS_PER_MARK],
      18,
      'dim',
    );
  }
  scene.rule(RULER_HEIGHT - 1);
  if (run.segments.length === 1) return;
  for (const segment of highlights.value) {
    scene.bar(segment.first_time, segment.last_time, { top: RULER_HEIGHT - 3, height: 3 }, colour('link'));
  }
}

/**
 * @param {Scene} scene
 * @param {number} height
 */
export function drawCursor(scene, height) {
  const { pen } = scene;
  const x = Math.round(scene.x(place.value.time));
  if (x < GUTTER) return;
  pen.fillStyle = colour('pane');
  pen.fillRect(x - 2, RULER_HEIGHT, 4, height);
  pen.fillStyle = colour('accent');
  pen.fillRect(x - 1, RULER_HEIGHT - 4, 2, height);
  pen.fill(new Path2D(`M${x - 6} ${RULER_HEIGHT - 9}h12l-6 8z`));
}
