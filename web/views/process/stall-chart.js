// The process's stalls in the driver, each as wide and as high as it was long.
import { Plot } from "../../charts/plot.js";
import { noFramesReason, stateReason } from "../../data/reasons.js";
import { cardHeader, cardOf, readout, setText } from "../../lib/dom.js";
import { counted, figure, joined } from "../../lib/format.js";
import { colour } from "../../lib/theme.js";
import { causeOf } from "./causes.js";
import { gpuWaitText } from "./gpu-wait.js";

const REACH_PX = 6;

/** @param {UPlot} u @param {ProcessContext} context @param {Json[]} stalls */
function paintStalls(u, { log, choice }, stalls) {
  const { ctx, bbox } = u,
    bottom = bbox.top + bbox.height,
    least = 2 * devicePixelRatio;
  /** @type {Map<number, number>} */
  const tallest = new Map();
  for (const stall of stalls) {
    const left = Math.round(u.valToPos(log.startOf(stall), "x", true));
    const width = Math.max(u.valToPos(log.endOf(stall), "x", true) - left, least);
    const height = Math.max(bottom - u.valToPos(stall.duration_ms, "y ms", true), least);
    if (width === least && stall !== choice.stall && height <= (tallest.get(left) ?? 0)) continue;
    tallest.set(left, height);
    ctx.globalAlpha = stall.kind === "fence_wait" ? 0.45 : 1;
    ctx.fillStyle = colour(causeOf(stall.kind).colour);
    ctx.fillRect(left, bottom - height, width, height);
    if (stall !== choice.stall) continue;
    ctx.globalAlpha = 1;
    ctx.strokeStyle = colour("--text");
    ctx.lineWidth = 1.5 * devicePixelRatio;
    ctx.strokeRect(left - least, bottom - height - least, width + 2 * least, height + least);
  }
}

/**
 * Why its ioctls and stalls are unknown, or empty if they are known.
 * @param {ProcessContext} context
 */
export function driverReason({ source, log }) {
  const state = source.states.bpf?.state;
  if (!state) return "This file has no stalls.";
  if (log.lastSeen?.redacted) return noFramesReason(log.lastSeen);
  if (!log.lastSeen && log.isLoaded) return "gpad does not know this process.";
  const works = state === "ok" || (state === "partial" && log.lastSeen?.ioctls !== null);
  return works ? "" : stateReason(source, "bpf");
}

/** @param {Json} stall */
function stallText(stall) {
  const { name, duration_ms: ms, count, thread, tid } = stall,
    calls = count > 1 ? ` in ${count} calls` : "";
  return joined(
    "; ",
    `${name}: ${figure(ms, "ms")}${calls}, on ${thread ?? tid}`,
    gpuWaitText(stall),
  );
}

/** @param {ProcessContext} context */
export function stallChart(context) {
  const { log, axis, signal, source, choice } = context;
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
    plot.showMessage(shown.length ? "" : driverReason(context) || "No stall in this range.");
    return most;
  }

  /** The longest that is close to it. @param {number | null} x @returns {Json | undefined} */
  function stallAt(x) {
    const reach = plot.reach(REACH_PX),
      near = x === null ? [] : log.stallsIn(x - reach, x + reach);
    return near.sort((a, b) => b.duration_ms - a.duration_ms).at(0);
  }

  /** @param {number | null} x */
  function pickAt(x) {
    const stall = stallAt(x);
    if (stall) choice.choose({ stall });
  }

  const plot = new Plot({
    axis,
    signal,
    label: "Driver stalls",
    top: longest,
    over: (u) => paintStalls(u, context, shown),
    onClick: pickAt,
    onEnter: pickAt,
    step: (x, by) => {
      const ends = log.stalls.map((stall) => log.endOf(stall)).sort((a, b) => (a - b) * by);
      return ends.find((end) => x === null || (end - x) * by > 0) ?? NaN;
    },
  });
  plot.setLines([{ unit: "ms", colour: "--vermillion" }]);
  for (const { changes } of [log, source, choice]) changes.listen(signal, plot.redraw);
  axis.cursorChanges.listen(signal, () => {
    const stall = stallAt(axis.cursor);
    setText(reading, stall ? stallText(stall) : "");
  });
  return cardOf("chart stalls", cardHeader("Driver stalls", reading, summary), plot.element);
}
