// A condition that thins out a list of calls or executions, and an expression that is printed in each of its rows.
import { el, textBox } from '../core/dom.js';
import { go } from '../core/place.js';

/** @import { List } from '../core/pager.js' */
/** @import { Subject } from '../core/place.js' */

const ROWS_AT_ONCE = 500;

/** @param {Subject} subject */
export function probeBoxes(subject) {
  const box = (/** @type {string} */ label, /** @type {string} */ name) =>
    textBox(label, subject[name] ?? '', (text) => go({ subject: { ...subject, [name]: text } }));
  return el('div.filters', {}, box('Only if, as in n == 690', 'if'), box('Print, as in p->size', 'print'));
}

/**
 * @template {{time: number}} Row
 * @param {Subject} subject
 * @param {List<Row>} list
 * @returns {List<Row>} that list, as the subject's `if` and `print` change it
 */
export function probed(subject, list) {
  const [condition, expression] = [subject.if || null, subject.print || null];
  if (!condition && !expression) return list;
  /** What is printed at each time at which the condition holds. @type {Map<number, string | null>} */
  const values = new Map();
  return {
    ...list,
    headings: expression ? [expression, ...list.headings] : list.headings,
    cells: (row) => [...(expression ? [el('span.probed', {}, values.get(row.time) ?? '')] : []), ...list.cells(row)],
    none: condition ? 'The condition never held.' : list.none,
    async fetch(ask, page) {
      const rest = { ...page, count: condition ? ROWS_AT_ONCE : page.count };
      const found = [];
      while (found.length < page.count && rest.from <= rest.to) {
        const rows = await list.fetch(ask, rest);
        const times = rows.map((row) => row.time);
        for (const { time, value } of await ask('probes', { times, condition, expression })) values.set(time, value);
        found.push(...rows.filter((row) => values.has(row.time)));
        if (rows.length < rest.count) break;
        rest[page.direction > 0 ? 'from' : 'to'] = times[times.length - 1] + page.direction;
      }
      return found.slice(0, page.count);
    },
  };
}
