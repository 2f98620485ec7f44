// A source file with the count of each line. Only the lines near the screen are made, since a file can be huge.
import { fetchSource } from '../core/api.js';
import { el, fill } from '../core/dom.js';
import { go } from '../core/place.js';
import { lineSubject } from '../details/subjects.js';
import { highlight } from './highlight.js';
import { showValuesOnHover } from './hover.js';
import { countCell } from './listing.js';

/** @import { Ask } from '../core/task.js' */
/**
 * @typedef {{module: string, file: string, lines: string[], counts: Map<number, number>, kept: boolean,
 *   changed: boolean}} Listing
 */

/** As in panes.css. */
const LINE_HEIGHT = 18;
const LINES_AROUND = 200;

/** @type {Map<string, Listing | {missing: string}>} */
const loaded = new Map();

/**
 * @param {Ask} ask
 * @param {string} module
 * @param {string} file
 */
export async function loadSource(ask, module, file) {
  const key = `${module}/${file}`;
  let listing = loaded.get(key);
  if (!listing) {
    const [source, ran] = await Promise.all([fetchSource(module, file), ask('line_counts', { module, file })]);
    if ('missing' in source) {
      listing = source;
    } else {
      const counts = new Map(ran.map(({ line, count }) => [line, count]));
      const lines = source.text.replace(/\n$/, '').split(/\r?\n/);
      listing = { module, file, counts, kept: source.kept, changed: source.changed, lines };
    }
    loaded.set(key, listing);
  }
  return listing;
}

export class SourceView {
  #scroller;
  #sheet = el('div.listing');

  /** @type {Listing | null} */
  #listing = null;

  /** @type {number | null} */
  #line = null;

  /** The line that the rows were made around. */
  #middle = 0;

  /** @param {HTMLElement} scroller */
  constructor(scroller) {
    this.#scroller = scroller;
    showValuesOnHover(this.#sheet);
    scroller.addEventListener('scroll', () => {
      if (Math.abs(this.#middleLine() - this.#middle) > LINES_AROUND / 2) this.#draw();
    });
  }

  /**
   * @param {Listing} listing
   * @param {number | null} line
   * @param {boolean} innermost whether the line is about to run, rather than waiting for a call
   */
  show(listing, line, innermost) {
    const scroller = this.#scroller;
    const same = listing === this.#listing;
    this.#listing = listing;
    this.#line = line;
    this.#sheet.classList.toggle('outer', !innermost);
    this.#sheet.style.height = `${listing.lines.length * LINE_HEIGHT}px`;
    if (!same) fill(scroller, this.#sheet);
    const top = ((line ?? 1) - 1) * LINE_HEIGHT;
    const inView =
      top >= scroller.scrollTop + LINE_HEIGHT && top <= scroller.scrollTop + scroller.clientHeight - 3 * LINE_HEIGHT;
    const middle = Math.round((top - scroller.clientHeight / 2) / LINE_HEIGHT + 1) * LINE_HEIGHT;
    if (!same || !inView) scroller.scrollTop = middle;
    if (same && Math.abs(this.#middleLine() - this.#middle) <= LINES_AROUND / 2) this.#mark();
    else this.#draw();
    // Long lines have brought a scroll bar, which would cover the last line.
    if (!same || !inView) scroller.scrollTop = middle;
  }

  hide() {
    this.#listing = null;
  }

  #middleLine() {
    return Math.floor((this.#scroller.scrollTop + this.#scroller.clientHeight / 2) / LINE_HEIGHT);
  }

  #draw() {
    if (!this.#listing) return;
    const { module, file, lines, counts } = this.#listing;
    this.#middle = this.#middleLine();
    const first = Math.max(0, this.#middle - LINES_AROUND);
    const rows = highlight(file, lines, first, this.#middle + LINES_AROUND).map((pieces, i) => {
      const line = first + i + 1;
      const count = counts.get(line);
      const onclick = count ? () => go({ subject: lineSubject(module, file, line) }) : undefined;
      const text = el('span.text', {}, ...pieces);
      const row = el(
        'div.line',
        { onclick, marks: { unrun: count === 0 } },
        countCell(count),
        el('span.number', {}, String(line)),
        text,
      );
      row.dataset.line = String(line);
      return row;
    });
    this.#sheet.style.paddingTop = `${first * LINE_HEIGHT}px`;
    fill(this.#sheet, ...rows);
    this.#mark();
  }

  #mark() {
    this.#sheet.querySelector('.current')?.classList.remove('current');
    this.#sheet.querySelector(`[data-line="${this.#line}"]`)?.classList.add('current');
  }
}
