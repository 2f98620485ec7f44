// The vertical axis of a plot: numbers in decimal, and what looks like an address in hex.
import { grouped } from '../core/format.js';

const SMALLEST_ADDRESS = 2 ** 32;
const BEYOND_ADDRESSES = 2 ** 64;

/** uPlot draws no axis for numbers of more than 17 digits, so larger ones are plotted in a larger unit. */
const MOST_BITS = 48;

/** @param {number} value */
const isAddress = (value) => Math.abs(value) >= SMALLEST_ADDRESS && Math.abs(value) < BEYOND_ADDRESSES;

export class ValueAxis {
  /** What 1 in the plot's data stands for. */
  unit = 1;
  #inHex = false;

  /** @param {number[]} values */
  fit(values) {
    const largest = Math.max(1, ...values.filter(Number.isFinite).map(Math.abs));
    this.unit = 2 ** Math.max(0, Math.ceil(Math.log2(largest)) - MOST_BITS);
    this.#inHex = isAddress(largest);
  }

  /**
   * @param {number} low
   * @param {number} high
   * @param {number} decimalStep
   */
  ticks(low, high, decimalStep) {
    const step = this.#inHex ? 2 ** Math.floor(Math.log2(decimalStep)) : decimalStep;
    const first = Math.ceil(low / step);
    return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
  }

  /** @param {number} tick */
  label(tick) {
    const exact = tick * this.unit;
    if (this.#inHex) return Number.isInteger(exact) ? `${exact < 0 ? '-' : ''}0x${Math.abs(exact).toString(16)}` : '';
    if (this.unit > 1) return exact.toExponential(2);
    const value = Number(exact.toPrecision(12));
    return Number.isInteger(value) ? grouped(value) : String(value);
  }
}
