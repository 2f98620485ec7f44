// A value over time. Each segment that wrote it is summed up on the server, and drawn as it arrives.
import { button, el, fill } from '../core/dom.js';
import { grouped } from '../core/format.js';
import { jump } from '../core/place.js';
import { FEW_SEGMENTS } from '../core/run.js';
import { colour, dark } from '../core/theme.js';
import uPlot from '../lib/uplot.js';
import { ValueAxis } from './value-axis.js';

/** @import { Interval, Point } from '../core/rows.js' */
/** @import { Ask, Task } from '../core/task.js' */
/** @import { Value } from './value.js' */
/** @typedef {{value: Value, segments: Interval[], until: AbortSignal}} Series */

const HEIGHT = 120;
const MOST_POINTS = 1000;
const LEAST_POINTS_A_SEGMENT = 8;

/** Of more than a few segments, only so many are read unasked, and one will do if it has enough points. */
const SEGMENTS_UNASKED = 2;
const ENOUGH_POINTS = 50;
const MOST_DOTS = 80;

/** @type {uPlot | null} */
let shown = null;

dark.watch(() => shown?.redraw());

/**
 * @param {uPlot} plot
 * @param {number} time
 */
function markTime(plot, time) {
  plot.ctx.fillStyle = colour('accent');
  plot.ctx.fillRect(plot.valToPos(time, 'x', true), plot.bbox.top, devicePixelRatio, plot.bbox.height);
}

/**
 * @param {uPlot} plot
 * @param {number} time
 * @returns {[number, number]}
 */
function timesOf({ data: [times] }, time) {
  return [Math.min(times[0] ?? time, time) - 1, Math.max(times[times.length - 1] ?? time, time) + 1];
}

/**
 * @param {HTMLElement} holder
 * @param {number} time that of the value
 * @param {ValueAxis} valueAxis
 */
function newPlot(holder, time, valueAxis) {
  const ink = () => colour('link');
  const rule = { stroke: () => colour('line'), width: 1 };
  const axis = { stroke: () => colour('dim'), grid: rule, ticks: { show: false }, font: '10px sans-serif' };
  const steps = uPlot.paths.stepped?.({ align: 1 });
  const bound = { stroke: 'transparent', paths: steps, points: { show: false } };
  const dots = { show: (/** @type {uPlot} */ plot) => plot.data[0].length <= MOST_DOTS, size: 6, fill: ink };
  const plot = new uPlot(
    {
      width: holder.clientWidth,
      height: HEIGHT,
      padding: [10, 24, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false } },
      scales: { x: { time: false, range: (self) => timesOf(self, time) } },
      axes: [
        {
          ...axis,
          size: 22,
          space: 100,
          values: (_, ticks) => ticks.map((tick) => (Number.isInteger(tick) ? grouped(tick) : '')),
        },
        {
          ...axis,
          space: 26,
          splits: (_plot, _axis, low, high, step) => valueAxis.ticks(low, high, step),
          values: (_, ticks) => ticks.map((tick) => valueAxis.label(tick)),
          size: (_, texts) => 14 + 6.5 * Math.max(3, ...(texts ?? []).map((text) => text.length)),
        },
      ],
      series: [{}, bound, bound, { stroke: ink, width: 1.5, paths: steps, points: dots }],
      bands: [{ series: [1, 2], fill: () => colour('band') }],
      hooks: { draw: [(self) => markTime(self, time)] },
    },
    [[], [], [], []],
    holder,
  );
  plot.over.onclick = () => typeof plot.cursor.idx === 'number' && jump(plot.data[0][plot.cursor.idx], { frame: 0 });
  return plot;
}

/**
 * @param {Ask} ask
 * @param {HTMLElement} body
 * @param {Task} task
 * @param {Series} series
 * @param {boolean} [all] whether to read every segment, or only those nearest to the value's time
 */
export async function showPlot(ask, body, task, series, all = false) {
  const { value, segments, until } = series;
  if (segments.length === 0 || until.aborted) return;
  const distance = (/** @type {Interval} */ segment) =>
    Math.max(0, segment.first_time - value.time, value.time - segment.last_time);
  const nearest = segments.toSorted((a, b) => distance(a) - distance(b));
  const [holder, offer] = [el('div.plot'), el('div.more.dim')];
  fill(body, holder, offer);
  shown?.destroy();
  const valueAxis = new ValueAxis();
  const plot = (shown = newPlot(holder, value.time, valueAxis));
  const wanted = all ? Math.max(LEAST_POINTS_A_SEGMENT, Math.ceil(MOST_POINTS / segments.length)) : MOST_POINTS;
  /** @type {Point[]} */
  const points = [];
  let read = 0;
  for (const { first_time: from, last_time: to } of nearest) {
    points.push(...(await ask(`${value.kind}_plot`, { ...value.where, from, to, points: wanted })));
    points.sort((a, b) => a.time - b.time);
    const column = (/** @type {keyof Point} */ name) => points.map((point) => point[name]);
    valueAxis.fit(column('high').concat(column('low')));
    const scaled = (/** @type {keyof Point} */ name) => column(name).map((number) => number && number / valueAxis.unit);
    plot.setData([column('time'), scaled('high'), scaled('low'), scaled('last')]);
    read++;
    if (!all && segments.length > FEW_SEGMENTS && (read === SEGMENTS_UNASKED || points.length >= ENOUGH_POINTS)) break;
  }
  if (read === segments.length) return;
  const more = button('Plot all', () => task.run((again) => showPlot(again, body, task, series, true)));
  fill(offer, `${read} of the ${grouped(segments.length)} segments that may write it. `, more);
}
