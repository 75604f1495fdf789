// The GPU jobs, vblanks and flips that the page holds, and the times of which it lacks jobs.
import { Changes } from "../../lib/events.js";
import { Timeline } from "../timeline.js";
import { Spans } from "./spans.js";
import { Track } from "./track.js";

/**
 * @typedef {import("./spans.js").Span} Span
 * @typedef {object} Ring
 * @property {string} gpu
 * @property {string} name
 * @property {Map<string, Track>} tracks
 * @property {number[]} laneEnds when the last job of each lane ended
 * @typedef {{gpu: string, crtc: number, vblanks: Timeline, flips: Timeline}} Display
 */

const GPU_JOBS_MAX = 250000;
/**
 * A full log shrinks to this share. Up to half of that goes to wanted jobs, the rest to the newest.
 */
const KEPT_SHARE = 0.8;
/** A track counts as this many jobs, so that many brief processes cannot make drawing slow. */
const TRACK_COST = 64;
const OVERLAPPING_JOBS_MAX = 64;
const CRTCS_SHOWN_MAX = 16,
  VBLANKS_MAX = 200000,
  FLIPPERS_MAX = 1024;

/**
 * @template Value
 * @param {Map<string, Value>} map @param {string} key @param {() => Value} make
 */
function findOrAdd(map, key, make) {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}

export class JobLog {
  changes = new Changes();
  /** @type {Map<string, Ring>} */
  rings = new Map();
  /** @type {Map<string, Display>} */
  displays = new Map();
  /** @type {Map<number, string>} the names of the processes that flipped, by pid */
  flippers = new Map();
  /** The jobs that ended after this time have not been read. */
  readUntil = -Infinity;
  /** Earlier times of which some or all jobs are missing. */
  lost = new Spans();
  /**
   * Gives the ranges whose jobs should outlast the others, the most wanted first.
   * @type {() => Span[]}
   */
  wanted = () => [];
  #size = 0;

  /** @param {import("../clock.js").Clock} clock */
  constructor(clock) {
    this.clock = clock;
  }

  get tracks() {
    return [...this.rings.values()].flatMap((ring) => [...ring.tracks.values()]);
  }

  clear() {
    for (const map of [this.rings, this.displays, this.flippers]) map.clear();
    this.readUntil = -Infinity;
    this.lost = new Spans();
    this.#size = 0;
  }

  /** Notes that all jobs that ended by then have been added. @param {number} us */
  readTo(us) {
    this.readUntil = Math.max(this.readUntil, this.clock.at(us));
  }

  /** Notes that the jobs from the last that was read up to then are missing. @param {number} us */
  skipTo(us) {
    this.lost.add(this.readUntil, this.clock.at(us));
    this.readTo(us);
  }

  /**
   * The parts of a range of which jobs are missing.
   * @param {number} from @param {number} to @returns {Span[]}
   */
  gapsIn(from, to) {
    return [...this.lost.all, [this.readUntil, Infinity]]
      .filter(([start, end]) => end > from && start < to)
      .map(([start, end]) => [Math.max(start, from), Math.min(end, to)]);
  }

