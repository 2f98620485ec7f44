// The bar at the top, and the keys.
import { button, byId, el, fill, tagged } from '../core/dom.js';
import { baseName, clamp, grouped, parseInteger } from '../core/format.js';
import { moment } from '../core/moment.js';
import { adjust, go, jump, place } from '../core/place.js';
import { run } from '../core/run.js';
import { story } from '../core/story.js';
import { Task } from '../core/task.js';
import { toggleTheme } from '../core/theme.js';
import { showAll, zoom } from '../timeline/range.js';

/** @typedef {[keys: string[], does: string, action: (repeated: boolean) => unknown]} Command */

const MOVES = [
  { stride: 'out', label: 'out', ahead: ['f'], back: ['F'], does: ['To after this call', 'To before this call'] },
  {
    stride: 'over',
    label: 'line',
    ahead: ['n', 'ArrowRight'],
    back: ['N', 'ArrowLeft'],
    does: ['Next line', 'Previous line'],
  },
  {
    stride: 'into',
    label: 'into',
    ahead: ['s'],
    back: ['S'],
    does: ['Next line, into calls', 'Previous line, into calls'],
  },
  {
    stride: 'instruction',
    label: 'instr',
    ahead: ['i'],
    back: ['I'],
    does: ['Next instruction', 'Previous instruction'],
  },
];

const task = new Task(byId('top'));
let stepping = Promise.resolve();
let waiting = 0;

/** The moment of the address bar, once it has loaded. */
async function settledMoment() {
  while (byId('stack').ariaBusy === 'true') await new Promise((resume) => setTimeout(resume, 10));
  return moment.value;
}

/**
 * Steps wait for one another, but a key that is held down does not run ahead of the page.
 * @param {string} stride
 * @param {1 | -1} direction
 * @param {boolean} repeated
 */
function step(stride, direction, repeated) {
  if (repeated && waiting > 0) return;
  waiting++;
  /** @type {import('../core/task.js').Work} */
  const work = async (ask) => {
    const from = await settledMoment();
    if (from?.time !== place.value.time || from.early) return;
    const depth = from.frame?.depth ?? 0;
    const [{ time }] = await ask('step', { stride, tid: from.tid, time: from.time, depth, direction });
    if (time === null) byId('steps').animate({ opacity: [0.2, 1] }, 400);
    else if (place.value.time === from.time)
      (repeated ? adjust : go)({ time, since: from.time, tid: from.tid, frame: 0 });
  };
  stepping = stepping.then(() => task.run(work)).finally(() => waiting--);
}

/** @param {number} change */
function chooseFrame(change) {
  const now = moment.value;
  if (now?.frame) go({ frame: clamp(now.frame.depth + change, 0, now.stack.length - 1) });
}

/** @type {Command[]} */
const COMMANDS = [
  ...MOVES.flatMap(
    ({ stride, ahead, back, does }) =>
      /** @type {Command[]} */ ([
        [ahead, does[0], (repeated) => step(stride, 1, repeated)],
        [back, does[1], (repeated) => step(stride, -1, repeated)],
      ]),
  ),
  [['u'], "The caller's frame", () => chooseFrame(1)],
  [['d'], "The callee's frame", () => chooseFrame(-1)],
  [['c'], 'The crash', () => run.crash && jump(run.crash.time)],
  [['Home'], 'The start of the run', () => jump(run.first)],
  [['End'], 'The end of the run', () => jump(run.last)],
  [['+', '='], 'Zoom in', () => zoom(1 / 3, place.value.time)],
  [['-'], 'Zoom out', () => zoom(3, place.value.time)],
  [['0'], 'Show the whole run', showAll],
  [['a'], 'Source or assembly', () => go({ code: place.value.code ? null : 'assembly' })],
  [['/'], 'Find a symbol, a file or a line', () => tagged(byId('search'), 'input').select()],
  [['t'], 'Light or dark', toggleTheme],
  [['?'], 'These keys', () => tagged(document, 'dialog').showModal()],
];

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { target } = event;
  if (target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement) {
    if (event.key === 'Escape') target.blur();
    return;
  }
  const command = COMMANDS.find(([keys]) => keys.includes(event.key));
  if (command && !event.ctrlKey && !event.altKey && !event.metaKey) {
    event.preventDefault();
    command[2](event.repeat);
  }
}

function showOutcome() {
  const programs = run.processes.filter((each) => each.pid === run.processes[0].pid);
  const { argv, executable } = programs[0];
  const command = [baseName(argv[0] ?? executable), ...argv.slice(1)].join(' ');
  fill(byId('command'), el('span', { title: argv.join(' ') }, command));
  document.title = `${baseName(executable)} · copal`;
  const { exit_code: code, signal } = programs[programs.length - 1];
  const ending = code !== null ? `exit ${code}` : signal !== null ? `signal ${signal}` : 'still running at the end';
  const { crash } = run;
  const options = {
    title: crash ? 'Go to the crash (c)' : 'Go to the end',
    onclick: () => jump(crash?.time ?? run.last),
  };
  fill(
    byId('outcome'),
    el('button.badge', { ...options, marks: { bad: crash !== null || code !== 0 } }, crash?.name ?? ending),
  );
}

function startTimeField() {
  const input = /** @type {HTMLInputElement} */ (byId('time'));
  const show = () => (input.value = grouped(place.value.time));
  input.size = grouped(run.last).length;
  input.onblur = show;
  input.onchange = () => {
    const time = parseInteger(input.value);
    if (time !== null) jump(Number(time), { frame: 0 });
    input.blur();
  };
  place.watch(show, ({ time }) => [time]);
}

export function startControls() {
  showOutcome();
  story.watch(showOutcome);
  startTimeField();
  const pairs = MOVES.map(({ stride, label, ahead, back, does }) =>
    el(
      'span.pair',
      {},
      button('‹', () => step(stride, -1, false), `${does[1]} (${back[0]})`),
      label,
      button('›', () => step(stride, 1, false), `${does[0]} (${ahead[0]})`),
    ),
  );
  fill(byId('steps'), ...pairs);
  const keyCap = (/** @type {string} */ key) => el('kbd', {}, key.replace('ArrowRight', '→').replace('ArrowLeft', '←'));
  const rows = COMMANDS.map(([keys, does]) => el('tr', {}, el('td', {}, ...keys.map(keyCap)), el('td', {}, does)));
  fill(tagged(byId('keys'), 'table'), ...rows);
  byId('show-keys').onclick = () => tagged(document, 'dialog').showModal();
  byId('theme').onclick = toggleTheme;
  addEventListener('keydown', onKey);
}
