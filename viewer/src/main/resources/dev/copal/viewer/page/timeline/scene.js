// One drawing of the timeline: its scale, and what lies under each point.
import { visible } from '../core/dom.js';
import { colour } from '../core/theme.js';

/** @import { Range } from './range.js' */
/** @typedef {{top: number, height: number}} Strip */
/** @typedef {{lines: string[], click?: () => void, zoom?: Range}} Target */

export const GUTTER = 132;
const LETTER_WIDTH = 6.7;
const FONT = getComputedStyle(document.body).getPropertyValue('--mono');

export class Scene {
  /** @type {(Strip & {left: number, right: number, target: (time: number) => Target})[]} */
  #areas = [];

  /** @type {{other: Scene, top: number}[]} */
  #included = [];

  /**
   * @param {HTMLCanvasElement} canvas is cleared
   * @param {{width: number, height: number}} size
   * @param {Range} range
   */
  constructor(canvas, { width, height }, range) {
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen = pen;
    this.width = width;
    this.range = range;
    this.ticksPerPixel = (range.to - range.from) / Math.max(1, width - GUTTER);
    pen.font = `11px ${FONT}`;
    pen.textBaseline = 'middle';
  }

  /** @param {number} time */
  x(time) {
    return GUTTER + (time - this.range.from) / this.ticksPerPixel;
  }

  /** @param {number} x */
  timeAt(x) {
    return Math.floor(this.range.from + (x - GUTTER) * this.ticksPerPixel);
  }

  /**
   * Fills the visible part of some ticks, at least a pixel wide.
   * @param {number} first
   * @param {number} last
   * @param {Strip} strip
   * @param {string} style
   * @param {boolean} [parted] whether to leave a gap before the next
   * @returns {[number, number] | null} its left and right
   */
  bar(first, last, { top, height }, style, parted = false) {
    if (last < this.range.from || first >= this.range.to) return null;
    const left = Math.max(GUTTER, Math.round(this.x(first)));
    const right = Math.max(left + 1, Math.min(this.width, Math.round(this.x(last + 1))));
    this.pen.fillStyle = style;
    this.pen.fillRect(left, top, right - left - (parted && right - left > 3 ? 1 : 0), height);
    return [left, right];
  }

  /**
   * Writes as much of some text as fits.
   * @param {string} text
   * @param {[number, number]} across
   * @param {number} middle
   * @param {string} ink the name of a colour
   */
  text(text, [left, right], middle, ink) {
    const room = Math.floor((right - left - 6) / LETTER_WIDTH);
    if (room < 3) return;
    const shown = visible(text);
    this.pen.fillStyle = colour(ink);
    this.pen.fillText(shown.length > room ? `${shown.slice(0, room - 1)}…` : shown, left + 4, middle + 0.5);
  }

  /**
   * @param {string} text
   * @param {number} middle
   * @param {string} [ink]
   */
  label(text, middle, ink = 'dim') {
    this.text(text, [6, GUTTER], middle, ink);
  }

  /** @param {number} y */
  rule(y) {
    this.pen.fillStyle = colour('line');
    this.pen.fillRect(0, y, this.width, 1);
  }

  /**
   * Says what is in an area. A later one lies on top.
   * @param {[number, number]} across
   * @param {Strip} strip
   * @param {(time: number) => Target} target
   */
  offer([left, right], strip, target) {
    this.#areas.push({ ...strip, left, right, target });
  }

  /**
   * Shows another drawing of the same range.
   * @param {Scene} other
   * @param {Strip} strip
   */
  include(other, strip) {
    if (this.width > 0) this.pen.drawImage(other.pen.canvas, 0, strip.top, this.width, strip.height);
    this.#included.push({ other, top: strip.top });
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {Target | undefined}
   */
  targetAt(x, y) {
    const inner = this.#included.map(({ other, top }) => other.targetAt(x, y - top)).find(Boolean);
    if (inner) return inner;
    const area = this.#areas.findLast(
      ({ left, right, top, height }) => x >= left && x <= right && y >= top && y <= top + height,
    );
    return area?.target(this.timeAt(x));
  }
}
