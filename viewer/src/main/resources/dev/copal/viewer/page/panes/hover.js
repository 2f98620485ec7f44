// Shows the value of the variable or member that the mouse rests on in the source, as the chosen frame has it.
import { el } from '../core/dom.js';
import { brief } from '../core/format.js';
import { moment } from '../core/moment.js';
import { Task } from '../core/task.js';
import { explain, hideTooltip } from '../core/tooltip.js';

const REST_MILLISECONDS = 150;
const LONGEST_VALUE = 400;

/** A name, with any members and simple subscripts after it: `a->b[i].c`. */
const CHAIN = /[A-Za-z_]\w*(?:(?:\.|->|::)[A-Za-z_]\w*|\[\w+\])*/g;

/**
 * The chain at a column, up to the end of the name there. Within a subscript it is the subscript.
 * @param {string} line
 * @param {number} column
 */
function expressionAt(line, column) {
  const chain = [...line.matchAll(CHAIN)].find(({ 0: text, index }) => index <= column && column < index + text.length);
  if (!chain) return null;
  const rest = /^\w*/.exec(line.slice(column))?.[0] ?? '';
  return `${line.slice(chain.index, column + 1)}${rest.slice(1)}`.replace(/^.*\[(?=\w*$)/, '');
}

/** @param {MouseEvent} event */
function expressionUnder({ target, clientX }) {
  const text = target instanceof Element && !target.closest('.token-comment, .token-string') && target.closest('.text');
  if (!text) return null;
  const nodes = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
  const letter = new Range();
  let column = 0;
  for (let node; (node = nodes.nextNode());) {
    for (let i = 0; i < (node.textContent ?? '').length; i++, column++) {
      letter.setStart(node, i);
      letter.setEnd(node, i + 1);
      if (letter.getBoundingClientRect().right > clientX) return expressionAt(text.textContent ?? '', column);
    }
  }
  return null;
}

/** @param {HTMLElement} sheet holds the lines */
export function showValuesOnHover(sheet) {
  // Its progress is not shown.
  const task = new Task(el('div', {}, el('span.status')));
  let resting = 0;
  const forget = () => {
    clearTimeout(resting);
    task.stop();
    hideTooltip();
  };
  const show = (/** @type {MouseEvent} */ event) =>
    task.run(async (ask) => {
      const [expression, now] = [expressionUnder(event), moment.value];
      if (!expression || !now?.frame || now.early) return;
      const { time, tid, frame } = now;
      const [{ type, value }] = await ask('watch', { expression, time, tid, depth: frame.depth });
      const shown = value.length > LONGEST_VALUE ? `${value.slice(0, LONGEST_VALUE)}…` : value;
      if (type !== null) explain(event, [`${expression} = ${shown}`, `${type}, in ${brief(frame.function ?? '')}`]);
    });
  sheet.onmouseleave = forget;
  sheet.onmousemove = (event) => {
    forget();
    resting = setTimeout(show, REST_MILLISECONDS, event);
  };
  moment.watch(forget);
}
