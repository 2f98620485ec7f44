// What the program printed. A line leads to the moment at which it was printed.
import { button, byId, el, fill, hint, part, reveal, textBox } from '../core/dom.js';
import { Pager, timedRow } from '../core/pager.js';
import { place } from '../core/place.js';
import { FEW_SEGMENTS } from '../core/run.js';
import { Task } from '../core/task.js';

/** @import { Printed } from '../core/rows.js' */
/** @import { Work } from '../core/task.js' */

const LINES_AT_ONCE = 500;
const STANDARD_ERROR = 2;

const body = part(byId('output'), '.body');
const task = new Task(byId('output'));
let sought = '';

/** @param {Printed} printed */
function textOf({ fd, text }) {
  return el(
    'span.printed',
    { marks: { error: fd === STANDARD_ERROR, dim: text === null } },
    text ?? 'copied from a file',
  );
}

/** @param {{line: number}} printed */
const numberOf = ({ line }) => el('span.dim.line-number', {}, String(line));

function markFuture() {
  for (const row of body.querySelectorAll('tr'))
    row.classList.toggle('future', Number(row.dataset.time) > place.value.time);
}

/**
 * @param {number | null} skip null for the last lines, which are those nearest to a crash
 * @returns {Work}
 */
function lines(skip) {
  return async (ask) => {
    const page = await ask('output_lines', { skip, count: LINES_AT_ONCE, text: sought });
    if (page.length === 0) return fill(body, hint(sought ? 'No line has that.' : 'The program printed nothing.'));
    const [{ number: first, total }] = page;
    const more = (/** @type {string} */ label, /** @type {number | null} */ next) =>
      button(label, () => task.run(lines(next)));
    fill(
      body,
      first > 0 && el('div.more', {}, more('Earlier', Math.max(0, first - LINES_AT_ONCE)), more('First', 0)),
      el('table.rows', {}, ...page.map((line) => timedRow(line.time, [numberOf(line), textOf(line)]))),
      first + page.length < total && el('div.more', {}, more('Later', first + page.length), more('Last', null)),
    );
    markFuture();
    reveal(body, [...body.querySelectorAll('tr:not(.future)')].at(-1) ?? body.querySelector('tr'));
  };
}

export function startOutput() {
  const search = textBox('Search the output', '', (text) => {
    sought = text;
    return task.run(lines(null));
  });
  fill(part(byId('output'), '.filters'), search);
  place.watch(markFuture, ({ time }) => [time]);
  void task.run(async (ask, watch) => {
    const segments = await ask('syscall_segments', { printing: true });
    if (segments.length <= 2 * FEW_SEGMENTS) return lines(null)(ask, watch);
    // Finding the lines reads all the output, which here means much of the trace.
    const pager = new Pager(
      {
        segments,
        fetch: (more, page) => more('output', page),
        headings: ['text'],
        cells: (write) => [textOf(write)],
        none: '',
      },
      watch.signal,
    );
    const exact = button('Find when each line was printed', () => task.run(lines(null)));
    fill(body, hint('These are timed by their system calls. ', exact), pager.element);
    await pager.showAround(place.value.time);
  });
}
