// The tab with the GL counters of the frames in view.
import { counterMetric, titleOf } from "../../data/metrics.js";
import { counterReason } from "../../data/reasons.js";
import { div, fill, h } from "../../lib/dom.js";
import { oncePerFrame, signalSequence } from "../../lib/events.js";
import { figure } from "../../lib/format.js";
import { parameter, setParameter } from "../../lib/route.js";
import { column, Table } from "../../widgets/table.js";
import { columnChart } from "./frame-chart.js";

const DEFAULT_COUNTER = "draw_calls";

/** @param {ProcessContext} context @param {() => boolean} isShown */
export function counterPanel(context, isShown) {
  const { log, axis, signal } = context,
    nextSignal = signalSequence(signal),
    chart = h("div");
  /** @type {(title: string, key: string) => Column} */
  const figures = (title, key) => ({
    title,
    unit: null,
    value: (row) => row[key],
    text: (row) => row.format(row[key]),
    reason: (row) =>
      row.isCounted
        ? "No frame in this range has it."
        : counterReason(context.source, log.lastSeen ?? {}, row.name),
  });
  const table = new Table({
    label: "GL counters",
    key: (row) => row.name,
    columns: [
      column("Per frame", "title"),
      figures("Average", "mean"),
      figures("Least", "min"),
      figures("Most", "max"),
      { ...column("Meaning", "help"), isWide: true },
    ],
    onPick: ({ name }) => {
      setParameter("counter", name === DEFAULT_COUNTER ? null : name);
      showChart(name);
      update();
    },
  });

  /** @param {string} name */
  function showChart(name) {
    const metric = counterMetric(name),
      own = { ...context, signal: nextSignal() };
    table.picked = name;
    fill(chart, columnChart(own, name, titleOf(metric), metric.unit).element);
  }

  const update = oncePerFrame(
    () =>
      isShown() &&
      table.show(
        log.counters.map((name) => {
          const metric = counterMetric(name);
          return {
            name,
            title: titleOf(metric),
            help: metric.help,
            isCounted: log.frames.columns.has(name),
            ...log.frames.summary(name, ...axis.range),
            format: (/** @type {number} */ value) => figure(value, metric.unit),
          };
        }),
        "There are no counters here.",
      ),
  );
  for (const changes of [log.changes, axis.changes, context.tabChanges])
    changes.follow(signal, update);
  showChart(parameter("counter") ?? DEFAULT_COUNTER);
  return div("stack counters", chart, div("scrolling", table.element));
}
