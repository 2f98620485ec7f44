import { button, byId, el, fill, part } from '../core/dom.js';
import { natural } from '../core/format.js';
import { Pager } from '../core/pager.js';
import { place } from '../core/place.js';
import { Task } from '../core/task.js';
import { ARGUMENT_HEADINGS, argumentsOf } from '../details/calls.js';

export function startSyscalls() {
  const tab = byId('syscalls');
  void new Task(tab).run(async (ask, { signal }) => {
    const pager = new Pager(
      {
        segments: await ask('syscall_segments', { printing: false }),
        fetch: (more, page) => more('syscalls', page),
        headings: ['tid', 'name', 'result', ...ARGUMENT_HEADINGS],
        cells: (call) => [
          String(call.tid),
          el(
            'span.call',
            { title: call.path ?? '' },
            el('span.token-function', {}, call.name),
            el('span.string', {}, ` ${call.path ?? ''}`),
          ),
          el('span', { marks: { error: Number(call.result) < 0 } }, natural(call.result)),
          ...argumentsOf(call),
        ],
        none: 'There were no system calls.',
      },
      signal,
    );
    const here = () => pager.showAround(place.value.time);
    fill(part(tab, '.body'), el('div.more.corner', {}, button('Around this moment', here)), pager.element);
    await here();
  });
}
