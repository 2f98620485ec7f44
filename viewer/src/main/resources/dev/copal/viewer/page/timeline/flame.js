// The calls of one thread, with callees under their callers.
import { brief, clamp, compact, counted, grouped, hex } from '../core/format.js';
import { jump } from '../core/place.js';
import { FEW_SEGMENTS, overlapping, run } from '../core/run.js';
import { colour, dark } from '../core/theme.js';
import { functionSubject } from '../details/subjects.js';

/** @import { Moment } from '../core/moment.js' */
/** @import { Rows, Span } from '../core/rows.js' */
/** @import { Ask } from '../core/task.js' */
/** @import { Scene, Strip } from './scene.js' */

export const ROW_HEIGHT = 16;
const ROWS_AROUND = 32;
const LEAST_PIXELS = 1.5;

/** The rows keep in view the innermost call at the moment that is this wide. */
const FOLLOWED_PIXELS = 24;

/** The short calls of up to this many segments are read, once the long ones are shown. */
const MOST_SEGMENTS_READ = 4 * FEW_SEGMENTS;

/** In up to this many, calls that are too short to see are drawn as a shade. */
const MOST_SEGMENTS_CROWDED = 3;
const CROWD_PIXELS = 3;

/** @param {Span} span */
function colourOf(span) {
  if (span.function === null) return colour('turn');
  let hash = 0;
  for (const letter of span.function) hash = (Math.imul(hash, 31) + letter.charCodeAt(0)) >>> 0;
  const hue = (Math.imul(hash, 2654435761) >>> 0) % 360;
  return dark.value ? `oklch(0.45 0.065 ${hue})` : `oklch(0.87 0.06 ${hue})`;
}

export class Flame {
  /** @type {Span[]} */
  #spans = [];

  /** Calls too short to draw one by one. @type {Rows['short_spans'][]} */
  #crowds = [];
  #tid = 0;
  #rows = 1;

  /** The fewest ticks of a call that is shown, if that hides any that would be wide enough to see. */
  #hiddenBelow = 0;

  /** The depth of the top row. */
  top = 0;

  /** Whether the rows follow the moment's stack, until the user moves them. */
  follows = true;

