// Builds elements. Text only ever becomes text nodes, and the page's policy forbids every way to parse markup.
import { brief } from './format.js';

/** @typedef {Node | string | null | false} Child */

/** Controls, and the marks that would reorder or hide what is around them. */
const INVISIBLE = /[^\P{Cc}\n\t]|[\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]/gu;

/** @param {string} text */
export function visible(text) {
  return text.replace(INVISIBLE, (mark) => {
    const code = mark.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code.padStart(4, '0')}` : `\\x${code.padStart(2, '0')}`;
  });
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const shown = children.filter((child) => child !== null && child !== false);
  parent.replaceChildren(...shown.map((child) => (typeof child === 'string' ? visible(child) : child)));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag | `${Tag}.${string}`} name a tag and its classes, as in CSS
 * @param {{title?: string, onclick?: (event: MouseEvent) => void, marks?: Record<string, boolean>}} [options]
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(name, { title, onclick, marks = {} } = {}, ...children) {
  const [tag, ...classes] = name.split('.');
  const element = document.createElement(/** @type {Tag} */ (tag));
  element.classList.add(...classes, ...Object.keys(marks).filter((mark) => marks[mark]));
  if (title) element.title = visible(title);
  if (onclick) {
    element.classList.add('clickable');
    element.onclick = (event) => {
      event.stopPropagation();
      const selecting = getSelection()?.isCollapsed === false && getSelection()?.containsNode(element, true);
      if (!selecting) onclick(event);
    };
  }
  fill(element, ...children);
  return element;
}

/**
 * @param {string} label
 * @param {() => unknown} action
 * @param {string} [title]
 */
export function button(label, action, title) {
  return el('button', { title, onclick: () => action() }, label);
}

/**
 * A button that looks like the text around it.
 * @param {string} label
 * @param {() => unknown} action
 * @param {string} [title]
 */
export function link(label, action, title) {
  return el('button.link', { title, onclick: () => action() }, label);
}

/**
 * A box for a line of text, which acts on Enter or when it is left.
 * @param {string} label
 * @param {string} text
 * @param {(text: string) => unknown} action
 */
export function textBox(label, text, action) {
  const input = Object.assign(el('input'), { value: text, placeholder: label, ariaLabel: label, spellcheck: false });
  input.onchange = () => action(input.value.trim());
  return input;
}

/**
 * A name in a table, which a long one must not widen.
 * @param {string} text
 */
export function clipped(text) {
  return el('span.clipped', { title: text }, brief(text));
}

/**
 * A function's name, with all of it in the tooltip.
 * @param {string | null} name
 */
export function briefly(name) {
  return el('span', { title: name ?? '' }, brief(name ?? ''));
}

/** @param {Child[]} children */
export function hint(...children) {
  return el('p.hint', {}, ...children);
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
export function part(parent, selector) {
  const found = parent.querySelector(selector);
  if (!(found instanceof HTMLElement)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {ParentNode} parent
 * @param {Tag} tag
 */
export function tagged(parent, tag) {
  return /** @type {HTMLElementTagNameMap[Tag]} */ (part(parent, tag));
}

/** @param {string} id */
export function byId(id) {
  return part(document, `#${id}`);
}

/**
 * Scrolls a pane so that a row is in its middle, unless it is well in view already.
 * @param {HTMLElement} scroller
 * @param {Element | null} row
 */
export function reveal(scroller, row) {
  if (!row) return;
  const outer = scroller.getBoundingClientRect();
  const inner = row.getBoundingClientRect();
  if (inner.top < outer.top + inner.height || inner.bottom > outer.bottom - inner.height) {
    scroller.scrollTop += inner.top - outer.top - (outer.height - inner.height) / 2;
  }
}
