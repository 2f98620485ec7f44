// Stacks the timeline's parts on one canvas. It redraws what it has at once, and asks for more when the view rests.
import { button, byId, fill, part, tagged } from '../core/dom.js';
import { grouped } from '../core/format.js';
import { moment } from '../core/moment.js';
import { jump, place } from '../core/place.js';
import { run } from '../core/run.js';
import { story } from '../core/story.js';
import { Task } from '../core/task.js';
import { dark } from '../core/theme.js';
import { drawFindings } from './findings.js';
import { Flame, ROW_HEIGHT } from './flame.js';
import { HEAT_HEIGHT, HeatMap } from './heat.js';
import { Lanes } from './lanes.js';
import { followPointer } from './pointer.js';
import { bringIntoView, highlights, range, showAll, zoom } from './range.js';
import { drawCursor, drawRuler, inRealTime, loadRealTimes, RULER_HEIGHT, switchUnit } from './ruler.js';
import { GUTTER, Scene } from './scene.js';

const REST_MILLISECONDS = 80;
const LANES_SHARE = 0.4;

const pane = byId('timeline');
const canvas = tagged(pane, 'canvas');
const task = new Task(pane);
const lanes = new Lanes();
const flame = new Flame();
const heat = new HeatMap();

/** What each part was last loaded for. @type {Map<object, string>} */
const loadedFor = new Map();

/** @type {Scene} */
let scene;
let drawing = 0;

function draw() {
  cancelAnimationFrame(drawing);
  drawing = 0;
  const { clientWidth: width, clientHeight: height } = canvas;
  scene = new Scene(canvas, { width, height }, range());
  scene.offer([GUTTER, width], { top: 0, height }, (time) => ({
    lines: [`time ${grouped(time)}`],
    click: () => jump(time),
  }));
  drawRuler(scene);
  const heatTop = height - HEAT_HEIGHT;
  const lanesRoom = { top: RULER_HEIGHT, height: Math.max(0, heatTop - RULER_HEIGHT) * LANES_SHARE };
  const flameTop = RULER_HEIGHT + lanes.draw(scene, lanesRoom, moment.value?.tid) + 2;
  flame.draw(scene, { top: flameTop, height: heatTop - flameTop - 3 }, moment.value);
  scene.rule(heatTop - 1);
  heat.draw(scene, { top: heatTop, height: HEAT_HEIGHT });
  drawCursor(scene, height);
  drawFindings(scene);
}

function redraw() {
  drawing ||= requestAnimationFrame(draw);
}

/**
 * @param {object} owner
 * @param {unknown[]} inputs
 * @param {() => Promise<void>} load
 */
async function loadIfChanged(owner, inputs, load) {
  const key = JSON.stringify([scene.range, scene.width, ...inputs]);
  if (loadedFor.get(owner) === key) return;
  loadedFor.delete(owner);
  await load();
  loadedFor.set(owner, key);
  redraw();
}

function refresh() {
  redraw();
  void task.run(async (ask, { signal }) => {
    await new Promise((resume) => setTimeout(resume, REST_MILLISECONDS));
    signal.throwIfAborted();
    if (drawing) draw();
    const now = moment.value;
    if (inRealTime.value) await loadIfChanged(inRealTime, [], () => loadRealTimes(ask, scene));
    await loadIfChanged(lanes, [], () => lanes.load(ask, scene));
    if (now && !now.early) {
      const rows = flame.follows ? now.stack.at(0)?.call_time : flame.top;
      await loadIfChanged(flame, [now.tid, rows, canvas.height], () => flame.load(ask, scene, now, redraw));
    }
    const { pid } = now ?? run.crash ?? run.processes[0];
    await loadIfChanged(heat, [pid], () => heat.load(ask, scene, pid));
  });
}

export function startTimeline() {
  fill(
    part(pane, '.tools'),
    button('clock', switchUnit, 'Mark the axis in real time, or in ticks'),
    button('−', () => zoom(3, place.value.time), 'Zoom out (-)'),
    button('+', () => zoom(1 / 3, place.value.time), 'Zoom in on the moment (+)'),
    button('all', showAll, 'Show the whole run (0)'),
  );
  draw();
  followPointer(
    canvas,
    () => scene,
    (pixels) => {
      if (pixels === 0) return;
      flame.scroll(pixels / ROW_HEIGHT);
      refresh();
    },
  );
  place.watch(
    ({ time }) => {
      flame.follows = true;
      // Later, so that the other watchers hear of this change before that one.
      queueMicrotask(() => bringIntoView(time));
      redraw();
    },
    ({ time, tid }) => [time, tid],
  );
  place.watch(refresh, ({ from, to }) => [from, to]);
  moment.watch(refresh);
  inRealTime.watch(refresh);
  highlights.watch(redraw);
  story.watch(redraw);
  dark.watch(redraw);
  new ResizeObserver(refresh).observe(canvas);
}
