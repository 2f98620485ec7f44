// A value over time. Each segment that wrote it is summed up on the server, and drawn as it arrives.
// The points are evenly spaced, since writes come in bursts that an axis of time would squeeze into one column.
import { button, el, fill } from '../core/dom.js';
import { clamp, grouped } from '../core/format.js';
import { jump } from '../core/place.js';
import { FEW_SEGMENTS, within } from '../core/run.js';
import { colour, dark } from '../core/theme.js';
import uPlot from '../lib/uplot.js';
import { ValueAxis } from './value-axis.js';

/** @import { Interval, Point } from '../core/rows.js' */
/** @import { Ask, Task } from '../core/task.js' */
/** @import { Value } from './value.js' */
/** @typedef {{value: Value, segments: Interval[], until: AbortSignal, unzoomed?: Series}} Series */

const HEIGHT = 120;
const MOST_POINTS = 1000;
const LEAST_POINTS_A_SEGMENT = 8;

/** Of more than a few segments, only so many are read unasked, and one will do if it has enough points. */
const SEGMENTS_UNASKED = 2;
const ENOUGH_POINTS = 50;
const MOST_DOTS = 80;
const DRAG_PIXELS = 5;

/** @type {uPlot | null} */
let shown = null;

/** Its holder has no width until the details are shown, and a splitter can change that. */
const widths = new ResizeObserver(([{ contentRect }]) => {
  if (contentRect.width > 0) shown?.setSize({ width: contentRect.width, height: HEIGHT });
});

dark.watch(() => shown?.redraw());

/**
 * @param {uPlot} plot
 * @param {number} earlier how many points come before the value's time
 */
function markTime(plot, earlier) {
  plot.ctx.fillStyle = colour('accent');
  plot.ctx.fillRect(plot.valToPos(earlier - 0.5, 'x', true), plot.bbox.top, devicePixelRatio, plot.bbox.height);
}

/**
 * A point can stand for many writes. A stroke from their least to their greatest shows even a lone outlier.
 * @param {uPlot} plot
 */
function markExtremes(plot) {
  const [, highs, lows] = plot.data;
  plot.ctx.fillStyle = colour('link');
  for (let i = 0; i < highs.length; i++) {
    const [top, bottom] = [highs[i], lows[i]].map((value) => plot.valToPos(value ?? 0, 'y', true));
    plot.ctx.fillRect(plot.valToPos(i, 'x', true) - devicePixelRatio, top, 2 * devicePixelRatio, bottom - top);
  }
}

/**
 * A click goes to the nearest write, and a drag zooms.
 * @param {uPlot} plot
 * @param {Point[]} points
 * @param {ValueAxis} valueAxis
 * @param {(from: number, to: number) => void} zoom
 */
function followPointer(plot, points, valueAxis, zoom) {
  const pointAt = (/** @type {number} */ x) => points[clamp(Math.round(plot.posToVal(x, 'x')), 0, points.length - 1)];
  plot.over.onpointerdown = ({ offsetX: start, pointerId }) => {
    if (points.length === 0) return;
    plot.over.setPointerCapture(pointerId);
    plot.over.onpointerup = ({ offsetX: x, offsetY: y }) => {
      plot.over.onpointerup = null;
      if (Math.abs(x - start) > DRAG_PIXELS)
        return zoom(pointAt(Math.min(start, x)).first_time, pointAt(Math.max(start, x)).time);
      const writes = points.flatMap((point, i) =>
        [
          [point.time, point.last],
          [point.low_time, point.low],
          [point.high_time, point.high],
        ].map(([time, value]) => ({
          time,
          distance: Math.hypot(plot.valToPos(i, 'x') - x, plot.valToPos(value / valueAxis.unit, 'y') - y),
        })),
      );
      jump(writes.reduce((best, each) => (each.distance < best.distance ? each : best)).time, { frame: 0 });
    };
  };
}

/**
 * @param {HTMLElement} holder
 * @param {number} time that of the value
 * @param {Point[]} points which grow
 * @param {ValueAxis} valueAxis
 */
function newPlot(holder, time, points, valueAxis) {
  const ink = () => colour('link');
  const rule = { stroke: () => colour('line'), width: 1 };
  const axis = { stroke: () => colour('dim'), grid: rule, ticks: { show: false }, font: '10px sans-serif' };
  const steps = uPlot.paths.stepped?.({ align: 1 });
  const bound = { stroke: 'transparent', paths: steps, points: { show: false } };
  const dots = { show: (/** @type {uPlot} */ plot) => plot.data[0].length <= MOST_DOTS, size: 6, fill: ink };
  return new uPlot(
    {
      width: holder.clientWidth,
      height: HEIGHT,
      padding: [10, 24, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: true, setScale: false, dist: DRAG_PIXELS } },
      scales: { x: { time: false, range: () => [-0.5, Math.max(1, points.length) - 0.5] } },
      axes: [
        {
          ...axis,
          size: 22,
          space: 100,
          values: (_, ticks) => ticks.map((tick) => (tick in points ? grouped(points[tick].time) : '')),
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
      hooks: { draw: [markExtremes, (self) => markTime(self, points.filter((point) => point.time < time).length)] },
    },
    [[], [], [], []],
    holder,
  );
}

/**
 * @param {Ask} ask
 * @param {HTMLElement} body
 * @param {Task} task
 * @param {Series} series
 * @param {boolean} [all] whether to read every segment, or only those nearest to the value's time
 */
export async function showPlot(ask, body, task, series, all = false) {
  const { value, segments, until, unzoomed } = series;
  if ((segments.length === 0 && !unzoomed) || until.aborted) return;
  const replot = (/** @type {Series} */ next, whole = all) =>
    task.run((more) => showPlot(more, body, task, next, whole));
  const distance = (/** @type {Interval} */ segment) =>
    Math.max(0, segment.first_time - value.time, value.time - segment.last_time);
  const nearest = segments.toSorted((a, b) => distance(a) - distance(b));
  const [holder, offer] = [el('div.plot'), el('div.more.dim')];
  fill(body, holder, offer);
  shown?.destroy();
  widths.disconnect();
  widths.observe(holder);
  const valueAxis = new ValueAxis();
  /** @type {Point[]} */
  const points = [];
  const plot = (shown = newPlot(holder, value.time, points, valueAxis));
  const wanted = all ? Math.max(LEAST_POINTS_A_SEGMENT, Math.ceil(MOST_POINTS / segments.length)) : MOST_POINTS;
  followPointer(plot, points, valueAxis, (from, to) =>
    replot({ ...series, segments: within(segments, from, to), unzoomed: unzoomed ?? series }),
  );
  if (unzoomed) offer.append(button('Zoom out', () => replot(unzoomed)));
  let read = 0;
  for (const { first_time: from, last_time: to } of nearest) {
    points.push(...(await ask(`${value.kind}_plot`, { ...value.where, from, to, points: wanted })));
    points.sort((a, b) => a.time - b.time);
    const column = (/** @type {keyof Point} */ name) => points.map((point) => point[name]);
    valueAxis.fit(column('high').concat(column('low')));
    const scaled = (/** @type {keyof Point} */ name) => column(name).map((number) => number && number / valueAxis.unit);
    plot.setData([[...points.keys()], scaled('high'), scaled('low'), scaled('last')]);
    read++;
    if (!all && segments.length > FEW_SEGMENTS && (read === SEGMENTS_UNASKED || points.length >= ENOUGH_POINTS)) break;
  }
  if (read === segments.length) return;
  const more = button('Plot all', () => replot(series, true));
  offer.append(`${read} of the ${grouped(segments.length)} segments that may write it. `, more);
}
