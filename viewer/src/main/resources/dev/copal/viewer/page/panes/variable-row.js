// One row of the tree of variables.
import { el, link } from '../core/dom.js';
import { go } from '../core/place.js';
import { memorySubject, registerSubject } from '../details/subjects.js';

/** @import { Moment } from '../core/moment.js' */
/** @import { Variable } from '../core/rows.js' */
/**
 * @typedef {object} Node
 * @property {Variable} variable
 * @property {number} level 0 for a local or a watch
 * @property {boolean} open
 * @property {boolean} [changed]
 * @property {() => void} toggle
 * @property {() => void} [remove] for a watch
 */

/** A quoted string is matched too, so that nothing inside it is taken for an address. */
const ADDRESS_OR_STRING = /("(?:[^"\\]|\\.)*"|\b0x[\da-f]{5,16}\b)/;

/**
 * @param {Variable} variable
 * @param {Moment} now
 */
function subjectOf(variable, { pid, tid, time, frame }) {
  const { type, encoding, address, size, first_bit, bits, register = null, register_time: then = null } = variable;
  if (size === null || type === null) return null;
  const common = { name: variable.expression ?? variable.name, type, as: encoding, size, pid };
  // An outer frame may date from before a fork, and so from another thread.
  const holder = then === time ? tid : null;
  if (register !== null && then !== null)
    return registerSubject({ ...common, call: frame?.call_time, register, time: then, tid: holder });
  return address === null ? null : memorySubject({ ...common, address, first_bit, bits, time, tid });
}

/**
 * @param {Node} node
 * @param {Moment} now
 */
export function variableRow({ variable, level, open, changed = false, toggle, remove }, now) {
  const { name, type, value, expression, opens } = variable;
  const subject = subjectOf(variable, now);
  const pieces = value.split(ADDRESS_OR_STRING).map((piece, i) => {
    if (i % 2 === 0) return piece;
    if (piece.startsWith('"')) return el('span.string', {}, piece);
    return link(piece, () => go({ memory: piece, ...(subject && { subject }) }), 'Show the memory there');
  });
  const twist = opens ? el('button.twist', { onclick: toggle }, open ? '▾' : '▸') : el('span.twist');
  twist.style.setProperty('--level', String(level));
  if (opens) Object.assign(twist, { ariaExpanded: String(open), ariaLabel: `Members of ${name}` });
  const advice = subject ? 'Click for its origin and history' : 'It is kept in no one place here';
  const title = type === null ? value : `${type} ${expression ?? name}\n${advice}`;
  const row = el(
    'tr',
    { title, marks: { failed: type === null }, onclick: subject ? () => go({ subject }) : undefined },
    el('td', {}, twist, el('span.name', { marks: { dim: expression === null } }, name)),
    el('td.value', {}, el('div', {}, el('span', { marks: { changed, dim: value.startsWith('<') } }, ...pieces))),
    el('td', {}, remove ? el('button.unwatch', { onclick: remove, title: 'Stop watching' }, '×') : null),
  );
  row.dataset.name = expression ?? name;
  row.dataset.home = subject?.address ?? subject?.register;
  return row;
}
