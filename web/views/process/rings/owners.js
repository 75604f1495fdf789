// Names, colours and links for the processes that GPU jobs belong to.
import { processTitle } from "../../../data/source.js";
import { h } from "../../../lib/dom.js";
import { linkHere } from "../../../lib/route.js";

/** @typedef {import("../../../data/gpu-jobs/track.js").Origin} Origin */

const TINTS = 6;
const TINTED_MAX = 4096;
export const OWN = "--job-own",
  QUEUED = "--job-queued",
  MOVE = "--job-move";

/** @type {Map<number, number>} each pid's tint, which it keeps until the page is closed */
const tints = new Map();

/** @param {Json} owner with a pid and a name, which can both be null */
export function ownerTitle({ pid, name }) {
  return pid ? processTitle({ pid, name }) : String(name ?? "another process");
}

/**
 * Its name, as a link to the same range in its own view if that has something to show.
 * @param {ProcessContext} context @param {Json} owner
 */
export function ownerLink({ source, pid }, owner) {
  const process = owner.pid && owner.pid !== pid && source.latest(owner.pid);
  if (!process || process.redacted) return ownerTitle(owner);
  const address = () => linkHere({ pid: owner.pid, hitch: null, stall: null, window: null });
  // The range may have changed since the link was made.
  const refresh = () => link.setAttribute("href", address());
  const link = h("a", { href: address(), pointerdown: refresh, focus: refresh }, ownerTitle(owner));
  return link;
}

/**
 * Gives each new process the tint that the fewest of these have, trying its pid's own first.
 * @param {Track[]} tracks @param {number} viewed the pid that needs none
 */
export function assignTints(tracks, viewed) {
  const pids = new Set(tracks.flatMap(({ origin: { pid } }) => (pid && pid !== viewed ? pid : [])));
  const uses = Array(TINTS).fill(0);
  for (const [pid, tint] of tints)
    if (pids.has(pid)) uses[tint]++;
    else if (tints.size > TINTED_MAX) tints.delete(pid);
  for (const pid of pids) {
    if (tints.has(pid)) continue;
    const least = Math.min(...uses);
    let tint = Math.abs(pid) % TINTS;
    while (uses[tint] > least) tint = (tint + 1) % TINTS;
    uses[tint]++;
    tints.set(pid, tint);
  }
}

/** The name of a CSS variable. @param {Origin} origin @param {number} viewed a pid */
export function colourOf({ pid, isMove }, viewed) {
  if (isMove) return MOVE;
  if (pid === viewed) return OWN;
  return pid ? `--job-${tints.get(pid) ?? 0}` : "--job-kernel";
}
