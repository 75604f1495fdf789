// Turns CLOCK_MONOTONIC, which stands still in a suspend, into the seconds of a time axis.
// Where the wall clock jumps forward the axis does too, which leaves a gap of the true length.
// An axis cannot run backwards, so a step back changes only the dates that are shown after it.

/** A smaller difference is rounding, or a delay between the readings of the two clocks. */
const JUMP_MIN_S = 0.1;
const SEGMENTS_MAX = 256;

/**
 * @typedef {object} Segment a period in which both clocks ran together
 * @property {number} fromUs where it begins on the monotonic clock
 * @property {number} skipped the seconds from that clock to the axis
 * @property {number} toUnix the seconds from that clock to the wall clock
 */

export class Clock {
  /** @type {Segment[]} */
  #segments = [{ fromUs: -Infinity, skipped: 0, toUnix: 0 }];
  #notedUs = -Infinity;

  /**
   * Notes simultaneous readings of both clocks. A jump is placed halfway since the last pair.
   * @param {number} us @param {number} unixMs
   */
  note(us, unixMs) {
    if (!(us >= this.#notedUs) || !Number.isFinite(unixMs)) return;
    const all = this.#segments,
      last = all[all.length - 1];
    const toUnix = unixMs / 1e3 - us / 1e6,
      jump = toUnix - last.toUnix;
    if (this.#notedUs === -Infinity) last.toUnix = toUnix;
    else if (Math.abs(jump) >= JUMP_MIN_S) {
      const skipped = last.skipped + Math.max(jump, 0);
      if (all.push({ fromUs: (this.#notedUs + us) / 2, skipped, toUnix }) > SEGMENTS_MAX)
        all.shift();
    }
    this.#notedUs = us;
  }

  /** @param {Json[]} steps a snapshot's `clock_steps`, old ones included */
  noteSteps(steps) {
    for (const step of steps) {
      if (step.time_monotonic_us <= this.#notedUs) continue;
      this.note(step.time_monotonic_us, step.before_unix_ms);
      this.note(step.time_monotonic_us, step.after_unix_ms);
    }
  }

  /** @param {number} us */
  #segmentAt(us) {
    const all = this.#segments;
    let index = all.length - 1;
    while (index > 0 && all[index].fromUs > us) index--;
    return all[index];
  }

  /** The time on the axis. @param {number} us of the monotonic clock */
  at(us) {
    return us / 1e6 + this.#segmentAt(us).skipped;
  }

  /** @param {number} fromUs @param {number} toUs */
  jumpsBetween(fromUs, toUs) {
    return fromUs < toUs && this.#segmentAt(fromUs) !== this.#segmentAt(toUs);
  }

  /** Whether the wall clock jumped over that time. @param {number} time on the axis */
  isSkipped(time) {
    return this.#segments.some(
      ({ fromUs, skipped }, index, all) =>
        index > 0 && time > fromUs / 1e6 + all[index - 1].skipped && time < fromUs / 1e6 + skipped,
    );
  }

  /** @param {number} time on the axis */
  #placeOf(time) {
    const all = this.#segments;
    return Math.max(
      all.findLastIndex(({ fromUs, skipped }) => fromUs / 1e6 + skipped <= time),
      0,
    );
  }

  /** What the wall clock showed, in seconds. @param {number} time on the axis */
  unixTime(time) {
    const { skipped, toUnix } = this.#segments[this.#placeOf(time)];
    return time - skipped + toUnix;
  }

  /** The inverse of at(). A skipped time gives that of the jump. @param {number} time */
  usAt(time) {
    const [own, next] = this.#segments.slice(this.#placeOf(time));
    return Math.min((time - own.skipped) * 1e6, next?.fromUs ?? Infinity);
  }
}
