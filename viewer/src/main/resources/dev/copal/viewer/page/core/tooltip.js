// The one tooltip, which follows the mouse.
import { byId, el, fill } from './dom.js';

const tooltip = byId('tooltip');

export function hideTooltip() {
  tooltip.hidden = true;
}

/**
 * @param {MouseEvent} event
 * @param {string[] | undefined} lines none to hide it
 */
export function explain(event, lines) {
  tooltip.hidden = !lines;
  if (!lines) return;
  fill(tooltip, ...lines.map((line) => el('div', {}, line)));
  tooltip.style.left = `${Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 8)}px`;
  tooltip.style.top = `${event.clientY + 18}px`;
}
