// The tab with the process's totals: its ioctls on the GPU's device nodes, and its jobs by ring.
import { div } from "../../lib/dom.js";
import { column, Table } from "../../widgets/table.js";
import { jobTotals } from "./rings/totals.js";
import { driverReason } from "./stall-chart.js";

const estimateHint = () => "An estimate from a histogram, to within a factor of two";

/** @param {ProcessContext} context */
export function ioctlPanel(context) {
  const { log, signal } = context;
  const table = new Table({
    label: "Ioctls",
    key: (row) => row.name,
    sortBy: 2,
    columns: [
      { ...column("Ioctl", "name"), isWide: true },
      column("Calls", "count", "count"),
      column("Time", "total_ms", "ms"),
      { ...column("Median", "p50_ms", "ms"), hint: estimateHint },
      { ...column("99th percentile", "p99_ms", "ms"), hint: estimateHint },
      column("Longest", "max_ms", "ms"),
    ],
  });
  log.changes.follow(signal, () =>
    table.show(
      log.lastSeen?.ioctls ?? [],
      driverReason(context) || "It has made no ioctl on a GPU's device node.",
    ),
  );
  return div("totals", table.element, jobTotals(context));
}
