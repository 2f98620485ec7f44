import { byId, el, fill, link, part } from '../core/dom.js';
import { hex, natural } from '../core/format.js';
import { moment } from '../core/moment.js';
import { drawNamed } from '../core/names.js';
import { go } from '../core/place.js';
import { Task } from '../core/task.js';
import { registerSubject } from '../details/subjects.js';

/** @import { Moment } from '../core/moment.js' */
/** @import { Register } from '../core/rows.js' */

const GENERAL = /^r(ip|flags|[abcd]x|[sd]i|[sb]p|\d+)$/;
const FLAG_BITS = { CF: 0, PF: 2, AF: 4, ZF: 6, SF: 7, DF: 10, OF: 11 };

/** @param {Register} register */
function textOf({ register, value, bytes }) {
  if (value !== null) return register === 'rflags' ? hex(value) : natural(value);
  const digits = (bytes.match(/../g) ?? []).reverse().join('');
  return `0x${digits.replace(/^0+(?=.)/, '')}`;
}

/** @param {number} value */
function flagsOf(value) {
  return Object.entries(FLAG_BITS)
    .filter(([, bit]) => (value >> bit) & 1)
    .map(([name]) => name)
    .join(' ');
}

/**
 * @param {Register} row
 * @param {string | null} target what it points to
 * @param {Moment} now
 */
function rowOf(row, target, { tid, pid, time }) {
  const { register, value, changed } = row;
  const follow =
    target !== null && link(target, () => go({ memory: hex(value ?? 0) }), `Show the memory there: ${target}`);
  const subject = registerSubject({ register, tid, pid, time });
  return el(
    'tr',
    register === 'rip' ? {} : { title: 'Click for its origin and history', onclick: () => go({ subject }) },
    el('td.name', {}, register),
    el('td', {}, el('span', { marks: { changed } }, textOf(row))),
    el('td.wide.dim', {}, register === 'rflags' ? flagsOf(Number(value)) : follow),
  );
}

export function startRegisters() {
  const pane = byId('registers');
  const body = part(pane, '.body');
  const task = new Task(pane);
  const all = el('input');
  const show = (/** @type {Moment} */ now) =>
    task.run(async (ask) => {
      const { time, since, tid } = now;
      const rows = (await ask('registers', { time, since, tid })).filter(
        (row) => all.checked || row.changed || GENERAL.test(row.register),
      );
      const values = rows.map((row) => BigInt(row.value ?? 0));
      await drawNamed(ask, values, now, (names) =>
        fill(body, el('table.rows', {}, ...rows.map((row, i) => rowOf(row, names.get(values[i]) ?? null, now)))),
      );
    });
  all.type = 'checkbox';
  all.onchange = () => {
    all.blur();
    if (moment.value) void show(moment.value);
  };
  fill(part(pane, '.tools'), el('label', { title: 'Vectors and the rest, even if they have not changed' }, all, 'all'));
  moment.watch(show, ({ time, since, tid }) => [time, since, tid]);
}
