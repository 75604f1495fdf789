// The hitches in view, and all that is known of the chosen one.
import { endOf } from "../../data/frame-log.js";
import { counterMetric, titleOf } from "../../data/metrics.js";
import { stateReason } from "../../data/reasons.js";
import { button, facts, fill, h, note } from "../../lib/dom.js";
import { oncePerFrame } from "../../lib/events.js";
import { counted, figure, isKnown, plain } from "../../lib/format.js";
import { column, Table } from "../../widgets/table.js";
import { causeLabel, causeOf } from "./causes.js";

/**
 * @typedef {import("./view.js").Context} Context
 * @typedef {import("../../data/http.js").Json} Json
 */

/** A file can have anything in place of a list. @param {unknown} value @returns {any[]} */
const listOf = (value) => (Array.isArray(value) ? value.filter(Boolean) : []);

/** Each part that alone would have made it a hitch. @param {Json} hitch */
const causesOf = (hitch) => [hitch.cause, ...listOf(hitch.other_causes)];

/** @param {string[]} texts */
const lines = (texts) =>
  texts.length > 0 &&
  h(
    "div",
    {},
    texts.map((text) => h("div", {}, text)),
  );

/** @param {Json} hitch */
function parts(hitch) {
  const all = Object.entries(hitch.parts_ms ?? {}).sort((a, b) => b[1] - a[1]);
  if (all.length === 0) return note("This file does not say where the time went.");
  return h(
    "div",
    { class: "parts" },
    all.flatMap(([cause, ms]) => {
      const bar = h("i");
      bar.style.width = `${Math.min((100 * ms) / hitch.frame_time_ms, 100)}%`;
      bar.style.background = `var(${causeOf(cause).colour})`;
      return [
        causeLabel(cause),
        h("span", { class: "figure" }, figure(ms, "ms")),
        h("span", {}, bar),
      ];
    }),
  );
}

/** @param {Json | undefined} gpu */
function gpuLines(gpu) {
  if (!gpu) return [];
  return [
    isKnown(gpu.busy_percent) ? `${figure(gpu.busy_percent, "percent")} busy` : "",
    isKnown(gpu.clock_mhz)
      ? `${figure(gpu.clock_mhz, "mhz")}` +
        (gpu.clock_dropped ? `, usually ${figure(gpu.usual_clock_mhz, "mhz")}` : "")
      : "",
    listOf(gpu.throttle).length ? `Throttled: ${plain(gpu.throttle)}` : "",
    ...listOf(gpu.other_processes).map(
      (other) => `${figure(other.busy_percent, "percent")} used by ${other.name} (${other.pid})`,
    ),
  ].filter(Boolean);
}

/** @param {Json | undefined} counters */
function counterLines(counters) {
  return Object.entries(counters ?? {})
    .map(([key, pair]) => {
      const metric = counterMetric(key);
      const [now, usual] = [pair?.frame, pair?.usual].map((count) => figure(count, metric.unit));
      return { isOdd: now !== usual, text: `${titleOf(metric)} ${now}, usually ${usual}` };
    })
    .filter(({ isOdd }) => isOdd)
    .map(({ text }) => text);
}

