// The range and the cursor that a view's charts share.
import { clamp } from "../lib/clamp.js";
import { Changes } from "../lib/events.js";
import { elapsed, timeOfDay } from "../lib/format.js";

/**
 * @typedef {object} Ruler
 * @property {() => [number, number]} bounds of all that there is
 * @property {boolean} grows whether it is live
 * @property {number} least the shortest range
 * @property {number[]} steps that ticks may have
 * @property {(x: number, step: number) => string} label
 * @property {() => number} offset ticks are round numbers with this added
 */

const SECONDS = [
  0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900,
  1800, 3600, 7200, 21600, 43200, 86400, 172800, 604800, 2419200,
];
const USUAL_SPAN_S = 60,
  SPAN_MAX_S = 3600;

/** @param {import("../data/source.js").Source} source @returns {Ruler} */
export function timeRuler(source) {
  const isDated = source.kind !== "recording";
  return {
    bounds: () => [source.first || 0, source.last || 0],
    grows: source.kind === "live",
    least: 0.01,
    steps: SECONDS,
    label: (x, step) => (isDated ? timeOfDay : elapsed)(x + source.offset, step),
    offset: () => source.offset - (isDated ? new Date().getTimezoneOffset() * 60 : 0),
  };
}

export class Axis {
  changes = new Changes();
  cursorChanges = new Changes();
  /** @type {number | null} */
  cursor = null;
  /** @type {[number, number] | null} where it stands still */
  #held = null;

  /** @param {Ruler} ruler */
  constructor(ruler) {
    this.ruler = ruler;
    this.span = this.usualSpan = USUAL_SPAN_S;
  }

  get isPaused() {
    return this.#held !== null;
  }

  /** @returns {[number, number]} */
  get range() {
    const [first, last] = this.ruler.bounds();
    if (this.#held) return this.#held;
    return [this.ruler.grows ? last - this.span : Math.min(first, last - this.ruler.least), last];
  }

  /** @param {number} from @param {number} to */
  show(from, to) {
    const [start, last] = this.ruler.bounds();
    const first = this.ruler.grows ? Math.min(start, last - SPAN_MAX_S) : start;
    const span = clamp(to - from, this.ruler.least, last - first);
    const left = clamp((from + to - span) / 2, first, last - span);
    this.#held = [left, left + span];
    this.changes.tell();
  }

  /**
   * A live one that is zoomed about no point stays live.
   * @param {number} factor
   * @param {number | null} [about]
   */
  zoom(factor, about = this.cursor) {
    const [from, to] = this.range,
      centre = about ?? (from + to) / 2;
    if (this.ruler.grows && !this.#held && (about === null || factor > 1))
      this.follow(clamp(this.span * factor, 1, SPAN_MAX_S));
    else this.show(centre - (centre - from) * factor, centre + (to - centre) * factor);
  }

  /** @param {number} share of the range */
  pan(share) {
    const [from, to] = this.range;
    this.show(from + (to - from) * share, to + (to - from) * share);
  }

  /** Brings it into view, if it is not. @param {number} x */
  reveal(x) {
    const [from, to] = this.range;
    if (x < from || x > to) this.show(x - (to - from) / 2, x + (to - from) / 2);
  }

  /** The latest of a live one, or else all. @param {number} [span] */
  follow(span = this.usualSpan) {
    this.span = span;
    this.#held = null;
    this.changes.tell();
  }

  togglePause() {
    if (!this.ruler.grows) return;
    this.#held = this.#held ? null : this.range;
    this.changes.tell();
  }

  /** @param {number | null} x */
  point(x) {
    this.cursor = x;
    this.cursorChanges.tell();
  }
}
