// Finds the times in which a ring's totals show more work than the jobs that the page holds.
// Those are of other users, have not finished, or were missed by a recorder.
import { SAMPLED } from "../source.js";
import { RUNNING } from "./track.js";

/** Less than this share of a sample's interval is no sign of missing jobs. */
const UNEXPLAINED_MIN = 0.05;
/** The totals are not read at exactly the sample's time, so jobs this near its interval count. */
const SLACK = 0.1;
/** Of more samples in view, each that is checked stands for its neighbours. */
const CHECKED_SAMPLES_MAX = 600;

/**
 * @param {Source} source @param {{gpu: string, name: string, tracks: Track[]}} ring
 * @param {number} from @param {number} to @returns {[number, number][]}
 */
export function unexplainedIn({ samples, snapshot }, { gpu, name, tracks }, from, to) {
  const busy = samples.columns.get(`gpus[${gpu}].rings[${name}].busy_percent`),
    { times } = samples;
  const first = Math.max(samples.rowFrom(from), 1),
    end = Math.min(samples.rowFrom(to) + 1, samples.length),
    stride = Math.ceil((end - first) / CHECKED_SAMPLES_MAX);
  /** @type {[number, number][]} */
  const spans = [];
  for (let row = first; busy && row < end; row += stride) {
    const length = times[row] - times[row - 1],
      slack = SLACK * length;
    // If the page missed the sample before, the figure is of another interval.
    if (samples.get(SAMPLED, row - 1) !== 1 || 1000 * length > 1.5 * snapshot?.interval_ms)
      continue;
    let left = (busy[row] / 100 - UNEXPLAINED_MIN) * length;
    for (let i = 0; i < tracks.length && left > 0; i++)
      left -= tracks[i].timeIn(RUNNING, times[row - 1] - slack, times[row] + slack);
    if (left > 0) spans.push([times[row - 1], times[Math.min(row + stride, end) - 1]]);
  }
  return spans;
}
