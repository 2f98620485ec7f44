// How the run ended and why, and the errors in it. Each event leads to its moment.
import { byId, el, fill, hint, part } from '../core/dom.js';
import { fileAndLine } from '../core/format.js';
import { timedRow } from '../core/pager.js';
import { isBad, story } from '../core/story.js';
import { Task } from '../core/task.js';

/** @import { StoryEvent } from '../core/rows.js' */

/** @param {StoryEvent} event */
function rowOf(event) {
  const where = el('span.dim', { title: event.function ?? '' }, fileAndLine(event.file, event.line));
  const text = el('span', { marks: { error: isBad(event) } }, event.text);
  return timedRow(event.time, [el('div.remark', {}, where, ' ', text)], { tid: event.tid });
}

/** @param {StoryEvent[]} events */
function chapterOf(events) {
  const heading = Object.assign(el('th', {}, events[0].heading), { colSpan: 2 });
  return el('tbody', {}, el('tr', {}, heading), ...events.filter(({ role }) => role !== 'remark').map(rowOf));
}

export function startFindings() {
  const tab = byId('findings');
  const body = part(tab, '.body');
  fill(body, hint('Checking the whole run.'));
  void new Task(tab).run(async (ask) => {
    const events = await ask('story');
    const chapters = [...Map.groupBy(events, (event) => event.chapter).values()];
    const clean = events.every(({ role }) => role !== 'error');
    fill(body, el('table.rows', {}, ...chapters.map(chapterOf)), clean && hint('The check found no errors.'));
    story.set(events);
  });
}
