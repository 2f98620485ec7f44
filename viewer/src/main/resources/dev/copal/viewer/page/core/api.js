// Talks to the server. Routes.java describes the other end.

/** @typedef {{columns: string[], types: string[], rows: unknown[][], more: boolean}} Result */
/** @typedef {{text: string, kept: boolean, changed: boolean} | {missing: string}} Source */
/** @typedef {{time: number, tid: number, where: string, note: string}} Bookmark */
/** @typedef {string | number | bigint | boolean | null} Scalar */
/** @typedef {Record<string, Scalar | Scalar[]>} Arguments */
/** @typedef {{signal: AbortSignal, progress: (done: number | null) => void}} Watch */

/**
 * JSON in which a bigint keeps all its digits.
 * @param {unknown} value
 * @returns {string}
 */
function json(value) {
  if (typeof value === 'bigint') return String(BigInt.asIntN(64, value));
  if (Array.isArray(value)) return `[${value.map(json).join()}]`;
  if (value === null || typeof value !== 'object') return JSON.stringify(value);
  return `{${Object.entries(value)
    .map(([key, each]) => `${json(key)}:${json(each)}`)
    .join()}}`;
}

/**
 * The browser reports a lost connection as a TypeError.
 * @param {unknown} failure
 * @returns {never}
 */
function explain(failure) {
  throw failure instanceof TypeError ? new Error('copal view is no longer running') : failure;
}

/**
 * @param {string} route
 * @param {RequestInit} options
 */
async function request(route, options) {
  const response = await fetch(route, options).catch(explain);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/**
 * Runs SQL, which aborting the signal cancels.
 * @param {'query' | 'sql'} route
 * @param {object} body
 * @param {Watch} watch
 * @returns {Promise<Result>}
 */
export async function fetchResult(route, body, watch) {
  const response = await request(route, { method: 'POST', body: json(body), signal: watch.signal });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let pending = '';
  /** @type {Result | {error: string}} */
  let last = { error: 'the answer was cut short' };
  for (let chunk; (chunk = (await reader?.read().catch(explain))?.value) !== undefined;) {
    const lines = chunk.split('\n');
    lines[0] = pending + lines[0];
    pending = lines.pop() ?? '';
    for (const line of lines.map((each) => JSON.parse(each))) {
      if ('progress' in line) watch.progress(line.progress);
      else last = line;
    }
  }
  watch.signal.throwIfAborted();
  if ('error' in last) throw new Error(last.error);
  return last;
}

/**
 * @param {string} module
 * @param {string} file
 * @returns {Promise<Source>}
 */
export async function fetchSource(module, file) {
  return (await request('source', { method: 'POST', body: json({ module, file }) })).json();
}

/**
 * All that there are, after any change.
 * @param {{put?: Bookmark, remove?: Bookmark}} change
 * @returns {Promise<Bookmark[]>}
 */
export async function fetchBookmarks(change) {
  // A note is saved when its box is left, which may be as the tab closes.
  return (await request('bookmarks', { method: 'POST', body: json(change), keepalive: true })).json();
}

/** The descriptions of all views and functions. */
export async function fetchHelp() {
  return (await request('help', {})).text();
}
