// What the views read: the live machine, a stretch of its history, or a recording.
import { Changes } from "../lib/events.js";
import { membersOf } from "./metrics.js";
import { Timeline } from "./timeline.js";

/** @typedef {import("./http.js").Json} Json */

/** Known in each row that is a sample, and in none that stands for a gap. */
export const SAMPLED = "sampled";

/** Its times are seconds, on a clock of its own. */
export class Source {
  /** @type {"live" | "history" | "recording"} */
  kind = "live";
  /** @type {number | null} a recording's */
  file = null;
  changes = new Changes();
  samples = new Timeline(1);
  /** @type {Json[]} */
  gpus = [];
  /** @type {Json[]} */
  processes = [];
  /** @type {Json} the states of the daemon's sources */
  states = {};
  /** @type {string[]} */
  notes = [];
  /** @type {Map<number, import("./marks.js").Marks>} by pid */
  marks = new Map();
  /** @type {Set<string>} paths that are charted, which are kept whatever else is */
  charted = new Set();
  /** @type {Set<string>} paths that it had no room for; if it is live, in the last sample */
  leftOut = new Set();
  first = NaN;
  last = NaN;
  /** From its clock to the time that is shown. */
  offset = 0;
  /** @type {number | null} */
  #mainPid = null;

  /** @param {number | null} pid */
  process(pid) {
    return this.processes.find((process) => process.pid === pid);
  }

  /** The one that a user most likely cares about. It stays that as long as it runs. */
  get mainProcess() {
    const held = this.process(this.#mainPid);
    if (held?.frames && !held.exited) return held;
    /** @param {Json} p */
    const rank = (p) =>
      p.exited
        ? -1
        : (p.frames ? 1e3 + (p.frames.count ?? 0) : 0) + (p === held ? 100 : (p.gpu_percent ?? 0));
    const best = [...this.processes].sort((a, b) => rank(b) - rank(a)).at(0);
    this.#mainPid = best?.pid ?? null;
    return best;
  }

  /** Whose metric it is, such as "card0" or "core 3". @param {string} path */
  ownerOf(path) {
    return membersOf(path)
      .filter(([, id]) => id)
      .map(([list, id]) => {
        if (list === "gpus") return this.gpus.find((gpu) => gpu.id === id)?.card ?? id;
        if (list === "processes") return this.process(Number(id))?.name ?? `pid ${id}`;
        if (list === "cores" || list === "windows") return `${list.slice(0, -1)} ${id}`;
        return id.replace(/^DRM_IOCTL_/, "");
      })
      .join(" · ");
  }
}

/** @param {Json} process */
export function processTitle(process) {
  const name = process.name ?? "Program";
  return process.pid ? `${name} (${process.pid})` : name;
}
