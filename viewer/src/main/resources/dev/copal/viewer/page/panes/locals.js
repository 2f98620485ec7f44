import { byId, el, fill, hint, link, part } from '../core/dom.js';
import { brief } from '../core/format.js';
import { moment } from '../core/moment.js';
import { go, place } from '../core/place.js';
import { Task } from '../core/task.js';
import { memorySubject, registerSubject } from '../details/subjects.js';

/** @import { Moment } from '../core/moment.js' */
/** @import { Local } from '../core/rows.js' */

/** A quoted string is matched too, so that nothing inside it is taken for an address. */
const ADDRESS_OR_STRING = /("(?:[^"\\]|\\.)*"|\b0x[\da-f]{5,16}\b)/;

/** A local outside these bounds of its frame is static. */
const RED_ZONE = 128;
const LARGEST_FRAME = 2 ** 20;

/**
 * @param {Local} local
 * @param {Moment} now
 */
function subjectOf(local, { pid, tid, time, frame }) {
  const { name, type, encoding, address, size, register, register_time: then } = local;
  if (size === null) return null;
  const variable = { name, type, as: encoding, size, pid, call: frame?.call_time };
  // An outer frame may date from before a fork, and so from another thread.
  if (register !== null && then !== null)
    return registerSubject({ ...variable, register, time: then, tid: then === time ? tid : null });
  if (address === null) return null;
  const aboveSp = Number(address) - Number(frame?.sp);
  const onStack = aboveSp >= -RED_ZONE && aboveSp < LARGEST_FRAME;
  return memorySubject({ ...variable, address, time, call: onStack ? variable.call : null });
}

/**
 * @param {Local} local
 * @param {boolean} changed
 * @param {Moment} now
 */
function rowOf(local, changed, now) {
  const { name, type, value } = local;
  const subject = subjectOf(local, now);
  const pieces = value.split(ADDRESS_OR_STRING).map((piece, i) => {
    if (i % 2 === 0) return piece;
    if (piece.startsWith('"')) return el('span.string', {}, piece);
    return link(piece, () => go({ memory: piece, ...(subject && { subject }) }), 'Show the memory there');
  });
  const advice = subject ? 'Click for its origin and history' : 'The compiler keeps it in no one place here';
  const title = `${type} ${name}\n${advice}`;
  const row = el(
    'tr',
    { title, onclick: subject ? () => go({ subject }) : undefined },
    el('td.name', {}, name),
    el('td.value', {}, el('div', {}, el('span', { marks: { changed, dim: value.startsWith('<') } }, ...pieces))),
  );
  row.dataset.name = name;
  return row;
}

/**
 * Only the local that the details are about shows all of a long value.
 * @param {HTMLElement} body
 */
function markChosen(body) {
  for (const row of body.querySelectorAll('tr')) {
    row.classList.toggle('current', row.dataset.name === place.value.subject.name);
  }
}

export function startLocals() {
  const pane = byId('locals');
  const body = part(pane, '.body');
  const task = new Task(pane);
  place.watch(
    () => markChosen(body),
    ({ subject }) => [subject.name],
  );
  moment.watch((now) =>
    task.run(async (ask) => {
      const { time, since, tid, frame } = now;
      if (now.early) return fill(body, hint('These come with the stack.'));
      const [locals, earlier] = !frame
        ? [[], []]
        : await Promise.all([
            ask('locals', { time, tid, depth: frame.depth }),
            ask('locals_since', { time: since, tid, call_time: frame.call_time, function: frame.function }),
          ]);
      const changed = (/** @type {Local} */ local) => {
        const same = earlier.filter((each) => each.name === local.name);
        return same.length > 0 && same.every((each) => each.value !== local.value);
      };
      const note = part(pane, '.note');
      const name = brief(frame?.function ?? '');
      if (note.textContent !== name) body.scrollTo(0, 0);
      fill(note, name);
      fill(
        body,
        locals.length === 0 && hint(frame?.file ? 'No variables here.' : 'This code has no debug information.'),
        el('table.rows', {}, ...locals.map((local) => rowOf(local, changed(local), now))),
      );
      markChosen(body);
    }),
  );
}
