// Moments that the user has marked, each with a note.
import { button, byId, el, fill, hint, part, textBox } from '../core/dom.js';
import { fileAndLine } from '../core/format.js';
import { keep, recall } from '../core/kept.js';
import { moment } from '../core/moment.js';
import { timedRow } from '../core/pager.js';
import { place } from '../core/place.js';

/** @typedef {{time: number, tid: number, where: string, note: string}} Bookmark */

const tab = byId('bookmarks');
let bookmarks = recall('bookmarks', /** @type {Bookmark[]} */ ([]));

/** @param {Bookmark} bookmark */
function rowOf(bookmark) {
  const note = textBox('Note', bookmark.note, (text) => {
    bookmark.note = text;
    keep('bookmarks', bookmarks);
  });
  note.onclick = (event) => event.stopPropagation();
  const remove = button('Remove', () => show(bookmarks.filter((other) => other !== bookmark)));
  return timedRow(bookmark.time, [el('span.dim', {}, bookmark.where), note, remove], { tid: bookmark.tid });
}

/** @param {Bookmark[]} all */
function show(all) {
  bookmarks = all.toSorted((a, b) => a.time - b.time);
  keep('bookmarks', bookmarks);
  const rows = bookmarks.map(rowOf);
  fill(part(tab, '.body'), rows.length > 0 ? el('table.rows', {}, ...rows) : hint('No moment is marked.'));
}

function add() {
  const now = moment.value;
  const { time } = place.value;
  if (!now || bookmarks.some((each) => each.time === time && each.tid === now.tid)) return;
  const frame = now.stack.at(0);
  show([...bookmarks, { time, tid: now.tid, where: frame ? fileAndLine(frame.file, frame.line) : '', note: '' }]);
}

export function startBookmarks() {
  fill(part(tab, '.filters'), button('Mark this moment', add));
  show(bookmarks);
}
