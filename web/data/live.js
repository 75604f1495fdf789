// Follows the daemon, through its restarts and through lost connections.
import { sleep } from "../lib/events.js";
import { Failure, get, messageOf } from "./http.js";
import { Marks } from "./marks.js";
import { catalogue, learnCatalogue, visitMetrics } from "./metrics.js";
import { loadSession, session } from "./session.js";
import { SAMPLED, Source } from "./source.js";
import { Timeline } from "./timeline.js";

/** @typedef {import("./http.js").Json} Json */

const SAMPLES_MAX = 4500,
  SERIES_MAX = 2000;
const POLL_MIN_MS = 250,
  POLL_MAX_MS = 2000,
  RETRY_MS = 1000;
const FAILURES_BEFORE_RESTART = 10;
const SEED_S = 300,
  SEED_PAGES_MAX = 4;

export class Live extends Source {
  /** @type {Json | null} */
  snapshot = null;
  /** @type {Failure | null} why there is no connection */
  failure = null;
  /** Counts the machine's restarts, after which its clock begins anew. */
  epoch = 0;
  #isRunning = false;

  constructor() {
    super();
    this.samples = new Timeline(SAMPLES_MAX);
  }

  get periodMs() {
    return Math.max(this.snapshot?.interval_ms ?? 0, POLL_MIN_MS);
  }

  start() {
    if (!this.#isRunning) this.#run();
    this.#isRunning = true;
  }

  async #run() {
    for (let failures = 0; ; ) {
      try {
        const isNew = await this.#poll();
        failures = 0;
        // A little early, and then again, which keeps it just behind each sample.
        await sleep(Math.min(this.periodMs * (isNew ? 0.9 : 0.2), POLL_MAX_MS));
      } catch (error) {
        this.failure = error instanceof Failure ? error : new Failure(messageOf(error));
        this.changes.tell();
        // This has 'gpactl web' start the user's daemon again, once a service has had its chance.
        if (++failures % FAILURES_BEFORE_RESTART === 0 && session.hasActions)
          await loadSession().catch(() => {});
        await sleep(RETRY_MS);
      }
    }
  }

  async #poll() {
    const [snapshot, listed] = await Promise.all([
      get("v1/snapshot"),
      catalogue.size ? null : get("v1/catalogue"),
    ]);
    const time = snapshot.time_monotonic_us / 1e6;
    const isNew = time !== this.last;
    if (listed) learnCatalogue(listed.metrics);
    if (time < this.last) {
      this.samples = new Timeline(SAMPLES_MAX);
      this.marks.clear();
      this.epoch++;
    }
    this.snapshot = snapshot;
    if (this.samples.length === 0) await this.#seed(time);
    if (isNew) this.#take(snapshot, time);
    if (isNew || this.failure) {
      this.failure = null;
      this.changes.tell();
    }
    return isNew;
  }

  /** The daemon has the main figures of the last minutes. @param {number} now */
  async #seed(now) {
    const since = Math.max(Math.round((now - SEED_S) * 1e6), 0);
    /** @type {Json} */
    let page = { more: true };
    for (let count = 0; page.more && count < SEED_PAGES_MAX; count++) {
      page = await get("v1/samples", {
        since_monotonic_us: since,
        limit: 5000,
        cursor: page.cursor,
      });
      for (const part of page.samples)
        if (part.time_monotonic_us / 1e6 < now) this.#store(part, part.time_monotonic_us / 1e6);
    }
  }

  /** @param {Json} snapshot @param {number} time */
  #take(snapshot, time) {
    const before = Math.max(this.samples.last || 0, time - (this.periodMs / 1000) * 2);
    this.#store(snapshot, time);
    this.gpus = snapshot.gpus;
    this.processes = snapshot.processes;
    this.states = snapshot.sources;
    this.first = this.samples.first;
    this.last = time;
    // Rounding would make the axis tremble.
    const offset = snapshot.time_unix_ms / 1000 - time;
    if (Math.abs(offset - this.offset) > 0.05) this.offset = offset;
    for (const { pid, frames } of this.processes) {
      if (frames?.overrides.length && !this.marks.has(pid)) this.marks.set(pid, new Marks());
      this.marks.get(pid)?.add(before, time, frames?.overrides.join(", ") ?? "");
    }
    for (const [pid, { runs }] of this.marks)
      if (runs[runs.length - 1].to < this.first) this.marks.delete(pid);
  }

  /** @param {Json} part a snapshot, or some of one @param {number} time */
  #store(part, time) {
    const { samples } = this,
      period = this.periodMs / 1000;
    if (time - samples.last > 2 * period + 1) {
      samples.add(samples.last + period / 2);
      samples.add(time - period / 2);
    }
    const row = samples.rowAt(time);
    samples.set(SAMPLED, row, 1);
    if (this.leftOut.size > 0) this.#makeRoom(row);
    visitMetrics(part, (path, value) => {
      if (this.#keeps(path)) samples.set(path, row, value);
      else this.leftOut.add(path);
    });
  }

  /** Processes and cores must not crowd out the overview's figures. @param {string} path */
  #keeps(path) {
    const { columns } = this.samples;
    if (columns.size < SERIES_MAX || columns.has(path) || this.charted.has(path)) return true;
    return !path.startsWith("processes[") && !path.startsWith("host.cpu.cores[");
  }

  /** Forgets what has ended, such as the processes that have exited. @param {number} row */
  #makeRoom(row) {
    this.leftOut.clear();
    for (const [path, values] of this.samples.columns)
      if (Number.isNaN(values[row - 1]) && Number.isNaN(values[row]) && !this.charted.has(path))
        this.samples.columns.delete(path);
  }
}