  /**
   * The calls that outlast a segment come from the index at once. Shorter ones follow if few segments are in view.
   * @param {Ask} ask
   * @param {Scene} scene
   * @param {Moment} now
   * @param {() => void} redraw
   * @returns {Promise<void>}
   */
  async load(ask, scene, now, redraw) {
    const { range, ticksPerPixel } = scene;
    const { tid, time } = now;
    const segments = overlapping(run.segments, range.from, range.to).filter((segment) => segment.tids.includes(tid));
    const visible = Math.max(1, Math.floor(ticksPerPixel * LEAST_PIXELS));
    const indexed = segments.reduce((most, each) => Math.max(most, each.last_time - each.first_time + 2), visible);
    const passes = new Set([
      segments.length > 2 ? indexed : visible,
      segments.length > MOST_SEGMENTS_READ ? indexed : visible,
    ]);
    for (const ticks of passes) {
      if (this.follows) {
        const wide = Math.max(ticks, Math.floor(ticksPerPixel * FOLLOWED_PIXELS));
        const [{ depth }] = await ask('deepest', { tid, time: clamp(time, range.from, range.to), ticks: wide });
        this.#follow(depth ?? 0);
      }
      const top = Math.floor(this.top) - ROWS_AROUND;
      const wanted = { ...range, tid, ticks, top, bottom: top + this.#rows + 2 * ROWS_AROUND };
      this.#spans = await ask('spans', wanted);
      if (!this.follows && !this.#spans.some((span) => span.depth >= Math.floor(this.top))) {
        // The user has moved to where no call is as deep as the rows that they chose.
        this.follows = true;
        return this.load(ask, scene, now, redraw);
      }
      this.#crowds = [];
      this.#tid = tid;
      this.#hiddenBelow = ticks > 2 * visible ? ticks : 0;
      if (this.follows) this.#showBusiestRows(range.to - range.from);
      redraw();
      if (ticks > 1 && ticks === visible && segments.length <= MOST_SEGMENTS_CROWDED) {
        this.#crowds = await ask('short_spans', { ...wanted, step: Math.ceil(ticksPerPixel * CROWD_PIXELS) });
      }
    }
  }

  /** @param {number} depth */
  #follow(depth) {
    if (depth < this.top || depth >= this.top + this.#rows) this.top = Math.max(0, depth + 3 - this.#rows);
  }

  /**
   * Rows that one call fills from edge to edge say little, so all but the last two give way to deeper ones.
   * @param {number} ticks
   */
  #showBusiestRows(ticks) {
    const deepest = this.#spans.reduce((most, span) => Math.max(most, span.depth), 0);
    const filled = this.#spans.filter((span) => span.last_time - span.time >= 0.9 * ticks);
    const plain = filled.reduce((most, span) => Math.max(most, span.depth), 0);
    // The frames that a window starts in have no calls to draw.
    const shallowest = this.#spans.reduce((least, span) => Math.min(least, span.depth), deepest);
    this.top = Math.max(0, Math.min(Math.max(this.top, plain - 1, shallowest), deepest + 1 - this.#rows));
  }

  /** @param {number} rows */
  scroll(rows) {
    const deepest = this.#spans.reduce((most, span) => Math.max(most, span.depth), 0);
    this.top = clamp(this.top + rows, 0, Math.max(this.top, deepest + 2 - this.#rows));
    this.follows = false;
  }

  /**
   * @param {Scene} scene
   * @param {Strip} room
   * @param {Moment | null} now
   */
  draw(scene, room, now) {
    const { pen } = scene;
    this.#rows = Math.max(1, Math.floor(room.height / ROW_HEIGHT));
    scene.label('Calls', room.top + 10, 'text');
    scene.label(`from depth ${compact(Math.round(this.top))}`, room.top + 26);
    if (this.#hiddenBelow) scene.label(`≥ ${compact(this.#hiddenBelow)} ticks`, room.top + 42);
    if (this.#hiddenBelow) scene.label('zoom in for more', room.top + 58);
    if (now?.tid !== this.#tid) return;
    pen.save();
    pen.clip(new Path2D(`M0 ${room.top}h${scene.width}v${room.height}H0z`));
    const topOf = (/** @type {number} */ depth) => Math.round(room.top + (depth - this.top) * ROW_HEIGHT);
    for (const { depth, first_time: first, last_time: last, ticks } of this.#crowds) {
      pen.globalAlpha = clamp(ticks / (CROWD_PIXELS * scene.ticksPerPixel), 0.15, 0.7);
      scene.bar(first, last, { top: topOf(depth), height: ROW_HEIGHT - 1 }, colour('turn'));
    }
    pen.globalAlpha = 1;
    for (const span of this.#spans) {
      const top = topOf(span.depth);
      if (top + ROW_HEIGHT <= room.top || top >= room.top + room.height) continue;
      const chosen = span.time === now.frame?.call_time;
      const strip = { top, height: ROW_HEIGHT - 1 };
      const across = scene.bar(span.time, span.last_time, strip, chosen ? colour('accent') : colourOf(span), true);
      if (!across) continue;
      const name = span.function ?? hex(span.pc);
      scene.text(brief(name), across, top + ROW_HEIGHT / 2 - 0.5, chosen ? 'on-accent' : 'text');
      const clipped = {
        top: Math.max(top, room.top),
        height: Math.min(top + ROW_HEIGHT, room.top + room.height) - Math.max(top, room.top),
      };
      scene.offer(across, clipped, () => ({
        lines: [
          name,
          `${counted(span.last_time - span.time + 1, 'tick')} from ${grouped(span.time)}`,
          'Click for its calls, twice to zoom',
        ],
        click: () => jump(span.time, { frame: 0, subject: functionSubject(span.function, span.pc, now.pid) }),
        zoom: { from: span.time, to: span.last_time + 1 },
      }));
    }
    pen.restore();
  }
}
