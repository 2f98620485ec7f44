// A value in memory or in a register at one time: what it is, where it came from, and what else it has been.
import { clipped, el, fill, link } from '../core/dom.js';
import { counted, fileAndLine, grouped, hex, natural } from '../core/format.js';
import { Pager } from '../core/pager.js';
import { go, jump, place } from '../core/place.js';
import { hasSeveralProcesses, run, segmentsOfThread, segmentsWhere, within } from '../core/run.js';
import { Task } from '../core/task.js';
import { highlights } from '../timeline/range.js';
import { showBlocks } from './heap.js';
import { showOrigin } from './origin.js';
import { showPlot } from './plot.js';
import { memorySubject } from './subjects.js';

/** @import { Arguments } from '../core/api.js' */
/** @import { Subject } from '../core/place.js' */
/** @import { Integer, Interval } from '../core/rows.js' */
/** @import { Ask } from '../core/task.js' */
/** @import { Sheet } from './details.js' */
/**
 * @typedef {object} Value
 * @property {'memory' | 'register'} kind
 * @property {Arguments} where what the queries of that kind need
 * @property {bigint | null} address
 * @property {number} size
 * @property {number} shift the first of the bits that it has in those bytes: 0 but for a bit field
 * @property {number} width how many
 * @property {number} pid
 * @property {number} time
 * @property {string} encoding `signed`, `unsigned`, `float` or `other`
 */

const WORD = 8;
/** @type {Record<number, string | undefined>} */
const REAL_OF_SIZE = { 4: 'float', 8: 'double' };

/**
 * An origin may name a part, such as `eax`, but writes are listed under the whole.
 * @param {string} name
 */
function wholeRegister(name) {
  return name
    .replace(/^e?([abcd])[xlh]$/, 'r$1x')
    .replace(/^e?([sd]i|[sb]p)l?$/, 'r$1')
    .replace(/^(r\d+)[dwbl]$/, '$1')
    .replace(/^[xy]mm/, 'zmm')
    .replace(/^e?flags$/, 'rflags');
}

/**
 * @param {Ask} ask
 * @param {Subject} subject
 * @returns {Promise<Value>}
 */
async function valueOf(ask, subject) {
  const [pid, time, size] = [subject.pid, subject.time, subject.size ?? WORD].map(Number);
  const stated = subject.as ?? 'other';
  // Four bytes that are not known to be a number are taken for an `int`.
  const encoding = stated === 'other' && size === WORD / 2 ? 'signed' : stated;
  const real = encoding === 'float' && size in REAL_OF_SIZE;
  const field = { shift: Number(subject.first_bit ?? 0), width: Number(subject.bits ?? 8 * size) };
  // A word stays signed in a plot, whose numbers are too coarse to tell apart those near 2^64.
  const reading = { size, ...field, real, unsigned: field.width < 8 * WORD && !real && encoding !== 'signed' };
  if (subject.kind === 'memory') {
    const address = BigInt(subject.address);
    return { kind: 'memory', where: { address, pid, ...reading }, address, size, ...field, pid, time, encoding };
  }
  const thread = subject.tid ? { pid, tid: Number(subject.tid) } : (await ask('runner', { time }))[0];
  const { register } = subject;
  // A long double is padded to more bytes than its register has.
  const part = subject.size && !register.startsWith('st') ? size : null;
  const where = { register, whole: wholeRegister(register), part, tid: thread.tid, ...reading };
  return { kind: 'register', where, address: null, size, ...field, pid: thread.pid, time, encoding };
}

/**
 * A register may be wider than its variable, and only a word of a wider variable is read.
 * @param {Integer | null} word
 * @param {Value} value
 */
function ownBits(word, { size, shift, width }) {
  if (word === null || size > WORD) return null;
  return width === 8 * WORD ? word : String(BigInt.asUintN(width, BigInt(word) >> BigInt(shift)));
}

/**
 * @param {Integer | null} bits
 * @param {Value} value
 */
function spell(bits, { size, width, encoding }) {
  if (bits === null) return '';
  const integer = BigInt(bits);
  const { buffer } = BigInt64Array.of(integer);
  if (encoding === 'float' && size in REAL_OF_SIZE)
    return String(size === WORD ? new Float64Array(buffer)[0] : +new Float32Array(buffer)[0].toPrecision(9));
  if (encoding === 'unsigned') return String(BigInt.asUintN(width, integer));
  return encoding === 'signed' ? String(BigInt.asIntN(width, integer)) : natural(integer);
}

/**
 * A part of the sheet that loads, fails and is cancelled by itself.
 * @param {string} title
 * @param {AbortSignal} until
 * @param {(ask: Ask, body: HTMLElement, task: Task) => Promise<void>} load
 */
function section(title, until, load) {
  const body = el('div');
  const element = el('section', {}, el('header', {}, el('h3', {}, title), el('span.status')), body);
  element.classList.add(title.toLowerCase() || 'untitled');
  const task = new Task(element);
  until.addEventListener('abort', () => task.stop());
  void task.run((ask) => load(ask, body, task));
  return element;
}

/**
 * For memory of no known type.
 * @param {Subject} subject
 * @param {number} size
 */
function readingChoice(subject, size) {
  const real = subject.as === 'float';
  const other = { ...subject, as: real ? 'other' : 'float' };
  return link(`read as ${real ? 'an integer' : `a ${REAL_OF_SIZE[size]}`}`, () => go({ subject: other }));
}

/**
 * @param {Subject} subject
 * @param {Value} value
 * @param {Integer | null} bits
 */
