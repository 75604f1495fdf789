// The frames of one window of a process, with its hitches and stalls.
import { Changes } from "../lib/events.js";
import { Marks, markText } from "./marks.js";
import { Timeline } from "./timeline.js";

/** @typedef {import("./http.js").Json} Json */

const HITCHES_MAX = 4096,
  STALLS_MAX = 8192,
  WINDOWS_MAX = 64;
const NO_COUNTERS = [
  "window",
  "frame",
  "end_monotonic_us",
  "frame_time_us",
  "override_bits",
  "swap_time_us",
];
export const FRAME_TIME = "frame_time_ms";

/** @param {Json} event a hitch or a stall */
export function endOf(event) {
  return event.end_monotonic_us / 1e6;
}

/** @param {Json} event */
export function startOf(event) {
  return event.start_monotonic_us / 1e6 || endOf(event) - event.frame_time_ms / 1000;
}

/** @param {Json} hitch */
export function hitchKey(hitch) {
  return `${hitch.window} ${hitch.frame} ${hitch.end_monotonic_us}`;
}

/** @param {Json[]} events @param {number} from @param {number} to */
function overlapping(events, from, to) {
  return events.filter((event) => endOf(event) >= from && startOf(event) <= to);
}

export class FrameLog {
  changes = new Changes();
  marks = new Marks();
  /** @type {Json[]} */
  hitches = [];
  /** @type {Json[]} */
  stalls = [];
  /** @type {Set<number>} all that the process has drawn into */
  windows = new Set();
  /** @type {string[]} the names of the columns that are counters */
  counters = [];
  /** @type {string[]} */
  notes = [];
  /** @type {Json | undefined} the process, as it was when it was last seen */
  lastSeen;
  isLoaded = false;
  /** Not in a log that has only some of the frames. */
  skipsAreGaps = true;
  #number = NaN;

  /** @param {number} capacity in frames @param {number | null} window or else the busiest */
  constructor(capacity, window) {
    this.frames = new Timeline(capacity, ["frame"]);
    this.window = window;
  }

  /** @param {string[]} columns @param {(number | null)[][]} rows as the API has them */
  addFrames(columns, rows) {
    const [window, number, end, time, bits] = NO_COUNTERS.map((name) => columns.indexOf(name));
    this.counters = columns.filter((name) => !NO_COUNTERS.includes(name));
    const places = this.counters.map((name) => columns.indexOf(name)),
      { frames } = this;
    this.window ??= commonest(rows.map((row) => row[window] ?? 0));
    for (const values of rows) {
      if (this.windows.size < WINDOWS_MAX) this.windows.add(values[window] ?? 0);
      if (values[window] !== this.window) continue;
      const at = (values[end] ?? 0) / 1e6,
        ms = (values[time] ?? NaN) / 1000;
      // A shim tells its latest frames again to a daemon that has restarted.
      if ((values[number] ?? 0) <= this.#number && at <= frames.last) continue;
      // Frames that were missed are a gap.
      if (this.skipsAreGaps && (values[number] ?? 0) > this.#number + 1) frames.add(frames.last);
      this.#number = values[number] ?? NaN;
      const row = frames.add(at);
      frames.set("frame", row, this.#number);
      frames.set(FRAME_TIME, row, ms);
      for (let i = 0; i < places.length; i++) {
        const value = values[places[i]];
        if (typeof value === "number") frames.set(this.counters[i], row, value);
      }
      this.marks.add(at - (ms || 0) / 1000, at, markText(values[bits] ?? 0));
    }
  }

  /** @param {Json[]} hitches @param {Json[]} stalls */
  addEvents(hitches, stalls) {
    // After a restart, the daemon finds the hitches in those frames again too.
    const held = new Set(hitches.length > 0 ? this.hitches.map(hitchKey) : []);
    for (const hitch of hitches) if (!held.has(hitchKey(hitch))) this.hitches.push(hitch);
    for (const stall of stalls) this.stalls.push(stall);
  }

  /** For a log that has no end. */
  dropOldEvents() {
    this.hitches.splice(0, this.hitches.length - HITCHES_MAX);
    this.stalls.splice(0, this.stalls.length - STALLS_MAX);
  }

  /** @param {number} from @param {number} to */
  hitchesIn(from, to) {
    return overlapping(this.hitches, from, to).filter(
      ({ window }) => window === (this.window ?? window),
    );
  }

  /** @param {number} from @param {number} to */
  stallsIn(from, to) {
    return overlapping(this.stalls, from, to);
  }
}

/** @param {number[]} values */
function commonest(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]).at(0)?.[0] ?? null;
}
