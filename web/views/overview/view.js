// The overview: each GPU, the host, and who uses them, now or in the past.
import { Axis, timeRuler } from "../../charts/axis.js";
import { timeToolbar, zoomButtons } from "../../charts/toolbar.js";
import { History } from "../../data/history.js";
import { stateReason } from "../../data/reasons.js";
import { button, emptyCard, fill, h, note } from "../../lib/dom.js";
import { successiveLives } from "../../lib/events.js";
import { duration } from "../../lib/format.js";
import { failureNote, notes } from "../../widgets/notes.js";
import { deviceCards, SERIES_KEYS } from "./cards.js";
import { processList, usageList } from "./lists.js";

/** @typedef {import("../../data/source.js").Source} Source */

/** @type {[string, number][]} */
const RANGES = [
  ["Live", 0],
  ["1 hour", 3600],
  ["24 hours", 86400],
  ["7 days", 604800],
  ["30 days", 2592000],
];

/** @param {Source} source @param {AbortSignal} life */
export function overview(source, life) {
  const tools = h("div", { class: "toolbar" }),
    body = h("div", { class: "stack" });
  const nextLife = successiveLives(life);
  const ranges = RANGES.map(([title, seconds]) => button(title, () => choose(seconds)));

  /** @param {number} seconds */
  async function choose(seconds) {
    const own = nextLife();
    ranges.forEach((range, place) => (range.ariaPressed = String(RANGES[place][1] === seconds)));
    fill(tools);
    try {
      if (seconds === 0) return showPresent(own);
      if (!["ok", "partial"].includes(source.states.history?.state))
        return fill(body, emptyCard("No history is kept", note(stateReason(source, "history"))));
      const history = await History.load(source, seconds, SERIES_KEYS);
      if (!own.aborted) showPast(history, own);
    } catch (error) {
      if (!own.aborted) fill(body, failureNote(error));
    }
  }

  /** @param {AbortSignal} own */
  function showPresent(own) {
    const axis = new Axis(timeRuler(source));
    fill(tools, timeToolbar(axis, own));
    fill(body, notes(source.notes), deviceCards(source, axis, own), processList(source, own));
  }

  /** @param {History} history @param {AbortSignal} own */
  function showPast(history, own) {
    const axis = new Axis(timeRuler(history));
    fill(
      tools,
      zoomButtons(axis, own),
      history.step > 0 &&
        h("span", { class: "range" }, `Each point is the mean of ${duration(history.step)}`),
    );
    fill(body, deviceCards(history, axis, own), usageList(history));
  }

  choose(0);
  return h(
    "div",
    { class: "stack" },
    h(
      "div",
      { class: "toolbar" },
      source.kind === "live" &&
        h("div", { class: "joined", role: "group", "aria-label": "Range" }, ranges),
      tools,
    ),
    body,
  );
}
