// Which pages of a process were read and written when. The pages in use share the rows, with low addresses on top.
import { baseName, clamp, counted, hex } from '../core/format.js';
import { moment } from '../core/moment.js';
import { jump } from '../core/place.js';
import { livingThread, run } from '../core/run.js';
import { colour, dark } from '../core/theme.js';
import { GUTTER, Scene } from './scene.js';

/** @import { Heat, Mapping } from '../core/rows.js' */
/** @import { Ask } from '../core/task.js' */
/** @import { Strip } from './scene.js' */

export const HEAT_HEIGHT = 56;
const BANDS = 28;
const PIXELS_PER_CELL = 4;
const PAGE = 4096n;

/** Up to this many ticks, the accesses themselves are counted. Beyond, the index's counts for each segment serve. */
const MOST_TICKS_READ = 2_000_000;

export class HeatMap {
  /** @type {Heat[]} */
  #cells = [];

  /** @type {Mapping[]} */
  #mappings = [];
  #step = 1;
  #pid = 0;

  /** Its thousands of cells take longer to draw than all else. @type {{key: string, scene: Scene} | null} */
  #picture = null;

  /** What was last loaded for the whole run, which is the slowest and the most often seen. */
  #whole = { key: '', cells: this.#cells };

  /**
   * @param {Ask} ask
   * @param {Scene} scene
   * @param {number} pid
   */
  async load(ask, { range, ticksPerPixel }, pid) {
    const step = Math.ceil(ticksPerPixel * PIXELS_PER_CELL);
    const query = range.to - range.from > MOST_TICKS_READ ? 'coarse_heat' : 'fine_heat';
    const key = JSON.stringify([range, pid, step]);
    [this.#cells, this.#mappings] = await Promise.all([
      key === this.#whole.key ? this.#whole.cells : ask(query, { ...range, pid, step, bands: BANDS }),
      ask('mappings', { ...range, pid }),
    ]);
    if (range.from <= run.first && range.to > run.last) this.#whole = { key, cells: this.#cells };
    this.#step = step;
    this.#pid = pid;
    this.#picture = null;
  }

  /** @param {Heat} cell */
  #namesOf({ low, high }) {
    const inside = this.#mappings.filter(
      (each) => BigInt(each.start_address) <= BigInt(high) && BigInt(each.end_address) > BigInt(low),
    );
    return [...new Set(inside.map((each) => baseName(each.path ?? 'anonymous')))].slice(0, 4).join(', ');
  }

  /**
   * @param {Scene} scene
   * @param {Strip} room
   */
  draw(scene, room) {
    scene.label('Memory pages', room.top + 11, 'text');
    scene.text('read', [6, GUTTER], room.top + 27, 'read');
    scene.text('written', [44, GUTTER], room.top + 27, 'written');
    const key = JSON.stringify([scene.range, scene.width, devicePixelRatio, dark.value]);
    if (this.#picture?.key !== key) this.#picture = { key, scene: this.#paint(scene) };
    scene.include(this.#picture.scene, room);
  }

  /** @param {Scene} outer */
  #paint({ width, range }) {
    const scene = new Scene(document.createElement('canvas'), { width, height: HEAT_HEIGHT }, range);
    const densities = this.#cells.map((cell) =>
      Math.log(cell.accesses / Math.max(this.#step, cell.last_time - cell.first_time)),
    );
    const least = densities.reduce((found, each) => Math.min(found, each), Infinity);
    const most = densities.reduce((found, each) => Math.max(found, each), least + 1);
    const height = HEAT_HEIGHT / this.#cells.reduce((found, cell) => Math.max(found, cell.band + 1), 1);
    this.#cells.forEach((cell, i) => {
      const top = Math.round(cell.band * height);
      const strip = { top, height: Math.round((cell.band + 1) * height) - top };
      const first = Math.floor(cell.first_time / this.#step) * this.#step;
      const last = Math.max(first + this.#step - 1, cell.last_time - ((cell.last_time + 1) % this.#step));
      scene.pen.globalAlpha = 0.2 + 0.8 * ((densities[i] - least) / (most - least)) ** 2;
      const across = scene.bar(first, last, strip, colour(cell.writes > cell.accesses / 4 ? 'written' : 'read'));
      if (across) scene.offer(across, strip, (time) => this.#targetOf(cell, time));
    });
    return scene;
  }

  /**
   * @param {Heat} cell
   * @param {number} time
   */
  #targetOf(cell, time) {
    return {
      lines: [
        this.#namesOf(cell),
        `${hex(cell.low)} to ${hex(BigInt(cell.high) + PAGE)}`,
        `${counted(cell.accesses - cell.writes, 'read')}, ${counted(cell.writes, 'write')}`,
      ],
      click: () => this.#visit(clamp(time, cell.first_time, cell.last_time), hex(cell.low)),
    };
  }

  /**
   * Stays in the process whose pages these are, though another may be running then.
   * @param {number} time
   * @param {string} memory
   */
  #visit(time, memory) {
    const threads = run.threads.filter(({ pid, tid }) => pid === this.#pid && livingThread(tid, time));
    const thread = threads.find(({ tid }) => tid === moment.value?.tid) ?? threads.at(0);
    jump(time, { memory, tid: thread?.tid ?? null });
  }
}
