import { button, byId, el, fill, link, part, tagged } from '../core/dom.js';
import { hex, natural, parseInteger } from '../core/format.js';
import { moment } from '../core/moment.js';
import { drawNamed } from '../core/names.js';
import { go, place } from '../core/place.js';
import { Task } from '../core/task.js';
import { memorySubject } from '../details/subjects.js';

/** @import { Moment } from '../core/moment.js' */
/** @import { Names } from '../core/names.js' */
/** @import { Ask } from '../core/task.js' */
/** @typedef {{value: number, changed: boolean} | null} Byte null if it is unmapped or unknown */

const WORD = 8;
const SHOWN_BYTES = 16 * WORD;
const PAGE = 4096n;

const pane = byId('memory');
const input = tagged(pane, 'input');

/** @param {Moment} now */
function addressAt(now) {
  return parseInteger(place.value.memory) ?? BigInt(now.frame?.sp ?? 0);
}

/**
 * Each page is read by itself, since one that is unmapped would hide the other.
 * @param {Ask} ask
 * @param {bigint} start
 * @param {Moment} now
 * @returns {Promise<Byte[]>}
 */
async function read(ask, start, { time, since, pid }) {
  const inFirst = Math.min(SHOWN_BYTES, Number(PAGE - (start & (PAGE - 1n))));
  const pieces = [
    [0, inFirst],
    [inFirst, SHOWN_BYTES - inFirst],
  ].filter(([, size]) => size > 0);
  const bytes = pieces.map(async ([offset, size]) => {
    const [{ now, earlier }] = await ask('memory', { address: start + BigInt(offset), size, time, since, pid });
    return Array.from({ length: size }, (_, i) => {
      const digits = now?.slice(2 * i, 2 * i + 2);
      const changed = earlier !== null && earlier.slice(2 * i, 2 * i + 2) !== digits;
      return digits === undefined ? null : { value: parseInt(digits, 16), changed };
    });
  });
  return (await Promise.all(bytes)).flat();
}

/** @param {Byte[]} bytes */
function wordOf(bytes) {
  return BigInt.asIntN(
    64,
    bytes.reduceRight((word, byte) => (word << 8n) | BigInt(byte?.value ?? 0), 0n),
  );
}

/** @param {Byte} byte */
function letterOf(byte) {
  return byte && byte.value >= 0x20 && byte.value < 0x7f ? String.fromCharCode(byte.value) : '·';
}

/**
 * @param {bigint} address
 * @param {Byte[]} bytes
 * @param {Moment} now
 * @param {Names} names
 */
function rowOf(address, bytes, now, names) {
  const open = (/** @type {bigint} */ at, /** @type {number} */ size) =>
    go({ subject: memorySubject({ address: at, size, pid: now.pid, time: now.time }) });
  const cells = bytes.map((byte, i) => {
    const at = address + BigInt(i);
    const marks = {
      changed: byte?.changed ?? false,
      dim: !byte?.value,
      asked: at === parseInteger(place.value.memory),
    };
    const digits = byte?.value.toString(16).padStart(2, '0') ?? '??';
    return el('span.byte', { marks, title: hex(at), onclick: () => open(at, 1) }, digits);
  });
  const word = wordOf(bytes);
  const target = names.get(word);
  const value = target ? link(hex(word), () => go({ memory: hex(word) }), `Follow it: ${target}`) : natural(word);
  return el(
    'tr',
    { onclick: () => open(address, WORD), title: 'Click for the origin and history of this word' },
    el('td.dim', {}, hex(address).slice(2)),
    el('td', {}, ...cells),
    el('td.string', {}, bytes.map(letterOf).join('')),
    el('td.wide', {}, bytes.includes(null) ? '' : value),
  );
}

/**
 * @param {Ask} ask
 * @param {Moment} now
 */
async function show(ask, now) {
  const address = addressAt(now);
  const start = address & -BigInt(WORD);
  const bytes = await read(ask, start, now);
  const words = Array.from({ length: SHOWN_BYTES / WORD }, (_, i) => bytes.slice(i * WORD, (i + 1) * WORD));
  const draw = (/** @type {Names} */ names) => {
    const rows = words.map((word, i) => rowOf(start + BigInt(i * WORD), word, now, names));
    fill(part(pane, '.body'), el('table.rows', {}, ...rows));
    const name = names.get(address) ?? (bytes[0] ? '' : 'unmapped or unknown');
    fill(part(pane, '.note'), el('span', { title: name }, name));
  };
  if (document.activeElement !== input) input.value = place.value.memory ?? '';
  await drawNamed(ask, [address, ...words.map(wordOf)], now, draw);
}

/**
 * @param {Ask} ask
 * @param {string} text
 * @param {Moment} now
 */
async function resolve(ask, text, { time, since, tid, pid, frame, early }) {
  const context = { time, tid, depth: frame?.depth ?? 0 };
  const [locals, registers, symbols] = await Promise.all([
    early ? [] : ask('locals', context),
    ask('registers', { time, since, tid }),
    ask('search', { text, pid }),
  ]);
  const named =
    registers.find((row) => row.register === text.replace(/^\$/, ''))?.value ??
    symbols.find((row) => row.name === text)?.address;
  // A local hides a symbol, as `index` does the C library's function.
  if (named !== undefined && !locals.some((local) => local.name === text)) return named;
  return (await ask('address_in', { expression: text, ...context }))[0].address;
}

export function startMemory() {
  const task = new Task(pane);
  const refresh = () => {
    const now = moment.value;
    if (now) void task.run((ask) => show(ask, now));
  };
  const move = (/** @type {number} */ bytes) =>
    moment.value && go({ memory: hex(addressAt(moment.value) + BigInt(bytes)) });
  fill(
    part(pane, '.tools'),
    button('▴', () => move(-SHOWN_BYTES / 2), 'Lower addresses'),
    button('▾', () => move(SHOWN_BYTES / 2), 'Higher addresses'),
    button('sp', () => go({ memory: null }), "Follow the frame's stack pointer"),
  );
  input.onchange = () =>
    task.run(async (ask) => {
      const [text, now] = [input.value.trim(), moment.value];
      input.blur();
      go({ memory: text && now ? hex(parseInteger(text) ?? (await resolve(ask, text, now))) : null });
    });
  moment.watch(refresh);
  place.watch(refresh, ({ memory }) => [memory]);
}
