// What the process has asked of the driver.
import { stateReason } from "../../data/reasons.js";
import { column, Table } from "../../widgets/table.js";

/** @param {import("./view.js").Context} context */
export function ioctlPanel({ log, life, source }) {
  const table = new Table({
    label: "Ioctls",
    key: (row) => row.name,
    sortBy: 2,
    columns: [
      { ...column("Ioctl", "name"), isWide: true },
      column("Calls", "count", "count"),
      column("Time", "total_ms", "ms"),
      column("Median", "p50_ms", "ms"),
      column("99th percentile", "p99_ms", "ms"),
      column("Longest", "max_ms", "ms"),
    ],
  });
  log.changes.follow(life, () =>
    table.show(
      log.lastSeen?.ioctls ?? [],
      stateReason(source, "bpf") || "It has made no DRM ioctl.",
    ),
  );
  return table.element;
}
