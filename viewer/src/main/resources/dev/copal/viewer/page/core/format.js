// How numbers and places are spelled.

/** @import { Integer } from './rows.js' */

const GROUPED = new Intl.NumberFormat('en');
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

/** Just below where a program is loaded. */
const LARGEST_DECIMAL = 0x3fffffn;

/** Operators and arrows are matched too, so that they are not taken for brackets. */
const ANGLES = /\boperator(?:<=>|<<?|>>?)|->|[<>]/g;
const LONGEST_TEMPLATE_ARGUMENTS = 16;

/** @param {number | bigint} number */
export const grouped = (number) => GROUPED.format(number);

/** @param {number} number */
export const compact = (number) => (Math.abs(number) < 10_000 ? String(number) : COMPACT.format(number));

/** @param {Integer | bigint} value */
export const hex = (value) => `0x${BigInt.asUintN(64, BigInt(value)).toString(16)}`;

/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf('/') + 1);

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;

/**
 * Decimal if it is small, and hex if it may be an address or a mask.
 * @param {Integer | bigint | null} value
 */
export function natural(value) {
  if (value === null) return '';
  const number = BigInt.asIntN(64, BigInt(value));
  return number >= -LARGEST_DECIMAL && number <= LARGEST_DECIMAL ? String(number) : hex(number);
}

/**
 * @param {string | null} file
 * @param {number | null} line
 */
export function fileAndLine(file, line) {
  return file === null ? '' : `${baseName(file)}:${line ?? '?'}`;
}

/**
 * A function's name without its long template arguments, which would push the part that tells it apart out of sight.
 * @param {string} name
 */
export function brief(name) {
  let [shown, copied, start, depth] = ['', 0, 0, 0];
  for (const { 0: mark, index } of name.matchAll(ANGLES)) {
    if (mark === '<' && depth > 0) {
      depth++;
    } else if (mark === '<' && index > 0 && name[index - 1] !== ':') {
      // In Rust, one that starts a part of a path holds the type of a method.
      [start, depth] = [index + 1, 1];
    } else if (mark === '>' && depth > 0 && --depth === 0 && index - start > LONGEST_TEMPLATE_ARGUMENTS) {
      shown += `${name.slice(copied, start)}…`;
      copied = index;
    }
  }
  return shown + name.slice(copied);
}

/**
 * A decimal or hex integer as a user types it, or null.
 * @param {string | null | undefined} text
 */
export function parseInteger(text) {
  const digits = text?.replace(/[\s,_]/g, '') ?? '';
  return /^(-?\d{1,20}|0x[\da-f]{1,16})$/i.test(digits) ? BigInt.asIntN(64, BigInt(digits)) : null;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
