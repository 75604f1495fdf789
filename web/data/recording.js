// A recording, or another tool's log, as 'gpactl web' reads it.
import { counted } from "../lib/format.js";
import { FrameLog } from "./frame-log.js";
import { addFrameSeries } from "./frame-series.js";
import { call, messageOf } from "./http.js";
import { membersOf } from "./metrics.js";
import { SAMPLED, Source } from "./source.js";
import { Timeline } from "./timeline.js";

const CELLS_MAX = 16e6,
  FRAMES_MAX = 1e6,
  SPARE_ROWS = 1000;
/** The frames of further processes are read only when the process view shows them. */
const READ_AHEAD_MAX = 16;
/** A file with no samples gets rows for its frames' series: one a second, up to this many. */
const OWN_ROWS_MAX = 4000;

export class Recording extends Source {
  format = "";
  /** @type {{count: number, vblankCount: number, firstUs?: number}} */
  gpuJobs = { count: 0, vblankCount: 0 };
  /** @type {{pid: number, log: FrameLog} | null} */
  #held = null;
  /** @type {number | null} the process that a report would be about */
  #mainPid = null;

  /** @param {number} file */
  static async load(file) {
    const [outline, summary] = await Promise.all([
      call("outline", { file }),
      call("summary", { file }),
    ]);
    const recording = new Recording();
    recording.kind = "recording";
    recording.file = file;
    recording.#mainPid = summary.pid;
    recording.#describe(outline);
    recording.#takeSamples(outline);
    if (recording.process(summary.pid)?.frames) {
      recording.#held = { pid: summary.pid, log: recording.#newLog(summary.pid, null) };
      await recording.#read(summary.pid, recording.#held.log, summary);
    }
    recording.#readOthers();
    return recording;
  }

  get mainProcess() {
    return this.process(this.#mainPid) ?? super.mainProcess;
  }

  /** @param {Json} outline */
  #describe(outline) {
    this.format = outline.format;
    this.states = outline.about.sources ?? {};
    this.notes = outline.notes;
    this.gpuJobs = { count: outline.job_count, vblankCount: outline.vblank_count };
    this.clock.noteSteps(outline.about.clock_steps ?? []);
    this.first = this.clock.at(outline.first_us);
    this.last = this.clock.at(outline.last_us);
    this.offset = -this.first;
    this.processes = Object.entries(outline.processes).map(([pid, about]) => ({
      ...about,
      pid: Number(pid),
      frames: about.frame_count ? { ...about, count: about.frame_count } : null,
    }));
    const ids = new Set(Object.keys(outline.gpus));
    for (const path of outline.paths)
      if (path.startsWith("gpus[")) ids.add(membersOf(path)[0]?.[1]);
    // A log's one GPU has a made-up id, which would mean nothing in a chart's legend.
    const card = this.format === "gpad" ? undefined : "GPU";
    this.gpus = [...ids].map((id) => ({ card, ...outline.gpus[id], id }));
  }

  /** @param {Json} outline */
  #takeSamples({ samples: rows, paths, about }) {
    if (rows.length === 0) return this.#makeOwnRows();
    const gap =
      this.format === "gpad" ? (2 * (about.interval_ms ?? Infinity)) / 1000 + 1 : Infinity;
    rows.sort((/** @type {number[]} */ a, /** @type {number[]} */ b) => a[0] - b[0]);
    const room = (gap < Infinity ? 2 : 1) * rows.length + 1;
    const samples = (this.samples = new Timeline(room));
    for (const values of rows) {
      const time = this.clock.at(values[0]);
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

  #makeOwnRows() {
    const span = this.last - this.first,
      count = Math.min(Math.ceil(span), OWN_ROWS_MAX);
    this.samples = new Timeline(count + 1);
    for (let row = 0; row <= count; row++)
      this.samples.set(SAMPLED, this.samples.add(this.first + (span * row) / (count || 1)), 1);
  }

  /** Only the last log is cached. @param {number} pid @param {number | null} window */
  frames(pid, window) {
    if (this.#held?.pid !== pid || this.#held.log.window !== window) {
      this.#held = { pid, log: this.#newLog(pid, window) };
      this.#read(pid, this.#held.log);
    }
    return this.#held.log;
  }

