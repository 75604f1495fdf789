// The details of one hitch or of one stall.
import { counterMetric, titleOf } from "../../data/metrics.js";
import { stateReason } from "../../data/reasons.js";
import { hasStack, stacksOf } from "../../data/stacks.js";
import { button, cardHeader, div, facts, h, lines, note, shareBar } from "../../lib/dom.js";
import { figure, isKnown, joined, listOf, plain } from "../../lib/format.js";
import { causeLabel, causeOf } from "./causes.js";
import { gpuWaitDetails } from "./gpu-wait.js";
import { stackDetails } from "./stack-details.js";

/** Each part that alone would have made it a hitch. @param {Json} hitch */
export const causesOf = (hitch) => [hitch.cause, ...listOf(hitch.other_causes)];

/** @param {Json} hitch */
function parts(hitch) {
  const all = Object.entries(hitch.parts_ms ?? {}).sort((a, b) => b[1] - a[1]);
  if (all.length === 0) return note("This file does not say where the time went.");
  return div(
    "parts",
    all.flatMap(([cause, ms]) => [
      causeLabel(cause),
      h("span", { class: "figure" }, figure(ms, "ms")),
      shareBar(ms / hitch.frame_time_ms, causeOf(cause).colour),
    ]),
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
    thread = !stacksOf(hitch)[0].thread && context.waited_for_thread,
    queued = context.driver_thread;
  return facts([
    ["Blamed", joined(", during ", ...new Set([hitch.detail, hitch.gl_function]))],
    ["First draw", context.first_draw && "with a new program, which the driver then compiles"],
    [
      "Driver's thread",
      queued &&
        joined(
          ", ",
          figure(queued.time_ms, "ms"),
          queued.blocked_ms > queued.time_ms / 2 &&
            `itself blocked for ${figure(queued.blocked_ms, "ms")}`,
          listOf(queued.candidates).length && `queued by ${queued.candidates.join(" or ")}`,
        ),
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

/** @param {ProcessContext} context @param {unknown} stack @param {boolean} isStall */
function kernelStack({ source }, stack, isStall) {
  const names = listOf(stack).map((name) => h("li", {}, plain(name)));
  const none = isStall ? "None was taken for this stall. " : "Only a stall in the driver has one. ";
  return h(
    "div",
    {},
    h("h3", {}, "Kernel stack"),
    names.length
      ? h("ol", { class: "code stack-trace" }, names)
      : note(none, stateReason(source, "bpf")),
  );
}

/**
 * @param {ProcessContext} context @param {Json} event @param {string} title @param {string} remark
 */
function header({ axis, log }, event, title, remark) {
  return cardHeader(
    title,
    h("span", { class: "quiet" }, remark),
    button("Zoom to it", () => axis.show(...log.rangeAround(event)), { class: "end" }),
  );
}

/** @param {ProcessContext} context @param {Json} hitch */
export function hitchDetails(context, hitch) {
  const title = `Frame ${hitch.frame} took ${figure(hitch.frame_time_ms, "ms")}`;
  const halves = div(
    "halves",
    h("div", {}, h("h3", {}, "Parts"), parts(hitch), h("h3", {}, "Context"), contextOf(hitch)),
    kernelStack(context, hitch.context?.kernel_stack, causeOf(hitch.cause).isStall),
  );
  const stacks = stackDetails(hitch);
  return [
    header(context, hitch, title, `usually ${figure(hitch.median_ms, "ms")}`),
    gpuWaitDetails(context, hitch),
    div("hitch-body", hasStack(hitch) ? [stacks, halves] : h("div", {}, halves, stacks)),
  ];
}

/** @param {ProcessContext} context @param {Json} stall */
export function stallDetails(context, stall) {
  const title = `${stall.name} took ${figure(stall.duration_ms, "ms")}`,
    gpu = context.source.gpus.find(({ id }) => id === stall.gpu);
  const about = facts([
    ["Kind", causeLabel(stall.kind)],
    ["Ended", context.axis.domain.label(context.log.endOf(stall), 0.001)],
    ["Thread", stall.thread ? `${stall.thread} (${stall.tid})` : plain(stall.tid)],
    ["GPU", stall.gpu && plain(gpu?.name ?? stall.gpu)],
  ]);
  return [
    header(context, stall, title, stall.count > 1 ? `in ${stall.count} calls` : ""),
    gpuWaitDetails(context, stall),
    div(
      "halves",
      h("div", {}, h("h3", {}, "Context"), about),
      kernelStack(context, stall.kernel_stack, true),
    ),
  ];
}
