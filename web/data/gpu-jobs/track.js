// GPU jobs of one process that ran one after another on one ring. Running sums give the busy time
// of any range from two searches, so the work of drawing depends on the pixels and not on the jobs.

/**
 * @typedef {object} Origin what the jobs of a track share
 * @property {number | null} pid
 * @property {string | null} name of the process
 * @property {string | null} ioctl
 * @property {boolean} isMove whether they moved memory
 * @property {number} lane
 * @typedef {object} JobFigures times are on the axis, and NaN stands for unknown
 * @property {number} id
 * @property {number} tid
 * @property {number} dependsOn the id of another job
 * @property {number} submitted when its ioctl began
 * @property {number} queued
 * @property {number} scheduled
 * @property {number} start
 * @property {number} end
 * @typedef {JobFigures & {track: Track}} GpuJob
 * @typedef {{from: number, to: number, sum: number}} Phase the columns of one part of a job's life
 */

/** A row has a job's figures in the order of JobFigures, and then three that are worked out. */
const ID = 0,
  QUEUED = 4,
  START = 6,
  END = 7,
  RUNNING_SUM = 8,
  WAITING_FROM = 9,
  WAITING_SUM = 10,
  WIDTH = 11;
/** @type {Phase} */
export const RUNNING = { from: START, to: END, sum: RUNNING_SUM };
/**
 * Jobs wait side by side, so each row has only the time since the previous job's start in which
 * any job of the track was queued.
 * @type {Phase}
 */
export const WAITING = { from: WAITING_FROM, to: START, sum: WAITING_SUM };
/** A job's wait is drawn back past this many jobs that overtook it. */
const OVERTAKERS_MAX = 4096;
/** A job of this many pixels is drawn by itself. */
const WIDE_PX = 2;

export class Track {
  length = 0;
  #cells = new Float64Array(4 * WIDTH);

  /** @param {import("./job-log.js").Ring} ring @param {Origin} origin */
  constructor(ring, origin) {
    this.ring = ring;
    this.origin = origin;
  }