  /** @param {number} pid @param {number | null} window */
  #newLog(pid, window, count = this.process(pid)?.frames?.count ?? 0) {
    // Each gap in the frames takes a row too, and there is one more at each step of the clock.
    const rows =
      Math.min(count, FRAMES_MAX) + Math.min(this.process(pid)?.gap_count ?? 0, FRAMES_MAX);
    const log = new FrameLog(rows + SPARE_ROWS, this.clock, window);
    log.lastSeen = this.process(pid);
    return log;
  }

  /** The overview and the system analyzer need the series of every process's frames. */
  async #readOthers() {
    const others = this.processes
      .filter(({ pid, frames }) => frames && pid !== this.#mainPid)
      .sort((a, b) => b.frames.count - a.frames.count);
    for (const { pid } of others.slice(0, READ_AHEAD_MAX))
      if (!this.marks.has(pid)) await this.#read(pid, this.#newLog(pid, null));
  }

  /**
   * A failure becomes a note.
   * @param {number} pid @param {FrameLog} log @param {Json} [summary] if it has been fetched
   */
  async #read(pid, log, summary) {
    try {
      if (log.lastSeen?.frames)
        summary ??= await call("summary", { file: this.file, pid, window: log.window });
      if (summary) this.#takeSummary(pid, log, summary);
      const logs = log.beside ? [log, log.beside] : [log];
      await Promise.all(logs.map((one) => this.#readPages(pid, one, one === log.beside)));
      // A frame is displayed after it was presented.
      this.last = Math.max(this.last, log.beside?.frames.last || 0);
      if (log.window === null) this.#addSeries(pid, log);
    } catch (error) {
      log.notes.push(messageOf(error));
    }
    for (const one of [log.beside, log]) {
      if (!one) continue;
      one.isLoaded = true;
      one.changes.notify();
    }
  }

  /** @param {number} pid @param {FrameLog} log @param {Json} summary */
  #takeSummary(pid, log, { report, windows, hitches }) {
    const series = report.series_beside;
    log.report = report;
    log.notes = report.notes.filter((/** @type {string} */ text) => !this.notes.includes(text));
    log.listWindows(windows);
    for (const { window, chosen } of windows) if (!chosen) log.leftOut.set(window, Infinity);
    log.addEvents(hitches, []);
    if (!report[series]) return;
    log.series = report.series;
    log.beside = this.#newLog(pid, log.window, report[series].frames.count);
    Object.assign(log.beside, { series, leftOut: log.leftOut, report: report[series] });
  }

  /** @param {number} pid @param {FrameLog} log @param {boolean} isBeside */
  async #readPages(pid, log, isBeside) {
    const series = isBeside ? log.series : undefined;
    let missed = 0,
      count = 1;
    for (let first = 0; first < Math.min(count, FRAMES_MAX); ) {
      const page = await call("process", { file: this.file, pid, first, series });
      log.addFrames(page.columns.map(String), page.frames);
      log.addEvents(page.hitches, page.stalls);
      missed += page.missed_count;
      count = page.frame_count;
      first += page.page_size;
    }
    if (count > FRAMES_MAX)
      log.notes.push(`the charts have only the first ${counted(FRAMES_MAX, "frame")}`);
    if (missed)
      log.notes.push(`${counted(missed, "hitch or stall is", "hitches and stalls are")} left out`);
  }

  /** @param {number} pid @param {FrameLog} log */
  #addSeries(pid, log) {
    const { samples } = this,
      added = log.frames.columns.size + 1;
    this.marks.set(pid, log.marks);
    // The overview shows these, since a mean of the samples' rates would differ from the report.
    if (log.lastSeen?.frames) {
      const { fps, frame_time_ms } = log.report?.frames ?? {};
      Object.assign(log.lastSeen.frames, { fps, frame_time_ms });
    }
    if ((samples.columns.size + added) * samples.times.length <= 2 * CELLS_MAX)
      addFrameSeries(samples, `processes[${pid}].frames`, log);
    this.changes.notify();
  }
}
