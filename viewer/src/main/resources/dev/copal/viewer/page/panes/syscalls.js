// The system calls, as strace prints them.
import { button, byId, el, fill, part, textBox } from '../core/dom.js';
import { keep, recall } from '../core/kept.js';
import { Pager } from '../core/pager.js';
import { place } from '../core/place.js';
import { threadLabel } from '../core/run.js';
import { Task } from '../core/task.js';

/** @import { Rows } from '../core/rows.js' */

/** @param {Rows['syscalls']} call */
function cellsOf({ tid, name, text, error }) {
  const rest = el('span', { marks: { error: error !== null } }, text.slice(text.indexOf('(')));
  return [
    el('span.dim', { title: threadLabel(tid) }, String(tid)),
    el('span.decoded', {}, el('span.token-function', {}, name), rest),
  ];
}

export function startSyscalls() {
  const tab = byId('syscalls');
  const task = new Task(tab);
  let filter = recall('syscalls', { text: '', failed: false });
  const show = (/** @type {Partial<typeof filter>} */ changes) =>
    task.run(async (ask, { signal }) => {
      filter = { ...filter, ...changes };
      keep('syscalls', filter);
      const pager = new Pager(
        {
          segments: await ask('syscall_segments', { printing: false }),
          fetch: (more, page) => more('syscalls', { ...filter, ...page }),
          headings: ['tid', 'call'],
          cells: cellsOf,
          none: filter.text || filter.failed ? 'No system call matches.' : 'There were no system calls.',
        },
        signal,
      );
      fill(part(tab, '.body'), pager.element);
      await pager.showAround(place.value.time);
    });
  const failed = Object.assign(el('input'), { type: 'checkbox', checked: filter.failed });
  failed.onchange = () => show({ failed: failed.checked });
  fill(
    part(tab, '.filters'),
    textBox('Name, path or text', filter.text, (text) => show({ text })),
    el('label', {}, failed, 'failed'),
    button('Now', () => show({}), 'Show those around this moment'),
  );
  void show({});
}
