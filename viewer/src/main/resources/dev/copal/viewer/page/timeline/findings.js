// The events of the Findings tab, as marks on the ruler.
import { fileAndLine, grouped } from '../core/format.js';
import { isBad, story, visit } from '../core/story.js';
import { colour } from '../core/theme.js';
import { RULER_HEIGHT } from './ruler.js';
import { GUTTER } from './scene.js';

/** @import { Scene } from './scene.js' */

const RADIUS = 4;
const MIDDLE = RULER_HEIGHT - RADIUS - 1;

/** @param {Scene} scene */
export function drawFindings(scene) {
  const { pen } = scene;
  const events = story.value.filter(({ role }) => role !== 'remark');
  // Errors and causes come last, and so lie on top.
  for (const event of events.toSorted((a, b) => Number(isBad(a)) - Number(isBad(b)))) {
    const x = scene.x(event.time);
    if (x < GUTTER || x > scene.width) continue;
    pen.fillStyle = colour(isBad(event) ? 'bad' : 'link');
    pen.beginPath();
    pen.arc(x, MIDDLE, RADIUS, 0, 2 * Math.PI);
    pen.fill();
    scene.offer([x - RADIUS, x + RADIUS], { top: MIDDLE - RADIUS, height: 2 * RADIUS }, () => ({
      lines: [event.heading, `${fileAndLine(event.file, event.line)} ${event.text}`, `time ${grouped(event.time)}`],
      click: () => visit(event),
    }));
  }
}