/** @param {Json} hitch */
function contextOf(hitch) {
  const context = hitch.context ?? {},
    thread = context.waited_for_thread,
    queued = context.driver_thread;
  return facts([
    ["Blamed", [...new Set([hitch.detail, hitch.gl_function])].filter(Boolean).join(", during ")],
    ["First draw", context.first_draw && "with a new program, which the driver then compiles"],
    [
      "Driver's thread",
      queued &&
        [
          figure(queued.time_ms, "ms"),
          queued.blocked_ms > queued.time_ms / 2 &&
            `itself blocked for ${figure(queued.blocked_ms, "ms")}`,
          listOf(queued.candidates).length && `queued by ${queued.candidates.join(" or ")}`,
        ]
          .filter(Boolean)
          .join(", "),
    ],
    ["Waited for", thread && `thread ${thread.name} (${thread.tid})`],
    [
      "Ioctls",
      lines(
        listOf(hitch.ioctls).map(
          (ioctl) =>
            `${ioctl.name} ` +
            figure(ioctl.duration_ms, "ms") +
            (ioctl.count > 1 ? ` in ${ioctl.count} calls` : "") +
            (ioctl.render_thread ? "" : `, on thread ${ioctl.tid}`),
        ),
      ),
    ],
    [
      "Regions",
      lines(
        listOf(hitch.regions).map(({ name, kind, duration_ms: ms }) =>
          kind === "marker" ? `${name} (marker)` : `${name} ${figure(ms, "ms")}`,
        ),
      ),
    ],
    ["Counters", lines(counterLines(context.counters)) || (context.counters && "As usual")],
    ["GPU", lines(gpuLines(context.gpu)) || "Nothing was measured"],
    ["Overrides", listOf(context.overrides).join(", ")],
  ]);
}

/** @param {Context} context @param {Json} hitch */
function details({ source, axis }, hitch) {
  const stack = listOf(hitch.context?.kernel_stack),
    length = hitch.frame_time_ms / 1000;
  const zoom = () => axis.show(endOf(hitch) - 4 * length, endOf(hitch) + 3 * length);
  return [
    h(
      "header",
      {},
      h("h2", {}, `Frame ${hitch.frame} took ${figure(hitch.frame_time_ms, "ms")}`),
      h("span", { class: "quiet" }, `usually ${figure(hitch.median_ms, "ms")}`),
      button("Zoom to it", zoom, { class: "end" }),
    ),
    h(
      "div",
      { class: "halves" },
      h("div", {}, h("h3", {}, "Parts"), parts(hitch), h("h3", {}, "Context"), contextOf(hitch)),
      h(
        "div",
        {},
        h("h3", {}, "Kernel stack"),
        stack.length
          ? h(
              "ol",
              { class: "code stack-trace" },
              stack.map((name) => h("li", {}, plain(name))),
            )
          : note(
              ["drm_ioctl", "fence_wait"].includes(hitch.cause)
                ? "None was taken for this stall."
                : "Only a stall in the driver has one. ",
              stateReason(source, "bpf") && "The kernel probes are off.",
            ),
      ),
    ),
  ];
}

/** @param {Context} context */
export function hitchPanel(context) {
  const { log, axis, life, choice } = context;
  const detail = h("section", { class: "hitch", "aria-label": "Hitch" });
  const table = new Table({
    label: "Hitches",
    key: (hitch) => hitch,
    sortBy: 0,
    onPick: (hitch) => choice.choose(hitch),
    columns: [
      {
        title: "Time",
        value: endOf,
        unit: null,
        text: (hitch) => axis.ruler.label(endOf(hitch), 0.1),
      },
      column("Took", "frame_time_ms", "ms"),
      {
        title: "Cause",
        value: (hitch) =>
          causesOf(hitch)
            .map((cause) => causeOf(cause).title)
            .join(", "),
        isWide: true,
        node: (hitch) => h("span", { class: "hitch-causes" }, causesOf(hitch).map(causeLabel)),
      },
    ],
  });
  const update = oncePerFrame(() => {
    const hitches = log.hitchesIn(...axis.range),
      others = log.hitches.length - hitches.length;
    table.picked = choice.hitch;
    table.show(
      hitches,
      others ? `None in this range, and ${counted(others, "other")}.` : "No hitches.",
    );
  });
  let shown = "";
  function showDetails() {
    const text = JSON.stringify(choice.hitch);
    if (text !== shown)
      fill(
        detail,
        choice.hitch
          ? details(context, choice.hitch)
          : note("Click a hitch, in the chart or in the list, for its parts, context and stack."),
      );
    shown = text;
  }
  const list = table.inBox();
  for (const changes of [log.changes, choice.changes]) changes.follow(life, showDetails);
  for (const changes of [log.changes, axis.changes, choice.changes]) changes.follow(life, update);
  return h("div", { class: "hitches" }, list, detail);
}
