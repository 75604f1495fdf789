// The sampled stacks of one hitch, with what each waited for.
import { stacksOf, textOf, whyNoStack } from "../../data/stacks.js";
import { button, div, facts, h, lines, note } from "../../lib/dom.js";
import { counted, figure, isKnown, joined, listOf } from "../../lib/format.js";

const STATES = new Map([
  ["running", "Running"],
  ["runnable", "Waiting for a CPU"],
  ["blocked", "Blocked"],
  ["disk_io", "Waiting for the disk"],
]);
/** A run of system frames this long shows only its ends at first. */
const FOLDED_RUN = 5;

/** @param {StackFrame} frame */
function frameItem({ name, kind, module, source, directory, isInlined }) {
  const path = source && joined("/", !source.startsWith("/") && directory, source);
  return h(
    "li",
    { "data-kind": kind },
    h("span", { title: name }, h("bdi", {}, name), isInlined && h("i", {}, " inlined")),
    h("span", { title: path }, source),
    h("span", { title: module }, module),
  );
}

/** Stands in for the frames until it is clicked. @param {StackFrame[]} frames */
function foldedItem(frames) {
  const item = h(
    "li",
    {},
    button(counted(frames.length, "more system frame"), () => {
      const list = item.parentElement;
      item.replaceWith(...frames.map(frameItem));
      list?.focus({ preventScroll: true });
    }),
  );
  return item;
}

/** @param {StackFrame[]} frames @param {string} label */
function frameList(frames, label) {
  /** @type {StackFrame[][]} */
  const runs = [];
  for (const [i, frame] of frames.entries())
    if (frame.kind === "system" && frames[i - 1]?.kind === "system") runs.at(-1)?.push(frame);
    else runs.push([frame]);
  const items = runs.flatMap((run) =>
    run.length < FOLDED_RUN
      ? run.map(frameItem)
      : [frameItem(run[0]), foldedItem(run.slice(1, -1)), frameItem(run[run.length - 1])],
  );
  const attributes = { class: "code user-stack", "aria-label": label, tabindex: -1 };
  return items.length > 0 && h("ol", attributes, items);
}

/** @param {import("../../data/stacks.js").WaitedThread} thread */
export function threadTitle({ name, tid }) {
  return name ? `“${name}”` : joined(" ", "thread", tid);
}

/** @param {import("../../data/stacks.js").WaitedThread} thread */
function threadDetails(thread) {
  const { name, tid, heldLock, place, frames, regions } = thread;
  const role = heldLock ? "which held the lock" : "which was joined, or was active meanwhile";
  return div(
    "waited-for",
    facts([
      ["Waited for", `${joined(" ", threadTitle(thread), name && tid && `(${tid})`)}, ${role}`],
      ["Its place", place && h("b", {}, place)],
      ["Its regions", regions.join(" › ")],
    ]),
    frameList(frames, "Stack of the thread that was waited for") ||
      note("That thread's stack is unknown."),
  );
}

/** @param {Stack} stack */
function shareOf({ ms, percent }) {
  return joined(
    ", ",
    isKnown(ms) && figure(ms, "ms"),
    isKnown(percent) && `${figure(percent, "percent")} of the delay`,
  );
}

/** @param {Stack} stack @returns {[string, Child][]} */
function waitFacts({ state, systemCall, path, descriptor }) {
  return [
    ["State", joined(", in ", STATES.get(state) ?? state, systemCall)],
    ["File", path],
    ["Descriptor", descriptor],
  ];
}

/** @param {Stack} stack */
function otherStack(stack) {
  const title = stack.place || stack.frames.at(0)?.name || "No stack";
  return h(
    "details",
    {},
    h(
      "summary",
      { class: "clipped" },
      h("span", { class: "figure" }, figure(stack.percent, "percent")),
      title,
    ),
    facts([["Time", shareOf(stack)], ...waitFacts(stack)]),
    frameList(stack.frames, "Other stack"),
    stack.thread && threadDetails(stack.thread),
  );
}

/** @param {Json} user */
function cpuUserLine({ name, pid, time_ms: ms }) {
  return `${textOf(name) || "Process"} (${textOf(pid) || "?"}) for ${figure(ms, "ms")}`;
}

/** Null if the hitch says nothing of stacks, as in an older recording. @param {Json} hitch */
export function stackDetails(hitch) {
  const [main, ...others] = stacksOf(hitch),
    why = main.frames.length === 0 && whyNoStack(hitch);
  const about = facts([
    ["Place", main.place && h("b", {}, main.place)],
    ["Time", shareOf(main)],
    ...waitFacts(main),
    ["Had the CPU", lines(listOf(hitch.cpu_users).map(cpuUserLine))],
  ]);
  const parts = [
    why && note(`No stack: ${why}`),
    about.hasChildNodes() && about,
    frameList(main.frames, "Stack"),
    main.thread && threadDetails(main.thread),
    others.length > 0 && h("div", {}, h("h3", {}, "Other stacks"), others.map(otherStack)),
  ];
  return parts.some(Boolean) ? div("stacks", h("h3", {}, "Stack"), parts) : null;
}
