// Reads a recording's GPU jobs and vblanks: all of them if they fit, or else those in view.
import { oneAtATime, sleep } from "../../lib/events.js";
import { call, messageOf } from "../http.js";
import { JobLog } from "./job-log.js";

/** @typedef {import("../recording.js").Recording} Recording */

const RECORDED_JOBS_MAX = 160000;
/** No time in a recording is later. */
const END_US = 2 ** 52;
/** Each call reads through the file, so a zoom or a pan has this long to come to rest. */
const SETTLE_MS = 150;
/** This share of the range in view is also read on each side of it. */
const MARGIN = 0.5,
  MARGIN_MAX_S = 1;

/**
 * The items of a page that the next page will not have again, and where that one begins.
 * @param {Json} page
 */
function wholePart({ jobs, vblanks, more }) {
  /** @type {(list: Json[], key: string) => number} */
  const cutOf = (list, key) =>
    more && list.length === Math.max(jobs.length, vblanks.length) ? list.at(-1)?.[key] : Infinity;
  const nextUs = Math.min(cutOf(jobs, "end_monotonic_us"), cutOf(vblanks, "time_monotonic_us"));
  return {
    nextUs,
    jobs: jobs.filter((/** @type {Json} */ job) => job.end_monotonic_us < nextUs),
    vblanks: vblanks.filter((/** @type {Json} */ one) => one.time_monotonic_us < nextUs),
  };
}

/**
 * @param {Recording} recording @param {Axis} axis @param {AbortSignal} signal
 * @param {(message: string) => void} onFailure
 */
export function readJobs(recording, axis, signal, onFailure) {
  const { clock, file, gpuJobs } = recording,
    log = new JobLog(clock);
  const fits = Math.max(gpuJobs.count, gpuJobs.vblankCount) <= RECORDED_JOBS_MAX;
  /** @type {[number, number]} the range that the log is for */
  let covered = [NaN, NaN];
  /** The range in view at the last reading, as text. */
  let readFor = "";
  /** @type {(fromUs: number, toUs: number) => Promise<Json>} */
  const pageOf = (fromUs, toUs) => call("gpu-jobs", { file, from_us: fromUs, to_us: toUs });
  const isCovered = () => covered[0] <= axis.range[0] && axis.range[1] <= covered[1];

  /** @param {number} from @param {number} to */
  async function read(from, to) {
    const toUs = fits ? END_US : Math.ceil(clock.usAt(to));
    let fromUs = fits ? 0 : Math.max(Math.floor(clock.usAt(from)), 0),
      page = await pageOf(fromUs, toUs);
    // A recording of the last minute has frames from before its first job.
    gpuJobs.firstUs ??= (fromUs ? await pageOf(0, END_US) : page).jobs[0]?.end_monotonic_us;
    log.clear();
    log.skipTo(Math.max(fromUs, gpuJobs.firstUs ?? toUs));
    for (let count = 0; !signal.aborted; page = await pageOf(fromUs, toUs)) {
      const { jobs, vblanks, nextUs } = wholePart(page);
      log.addJobs(jobs);
      log.addVblanks(vblanks);
      log.readTo(Math.min(nextUs, toUs));
      log.changes.notify();
      count += Math.max(page.jobs.length, page.vblanks.length);
      if (!page.more || nextUs <= fromUs) return;
      if (!isCovered()) {
        readFor = "a range that the user left";
        return;
      }
      if (!fits && count >= RECORDED_JOBS_MAX) return;
      fromUs = nextUs;
    }
  }

  const update = oneAtATime(async () => {
    if (readFor) await sleep(SETTLE_MS);
    const [from, to] = axis.range;
    if (signal.aborted || readFor === String(axis.range)) return;
    if (isCovered() && (fits || to <= log.readUntil)) return;
    const margin = fits ? Infinity : Math.min(MARGIN * (to - from), MARGIN_MAX_S);
    covered = [from - margin, to + margin];
    readFor = String(axis.range);
    try {
      await read(...covered);
      onFailure("");
    } catch (error) {
      covered = [NaN, NaN];
      onFailure(messageOf(error));
    }
  });
  axis.changes.follow(signal, update);
  return log;
}
