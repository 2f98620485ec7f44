// What the user has set up, as opposed to where they are. It lasts as long as the browser's tab, and Back leaves it be.

/**
 * @template T
 * @param {string} name
 * @param {T} otherwise
 * @returns {T}
 */
export function recall(name, otherwise) {
  return JSON.parse(sessionStorage.getItem(name) ?? 'null') ?? otherwise;
}

/**
 * @param {string} name
 * @param {unknown} value
 */
export function keep(name, value) {
  sessionStorage.setItem(name, JSON.stringify(value));
}
