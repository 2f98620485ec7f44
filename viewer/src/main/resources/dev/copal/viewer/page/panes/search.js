// Finds functions, variables and source files by name, and lines as `file:line`. While empty, it lists the files.
import { byId, el, fill, hint, part, tagged } from '../core/dom.js';
import { baseName, brief, clamp, hex } from '../core/format.js';
import { moment } from '../core/moment.js';
import { go, place } from '../core/place.js';
import { Task } from '../core/task.js';
import { functionSubject, lineSubject, memorySubject } from '../details/subjects.js';

/** @import { Found } from '../core/rows.js' */
/** @import { Ask } from '../core/task.js' */

const box = byId('search');
const input = tagged(box, 'input');
const menu = part(box, '.menu');
const list = part(box, '.body');
const task = new Task(menu);
let chosen = 0;

function close() {
  input.value = '';
  input.blur();
}

/**
 * A variable's type, if its name leads to it from the chosen frame.
 * @param {Ask} ask
 * @param {Found} symbol
 */
async function typeOf(ask, { name, pid, address }) {
  const now = moment.value;
  if (!now?.frame || now.early || now.pid !== pid) return {};
  const [found] = await ask('watch', { expression: name, time: now.time, tid: now.tid, depth: now.frame.depth });
  return found.address === address && found.size !== null ? { type: found.type ?? '', as: found.encoding } : {};
}

/** @param {Found} symbol */
function open(symbol) {
  const { name, kind, pid, address, size } = symbol;
  close();
  if (kind !== 'object') return go({ subject: functionSubject(name, address, pid) });
  void task.run(async (ask) => {
    const variable = { name, ...(await typeOf(ask, symbol)), address, size, pid, time: place.value.time };
    go({ subject: memorySubject(variable), memory: hex(address) });
  });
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

/**
 * Leads to the executions of the first line that ran, from a given one on.
 * @param {string} file
 * @param {number} line
 */
function fileRow(file, line) {
  const onclick = () =>
    task.run(async (ask) => {
      const [found] = await ask('line_that_ran', { file, line });
      if (!found) return fill(list, hint(`Nothing ran in ${baseName(file)} from line ${line} on.`));
      close();
      go({ subject: lineSubject(found.module, file, found.line) });
    });
  const name = line > 1 ? `${baseName(file)}:${line}` : baseName(file);
  return el('tr', { onclick, title: file }, el('td.wide', {}, name), el('td.dim', {}, 'file'), el('td'));
}

export function startSearch() {
  let searched = Promise.resolve();
  input.oninput = input.onfocus = () => {
    const text = input.value.trim();
    menu.hidden = false;
    searched = task.run(async (ask) => {
      const [name, line = '1'] = text.split(/:(?=\d{1,9}$)/);
      const [symbols, files] = await Promise.all([
        text ? ask('search', { text, pid: moment.value?.pid ?? null }) : [],
        text ? ask('search_files', { text: name }) : ask('files'),
      ]);
      const rows = [...symbols.map(rowOf), ...files.map(({ file }) => fileRow(file, Number(line)))];
      fill(list, rows.length > 0 ? el('table.rows', {}, ...rows) : hint('No symbol or file has that in its name.'));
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
