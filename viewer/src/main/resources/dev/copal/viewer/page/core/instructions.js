// Machine code as people read it: in colour, with names for the addresses that have them.
import { el } from './dom.js';

/** @import { Names } from './names.js' */
/** @import { Ask } from './task.js' */

const INSTRUCTION = /^((?:(?:rep\w*|lock|notrack|bnd) )*\S+)(.*)$/;
const NUMBER = /\b(0x[\da-f]+|\d+)\b/;
const ADDRESS = /\b0x[\da-f]{6,12}\b/g;

/**
 * The symbols that some instructions refer to.
 * @param {Ask} ask
 * @param {(string | null)[]} instructions
 * @param {{time: number, pid: number}} when
 * @returns {Promise<Names>}
 */
export async function operandNames(ask, instructions, { time, pid }) {
  const values = instructions.flatMap((text) => text?.match(ADDRESS) ?? []).map(BigInt);
  if (values.length === 0) return new Map();
  const names = await ask('names', { values, time, pid, heap: false });
  const symbols = names.filter(({ module, name }) => module !== null && !name?.startsWith(`${module}+`));
  return new Map(symbols.map(({ value, name }) => [BigInt(value), name]));
}

/**
 * @param {string} instruction
 * @param {Names} names
 * @param {number} [width] of the mnemonic
 */
export function instructionText(instruction, names, width = 0) {
  const [, mnemonic, operands] = INSTRUCTION.exec(instruction) ?? ['', instruction, ''];
  const pieces = operands.split(NUMBER).map((piece, i) => {
    if (i % 2 === 0) return piece;
    const name = names.get(BigInt(piece));
    return name ? el('span.token-string', { title: piece }, name) : el('span.token-number', {}, piece);
  });
  const kind = /\b(j|call|ret|syscall)/.test(mnemonic) ? 'keyword' : 'function';
  return el('span', {}, el(`span.token-${kind}`, {}, mnemonic.padEnd(width)), ...pieces);
}
