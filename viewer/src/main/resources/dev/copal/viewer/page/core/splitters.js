// Lets the line between two panes be dragged.
import { byId } from './dom.js';
import { clamp } from './format.js';
import { keep, recall } from './kept.js';

const SMALLEST_PANE = 30;

/**
 * @param {HTMLElement} splitter
 * @param {PointerEvent} start
 */
function drag(splitter, start) {
  const { previousElementSibling: before, nextElementSibling: after, parentElement: parent } = splitter;
  if (!(before instanceof HTMLElement && after instanceof HTMLElement && parent)) return;
  const across = getComputedStyle(parent).flexDirection === 'row';
  const [first, second] = [before, after].map((pane) => (across ? pane.offsetWidth : pane.offsetHeight));
  const shares = Number(getComputedStyle(before).flexGrow) + Number(getComputedStyle(after).flexGrow);
  splitter.setPointerCapture(start.pointerId);
  splitter.onpointermove = (event) => {
    const moved = across ? event.clientX - start.clientX : event.clientY - start.clientY;
    const share = (shares * clamp(first + moved, SMALLEST_PANE, first + second - SMALLEST_PANE)) / (first + second);
    before.style.flexGrow = String(share);
    after.style.flexGrow = String(shares - share);
    keep('shares', { ...recall('shares', {}), [before.id]: share, [after.id]: shares - share });
  };
  splitter.onlostpointercapture = () => (splitter.onpointermove = null);
  start.preventDefault();
}

export function startSplitters() {
  for (const [id, share] of Object.entries(recall('shares', {}))) byId(id).style.flexGrow = String(share);
  for (const splitter of document.querySelectorAll('.splitter')) {
    if (splitter instanceof HTMLElement) splitter.onpointerdown = (event) => drag(splitter, event);
  }
}
