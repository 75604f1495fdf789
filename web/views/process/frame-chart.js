// Frame times with their hitches, and one counter, frame by frame.
import { markAt, paintBands } from "../../charts/bands.js";
import { stepByRow } from "../../charts/gestures.js";
import { summaryText } from "../../charts/metric-chart.js";
import { Plot } from "../../charts/plot.js";
import { FRAME_TIME, MISSED_VBLANKS } from "../../data/frame-log.js";
import { cardOf, div, fill, h, readout, setText } from "../../lib/dom.js";
import { oncePerFrame } from "../../lib/events.js";
import { figure } from "../../lib/format.js";
import { colour } from "../../lib/theme.js";
import { causeLabel, causeOf } from "./causes.js";
import { missedText } from "./gpu-wait.js";

const PICK_PX = 12;

/**
 * @param {ProcessContext} context @param {string} name of a column @param {string} title
 * @param {string | null} unit @param {Partial<import("../../charts/plot.js").PlotOptions>} [more]
 */
export function columnChart({ log, axis, signal, source }, name, title, unit, more = {}) {
  const reading = readout("reading", "At the cursor");
  const summary = readout("summary", "Summary");
  const plot = new Plot({
    axis,
    signal,
    label: `${title} by frame`,
    points: (from, to, pixels) => log.frames.points([name], from, to, pixels),
    under: (u) => paintBands(u, [log.marks]),
    step: stepByRow(() => log.frames, axis),
    ...more,
  });
  const update = oncePerFrame(() => {
    const all = log.frames.summary(name, ...axis.range);
    setText(summary, summaryText(all, unit));
    plot.showMessage(
      all.count || !log.isLoaded || axis.isPaused ? "" : "No frame in this range has it.",
    );
  });
  plot.setLines([{ unit, colour: "--line-0", isStepped: true }]);
  for (const changes of [log.changes, source.changes, axis.changes]) changes.listen(signal, update);
  log.changes.listen(signal, plot.redraw);
  source.changes.listen(signal, plot.redraw);
  axis.cursorChanges.listen(signal, () => {
    const row = axis.cursor === null ? -1 : log.frames.rowFrom(axis.cursor);
    const mark = row < 0 ? "" : markAt(log.marks, log.frames.times[row]);
    const missed = missedText(log.frames.get(MISSED_VBLANKS, row));
    setText(
      reading,
      !(log.frames.get("frame", row) >= 0)
        ? ""
        : `${log.report?.sampled ? "Sample" : "Frame"} ${log.frames.get("frame", row)}: ` +
            figure(log.frames.get(name, row), unit) +
            (mark && ` under ${mark}`) +
            (missed && `, ${missed}`),
    );
  });
  update();
  const heading = h("h2", {}, title),
    header = h("header", {}, heading, reading, summary);
  return { plot, heading, element: cardOf("chart", header, plot.element) };
}

/** @param {UPlot} u @param {ProcessContext} context */
function paintHitches(u, { log, axis, choice }) {
  const { ctx, bbox } = u,
    chosen = choice.hitch,
    ratio = devicePixelRatio,
    taken = new Set();
  for (const hitch of log.hitchesIn(...axis.range)) {
    const [left, right] = [log.startOf(hitch), log.endOf(hitch)].map((time) =>
      u.valToPos(time, "x", true),
    );
    const x = Math.round((left + right) / 2),
      width = Math.max(right - left, 2 * ratio);
    const y = Math.max(u.valToPos(hitch.frame_time_ms, "y ms", true), bbox.top);
    const cause = causeOf(hitch.cause),
      spot = `${x >> 2} ${y >> 2}`;
    if (taken.has(spot) && hitch !== chosen) continue;
    taken.add(spot);
    ctx.save();
    ctx.fillStyle = colour(cause.colour);
    ctx.globalAlpha = width > 3 * ratio ? 0.5 : 1;
    ctx.fillRect(x - width / 2, y, width, bbox.top + bbox.height - y);
    ctx.globalAlpha = 1;
    ctx.translate(x, y);
    ctx.scale(ratio, ratio);
    ctx.fill(cause.path);
    if (hitch === chosen) {
      ctx.strokeStyle = colour("--text");
      ctx.lineWidth = 1.5;
      ctx.stroke(new Path2D("M-9 0a9 9 0 1 0 18 0a9 9 0 1 0-18 0"));
    }
    ctx.restore();
  }
}

/** @param {ProcessContext} context @param {Plot} plot @param {number} x */
export function pickHitch({ log, choice }, plot, x) {
  const reach = plot.reach(PICK_PX);
  /** @param {Json} hitch */
  const distance = (hitch) => Math.max(log.startOf(hitch) - x, x - log.endOf(hitch));
  const [nearest] = log.hitchesIn(x - reach, x + reach).sort((a, b) => distance(a) - distance(b));
  if (nearest) choice.choose({ hitch: nearest });
}

/** @param {ProcessContext} context */
export function frameChart(context) {
  const { log, signal, choice } = context,
    legend = div("legend causes");
  /** @type {(x: number) => void} */
  const pickNear = (x) => pickHitch(context, chart.plot, x);
  const chart = columnChart(context, FRAME_TIME, "Frame time", "ms", {
    over: (u) => paintHitches(u, context),
    onClick: pickNear,
    onEnter: pickNear,
  });
  let shown = "";
  log.changes.follow(signal, () => {
    const causes = [...new Set(log.hitchesIn().map(({ cause }) => cause))].sort();
    if (causes.join() !== shown) fill(legend, causes.map(causeLabel));
    shown = causes.join();
    const kind = log.report?.sampled ? "sampled" : log.series && `as ${log.series}`;
    setText(chart.heading, kind ? `Frame time, ${kind}` : "Frame time");
  });
  choice.changes.listen(signal, chart.plot.redraw);
  chart.element.classList.add("frames");
  chart.element.append(legend);
  return chart.element;
}
