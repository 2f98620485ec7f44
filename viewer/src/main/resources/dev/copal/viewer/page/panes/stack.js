import { button, byId, el, fill, hint, link, part, reveal } from '../core/dom.js';
import { brief, fileAndLine, hex } from '../core/format.js';
import { moment } from '../core/moment.js';
import { go } from '../core/place.js';
import { threadLabel } from '../core/run.js';
import { functionSubject } from '../details/subjects.js';

/** @import { Moment } from '../core/moment.js' */
/** @import { Frame } from '../core/rows.js' */

/**
 * @param {Frame} frame
 * @param {Moment} now
 * @param {boolean} dim
 */
function rowOf(frame, now, dim) {
  const { depth, function: name, pc, file, line, module, inlined } = frame;
  const isCall = name !== null && frame.call_time !== null && !inlined;
  const calls = () => go({ frame: depth, subject: functionSubject(name, pc ?? 0, now.pid) });
  const shown = brief(name ?? hex(pc ?? 0));
  const text = isCall && frame === now.frame ? link(shown, calls, `All calls of ${name}`) : shown;
  const label = el('span', { marks: { inlined } }, text);
  const title = [
    name,
    inlined && 'inlined',
    file === null ? null : `${file}:${line}`,
    module,
    pc === null ? null : hex(pc),
  ];
  return el(
    'tr',
    {
      onclick: () => go({ frame: depth }),
      marks: { current: frame === now.frame, dim },
      title: title.filter(Boolean).join('\n'),
    },
    el('td.number', {}, String(depth)),
    el('td.wide', {}, el('div.frame', {}, label, el('span.where', {}, fileAndLine(file, line) || module))),
  );
}

export function startStack() {
  const pane = byId('stack');
  const body = part(pane, '.body');
  moment.watch((now) => {
    const { stack, pid, tid } = now;
    const hasOwn = stack.some((frame) => frame.own);
    fill(part(pane, '.note'), `thread ${threadLabel(tid)}${pid === tid ? '' : ` of ${pid}`}`);
    fill(
      body,
      stack.length === 0 && hint('This thread has no stack at this time.'),
      el('table.rows', {}, ...stack.map((frame) => rowOf(frame, now, hasOwn && !frame.own))),
      now.early && hint('The callers come from a replay of the whole run, which is made once.'),
      now.deeper &&
        el(
          'div.more',
          {},
          button('Outer frames', () => go({ frame: stack.length })),
        ),
    );
    reveal(body, body.querySelector('.current'));
  });
}
