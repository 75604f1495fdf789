// The processes that use the GPUs, and those that did.
import { valueUnder } from "../../data/metrics.js";
import { reasonFor } from "../../data/reasons.js";
import { h, searchBox } from "../../lib/dom.js";
import { counted } from "../../lib/format.js";
import { linkTo } from "../../lib/route.js";
import { column, Table } from "../../widgets/table.js";

/**
 * @typedef {import("../../data/source.js").Source} Source
 * @typedef {import("../../widgets/table.js").Column} Column
 * @typedef {import("../../data/http.js").Json} Json
 */

/** @type {Column[]} */
const WHO = [
  { title: "PID", value: (row) => row.pid, unit: null, text: (row) => String(row.pid || "") },
  { title: "Name", value: (row) => row.name ?? row.kind },
  column("User", "user"),
];
/** @type {Column} */
const COMMAND = { ...column("Command", "command"), isWide: true };

/** A live one's latest, or a recording's mean. @param {Source} source @returns {Column[]} */
function figures(source) {
  return [
    ["GPU", "gpu_percent", "percent"],
    ["GPU memory", "gpu_memory_bytes", "bytes"],
    ["CPU", "cpu_percent", "percent"],
    ["Memory", "rss_bytes", "bytes"],
    ["Frame rate", "frames.fps", "fps"],
    ["Frame time", "frames.frame_time_ms", "ms"],
    ...(source.kind === "live" ? [["Hitches", "frames.hitch_count", "count"]] : []),
  ].map(([title, key, unit]) => ({
    title,
    unit,
    value: (row) =>
      source.kind === "live"
        ? valueUnder(row, key)
        : source.samples.summary(`processes[${row.pid}].${key}`, source.first, source.last).mean,
    reason: (row) => reasonFor(source, `processes[${row.pid}].${key}`),
  }));
}

/** @param {Json[]} rows @param {string} words */
function matching(rows, words) {
  const wanted = words.trim().toLowerCase();
  return rows.filter(
    (row) =>
      !wanted ||
      [row.pid, row.name, row.user, row.command, row.unit, row.container_id]
        .join("\n")
        .toLowerCase()
        .includes(wanted),
  );
}

/** @param {Source & {snapshot?: Json | null}} source @param {AbortSignal} life */
export function processList(source, life) {
  const table = new Table({
    label: "Processes",
    columns: [...WHO, ...figures(source), COMMAND],
    key: (row) => row.pid,
    sortBy: source.gpus.length ? 3 : 5,
    onPick: ({ pid }) => (location.hash = linkTo("process", { file: source.file, pid })),
  });
  const hidden = h("span", { class: "quiet" }),
    search = searchBox("Filter processes", update);
  function update() {
    const count = source.snapshot?.hidden_process_count;
    hidden.textContent = count
      ? `${counted(count, "process", "processes")} of other users not shown`
      : source.kind === "live"
        ? ""
        : "means over the recording";
    table.show(
      matching(source.processes, search.value),
      search.value
        ? "None matches."
        : "No process uses a GPU. To see a program's frames, start it with “gpactl run PROGRAM”.",
    );
  }
  source.changes.follow(life, update);
  return h(
    "section",
    { class: "card" },
    h("header", {}, h("h2", {}, "Processes"), hidden, search),
    table.element,
  );
}

/** @param {import("../../data/history.js").History} history */
export function usageList(history) {
  const reason = () => "No driver reported this for it.";
  const table = new Table({
    label: "Past use",
    key: (row) => row,
    sortBy: 3,
    columns: [
      ...WHO,
      { ...column("GPU time", "gpu_time_ms", "ms"), reason },
      { ...column("Energy", "energy_j", "j"), reason },
      { ...column("Peak GPU memory", "gpu_memory_peak_bytes", "bytes"), reason },
      column("Seen for", "seen_ms", "ms"),
      COMMAND,
    ],
  });
  const update = () =>
    table.show(
      matching(history.usage, search.value),
      search.value ? "None matches." : "No process used a GPU in this range.",
    );
  const search = searchBox("Filter processes", update);
  return h(
    "section",
    { class: "card" },
    h("header", {}, h("h2", {}, "Who used the GPUs"), search),
    update(),
  );
}
