// The chosen frame's source, or its machine code if there is no source to show.
import { byId, el, fill, hint, link, part } from '../core/dom.js';
import { brief, fileAndLine, hex } from '../core/format.js';
import { moment } from '../core/moment.js';
import { go, place } from '../core/place.js';
import { run } from '../core/run.js';
import { showTabs } from '../core/tabs.js';
import { Task } from '../core/task.js';
import { functionSubject } from '../details/subjects.js';
import { showAssembly } from './assembly.js';
import { loadSource, SourceView } from './source.js';

/** @import { Moment } from '../core/moment.js' */
/** @import { Ask } from '../core/task.js' */

const pane = byId('code');
const body = part(pane, '.body');
const sourceView = new SourceView(body);

/**
 * @param {Moment} now
 * @param {string | null} remark
 */
function showBanner({ time, tid }, remark) {
  const banner = part(pane, '.banner');
  const crash = run.crash?.time === time && run.crash.tid === tid ? run.crash : null;
  const address = crash?.address ?? null;
  banner.hidden = !crash && !remark;
  banner.classList.toggle('bad', crash !== null);
  const where = address !== null && ` at address ${hex(address)}`;
  fill(banner, crash && el('strong', {}, crash.text ?? crash.name, where, ' '), remark);
}

/**
 * @param {Ask} ask
 * @param {Moment} now
 * @param {AbortSignal} signal
 */
async function show(ask, now, signal) {
  const { frame } = now;
  const { module = null, file = null, line = null, function: name = null, pc = null } = frame ?? {};
  const wanted = place.value.code === null && module !== null && file !== null;
  const source = wanted ? await loadSource(ask, module, file) : null;
  signal.throwIfAborted();
  const hasText = source !== null && 'lines' in source;
  showTabs(pane, { source: 'Source', assembly: 'Assembly' }, hasText ? 'source' : 'assembly', (tab) =>
    go({ code: tab === 'source' ? null : tab }),
  );
  fill(
    part(pane, '.note'),
    name !== null &&
      link(brief(name), () => go({ subject: functionSubject(name, pc ?? 0, now.pid) }), `All calls of ${name}`),
    el('span', { title: file ?? '' }, `  ${fileAndLine(file, line) || (module ?? '')}`),
  );
  if (hasText) {
    const since = source.kept ? 'the program was built' : 'the recording';
    showBanner(now, source.changed ? `This file has changed since ${since}.` : null);
    sourceView.show(source, line, frame?.depth === 0);
    return;
  }
  showBanner(now, source && `${file} ${source.missing}.`);
  sourceView.hide();
  if (frame && pc !== null) await showAssembly(ask, body, now, frame);
  else fill(body, hint('There is no code here.'));
}

export function startCode() {
  const task = new Task(pane);
  const refresh = () => {
    const now = moment.value;
    if (now) void task.run((ask, { signal }) => show(ask, now, signal));
  };
  moment.watch(refresh);
  place.watch(refresh, ({ code }) => [code]);
}
