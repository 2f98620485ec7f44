// What the details can be about. A subject is all text, since it goes into the address bar.
import { hex } from '../core/format.js';

/** @import { Subject } from '../core/place.js' */
/** @import { Integer } from '../core/rows.js' */
/**
 * @typedef {object} Variable
 * @property {string} [name]
 * @property {string} [type] as declared
 * @property {string} [as] how to read its bits: `signed`, `unsigned`, `float` or `other`
 * @property {number | null} [first_bit] of a bit field
 * @property {number | null} [bits] its width
 * @property {number | null} [call] the one that it lives in, if it is in a register
 */

/**
 * @param {string} module
 * @param {string} file
 * @param {number} line
 * @returns {Subject}
 */
export function lineSubject(module, file, line) {
  return { kind: 'line', module, file, line: String(line) };
}

/**
 * @param {Integer} pc
 * @param {number} pid
 * @returns {Subject}
 */
export function instructionSubject(pc, pid) {
  return { kind: 'instruction', pc: hex(pc), pid: String(pid) };
}

/**
 * @param {string | null} name
 * @param {Integer} pc its first instruction, which counts only if it has no name
 * @param {number} pid
 * @returns {Subject}
 */
export function functionSubject(name, pc, pid) {
  return name === null ? { kind: 'function', pc: hex(pc), pid: String(pid) } : { kind: 'function', name };
}

/**
 * @param {Record<string, string | number | null | undefined>} fields
 * @returns {Subject} those that are given
 */
function subjectOf(fields) {
  const given = Object.entries(fields).filter(([, value]) => value !== null && value !== undefined);
  return Object.fromEntries(given.map(([name, value]) => [name, String(value)]));
}

/**
 * @param {Variable & {address: Integer | bigint, size: number, pid: number, tid?: number, time: number}} value
 * @returns {Subject}
 */
export function memorySubject({ address, ...rest }) {
  return subjectOf({ kind: 'memory', address: hex(address), ...rest });
}

/**
 * @param {Variable & {register: string, size?: number, tid: number | null, pid: number, time: number}} value
 *   whose `tid` is null for the thread that runs then
 * @returns {Subject}
 */
export function registerSubject(value) {
  return subjectOf({ kind: 'register', ...value });
}
