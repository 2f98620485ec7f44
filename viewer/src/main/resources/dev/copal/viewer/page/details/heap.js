// The heap blocks that a value lies in and points to.
import { button, el, fill, link } from '../core/dom.js';
import { brief, counted, fileAndLine, grouped, hex } from '../core/format.js';
import { go, jump } from '../core/place.js';
import { run } from '../core/run.js';

/** @import { Arguments } from '../core/api.js' */
/** @import { Block } from '../core/rows.js' */
/** @import { Ask, Task } from '../core/task.js' */
/** @typedef {{address: bigint | null, pointer: bigint | null, pid: number, time: number, where: Arguments}} Question */

/** What `names` calls memory that an allocator may have handed out. */
const MAYBE_HEAP = ['[heap]', 'anonymous memory'];

/**
 * @param {string} verb
 * @param {number} time
 * @param {string | null} caller
 * @param {string} where
 */
function event(verb, time, caller, where) {
  const go = link(`${verb} by ${brief(caller ?? 'unknown code')}`, () => jump(time), 'Go there');
  return el('div.event', {}, go, el('span.dim', {}, ` ${where} at ${grouped(time)}`));
}

/**
 * @param {string} relation
 * @param {bigint} address
 * @param {Block} block
 * @param {number} time
 */
function card(relation, address, block, time) {
  const { free_time: freeTime } = block;
  const freed = freeTime !== null && freeTime < time;
  const offset = Number(address - BigInt(block.address));
  const what = `a ${freed ? 'freed ' : ''}${grouped(block.size)}-byte block`;
  return el(
    'div.card',
    { marks: { bad: freed } },
    el(
      'div',
      {},
      `${relation} ${offset > 0 ? `${counted(offset, 'byte')} into` : 'at the start of'} `,
      el('strong', {}, what),
    ),
    event('allocated', block.time, block.caller, fileAndLine(block.file, block.line)),
    freeTime === null
      ? el('div.event.dim', {}, 'never freed')
      : event(
          freed ? 'freed' : 'freed later',
          freeTime,
          block.free_caller,
          fileAndLine(block.free_file, block.free_line),
        ),
  );
}

/**
 * @param {Ask} ask
 * @param {HTMLElement} body
 * @param {Task} task
 * @param {Question} question
 * @param {boolean} [heap] whether to look for blocks
 */
export async function showBlocks(ask, body, task, question, heap = run.heapIsQuick) {
  const { address, pointer, pid, time, where } = question;
  const holder = { address, pid, tid: where.tid ?? null, whole: where.whole ?? null };
  const naming = ask('names', { values: [address, pointer], time, pid, heap });
  const describe = async (/** @type {'Points' | 'Lies'} */ relation, /** @type {bigint | null} */ at) => {
    if (at === null) return null;
    const [block] = heap ? await ask('block', { address: at, time, pid }) : [];
    if (block && relation === 'Points') {
      const [meant] = await ask('block_of_pointer', { ...holder, pointer, time });
      const again = meant.time !== block.time;
      const shown = card(relation, at, meant, time);
      if (again) shown.append(event('allocated again', block.time, block.caller, fileAndLine(block.file, block.line)));
      return shown;
    }
    if (block) return card(relation, at, block, time);
    const name = (await naming).find(({ value }) => BigInt(value) === at)?.name;
    if (!name || at !== pointer) return null;
    return el(
      'div.card',
      {},
      'Points to ',
      link(name, () => go({ memory: hex(at) }), 'Show the memory there'),
    );
  };
  const [names, ...cards] = await Promise.all([naming, describe('Points', pointer), describe('Lies', address)]);
  const find = () => task.run((more) => showBlocks(more, body, task, question, true));
  const offer = !heap && names.some(({ name }) => MAYBE_HEAP.includes(name ?? ''));
  fill(
    body,
    ...cards,
    offer && el('div.more', {}, button('Find its heap block', find, 'Reads every call of the allocator, once')),
  );
  run.heapIsQuick ||= heap && names.length > 0 && cards.some((each) => each?.querySelector('.event'));
}
