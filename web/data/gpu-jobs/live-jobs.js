// Polls the daemon for GPU jobs and vblanks, and skips ahead when they come faster than it reads.
import { oneAtATime, sleep } from "../../lib/events.js";
import { get } from "../http.js";
import { noJobsReason } from "../reasons.js";
import { JobLog } from "./job-log.js";

/** The daemon serves nobody else while it builds a page. */
const JOB_PAGE_SIZE = 2000;
/** A reader that has not caught up after twice the daemon's whole log never will. */
const CATCH_UP_PAGES_MAX = 64;
/** In a hidden tab any rest lasts a second, so brief ones are saved up. */
const REST_MIN_MS = 100;
const REST_AFTER_SKIP_MS = 1000;
/** With a long interval between samples, the daemon would drop jobs before the next. */
const JOB_POLL_MAX_MS = 2000;

/** A place in one of the daemon's logs. */
class LogReader {
  /** @type {number | undefined} */
  #cursor;
  /** @type {number | undefined} */
  #sinceUs;
  /** Whether items may be missing before the next one. */
  isAfterGap = true;

  /** @param {Live} live @param {"jobs" | "vblanks"} name */
  constructor(live, name) {
    this.live = live;
    this.name = name;
  }

  /**
   * Rests for as long as its requests took, which leaves the daemon half of its time.
   * @param {AbortSignal} signal
   * @param {(items: Json[], completeUs: number | null) => void} take also gets the time up to
   *   which nothing more will come, if this is the last page
   */
  async catchUp(signal, take) {
    const { live, name } = this;
    for (let count = 0, busyMs = 0; count < CATCH_UP_PAGES_MAX && !signal.aborted; count++) {
      const began = performance.now(),
        sampledUs = live.snapshot?.time_monotonic_us;
      const page = await get(`v1/${name}`, {
        limit: JOB_PAGE_SIZE,
        cursor: this.#cursor,
        since_monotonic_us: this.#sinceUs,
      });
      // The next visit's reader may already have asked for the same page.
      if (signal.aborted) return;
      this.#cursor = page.cursor;
      this.isAfterGap ||= page.missed_count > 0;
      if (page[name].length > 0 || !page.more) {
        take(page[name], page.more ? null : sampledUs);
        this.isAfterGap = false;
      }
      if (!page.more) return;
      if (count > 0 && page.missed_count > 0) break;
      busyMs += performance.now() - began;
      if (busyMs < REST_MIN_MS) continue;
      await sleep(busyMs);
      busyMs = 0;
    }
    await sleep(REST_AFTER_SKIP_MS);
    if (signal.aborted) return;
    this.#sinceUs = live.snapshot?.time_monotonic_us;
    this.isAfterGap = true;
  }
}

class LiveJobs {
  /** @type {Json | null} the last one that was looked at */
  #snapshot = null;

  /** @param {Live} live */
  constructor(live) {
    this.live = live;
    this.log = new JobLog(live.clock);
    this.jobs = new LogReader(live, "jobs");
    this.vblanks = new LogReader(live, "vblanks");
  }

  /** Marks the times in which the daemon itself lost jobs, or was restarted. */
  noteLosses() {
    const { snapshot: now, clock } = this.live,
      before = this.#snapshot;
    this.#snapshot = now;
    if (!now || !before) return;
    if (now.sample < before.sample) this.jobs.isAfterGap = true;
    if (now.losses?.job_event_count > before.losses?.job_event_count)
      this.log.lost.add(clock.at(before.time_monotonic_us), clock.at(now.time_monotonic_us));
  }

  /** @param {AbortSignal} signal */
  async update(signal) {
    const { live, log, jobs, vblanks } = this;
    try {
      if (live.failure || noJobsReason(live)) {
        jobs.isAfterGap = true;
        return;
      }
      await vblanks.catchUp(signal, (items) => log.addVblanks(items));
      await jobs.catchUp(signal, (items, completeUs) => {
        const [firstUs, lastUs] = [items.at(0), items.at(-1)].map((job) => job?.end_monotonic_us);
        if (jobs.isAfterGap) log.skipTo(Math.min(firstUs ?? Infinity, completeUs ?? Infinity));
        log.addJobs(items);
        log.readTo(Math.max(lastUs ?? 0, completeUs ?? 0));
        log.changes.notify();
      });
    } catch {
      // The next sample tries again, perhaps with a daemon that has been restarted meanwhile.
      jobs.isAfterGap = true;
    } finally {
      log.changes.notify();
    }
  }
}

/**
 * The jobs outlast a view, so that a rival's view has them too. They end with the machine's clock.
 * @type {WeakMap<object, LiveJobs>}
 */
const byClock = new WeakMap();

/** Jobs are fetched only until the signal ends. @param {Live} live @param {AbortSignal} signal */
export function followJobs(live, signal) {
  const state = byClock.get(live.clock) ?? new LiveJobs(live);
  const update = oneAtATime(() => state.update(signal)),
    timer = setInterval(() => live.periodMs > JOB_POLL_MAX_MS && update(), JOB_POLL_MAX_MS);
  byClock.set(live.clock, state);
  signal.addEventListener("abort", () => clearInterval(timer));
  live.changes.follow(signal, () => {
    state.noteLosses();
    update();
  });
  return state.log;
}
