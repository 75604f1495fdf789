// Which charts the system analyzer has. The browser remembers them.
import { genericPath } from "../../data/metrics.js";
import { clamp } from "../../lib/clamp.js";
import { Changes } from "../../lib/events.js";
import { recall, remember } from "../../lib/storage.js";

/**
 * @typedef {object} Choice a metric, of whom
 * @property {string} metric its path in the catalogue
 * @property {string} [gpu] an id; or else of every GPU
 * @property {number} [pid] or else of the main process
 * @property {string} [name] finds that process again once it has another pid
 * @typedef {import("../../data/source.js").Source} Source
 */

const VERSION = 1;
const CHARTS_MAX = 16,
  CHOICES_MAX = 8;

/** @param {Source} source @returns {Choice[][]} */
function usualCharts(source) {
  const known = new Set([...source.samples.columns.keys()].map(genericPath));
  const ofGpus = [["gpus[].busy_percent"], ["gpus[].power_w", "gpus[].temperature_c"]];
  return [
    ...(source.mainProcess?.frames ? [["processes[].frames.frame_time_ms"]] : []),
    ...ofGpus.filter((metrics) => metrics.some((metric) => known.has(metric))),
    ["host.cpu.busy_percent", ...(source.mainProcess ? ["processes[].cpu_percent"] : [])],
  ].map((metrics) => metrics.map((metric) => ({ metric })));
}

/** @param {any} stored @returns {Choice[][] | null} */
function chartsIn(stored) {
  if (stored?.version !== VERSION || !Array.isArray(stored.charts)) return null;
  /** @type {any[][]} */
  const charts = stored.charts.filter(Array.isArray).slice(0, CHARTS_MAX);
  return charts
    .map((choices) =>
      choices.filter((choice) => typeof choice?.metric === "string").slice(0, CHOICES_MAX),
    )
    .filter((choices) => choices.length > 0);
}

export class Layout {
  changes = new Changes();
  /** What the last change could not do. */
  problem = "";
  #isReadOnly = false;

  /** @param {Source} source */
  constructor(source) {
    const stored = recall("layout");
    this.source = source;
    this.charts = chartsIn(stored) ?? usualCharts(source);
    /** The chart that the keys act on. */
    this.active = 0;
    this.#isReadOnly = stored?.version > VERSION;
  }

  /** @param {number} active @param {string} [problem] */
  #changed(active, problem = "") {
    this.active = clamp(active, 0, this.charts.length - 1);
    const isKept =
      !this.#isReadOnly && remember("layout", { version: VERSION, charts: this.charts });
    this.problem =
      problem ||
      (isKept
        ? ""
        : this.#isReadOnly
          ? "This layout is not remembered: the one that is stored is of a newer gpad."
          : "This layout is not remembered: the browser stores nothing for this page.");
    this.changes.tell();
  }

  /** @param {Choice} choice */
  add(choice) {
    if (this.charts.length >= CHARTS_MAX)
      return this.#changed(
        this.active,
        `There can be ${CHARTS_MAX} charts. Remove one, or combine.`,
      );
    this.#changed(this.charts.push([choice]) - 1);
  }

  /** @param {number} place @param {Choice} choice */
  replace(place, choice) {
    this.charts[place] = [choice];
    this.#changed(place);
  }

  /** @param {number} place @param {Choice} choice */
  combine(place, choice) {
    const choices = this.charts[place] ?? [];
    const others = choices.filter((other) => JSON.stringify(other) !== JSON.stringify(choice));
    if (others.length >= CHOICES_MAX)
      return this.#changed(place, `A chart can combine ${CHOICES_MAX} metrics.`);
    this.charts[place] = [...others, choice];
    this.#changed(place);
  }

  /** @param {number} place @param {Choice} [choice] or else the whole chart */
  remove(place, choice) {
    this.charts[place] = this.charts[place].filter((other) => choice && other !== choice);
    if (this.charts[place].length === 0) this.charts.splice(place, 1);
    this.#changed(place);
  }

  /** @param {number} place @param {number} by */
  move(place, by) {
    if (!this.charts[place + by]) return;
    this.charts.splice(place + by, 0, ...this.charts.splice(place, 1));
    this.#changed(place + by);
  }

  reset() {
    this.charts = usualCharts(this.source);
    this.#changed(0);
  }
}

/**
 * The paths of its values: at least one, if only to say why it has none.
 * @param {Source} source
 * @param {Choice} choice
 */
export function pathsOf(source, { metric, gpu, pid, name }) {
  const named = source.processes.filter((process) => process.name === name);
  const own =
    pid === undefined
      ? source.mainProcess?.pid
      : ((named.find((process) => process.pid === pid) ?? named.at(0))?.pid ?? pid);
  const path = metric
    .replace("processes[]", () => `processes[${own ?? ""}]`)
    .replace("gpus[]", () => `gpus[${gpu ?? ""}]`);
  if (!path.includes("[]")) return [path];
  const [before, after] = path.split("[]");
  const found =
    before === "gpus"
      ? source.gpus.map(({ id }) => `gpus[${id}]${after}`)
      : [...source.samples.columns.keys(), ...source.leftOut].filter(
          (other) => other.startsWith(`${before}[`) && genericPath(other) === metric,
        );
  return found.length ? found : [path];
}
