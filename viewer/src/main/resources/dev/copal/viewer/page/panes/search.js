// Finds functions and variables by name.
import { byId, el, fill, hint, part, tagged } from '../core/dom.js';
import { brief, clamp, hex } from '../core/format.js';
import { moment } from '../core/moment.js';
import { go, place } from '../core/place.js';
import { Task } from '../core/task.js';
import { functionSubject, memorySubject } from '../details/subjects.js';

/** @import { Found } from '../core/rows.js' */

const box = byId('search');
const input = tagged(box, 'input');
const menu = part(box, '.menu');
const list = part(box, '.body');
let chosen = 0;

/** @param {Found} symbol */
function open({ name, kind, pid, address, size }) {
  input.value = '';
  input.blur();
  if (kind !== 'object') go({ subject: functionSubject(name, address, pid) });
  else go({ subject: memorySubject({ name, address, size, pid, time: place.value.time }), memory: hex(address) });
}

/** @param {number} index */
function choose(index) {
  const rows = [...list.querySelectorAll('tr')];
  chosen = clamp(index, 0, rows.length - 1);
  rows.forEach((row, i) => row.classList.toggle('current', i === chosen));
  rows.at(chosen)?.scrollIntoView({ block: 'nearest' });
}

/** @param {Found} symbol */
function rowOf(symbol) {
  const kind = symbol.kind === 'object' ? 'variable' : 'function';
  const cells = [el('td.wide', {}, brief(symbol.name)), el('td.dim', {}, kind), el('td.dim', {}, symbol.module)];
  return el('tr', { onclick: () => open(symbol), title: symbol.name }, ...cells);
}

export function startSearch() {
  const task = new Task(menu);
  let searched = Promise.resolve();
  input.oninput = input.onfocus = () => {
    const text = input.value.trim();
    menu.hidden = text === '';
    if (menu.hidden) return task.stop();
    searched = task.run(async (ask) => {
      const found = await ask('search', { text, pid: moment.value?.pid ?? null });
      fill(
        list,
        found.length > 0 ? el('table.rows', {}, ...found.map(rowOf)) : hint('No symbol has that in its name.'),
      );
      choose(0);
    });
  };
  input.onblur = () => (menu.hidden = true);
  menu.onmousedown = (event) => event.preventDefault();
  input.onkeydown = (event) => {
    if (event.key === 'Enter') void searched.then(() => list.querySelectorAll('tr').item(chosen)?.click());
    if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
    event.preventDefault();
    choose(chosen + (event.key === 'ArrowDown' ? 1 : -1));
  };
}
