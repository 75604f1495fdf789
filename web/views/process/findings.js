// The function profile, the diagnosis and the advice.
import { session } from "../../data/session.js";
import { h, note } from "../../lib/dom.js";
import { counted, duration, estimate, figure, isKnown, sentence } from "../../lib/format.js";
import { notes, readOnlyNote } from "../../widgets/notes.js";
import { column, Table } from "../../widgets/table.js";
import { Task } from "../../widgets/task.js";

/**
 * @typedef {import("./view.js").Context} Context
 * @typedef {import("../../data/http.js").Json} Json
 */

/** @type {Record<string, string>} */
const VERDICTS = {
  fragment: "Bound by fragments",
  vertex: "Bound by vertices",
  cpu: "Bound by the CPU",
  capped: "The frame rate is capped",
  unclear: "It is unclear",
};

/** @param {string} what @param {HTMLElement} start @param {string} about @param {Task} task */
function panel(what, start, about, task) {
  if (!session.hasActions) return readOnlyNote(what);
  return h(
    "div",
    { class: "stack" },
    h("div", { class: "toolbar" }, start, note(about)),
    task.element,
  );
}

/** @param {Json[]} advice */
function adviceList(advice) {
  return advice.map(({ finding, remedy }) =>
    h("div", { class: "advice" }, h("b", {}, finding), h("p", {}, remedy)),
  );
}

/** @param {Json} reply */
function profileOf({ result, messages }) {
  const table = new Table({
    label: "Functions",
    key: (row) => row.function,
    sortBy: 3,
    columns: [
      { ...column("Function", "function"), isWide: true },
      column("Calls", "calls", "count"),
      column("Per frame", "calls_per_frame", null),
      column("Time", "total_ms", "ms"),
      column("Of the frame", "frame_percent", "percent"),
      column("Mean", "mean_us", "us"),
      column("Longest", "max_us", "us"),
    ],
  });
  return [
    note(
      `${counted(result.frame_count, "frame")} in ${figure(result.duration_ms, "ms")}, ` +
        `of which ${figure(result.gl_time_ms, "ms")} were spent in GL.`,
    ),
    table.show(result.functions, "It made no GL call."),
    ...notes(messages),
  ];
}

/** @param {Context} context */
export function profilePanel({ pid, life }) {
  const task = new Task();
  const start = () => task.run("Timing each GL call…", "profile", { pid }, profileOf);
  return panel(
    "profile its GL calls",
    task.button("Profile for 3 s", start, life),
    "Counts and times each GL function. The times are the CPU's, inside the calls.",
    task,
  );
}

/** @param {Json} reply */
function diagnosisOf({ result, messages }) {
  const table = new Table({
    label: "Experiments",
    key: (row) => row.overrides.join(),
    columns: [
      { title: "Under", value: (row) => row.overrides.join(", ") || "no override" },
      {
        title: "Frame time",
        unit: "ms",
        value: (row) => row.frame_time_ms,
        text: (row) => estimate(row.frame_time_ms, row.uncertainty_ms, "ms"),
      },
      {
        title: "Saved",
        unit: "percent",
        value: (row) => row.saved_percent,
        text: (row) =>
          row.overrides.length
            ? estimate(row.saved_percent, row.saved_uncertainty_percent, "percent")
            : "",
      },
      column("Frames", "frame_count", "count"),
      {
        title: "Obstacle",
        isWide: true,
        value: (row) => row.obstacle ?? (isKnown(row.frame_time_ms) ? "" : "it had no frames"),
      },
    ],
  });
  return [
    h(
      "div",
      { class: "advice verdict" },
      h("b", {}, VERDICTS[result.bound] ?? result.bound),
      h("p", {}, sentence(result.reason)),
    ),
    table.show(result.experiments),
    note("± is a 95% confidence interval."),
    ...adviceList(result.advice),
    ...notes(messages),
  ];
}

/** @param {Context} context */
export function diagnosis({ pid, life }) {
  const task = new Task();
  const start = () => task.run("Trying each override by turns…", "diagnose", { pid }, diagnosisOf);
  return {
    task,
    start,
    element: panel(
      "find out what limits it",
      task.button("Run a diagnosis", start, life),
      "Finds what limits it: fragments, vertices, the CPU or a cap. Its picture flickers for 8 s.",
      task,
    ),
  };
}

/** @param {Json} reply */
function adviceOf({ result }) {
  const frames = counted(result.frames?.count ?? 0, "frame");
  const basis = `${frames} in ${duration(result.duration_s ?? 0)}`;
  return result.advice?.length
    ? [...adviceList(result.advice), note(`From ${basis}.`)]
    : [note(`Nothing stands out in ${basis}.`)];
}

/** @param {Context} context */
export function advicePanel({ pid, life, source: { file } }) {
  const task = new Task();
  const start = () =>
    task.run("Reading its frames…", file ? "report" : "advice", { pid, file }, adviceOf);
  if (session.hasActions) start();
  return file
    ? task.element
    : panel(
        "get advice",
        task.button("Look again", start, life),
        "From its last minute. A diagnosis measures more, and can find more.",
        task,
      );
}
