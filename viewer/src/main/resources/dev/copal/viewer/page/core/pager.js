// A list in time order that may have a billion rows.
// It starts around one time and grows either way, a segment at a time.
import { button, el, fill, hint } from './dom.js';
import { grouped } from './format.js';
import { jump, place } from './place.js';
import { FEW_SEGMENTS } from './run.js';
import { Task } from './task.js';

/** @import { Child } from './dom.js' */
/** @import { Place } from './place.js' */
/** @import { Interval } from './rows.js' */
/** @import { Ask } from './task.js' */
/** @typedef {{from: number, to: number, direction: number, count: number}} Page */
/**
 * @template Row
 * @typedef {object} List
 * @property {Interval[]} segments those that may have rows
 * @property {(ask: Ask, page: Page) => Promise<Row[]>} fetch some rows of one segment, in the page's direction
 * @property {string[]} headings of the cells
 * @property {(row: Row) => Child[]} cells
 * @property {string} none what to say if there are no rows
 * @property {boolean} [dense] whether a segment is likely to have very many rows
 * @property {Partial<Place>} [landing] goes with the jump to a row
 * @property {(ask: Ask, rows: Row[]) => Promise<void>} [complete] adds slow details to rows that are shown
 */

const FIRST_ROWS_BEFORE = 6;
const FIRST_ROWS_AFTER = 24;
const MORE_ROWS = 50;

/** SQL reads all the rows of a range to find its first, so the nearest ticks are tried by themselves. */
const NEAR_TICKS = 20_000;

/**
 * A row that moves the page to a time, and is marked while the page is there.
 * @param {number} time
 * @param {Child[]} cells
 * @param {Partial<Place>} [landing]
 */
export function timedRow(time, cells, landing) {
  const options = { onclick: () => jump(time, landing), marks: { current: time === place.value.time } };
  const row = el('tr', options, el('td.time', {}, grouped(time)), ...cells.map((cell) => el('td', {}, cell)));
  row.dataset.time = String(time);
  return row;
}

place.watch(
  ({ time }) => {
    for (const row of document.querySelectorAll('[data-time]')) {
      row.classList.toggle('current', row.getAttribute('data-time') === String(time));
    }
  },
  ({ time }) => [time],
);

/** @template {{time: number}} Row */
export class Pager {
  #list;
  #body = el('tbody');
  #earlier = el('div.more');
  #later = el('div.more');
  #task;

  /** The ticks that have been looked at. */
  #seen = { from: 0, to: -1 };

  /**
   * @param {List<Row>} list
   * @param {AbortSignal} until when the list is no longer shown
   */
  constructor(list, until) {
    this.#list = list;
    const head = el('thead', {}, el('tr', {}, ...['time', ...list.headings].map((text) => el('th', {}, text))));
    const table = el('table.rows', {}, head, this.#body);
    this.element = el('div.pager', {}, el('span.status'), this.#earlier, table, this.#later);
    this.#task = new Task(this.element);
    until.addEventListener('abort', () => this.#task.stop());
  }

  /** @param {number} time */
  showAround(time) {
    this.#seen = { from: time, to: time - 1 };
    this.#body.replaceChildren();
    const after = this.#remaining(1).length > 0;
    return this.#load([1, FIRST_ROWS_AFTER], [-1, after ? FIRST_ROWS_BEFORE : FIRST_ROWS_AFTER]);
  }

  /** @param {[number, number][]} requests each a direction and a number of rows */
  #load(...requests) {
    return this.#task.run(async (ask) => {
      this.#showButtons();
      const added = await Promise.all(requests.map(([direction, count]) => this.#extend(ask, direction, count)));
      this.#showButtons();
      await Promise.all(added.flat().map((rows) => this.#list.complete?.(ask, rows)));
    });
  }

  /**
   * @param {Ask} ask
   * @param {number} direction
   * @param {number} wanted
   */
  async #extend(ask, direction, wanted) {
    const pages = [];
    let count = wanted;
    for (const { from, to } of this.#ranges(direction)) {
      const rows = await this.#list.fetch(ask, { from, to, direction, count });
      const shown = rows.map((row) => timedRow(row.time, this.#list.cells(row), this.#list.landing));
      const reached = rows.length < count ? null : rows[rows.length - 1].time;
      if (direction > 0) {
        this.#seen.to = reached ?? to;
        this.#body.append(...shown);
      } else {
        this.#seen.from = reached ?? from;
        this.#body.prepend(...shown.reverse());
      }
      if (rows.length > 0) pages.push(rows);
      count -= rows.length;
      if (count === 0) break;
    }
    return pages;
  }

  /**
   * What has not been looked at of the next few segments, nearest first.
   * @param {number} direction
   */
  #ranges(direction) {
    const seen = this.#seen;
    const ranges = this.#remaining(direction)
      .slice(0, FEW_SEGMENTS)
      .map(({ first_time: from, last_time: to }) =>
        direction > 0 ? { from: Math.max(from, seen.to + 1), to } : { from, to: Math.min(to, seen.from - 1) },
      );
    if (!this.#list.dense || ranges.length === 0 || ranges[0].to - ranges[0].from <= NEAR_TICKS) return ranges;
    const [{ from, to }, ...rest] = ranges;
    const cut = direction > 0 ? from + NEAR_TICKS : to - NEAR_TICKS;
    const halves = [
      { from, to: cut },
      { from: cut + 1, to },
    ];
    return [...(direction > 0 ? halves : halves.reverse()), ...rest];
  }

  /** @param {number} direction */
  #remaining(direction) {
    const { segments } = this.#list;
    return direction > 0
      ? segments.filter((segment) => segment.last_time > this.#seen.to)
      : segments.filter((segment) => segment.first_time < this.#seen.from).reverse();
  }

  #showButtons() {
    const [before, after] = [this.#remaining(-1).at(-1), this.#remaining(1).at(-1)];
    const empty = !before && !after && !this.#body.hasChildNodes();
    this.element.classList.toggle('empty', empty);
    fill(this.#earlier);
    fill(this.#later, empty && hint(this.#list.none));
    if (before) {
      const first = button('First', () => this.showAround(before.first_time));
      this.#earlier.append(
        button('Earlier', () => this.#load([-1, MORE_ROWS])),
        first,
      );
    }
    if (after) {
      const last = button('Last', () => this.showAround(after.last_time + 1));
      this.#later.append(
        button('Later', () => this.#load([1, MORE_ROWS])),
        last,
      );
    }
  }
}
