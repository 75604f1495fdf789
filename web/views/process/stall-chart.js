// The process's stalls in the driver, each as wide and as high as it was long.
import { Plot } from "../../charts/plot.js";
import { endOf, startOf } from "../../data/frame-log.js";
import { stateReason } from "../../data/reasons.js";
import { h, readout, setText } from "../../lib/dom.js";
import { counted, figure } from "../../lib/format.js";
import { colour } from "../../lib/theme.js";
import { causeOf } from "./causes.js";

/** @typedef {import("../../data/http.js").Json} Json */

const REACH_PX = 6;

/** @param {import("../../uplot.js").default} u @param {Json[]} stalls */
function paintStalls(u, stalls) {
  const { ctx, bbox } = u,
    bottom = bbox.top + bbox.height,
    least = 2 * devicePixelRatio;
  /** @type {Map<number, number>} */
  const tallest = new Map();
  for (const stall of stalls) {
    const left = Math.round(u.valToPos(startOf(stall), "x", true));
    const width = Math.max(u.valToPos(endOf(stall), "x", true) - left, least);
    const height = Math.max(bottom - u.valToPos(stall.duration_ms, "y ms", true), least);
    if (width === least && height <= (tallest.get(left) ?? 0)) continue;
    tallest.set(left, height);
    ctx.globalAlpha = stall.kind === "fence_wait" ? 0.45 : 1;
    ctx.fillStyle = colour(causeOf(stall.kind).colour);
    ctx.fillRect(left, bottom - height, width, height);
  }
}

/** @param {import("./view.js").Context} context */
export function stallChart({ log, axis, life, source }) {
  const reading = readout("reading", "At the cursor");
  const summary = readout("summary", "Summary");
  /** @type {Json[]} */
  let shown = [];

  function longest() {
    shown = log.stallsIn(...axis.range);
    const most = shown.reduce((ms, stall) => Math.max(ms, stall.duration_ms), 0);
    const key = shown.some(({ kind }) => kind === "fence_wait") ? " · fence waits are paler" : "";
    setText(
      summary,
      shown.length ? `${counted(shown.length, "stall")} · longest ${figure(most, "ms")}${key}` : "",
    );
    plot.say(
      shown.length
        ? ""
        : stateReason(source, "bpf") ||
            (source.states.bpf ? "No stall in this range." : "This file has no stalls."),
    );
    return most;
  }

  const plot = new Plot({
    axis,
    life,
    label: "Driver stalls",
    top: longest,
    over: (u) => paintStalls(u, shown),
    step: (x, by) => {
      const ends = log.stalls.map(endOf).sort((a, b) => (a - b) * by);
      return ends.find((end) => x === null || (end - x) * by > 0) ?? NaN;
    },
  });
  plot.setLines([{ unit: "ms", colour: "--vermillion" }]);
  log.changes.listen(life, plot.redraw);
  source.changes.listen(life, plot.redraw);
  axis.cursorChanges.listen(life, () => {
    const { cursor } = axis,
      reach = plot.reach(REACH_PX);
    const [stall] =
      cursor === null
        ? []
        : log
            .stallsIn(cursor - reach, cursor + reach)
            .sort((a, b) => b.duration_ms - a.duration_ms);
    setText(
      reading,
      stall
        ? `${stall.name}: ${figure(stall.duration_ms, "ms")}` +
            `${stall.count > 1 ? ` in ${stall.count} calls` : ""}, on ${stall.thread ?? stall.tid}`
        : "",
    );
  });
  return h(
    "section",
    { class: "card chart stalls" },
    h("header", {}, h("h2", {}, "Driver stalls"), reading, summary),
    plot.element,
  );
}
