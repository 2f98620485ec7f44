// Moments that the user has marked, each with a note. The server keeps them.
import { fetchBookmarks } from '../core/api.js';
import { button, byId, el, fill, hint, part, textBox } from '../core/dom.js';
import { fileAndLine } from '../core/format.js';
import { moment } from '../core/moment.js';
import { timedRow } from '../core/pager.js';
import { Task } from '../core/task.js';

/** @import { Bookmark } from '../core/api.js' */

const tab = byId('bookmarks');
const task = new Task(tab);

/** @type {Bookmark[]} */
let bookmarks = [];

/** Changes are sent in order, so that a note cannot bring back a bookmark that was removed after it. */
let sending = Promise.resolve();

/**
 * @param {{put?: Bookmark, remove?: Bookmark}} change
 * @param {() => void} [then]
 */
function send(change, then) {
  const work = async () => {
    bookmarks = await fetchBookmarks(change);
    then?.();
  };
  sending = sending.then(() => task.run(work));
}

/** @param {Bookmark} bookmark */
function rowOf(bookmark) {
  // The rows are not drawn again, which would lose the click that left the box.
  const note = textBox('Note', bookmark.note, (text) => send({ put: { ...bookmark, note: text } }));
  note.onclick = (event) => event.stopPropagation();
  const remove = button('Remove', () => send({ remove: bookmark }, draw));
  return timedRow(bookmark.time, [el('span.dim', {}, bookmark.where), note, remove], { tid: bookmark.tid });
}

function draw() {
  const rows = bookmarks.map(rowOf);
  fill(part(tab, '.body'), rows.length > 0 ? el('table.rows', {}, ...rows) : hint('No moment is marked.'));
}

function add() {
  if (!moment.value) return;
  const { time, tid, frame } = moment.value;
  if (bookmarks.some((each) => each.time === time && each.tid === tid)) return;
  send({ put: { time, tid, where: frame ? fileAndLine(frame.file, frame.line) : '', note: '' } }, draw);
}

export function startBookmarks() {
  fill(part(tab, '.filters'), button('Mark this moment', add));
  send({}, draw);
}
