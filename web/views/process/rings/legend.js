// The legend of the chart of GPU jobs: the processes in view, and what its marks mean.
import { RUNNING } from "../../../data/gpu-jobs/track.js";
import { div, fill, h } from "../../../lib/dom.js";
import { counted } from "../../../lib/format.js";
import { colourOf, MOVE, ownerLink, ownerTitle, QUEUED } from "./owners.js";

const NAMED_OWNERS_MAX = 10;

/**
 * @typedef {{label: string, owner?: Json, colour?: string, mark?: string}} Entry
 */

/**
 * The viewed process and then the busiest, in an order that stays.
 * @param {ProcessContext} context @param {Track[]} tracks @returns {Entry[]}
 */
function ownerEntries({ axis, pid }, tracks) {
  /** @type {Map<string, Entry & {time: number}>} */
  const owners = new Map();
  for (const track of tracks) {
    const { origin } = track,
      label = ownerTitle(origin);
    const entry = owners.get(label) ?? {
      label,
      owner: origin,
      colour: colourOf(origin, pid),
      time: 0,
    };
    entry.time +=
      origin.pid === pid ? Number.MAX_SAFE_INTEGER : track.timeIn(RUNNING, ...axis.range);
    owners.set(label, entry);
  }
  /** @param {Entry} entry */
  const place = ({ owner }) => (owner?.pid === pid ? -1 : (owner?.pid ?? Number.MAX_VALUE));
  const busiest = [...owners.values()].sort((a, b) => b.time - a.time).slice(0, NAMED_OWNERS_MAX),
    more = owners.size - busiest.length;
  return [
    ...busiest.sort((a, b) => place(a) - place(b)),
    ...(more ? [{ label: counted(more, "more process", "more processes") }] : []),
  ];
}

/** @param {ProcessContext} context */
function hidesJobs({ source }) {
  return source.snapshot?.hidden_process_count > 0 || source.processes.some((one) => one.redacted);
}

/** @param {ProcessContext} context @param {JobLog} jobs */
export function jobLegend(context, jobs) {
  const { pid } = context,
    element = div("legend causes");
  let shown = "";

  /** @param {Entry} entry */
  function nodeOf({ label, owner, colour, mark }) {
    const key = (colour || mark) && h("i", { class: `key ${mark ?? ""}` });
    if (key && colour) key.style.background = `var(${colour})`;
    const text = owner ? ownerLink(context, owner) : label;
    return h(owner?.pid === pid ? "b" : "span", { class: key ? "cause" : "quiet" }, key, text);
  }

  /** @param {Track[]} tracks those with jobs in view @param {boolean} hasGaps */
  function show(tracks, hasGaps) {
    const displays = [...jobs.displays.values()],
      work = tracks.filter(({ origin }) => !origin.isMove);
    const entries = /** @type {Entry[]} */ (
      [
        ...ownerEntries(context, work),
        tracks.some(({ origin }) => origin.pid === pid) && {
          label: "This process, queued",
          colour: QUEUED,
        },
        work.length < tracks.length && { label: "Memory move", colour: MOVE },
        displays.some(({ vblanks }) => vblanks.length) && { label: "Vblank", mark: "vblank" },
        displays.some(({ flips }) => flips.length) && { label: "Flip", mark: "flip" },
        hasGaps && { label: "Jobs missing", mark: "gap" },
        hidesJobs(context) && { label: "Other users' jobs are hidden" },
      ].filter(Boolean)
    );
    const viewable = entries.map(({ owner }) => Boolean(owner && context.source.latest(owner.pid)));
    const text = JSON.stringify([entries.map(({ label }) => label), viewable]);
    if (text !== shown) fill(element, entries.map(nodeOf));
    shown = text;
  }
  return { element, show };
}
