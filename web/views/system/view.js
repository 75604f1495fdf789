// The system analyzer: any metrics, side by side on one time axis.
import { Axis, timeRuler } from "../../charts/axis.js";
import { LINES_MAX, MetricChart } from "../../charts/metric-chart.js";
import { timeToolbar } from "../../charts/toolbar.js";
import { button, fill, h, setText } from "../../lib/dom.js";
import { successiveLives } from "../../lib/events.js";
import { Layout, pathsOf } from "./layout.js";
import { DRAG_TYPE, metricList } from "./metric-list.js";

/** @typedef {import("./layout.js").Choice} Choice */

const KEYS = [
  ["/", "search"],
  ["Enter", "add"],
  ["Shift Enter", "replace"],
  ["Ctrl Enter", "combine"],
  ["← →", "cursor"],
  ["↑ ↓", "highlight"],
  ["+ − 0", "zoom"],
  ["Shift ← →", "pan"],
  ["Space", "pause"],
  ["Alt ↑ ↓", "move chart"],
  ["Delete", "remove"],
];

/**
 * @param {HTMLElement} element
 * @param {(isCombining: boolean) => string} describe
 * @param {(choice: Choice, isCombining: boolean) => void} take
 */
function acceptDrops(element, describe, take) {
  element.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes(DRAG_TYPE)) return;
    event.preventDefault();
    element.dataset.drop = describe(event.ctrlKey || event.metaKey);
  });
  element.addEventListener("dragleave", () => delete element.dataset.drop);
  element.addEventListener("drop", (event) => {
    const text = event.dataTransfer?.getData(DRAG_TYPE);
    if (!text) return;
    event.preventDefault();
    delete element.dataset.drop;
    take(JSON.parse(text), event.ctrlKey || event.metaKey);
  });
}

/** @param {Layout} layout @param {number} place @param {Axis} axis @param {AbortSignal} life */
function chartCard(layout, place, axis, life) {
  const { source } = layout,
    choices = layout.charts[place],
    more = h("span", { class: "quiet" });
  const removeHighlighted = () =>
    layout.remove(
      place,
      choices.find((choice) => pathsOf(source, choice).includes(chart.paths[chart.highlighted])),
    );
  const chart = new MetricChart({
    source,
    axis,
    life,
    label: `Chart ${place + 1}`,
    onKey: (event) => {
      const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      if (by && event.altKey) layout.move(place, by);
      else if (event.key === "Delete" || event.key === "Backspace") removeHighlighted();
      else return false;
      return true;
    },
  });
  source.changes.follow(life, () => {
    // They take turns at the room, so that a metric of many cores leaves some to the others.
    const lists = choices.map((choice) => pathsOf(source, choice)),
      paths = [...new Set(lists.flat())];
    const turns = lists
      .flatMap((list) => list.map((path, turn) => ({ path, turn })))
      .sort((a, b) => a.turn - b.turn);
    const kept = [...new Set(turns.map(({ path }) => path))].slice(0, LINES_MAX);
    chart.show(paths.filter((path) => kept.includes(path)));
    for (const path of chart.paths) source.charted.add(path);
    setText(more, paths.length > LINES_MAX ? `${LINES_MAX} of ${paths.length} lines` : "");
  });
  const element = h(
    "section",
    { class: "card chart" },
    h(
      "header",
      {},
      chart.legend,
      more,
      chart.summary,
      button("×", removeHighlighted, {
        class: "plain",
        tabindex: -1,
        "aria-label": "Remove",
        title: "Remove the highlighted metric",
      }),
    ),
    chart.plot.element,
  );
  acceptDrops(
    element,
    (isCombining) => (isCombining ? "Combine" : "Replace. With Ctrl, combine"),
    (choice, isCombining) =>
      isCombining ? layout.combine(place, choice) : layout.replace(place, choice),
  );
  return { element, chart };
}

/**
 * @param {Layout} layout
 * @param {Axis} axis
 * @param {HTMLElement} search
 * @param {AbortSignal} life
 */
function chartArea(layout, axis, search, life) {
  const area = h("div", { class: "stack" }),
    nextLife = successiveLives(life);
  const markActive = () =>
    [...area.children].forEach(
      (card, place) => (card.ariaCurrent = place === layout.active ? "true" : null),
    );
  layout.changes.follow(life, () => {
    const own = nextLife(),
      hadFocus = area.contains(document.activeElement);
    layout.source.charted.clear();
    const cards = layout.charts.map((_, place) => chartCard(layout, place, axis, own));
    cards.forEach(({ element }, place) =>
      element.addEventListener("focusin", () => {
        layout.active = place;
        markActive();
      }),
    );
    fill(
      area,
      cards.map(({ element }) => element),
    );
    markActive();
    cards[layout.active]?.element.scrollIntoView({ block: "nearest" });
    if (hadFocus) (cards[layout.active]?.chart.plot.element ?? search).focus();
  });
  return area;
}

/** @param {import("../../data/source.js").Source} source @param {AbortSignal} life */
export function systemAnalyzer(source, life) {
  const layout = new Layout(source),
    axis = new Axis(timeRuler(source));
  const list = metricList(layout, life),
    problem = h("p", { class: "failure", role: "alert" });
  const adder = h(
    "div",
    { class: "drop-zone" },
    h(
      "p",
      {},
      "Drag a metric here to add a chart, or onto a chart to replace it. Hold Ctrl to combine.",
    ),
    h(
      "p",
      { class: "keys" },
      KEYS.map(([keys, action]) => h("span", {}, h("kbd", {}, keys), action)),
    ),
  );
  acceptDrops(
    adder,
    () => "Add a chart",
    (choice) => layout.add(choice),
  );
  layout.changes.listen(life, () => setText(problem, layout.problem));
  document.addEventListener(
    "keydown",
    (event) => {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      list.search.select();
    },
    { signal: life },
  );
  return h(
    "div",
    { class: "system" },
    list.element,
    h(
      "div",
      { class: "stack" },
      h(
        "div",
        { class: "toolbar" },
        timeToolbar(axis, life),
        button("Reset layout", () => layout.reset(), { class: "end" }),
      ),
      problem,
      h("div", { class: "stack scrolling" }, chartArea(layout, axis, list.search, life), adder),
    ),
  );
}
