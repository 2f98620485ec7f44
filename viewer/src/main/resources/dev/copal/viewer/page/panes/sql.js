// Runs the user's SQL. A cell that holds a time moves the page there, and one that holds an address shows that memory.
import { fetchHelp, fetchResult } from '../core/api.js';
import { button, byId, el, fill, hint, link, part, tagged } from '../core/dom.js';
import { counted, grouped, hex } from '../core/format.js';
import { keep, recall } from '../core/kept.js';
import { go, jump, place } from '../core/place.js';
import { Task } from '../core/task.js';

/** @import { Result } from '../core/api.js' */

/** Also `free_time`, `max("time")` and the `time_1` of a join. */
const TIME_COLUMN = /^(\w+_)?time(_\d+|:\d+)?$|^(min|max|first|last|any_value)\((\w+\.)?"?(\w+_)?time"?\)$/i;
const ADDRESS_COLUMN = /^(\w+_)?(address|pc|sp|page|load_bias)(_\d+)?$/i;

/** These hold anything, and are in hex if they are as large as only addresses tend to be. */
const WORD_COLUMN = /^(arg\d|result|(\w+_)?value)$/i;
const LOWEST_MAPPING = 1n << 44n;

/**
 * @param {unknown} value
 * @param {string} column
 * @param {string} type
 */
function cellOf(value, column, type) {
  if (value === null) return el('td.dim', {}, 'NULL');
  if (!/INT(EGER)?$/.test(type))
    return el('td.printed', {}, typeof value === 'object' ? JSON.stringify(value) : String(value));
  const integer = BigInt(String(value));
  if (TIME_COLUMN.test(column)) {
    return el(
      'td.time',
      {},
      link(grouped(integer), () => jump(Number(integer), { frame: 0 }), 'Go to this time'),
    );
  }
  if (ADDRESS_COLUMN.test(column)) {
    return el(
      'td',
      {},
      link(hex(integer), () => go({ memory: hex(integer) }), 'Show the memory there'),
    );
  }
  const [shown, other] =
    WORD_COLUMN.test(column) && integer >= LOWEST_MAPPING ? [hex(integer), integer] : [integer, hex(integer)];
  return el('td.figure', { title: String(other) }, String(shown));
}

/** @param {Result} result */
function tableOf({ columns, types, rows }) {
  const head = el('tr', {}, ...columns.map((name, i) => el('th', { title: types[i] }, name)));
  const body = rows.map((row) => el('tr', {}, ...row.map((value, i) => cellOf(value, columns[i], types[i]))));
  return el('table.rows.fitted', {}, el('thead', {}, head), el('tbody', {}, ...body));
}

/** @param {Result} result */
function summaryOf({ columns, rows, more }) {
  if (columns.length === 0) return 'Done.';
  return more ? `The first ${counted(rows.length, 'row')}; there are more.` : `${counted(rows.length, 'row')}.`;
}

export function startSql() {
  const tab = byId('sql');
  const body = part(tab, '.body');
  const editor = tagged(tab, 'textarea');
  const task = new Task(tab);
  const execute = () =>
    task.run(async (_, watch) => {
      // This fails in an aborted transaction, as does all but the ROLLBACK that the user must be able to run.
      await fetchResult('sql', { sql: `SET VARIABLE now = ${place.value.time}::BIGINT` }, watch).catch(() => {});
      const result = await fetchResult('sql', { sql: editor.value || editor.placeholder }, watch);
      fill(body, tableOf(result), hint(summaryOf(result)));
      body.scrollTo(0, 0);
    });
  const help = () => task.run(async () => fill(body, el('pre', {}, await fetchHelp())));
  fill(part(tab, '.tools'), button('Run', execute, 'Ctrl+Enter'), button('Help', help, 'All views and functions'));
  fill(
    body,
    hint("Ctrl+Enter runs the SQL. getvariable('now') is the chosen moment, and a time in a result moves it."),
  );
  editor.value = recall('sql', '');
  editor.oninput = () => keep('sql', editor.value);
  editor.onkeydown = (event) => {
    if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    void execute();
  };
  if (editor.value === '') editor.focus();
}