  /** @param {number} row @param {number} column */
  #cell(row, column) {
    return this.#cells[row * WIDTH + column];
  }

  /** @param {JobFigures} job it must not start before the last one's end */
  add({ id, tid, dependsOn, submitted, queued, scheduled, start, end }) {
    if (this.length * WIDTH === this.#cells.length) this.#resize();
    const values = [id, tid, dependsOn, submitted, queued, scheduled, start, end];
    this.#cells.set(values, this.length * WIDTH);
    this.#sumUp(this.length++);
  }

  #resize() {
    const cells = new Float64Array((Math.ceil(1.25 * this.length) + 4) * WIDTH);
    cells.set(this.#cells.subarray(0, this.length * WIDTH));
    this.#cells = cells;
  }

  /**
   * Fills in the last row's sums, and the waits of the jobs that overtook it.
   * @param {number} last
   */
  #sumUp(last) {
    const cells = this.#cells,
      queued = this.#cell(last, QUEUED),
      least = Math.max(last - OVERTAKERS_MAX, 0);
    let first = last;
    while (first > least && this.#cell(first - 1, QUEUED) > queued) first--;
    cells[last * WIDTH + WAITING_FROM] = queued;
    for (let row = Math.max(first - 1, 0); row <= last; row++) {
      const at = row * WIDTH,
        since = Math.min(cells[at + WAITING_FROM], queued);
      cells[at + WAITING_FROM] = row ? Math.max(since, this.#cell(row - 1, START)) : since;
      for (const { from, to, sum } of [RUNNING, WAITING])
        cells[at + sum] = (row ? cells[at - WIDTH + sum] : 0) + cells[at + to] - cells[at + from];
    }
  }

  /**
   * Drops the jobs that ran in none of these.
   * @param {import("./spans.js").Span[]} spans in order
   */
  keepOnly(spans) {
    const ranges = spans.map(([from, to]) => this.#rowsIn(from, to));
    let next = 0;
    this.length = 0;
    for (const [first, end] of ranges)
      for (next = Math.max(next, first); next < end; next++) {
        this.#cells.copyWithin(this.length * WIDTH, next * WIDTH, (next + 1) * WIDTH);
        this.#sumUp(this.length++);
      }
    this.#resize();
  }

  /**
   * The first row whose value is above that, or the length.
   * @param {number} column @param {number} time
   */
  #rowAfter(column, time) {
    let low = 0,
      high = this.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#cell(middle, column) > time) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /** @param {number} from @param {number} to */
  #rowsIn(from, to) {
    return [this.#rowAfter(END, from), this.#rowAfter(START, to)];
  }

  /** How many jobs ran in that range. @param {number} from @param {number} to */
  countIn(from, to) {
    const [first, end] = this.#rowsIn(from, to);
    return end - first;
  }

  /**
   * The seconds of a range that were spent in that phase.
   * @param {Phase} phase @param {number} from @param {number} to
   */
  timeIn(phase, from, to) {
    return this.#timeBefore(phase, to) - this.#timeBefore(phase, from);
  }

  /** @param {Phase} phase @param {number} time */
  #timeBefore({ from, to, sum }, time) {
    const row = this.#rowAfter(to, time),
      part = row < this.length ? Math.max(time - this.#cell(row, from), 0) : 0;
    return (row ? this.#cell(row - 1, sum) : 0) + part;
  }

  /**
   * Calls `onWide` with the edges of each wide job, and `onPixel` with the share that is filled of
   * each pixel that has narrow ones.
   * @param {Phase} phase @param {number} from @param {number} to @param {number} pixels
   * @param {(left: number, right: number) => void} onWide
   * @param {(pixel: number, share: number) => void} onPixel
   */
  visit(phase, from, to, pixels, onWide, onPixel) {
    const step = (to - from) / pixels;
    for (let row = this.#rowAfter(phase.to, from), pixel = 0; row < this.length; ) {
      const left = (this.#cell(row, phase.from) - from) / step,
        right = (this.#cell(row, phase.to) - from) / step;
      pixel = Math.max(pixel, Math.floor(left));
      if (pixel >= pixels) return;
      if (right - left >= WIDE_PX) {
        onWide(left, right);
        row++;
        continue;
      }
      const end = from + (pixel + 1) * step;
      onPixel(pixel++, this.timeIn(phase, end - step, end) / step);
      row = Math.max(row, this.#rowAfter(phase.to, end));
    }
  }

  /** @param {number} row @returns {GpuJob} */
  #job(row) {
    const [id, tid, dependsOn, submitted, queued, scheduled, start, end] = this.#cells.subarray(
      row * WIDTH,
      (row + 1) * WIDTH,
    );
    return { track: this, id, tid, dependsOn, submitted, queued, scheduled, start, end };
  }

  /** The two jobs that last ended by that time, and the next two. @param {number} time */
  jobsAround(time) {
    const row = this.#rowAfter(END, time);
    return [row - 2, row - 1, row, row + 1]
      .filter((one) => one >= 0 && one < this.length)
      .map((one) => this.#job(one));
  }

  /** The next to start of the jobs that were queued at that time. @param {number} time */
  jobQueuedAt(time) {
    let row = this.#rowAfter(START, time);
    if (row === this.length || this.#cell(row, WAITING_FROM) > time) return undefined;
    while (row < this.length && this.#cell(row, QUEUED) > time) row++;
    return row < this.length ? this.#job(row) : undefined;
  }

  /**
   * The last job with that id that started by that time.
   * @param {number} id @param {number} time
   */
  jobWithId(id, time) {
    let row = this.#rowAfter(START, time) - 1;
    while (row >= 0 && this.#cell(row, ID) !== id) row--;
    return row < 0 ? undefined : this.#job(row);
  }
}