function summary(subject, value, bits) {
  const { address, size, time } = value;
  const sizes = [1, 2, 4, WORD].map((each) =>
    each === size
      ? el('strong', {}, `${each}`)
      : link(`${each}`, () => go({ subject: { ...subject, size: `${each}` } })),
  );
  // Such a variable may be elsewhere at another time.
  const lodger = address === null && 'name' in subject;
  const facts = [
    el(
      'span',
      {},
      'at time ',
      link(grouped(time), () => jump(time)),
    ),
    !lodger &&
      link('update to now', () => go({ subject: { seen: subject.time, ...subject, time: String(place.value.time) } })),
    subject.type ? el('span.type', { title: subject.type }, subject.type) : null,
    lodger && el('span', {}, `in ${subject.register}, which may hold others too`),
    address !== null &&
      el(
        'span',
        {},
        'in ',
        link(hex(address), () => go({ memory: hex(address) }), 'Show this memory'),
      ),
    address !== null && hasSeveralProcesses() && el('span', {}, `of process ${value.pid}`),
    address !== null &&
      (subject.name ? el('span', {}, counted(size, 'byte')) : el('span.sizes', {}, ...sizes, 'bytes')),
    'bits' in subject && el('span', {}, 'shared with other bit fields, whose writes are listed too'),
    !subject.type && address !== null && size in REAL_OF_SIZE && readingChoice(subject, size),
  ];
  const other = bits !== null && (spell(bits, value).startsWith('0x') ? String(bits) : hex(bits));
  const name = subject.name ?? subject.register ?? `[${subject.address}]`;
  const heading = el('div.headline', {}, name, bits !== null && ` = ${spell(bits, value)} `, el('span.dim', {}, other));
  return el('div.summary', {}, heading, el('div.facts', {}, ...facts));
}

/**
 * Links to the copies that other processes have of a global variable, since the history is that of one.
 * @param {Ask} ask
 * @param {HTMLElement} body
 * @param {Subject} subject
 * @param {Value} value
 */
async function showCopies(ask, body, { name, type, as }, { address, pid, time }) {
  const copies = await ask('other_copies', { name, address, pid, time });
  const links = copies.map((copy) =>
    link(`process ${copy.pid}`, () => go({ subject: memorySubject({ ...copy, name, type, as }) })),
  );
  if (links.length > 0) fill(body, el('div.facts.copies', {}, el('span', {}, 'Other copies:'), ...links));
}

/**
 * The ticks in which a variable has its place, which others have before and after. Bare memory has it throughout.
 * @param {Ask} ask
 * @param {Subject} subject
 * @param {Value} value
 * @returns {Promise<Interval>}
 */
async function lifeOf(ask, subject, { address, size, pid, time }) {
  if (address !== null && subject.tid) {
    const seen = Number(subject.seen ?? time);
    const [life] = await ask('lifetime', { address, size, time: seen, pid, tid: Number(subject.tid) });
    return { first_time: life.from_time, last_time: life.to_time === null ? run.last : life.to_time - 1 };
  }
  const call = Number(subject.call);
  const end = subject.call ? (await ask('end_of_call', { call, pid, time }))[0].time : null;
  return end === null ? { first_time: 0, last_time: run.last } : { first_time: call, last_time: end };
}

/**
 * @param {Subject} subject
 * @param {Sheet} sheet
 */
export async function showValue(subject, { ask, until, show }) {
  const value = await valueOf(ask, subject);
  const { kind, where, address, size, pid, time } = value;
  const [[{ value: word }], life, writing] = await Promise.all([
    ask(`${kind}_value`, { ...where, time }),
    lifeOf(ask, subject, value),
    address === null ? segmentsOfThread(Number(where.tid)) : segmentsWhere(ask, { address, size, pid }),
  ]);
  const segments = within(writing, life.first_time, life.last_time);
  // Where it was clicked, even a member of a freed block shows what is there.
  const absent = 'seen' in subject && (time < life.first_time || time > life.last_time);
  const bits = absent ? null : ownBits(word, value);
  const writes = new Pager(
    {
      segments,
      fetch: (more, page) => more(`${kind}_writes`, { ...where, ...page }),
      headings: ['value', 'function', 'line', 'tid'],
      cells: (write) => [
        spell(ownBits(write.value, value), value),
        clipped(write.source === 'kernel' ? 'the kernel' : (write.function ?? '')),
        el('span.dim', {}, fileAndLine(write.file, write.line)),
        el('span.dim', {}, String(write.tid)),
      ],
      none: subject.type ? 'It was not written while it lived.' : 'This process did not write it in this trace.',
      dense: kind === 'register',
      landing: { frame: 0 },
    },
    until,
  );
  const pointer = bits !== null && value.width === 8 * WORD ? BigInt(bits) : null;
  show(
    'Origin and history',
    summary(subject, value, bits),
    absent && el('div.card.bad', {}, time < life.first_time ? 'It does not exist yet.' : 'Its life has ended.'),
    section('', until, async (more, body) => {
      if (address !== null && subject.name && hasSeveralProcesses()) await showCopies(more, body, subject, value);
    }),
    !absent &&
      section('', until, (more, body, task) => showBlocks(more, body, task, { address, pointer, pid, time, where })),
    !absent && section('Origin', until, (more, body, task) => showOrigin(more, body, task, value)),
    section('History', until, async (more, body, task) => {
      const plot = el('div');
      fill(body, plot, writes.element);
      await Promise.all([
        writes.showAround(Math.min(time, run.last)),
        size <= WORD && showPlot(more, plot, task, { value, segments, until }),
      ]);
    }),
  );
  highlights.set(segments);
}
