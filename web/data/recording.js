// A recording, or another tool's log, as 'gpactl web' reads it.
import { counted } from "../lib/format.js";
import { FRAME_TIME, FrameLog } from "./frame-log.js";
import { call } from "./http.js";
import { membersOf } from "./metrics.js";
import { SAMPLED, Source } from "./source.js";
import { Timeline } from "./timeline.js";

/** @typedef {import("./http.js").Json} Json */

const CELLS_MAX = 16e6,
  FRAMES_MAX = 1e6;

export class Recording extends Source {
  format = "";
  /** @type {{pid: number, log: FrameLog, loaded: Promise<void>} | null} */
  #held = null;

  /** @param {number} file */
  static async load(file) {
    const outline = await call("outline", { file }),
      recording = new Recording();
    recording.kind = "recording";
    recording.file = file;
    recording.#describe(outline);
    recording.#takeSamples(outline);
    const main = recording.mainProcess;
    if (main?.frames) {
      recording.frames(main.pid, null);
      await recording.#held?.loaded;
    }
    return recording;
  }

  /** @param {Json} outline */
  #describe(outline) {
    this.format = outline.format;
    this.states = outline.about.sources ?? {};
    this.notes = outline.notes;
    this.first = outline.first_us / 1e6;
    this.last = outline.last_us / 1e6;
    this.offset = -this.first;
    this.processes = Object.entries(outline.processes).map(([pid, about]) => ({
      ...about,
      pid: Number(pid),
      frames: about.frame_count ? { ...about, count: about.frame_count } : null,
    }));
    const ids = new Set(Object.keys(outline.gpus));
    for (const path of outline.paths)
      if (path.startsWith("gpus[")) ids.add(membersOf(path)[0]?.[1]);
    this.gpus = [...ids].map((id) => ({ ...outline.gpus[id], id }));
  }

  /** @param {Json} outline */
  #takeSamples({ samples: rows, paths, about }) {
    const gap =
      this.format === "gpad" ? (2 * (about.interval_ms ?? Infinity)) / 1000 + 1 : Infinity;
    rows.sort((/** @type {number[]} */ a, /** @type {number[]} */ b) => a[0] - b[0]);
    const room = (gap < Infinity ? 2 : 1) * rows.length + 1;
    const samples = (this.samples = new Timeline(room));
    for (const values of rows) {
      const time = values[0] / 1e6;
      if (time - samples.last > gap) samples.add((time + samples.last) / 2);
      const row = samples.rowAt(time);
      samples.set(SAMPLED, row, 1);
      for (let i = 1; i < values.length; i += 2) {
        const path = paths[values[i]];
        if (samples.columns.has(path) || samples.columns.size * room < CELLS_MAX)
          samples.set(path, row, values[i + 1] ?? NaN);
        else this.leftOut.add(path);
      }
    }
  }

  /** The last one is kept. @param {number} pid @param {number | null} window */
  frames(pid, window) {
    if (this.#held?.pid === pid && (window ?? this.#held.log.window) === this.#held.log.window)
      return this.#held.log;
    const count = Math.min(this.process(pid)?.frames?.count ?? 0, FRAMES_MAX);
    const log = new FrameLog(Math.ceil(count * 1.1) + 1000, window);
    log.lastSeen = this.process(pid);
    log.skipsAreGaps = this.format === "gpad";
    const loaded = this.#read(pid, log).catch((error) => void log.notes.push(error.message));
    this.#held = {
      pid,
      log,
      loaded: loaded.then(() => {
        log.isLoaded = true;
        log.changes.tell();
      }),
    };
    return log;
  }

  /** @param {number} pid @param {FrameLog} log */
  async #read(pid, log) {
    let missed = 0,
      count = 1;
    for (let first = 0; first < Math.min(count, FRAMES_MAX); ) {
      const page = await call("process", { file: this.file, pid, first });
      log.addFrames(page.columns.map(String), page.frames);
      log.addEvents(page.hitches, page.stalls);
      missed += page.missed_count;
      count = page.frame_count;
      first += page.page_size;
    }
    if (count > FRAMES_MAX)
      log.notes.push(`only the first ${counted(FRAMES_MAX, "frame")} are shown`);
    if (missed)
      log.notes.push(`${counted(missed, "hitch or stall is", "hitches and stalls are")} left out`);
    this.marks.set(pid, log.marks);
    this.#addFrameSeries(pid, log);
  }

  /**
   * A recording has the frames themselves in place of these.
   * @param {number} pid
   * @param {FrameLog} log
   */
  #addFrameSeries(pid, { frames, counters }) {
    const { samples } = this,
      group = `processes[${pid}].frames`;
    if (samples.length * (counters.length + 2) > CELLS_MAX) return;
    for (let row = 0; row < samples.length; row++) {
      const from = row ? samples.times[row - 1] + 1e-7 : samples.first - 1,
        to = samples.times[row];
      const { mean, max, count } = frames.summary(FRAME_TIME, from, to);
      if (count === 0) continue;
      samples.set(`${group}.frame_time_ms`, row, mean);
      samples.set(`${group}.frame_time_max_ms`, row, max);
      if (mean > 0) samples.set(`${group}.fps`, row, 1000 / mean);
      for (const name of counters.filter((counter) => frames.columns.has(counter))) {
        const path = name === "gpu_time_ms" ? `${group}.${name}` : `${group}.per_frame.${name}`;
        samples.set(path, row, frames.summary(name, from, to).mean);
      }
    }
  }
}
