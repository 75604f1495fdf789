// The frames of a process, with its hitches and stalls. It follows successive windows,
// and leaves out windows that draw at the same time as those.
import { Changes } from "../lib/events.js";
import { Marks } from "./marks.js";
import { StackReader } from "./stacks.js";
import { Timeline } from "./timeline.js";

/** @typedef {(number | null)[]} Row a frame, as the API has it */

const WINDOWS_MAX = 64;
export const MISSED_VBLANKS = "missed_vblanks";
/** The columns of a row that are not counters. */
export const FRAME_COLUMNS = [
  "window",
  "frame",
  "end_monotonic_us",
  "frame_time_us",
  "override_bits",
  "swap_time_us",
  MISSED_VBLANKS,
];
export const FRAME_TIME = "frame_time_ms";

/** @param {Json} hitch */
export function hitchKey(hitch) {
  return `${hitch.window}-${hitch.frame}-${hitch.end_monotonic_us}`;
}

export class FrameLog {
  changes = new Changes();
  marks = new Marks();
  /** @type {Json[]} of all windows */
  hitches = [];
  /** @type {Json[]} */
  stalls = [];
  /** @type {number[]} the process's busiest windows, for the menu */
  windows = [];
  /** @type {Map<number, number>} windows that are left out, each up to a monotonic time */
  leftOut = new Map();
  /** @type {string[]} the names of the columns that are counters */
  counters = [];
  /** @type {string[]} */
  notes = [];
  /** @type {Json | undefined} the process, as it was when it was last seen */
  lastSeen;
  /** @type {Json | undefined} the result of `gpactl report`, if the frames are from a file */
  report;
  /** @type {string | undefined} rendered, presented or displayed, if its file has several */
  series;
  /** @type {FrameLog | undefined} another series of the same windows */
  beside;
  isLoaded = false;
  /** The frame that was added last. */
  latest = { window: NaN, number: NaN, endUs: NaN };
  /** @type {WeakSet<Json>} */
  #leftOutHitches = new WeakSet();
  #stacks = new StackReader();

  /**
   * @param {number} capacity in frames @param {import("./clock.js").Clock} clock
   * @param {number | null} window the only window to show, if the user has chosen one
   */
  constructor(capacity, clock, window) {
    this.frames = new Timeline(capacity, ["frame"]);
    this.clock = clock;
    this.window = window;
  }

  /** @param {number} window @param {number} endUs of a frame */
  shows(window, endUs) {
    if (this.window !== null) return window === this.window;
    return endUs > (this.leftOut.get(window) ?? -1);
  }

  /** @param {{window: number, count: number}[]} windows each with its number of frames */
  listWindows(windows) {
    this.windows = [...windows]
      .sort((a, b) => b.count - a.count)
      .slice(0, WINDOWS_MAX)
      .map(({ window }) => window)
      .sort((a, b) => a - b);
  }

  /** @param {string[]} columns @param {Row[]} rows */
  addFrames(columns, rows) {
    const [window, number, end, time, bits] = FRAME_COLUMNS.map((name) => columns.indexOf(name));
    this.counters = columns.filter((name) => !FRAME_COLUMNS.includes(name));
    const kept = [...this.counters, MISSED_VBLANKS],
      places = kept.map((name) => columns.indexOf(name)),
      { frames, latest } = this;
    for (const values of rows) {
      const own = values[window] ?? 0,
        endUs = values[end] ?? 0,
        count = values[number] ?? NaN;
      if (!this.shows(own, endUs)) continue;
      const at = this.clock.at(endUs),
        ms = (values[time] ?? NaN) / 1000;
      // Missed frames, a change of window and a suspend each leave a gap.
      const isNext = own === latest.window && count <= latest.number + 1;
      if (frames.length > 0 && (!isNext || this.clock.jumpsBetween(latest.endUs, endUs))) {
        frames.add(frames.last);
        this.marks.add(at, at, "");
      }
      latest.window = own;
      latest.number = count;
      latest.endUs = endUs;
      const row = frames.add(at);
      frames.set("frame", row, count);
      frames.set(FRAME_TIME, row, ms);
      for (let i = 0; i < places.length; i++) {
        const value = values[places[i]];
        if (typeof value === "number") frames.set(kept[i], row, value);
      }
      this.marks.add(at - (ms || 0) / 1000, at, values[bits] ?? 0);
    }
  }

  /** @param {Json[]} hitches @param {Json[]} stalls */
  addEvents(hitches, stalls) {
    for (const hitch of hitches) {
      this.#stacks.take(hitch);
      this.hitches.push(hitch);
    }
    for (const stall of stalls) this.stalls.push(stall);
    this.classifyHitches(hitches);
  }

  /** @param {Json} hitch one of the log's @param {Json} later as the daemon has it now */
  updateHitch(hitch, later) {
    this.#stacks.take(later);
    Object.assign(hitch, later);
  }

  /** Notes which hitches belong to hidden windows. @param {Json[]} hitches */
  classifyHitches(hitches) {
    for (const hitch of hitches)
      if (this.shows(hitch.window, hitch.end_monotonic_us)) this.#leftOutHitches.delete(hitch);
      else this.#leftOutHitches.add(hitch);
  }

  /** Removes the frames from that time on. @param {number} us of the monotonic clock */
  rewindTo(us) {
    const { frames, marks } = this,
      time = this.clock.at(us);
    frames.length = frames.rowFrom(time);
    for (const values of frames.columns.values()) values.fill(NaN, frames.length);
    marks.runs = marks.runs.filter((run) => run.from < time);
    for (const run of marks.runs) run.to = Math.min(run.to, time);
    this.latest.window = NaN;
  }

  /** @param {Json} event a hitch or a stall */
  endOf(event) {
    return this.clock.at(event.end_monotonic_us);
  }

  /** A suspend does not make an event any wider. @param {Json} event */
  startOf(event) {
    const us = event.end_monotonic_us - event.start_monotonic_us;
    return this.endOf(event) - (us >= 0 ? us / 1e6 : event.frame_time_ms / 1000);
  }

  /** The range that a zoom to it shows. @param {Json} event @returns {[number, number]} */
  rangeAround(event) {
    const end = this.endOf(event),
      length = end - this.startOf(event);
    return [end - 4 * length, end + 3 * length];
  }

  /** @param {Json[]} events @param {number} from @param {number} to */
  #overlapping(events, from, to) {
    return events.filter((event) => this.endOf(event) >= from && this.startOf(event) <= to);
  }

  /** Only those of the shown windows. @param {number} from @param {number} to */
  hitchesIn(from = -Infinity, to = Infinity) {
    return this.#overlapping(this.hitches, from, to).filter(
      (hitch) => !this.#leftOutHitches.has(hitch),
    );
  }

  /** @param {number} from @param {number} to */
  stallsIn(from, to) {
    return this.#overlapping(this.stalls, from, to);
  }
}
