// The hitches in view, beside the details of the chosen hitch or stall.
import { noFramesReason } from "../../data/reasons.js";
import { stacksOf, whyNoStack, withoutScopes } from "../../data/stacks.js";
import { div, fill, h, note } from "../../lib/dom.js";
import { oncePerFrame } from "../../lib/events.js";
import { counted, UNKNOWN } from "../../lib/format.js";
import { column, Table } from "../../widgets/table.js";
import { causeLabel, causeOf } from "./causes.js";
import { gpuWaitText, hasGpuWait } from "./gpu-wait.js";
import { causesOf, hitchDetails, stallDetails } from "./hitch-details.js";

/** The text for a range with no hitch. @param {FrameLog} log */
export function whyNoHitch(log, subject = "None") {
  const { report, lastSeen } = log,
    others = log.hitchesIn().length;
  if (others) return `${subject} in this range, and ${counted(others, "other")}.`;
  if (report?.sampled)
    return "The log has only a sample of the frames, so its hitches are unknown.";
  return lastSeen && !lastSeen.frames ? noFramesReason(lastSeen) : "No hitches.";
}

/** @param {Json} hitch */
function placeOf(hitch) {
  const [{ place, frames }] = stacksOf(hitch);
  return place || frames.at(0)?.name;
}

/** @param {ProcessContext} context */
export function hitchPanel(context) {
  const { log, axis, signal, choice } = context;
  const detail = h("section", { class: "hitch", "aria-label": "Hitch" });
  const table = new Table({
    label: "Hitches",
    key: (hitch) => hitch,
    sortBy: 0,
    onPick: (hitch) => choice.choose({ hitch }),
    columns: [
      {
        title: "Time",
        value: (hitch) => log.endOf(hitch),
        unit: null,
        text: (hitch) => axis.domain.label(log.endOf(hitch), 0.1),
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
      {
        title: "Place",
        value: placeOf,
        text: (hitch) => withoutScopes(placeOf(hitch) ?? UNKNOWN),
        hint: (hitch) => placeOf(hitch) ?? "",
        reason: whyNoStack,
        isWide: true,
      },
      { title: "GPU", value: gpuWaitText, isWide: true },
    ],
  });
  const update = oncePerFrame(() => {
    const hitches = log.hitchesIn(...axis.range);
    element.classList.toggle("has-places", log.hitches.some(placeOf));
    element.classList.toggle("has-gpu-waits", log.hitches.some(hasGpuWait));
    table.picked = choice.hitch;
    table.show(hitches, hitches.length ? "" : whyNoHitch(log));
  });
  let shown = "";
  function showDetails() {
    const text = JSON.stringify(choice.hitch ?? choice.stall);
    if (text !== shown)
      fill(
        detail,
        choice.hitch
          ? hitchDetails(context, choice.hitch)
          : choice.stall
            ? stallDetails(context, choice.stall)
            : note("Click a hitch for its parts, context and stack, or a stall for its stack."),
      );
    shown = text;
  }
  const element = div("hitches", table.inBox(), detail);
  for (const changes of [log.changes, choice.changes]) changes.follow(signal, showDetails);
  for (const changes of [log.changes, axis.changes, choice.changes]) changes.follow(signal, update);
  return element;
}