  /** @param {Json[]} jobs as /v1/jobs has them */
  addJobs(jobs) {
    for (const job of jobs) this.#addJob(job);
    if (this.#size > GPU_JOBS_MAX) this.#makeRoom();
  }

  /** @param {Json} job */
  #addJob(job) {
    const { clock } = this,
      endUs = job.end_monotonic_us,
      end = clock.at(endUs);
    /** A step of the clock does not make a job any longer. @param {number | null} us */
    const at = (us) => {
      if (typeof us !== "number") return NaN;
      return clock.jumpsBetween(us, endUs) ? end - (endUs - us) / 1e6 : clock.at(us);
    };
    const start = at(job.start_monotonic_us),
      queued = at(job.queued_monotonic_us);
    if (!(start <= end)) return;
    const ring = findOrAdd(this.rings, `${job.gpu}\n${job.ring}`, () => ({
      gpu: String(job.gpu),
      name: String(job.ring),
      tracks: new Map(),
      laneEnds: /** @type {number[]} */ ([]),
    }));
    let lane = 0;
    while (ring.laneEnds[lane] > start) lane++;
    if (lane === OVERLAPPING_JOBS_MAX) return this.lost.add(start, end);
    ring.laneEnds[lane] = end;
    const { pid = null, process: name = null, ioctl = null, kind } = job;
    const track = findOrAdd(ring.tracks, `${lane} ${pid} ${kind} ${ioctl}\n${name}`, () => {
      this.#size += TRACK_COST;
      return new Track(ring, { pid, name, ioctl, isMove: kind === "memory_move", lane });
    });
    track.add({
      id: job.id,
      tid: job.tid ?? NaN,
      dependsOn: job.depends_on ?? NaN,
      submitted: at(job.ioctl_monotonic_us),
      queued: queued < start ? queued : start,
      scheduled: at(job.scheduled_monotonic_us),
      start,
      end,
    });
    this.#size++;
  }

  #makeRoom() {
    const { tracks } = this,
      kept = new Spans();
    /** @param {number} from @param {number} to */
    const sizeOf = (from, to) =>
      tracks.reduce((size, track) => {
        const count = track.countIn(from, to);
        return size + (count && count + TRACK_COST);
      }, 0);
    const half = (KEPT_SHARE * GPU_JOBS_MAX) / 2;
    let spare = half;
    for (const span of this.wanted()) {
      const size = sizeOf(...span);
      if (size > spare) continue;
      spare -= size;
      kept.add(...span);
    }
    let early = 0,
      late = Math.max(...[...this.rings.values()].map(({ laneEnds }) => Math.max(...laneEnds)));
    // Enough halvings to get from any uptime to under a microsecond.
    for (let round = 0; round < 56; round++) {
      const middle = (early + late) / 2;
      if (sizeOf(middle, Infinity) > half + spare) early = middle;
      else late = middle;
    }
    kept.add(late, Infinity);
    kept.all.forEach(([from], i) => this.lost.add(i ? kept.all[i - 1][1] : -Infinity, from));
    for (const [name, ring] of this.rings) {
      for (const [key, track] of ring.tracks) {
        track.keepOnly(kept.all);
        if (track.length === 0) ring.tracks.delete(key);
      }
      if (ring.tracks.size === 0) this.rings.delete(name);
    }
    this.#size = sizeOf(-Infinity, Infinity);
  }

  /** The job that this one waited for, if it is held. @param {import("./track.js").GpuJob} job */
  dependencyOf({ dependsOn, start }) {
    if (Number.isNaN(dependsOn)) return undefined;
    // A daemon that has restarted uses its ids again.
    return this.tracks
      .flatMap((track) => track.jobWithId(dependsOn, start) ?? [])
      .sort((a, b) => b.end - a.end)
      .at(0);
  }

  /** @param {Json[]} events as /v1/vblanks has them */
  addVblanks(events) {
    for (const event of events) {
      const { gpu, crtc, pid, time_monotonic_us: us, requested_monotonic_us: askedUs } = event,
        key = `${gpu}\n${crtc}`;
      if (!this.displays.has(key) && this.displays.size === CRTCS_SHOWN_MAX) continue;
      const display = findOrAdd(this.displays, key, () => ({
        gpu: String(gpu),
        crtc,
        vblanks: new Timeline(VBLANKS_MAX, ["sequence"]),
        flips: new Timeline(VBLANKS_MAX),
      }));
      const rows = event.kind === "flip" ? display.flips : display.vblanks,
        row = rows.add(this.clock.at(us));
      if (rows === display.vblanks) rows.set("sequence", row, event.sequence ?? NaN);
      if (askedUs) rows.set("waited_ms", row, (us - askedUs) / 1000);
      if (!pid) continue;
      rows.set("pid", row, pid);
      if (this.flippers.size === FLIPPERS_MAX) this.flippers.clear();
      this.flippers.set(pid, event.process);
    }
  }
}
