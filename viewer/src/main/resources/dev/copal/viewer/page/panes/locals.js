// The watch expressions and the chosen frame's variables, as a tree.
import { byId, el, fill, hint, part, textBox } from '../core/dom.js';
import { brief } from '../core/format.js';
import { keep, recall } from '../core/kept.js';
import { moment } from '../core/moment.js';
import { place } from '../core/place.js';
import { Task } from '../core/task.js';
import { variableRow } from './variable-row.js';

/** @import { Moment } from '../core/moment.js' */
/** @import { Variable } from '../core/rows.js' */
/** @import { Ask } from '../core/task.js' */

const pane = byId('locals');
const body = part(pane, '.body');
const task = new Task(pane);

/** @type {Set<string>} */
const watches = new Set(recall('watches', []));

/** The paths of the open rows: the names from the root down. @type {Set<string>} */
const opened = new Set(recall('opened', []));

/** The last that were read, which a step compares with and an opened row needs again. */
let latest = /** @type {{now: Moment, locals: Variable[], changed: boolean[]} | null} */ (null);

/**
 * @param {Set<string>} set `watches` or `opened`
 * @param {string} member
 * @param {boolean} wanted
 */
function change(set, member, wanted) {
  if (wanted) set.add(member);
  else set.delete(member);
  keep('watches', [...watches]);
  keep('opened', [...opened]);
  refresh();
}

/**
 * The row of a variable, and below it those of its members if it is open.
 * @param {Ask} ask
 * @param {Moment} now
 * @param {Variable} variable
 * @param {string[]} above the path of its parent, which starts with the kind of its root
 * @param {{changed?: boolean, remove?: () => void}} [extras]
 * @returns {Promise<HTMLElement[]>}
 */
async function branch(ask, now, variable, above, extras) {
  const path = [...above, variable.name];
  const key = JSON.stringify(path);
  const open = variable.opens && opened.has(key);
  const toggle = () => change(opened, key, !open);
  const row = variableRow({ variable, level: above.length - 1, open, toggle, ...extras }, now);
  const children = open ? await ask('children', { ...contextOf(now), expression: variable.expression }) : [];
  return [row, ...(await Promise.all(children.map((child) => branch(ask, now, child, path)))).flat()];
}

/** @param {Moment} now */
function contextOf({ time, tid, frame }) {
  return { time, tid, depth: frame?.depth ?? 0 };
}

/**
 * The frame's variables before the step that led here, if one did.
 * @param {Ask} ask
 * @param {Moment} now
 */
function localsBefore(ask, { stepped, since, tid, frame }) {
  if (!stepped || !frame || (frame.call_time ?? since) > since) return [];
  const { call_time, function: name } = frame;
  const then = latest?.now;
  const known = then?.time === since && then.tid === tid && then.frame?.call_time === call_time;
  if (latest && known && then.frame?.function === name) return latest.locals;
  return ask('locals_since', { time: since, tid, call_time, function: name });
}

/**
 * @param {Ask} ask
 * @param {Moment} now
 */
async function localRows(ask, now) {
  if (!now.frame) return [];
  if (latest?.now !== now) {
    const [locals, earlier] = await Promise.all([ask('locals', contextOf(now)), localsBefore(ask, now)]);
    const changed = locals.map((local) => {
      const same = earlier.filter((each) => each.name === local.name);
      return same.length > 0 && same.every((each) => each.value !== local.value);
    });
    latest = { now, locals, changed };
  }
  const { locals, changed } = latest;
  const branches = locals.map((local, i) => branch(ask, now, local, ['local'], { changed: changed[i] }));
  return (await Promise.all(branches)).flat();
}

/**
 * @param {Ask} ask
 * @param {Moment} now
 */
async function watchRows(ask, now) {
  const branches = [...(now.frame ? watches : [])].map(async (expression) => {
    const [variable] = await ask('watch', { ...contextOf(now), expression });
    return branch(ask, now, variable, ['watch'], { remove: () => change(watches, expression, false) });
  });
  return (await Promise.all(branches)).flat();
}

/** Only the variable that the details are about shows all of a long value. */
function markChosen() {
  const { name, address, register } = place.value.subject;
  for (const row of body.querySelectorAll('tr')) {
    row.classList.toggle('current', row.dataset.name === name && row.dataset.home === (address ?? register));
  }
}

function refresh() {
  const now = moment.value;
  if (!now) return;
  void task.run(async (ask) => {
    if (now.early) return fill(body, hint('These come with the stack.'));
    const [watched, locals] = await Promise.all([watchRows(ask, now), localRows(ask, now)]);
    const note = part(pane, '.note');
    const name = brief(now.frame?.function ?? '');
    if (note.textContent !== name) body.scrollTo(0, 0);
    fill(note, name);
    fill(
      body,
      el('table.rows', {}, ...watched, ...locals),
      locals.length === 0 && hint(now.frame?.file ? 'No variables here.' : 'This code has no debug information.'),
    );
    markChosen();
  });
}

export function startLocals() {
  const box = textBox('Add a watch', '', (expression) => {
    box.value = '';
    box.blur();
    if (expression) change(watches, expression, true);
  });
  fill(part(pane, '.tools'), box);
  place.watch(markChosen, ({ subject }) => [subject]);
  moment.watch(refresh);
}
