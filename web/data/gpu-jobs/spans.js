// A set of ranges of time. Those that touch are merged.

/** @typedef {[number, number]} Span */

const SPANS_MAX = 1024;

export class Spans {
  /** @type {Span[]} in order */
  all = [];

  /** Beyond the limit, the two oldest become one. @param {number} from @param {number} to */
  add(from, to) {
    if (!(from < to)) return;
    const { all } = this,
      first = all.findLastIndex((span) => span[1] < from) + 1,
      last = all.findLastIndex((span) => span[0] <= to);
    if (first > last) all.splice(first, 0, [from, to]);
    else
      all.splice(first, last + 1 - first, [
        Math.min(from, all[first][0]),
        Math.max(to, all[last][1]),
      ]);
    if (all.length > SPANS_MAX) all.splice(0, 2, [all[0][0], all[1][1]]);
  }
}
