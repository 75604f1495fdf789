// Merges the stacks of hitches into a tree of calls, weighted by the time that they lost.
import { mixHash, stackFrame, stacksOf, whyNoStack } from "../../data/stacks.js";
import { isKnown } from "../../lib/format.js";
import { threadTitle } from "./stack-details.js";

/** @typedef {{frames: StackFrame[], ms: number, hitch: Json}} CallPath outermost first */

const ROOT = stackFrame("All hitches", "root"),
  NO_STACK = stackFrame("No stack", "missing"),
  NOT_KEPT = stackFrame("shorter stacks, which were not kept", "missing"),
  NO_CPU = stackFrame("Waiting for a CPU", "wait");
/** Shares are rounded, so they may add up to a little less than the whole. */
const WHOLE_PERCENT = 99.5;

/** @type {WeakMap<Stack[], CallPath[]>} */
const knownPaths = new WeakMap();

/** @param {Json} hitch @param {Stack} stack */
function framesOf(hitch, { frames, thread, state }) {
  const outer = frames.length
    ? frames.toReversed()
    : [NO_STACK, stackFrame(whyNoStack(hitch) || "no reason was recorded", "missing")];
  if (!thread) return state === "runnable" ? [...outer, NO_CPU] : outer;
  const wait = stackFrame(`Waiting for ${threadTitle(thread)}`, "wait");
  return [...outer, wait, ...thread.frames.toReversed()];
}

/** Spreads all of a hitch's lost time over its stacks. @param {Json} hitch @returns {CallPath[]} */
function spread(hitch) {
  const { frame_time_ms: took, median_ms: usual } = hitch,
    stacks = stacksOf(hitch);
  const lost = isKnown(took) && isKnown(usual) ? Math.max(took - usual, 0) : 0;
  const percents = stacks.map(({ percent }) => (percent > 0 ? Math.min(percent, 100) : 0));
  const sumOf = () => percents.reduce((sum, percent) => sum + percent, 0);
  if (!isKnown(stacks[0].percent)) percents[0] = Math.max(100 - sumOf(), 0);
  const sum = sumOf(),
    whole = sum < WHOLE_PERCENT ? 100 : sum;
  return [
    ...stacks.map((stack, i) => ({ frames: framesOf(hitch, stack), percent: percents[i] })),
    { frames: [NO_STACK, NOT_KEPT], percent: whole - sum },
  ]
    .map(({ frames, percent }) => ({ frames, ms: lost * (percent / whole), hitch }))
    .filter(({ ms }) => ms > 0);
}

/** @param {Json} hitch */
function pathsOf(hitch) {
  const paths = knownPaths.get(stacksOf(hitch)) ?? spread(hitch);
  knownPaths.set(stacksOf(hitch), paths);
  return paths;
}

/** @param {number} hash of the callers @param {StackFrame} frame */
const withCallee = (hash, frame) => mixHash(hash ^ (hash >>> 15), frame.hash);

/** @param {number} depth @param {number} hash */
const idOf = (depth, hash) => `${depth}-${(hash >>> 0).toString(36)}`;

/** A function under one chain of callers. Callees are found on demand, since few are ever shown. */
export class CallNode {
  ms = 0;
  /** @type {CallPath[]} those that lead through it */
  paths = [];
  /** @type {CallNode[] | null} */
  #children = null;

  /** @param {StackFrame} frame @param {CallNode | null} parent */
  constructor(frame, parent) {
    this.frame = frame;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** @type {number} */
    this.hash = parent ? withCallee(parent.hash, frame) : 0;
  }

  /** @param {Json[]} hitches */
  static rootOf(hitches) {
    const root = new CallNode(ROOT, null);
    for (const hitch of hitches) for (const path of pathsOf(hitch)) root.add(path);
    return root;
  }

  /** It is the same in any range of time, and short enough for the URL. */
  get id() {
    return idOf(this.depth, this.hash);
  }

  /** @param {CallPath} path */
  add(path) {
    this.paths.push(path);
    this.ms += path.ms;
  }

  /** The longest first. */
  get children() {
    if (this.#children) return this.#children;
    /** @type {Map<string, CallNode>} */
    const byKey = new Map();
    for (const path of this.paths) {
      const frame = path.frames[this.depth];
      if (!frame) continue;
      let child = byKey.get(frame.key);
      if (!child) byKey.set(frame.key, (child = new CallNode(frame, this)));
      child.add(path);
    }
    return (this.#children = [...byKey.values()].sort((a, b) => b.ms - a.ms));
  }

  get hitchCount() {
    return new Set(this.paths.map(({ hitch }) => hitch)).size;
  }

  /** Its lines, each with its time, the longest first. */
  get sources() {
    /** @type {Map<string, number>} */
    const times = new Map();
    for (const { frames, ms } of this.paths) {
      const source = frames[this.depth - 1]?.source;
      if (source) times.set(source, (times.get(source) ?? 0) + ms);
    }
    return [...times].sort((a, b) => b[1] - a[1]);
  }

  /** Searches from the root. @param {string} id @returns {CallNode | undefined} */
  find(id) {
    const depth = parseInt(id) || 0;
    const path = this.paths.find(
      ({ frames }) => idOf(depth, frames.slice(0, depth).reduce(withCallee, 0)) === id,
    );
    return path?.frames
      .slice(0, depth)
      .reduce(
        (node, { key }) => node?.children.find(({ frame }) => frame.key === key),
        /** @type {CallNode | undefined} */ (this),
      );
  }
}
