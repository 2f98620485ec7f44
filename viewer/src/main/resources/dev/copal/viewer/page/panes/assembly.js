// The machine code around a frame's pc, with the count of each instruction.
import { el, fill, hint, reveal } from '../core/dom.js';
import { fileAndLine, hex } from '../core/format.js';
import { instructionText, operandNames } from '../core/instructions.js';
import { go } from '../core/place.js';
import { instructionSubject } from '../details/subjects.js';
import { countCell } from './listing.js';

/** @import { Moment } from '../core/moment.js' */
/** @import { Frame } from '../core/rows.js' */
/** @import { Ask } from '../core/task.js' */

const BYTES_AROUND = 256n;
const MNEMONIC_WIDTH = 7;

/**
 * @param {Ask} ask
 * @param {HTMLElement} body
 * @param {Moment} now
 * @param {Frame} frame
 */
export async function showAssembly(ask, body, { time, pid }, frame) {
  const pc = BigInt(frame.pc ?? 0);
  const code = await ask('disassembly', { pc, low: pc - BYTES_AROUND, high: pc + BYTES_AROUND, time, pid });
  const names = await operandNames(
    ask,
    code.map((row) => row.instruction),
    { time, pid },
  );
  // An outer frame's pc is where it goes on, just after its call.
  const here = code.findLast((row) => (frame.depth === 0 ? BigInt(row.pc) === pc : BigInt(row.pc) < pc));
  /** @type {string | null} */
  let lastFunction = null;
  let lastPlace = '';
  const rows = code.flatMap((row) => {
    const heading = row.function !== null && row.function !== lastFunction && el('div.line.heading', {}, row.function);
    const where = fileAndLine(row.file, row.line);
    const onclick = row.count ? () => go({ subject: instructionSubject(row.pc, pid) }) : undefined;
    const line = el(
      'div.line',
      { onclick, marks: { current: row === here, unrun: row.count === 0 && row !== here } },
      countCell(row.count),
      el('span.number', {}, hex(row.pc).slice(2)),
      el('span.text', {}, instructionText(row.instruction, names, MNEMONIC_WIDTH)),
      where !== lastPlace && el('span.where', {}, where),
    );
    lastFunction = row.function ?? lastFunction;
    lastPlace = where || lastPlace;
    return [heading, line];
  });
  const listing = el('div.listing', { marks: { outer: frame.depth > 0 } }, ...rows);
  fill(body, here ? listing : hint(`There is no code at ${hex(pc)}.`));
  reveal(body, body.querySelector('.current'));
}
