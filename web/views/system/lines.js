// The lines that a chosen metric stands for. Each stays with one GPU, core or process.
import { Live } from "../../data/live/live.js";
import { genericPath } from "../../data/metrics.js";
import { identityOf, keyOf } from "../../data/source.js";

/**
 * @typedef {import("./layout.js").Choice} Choice
 * @typedef {object} Line
 * @property {string} path of its values
 * @property {string} id the same, but with a process's identity, so that it can be stored
 */

/**
 * The process that was chosen, or else the first with its name. After each that has ended comes
 * the next that was started under that name.
 * @param {Source} source @param {Choice} choice
 */
function succession(source, { pid, name, start_boottime_ms: start }) {
  const known = source.knownProcesses;
  const named = known
    .filter((process) => process.name === name)
    .sort((a, b) => a.start_boottime_ms - b.start_boottime_ms);
  // A process can change its name. A recording has no start times, nor has every stored layout.
  let next =
    known.find((one) => start && one.pid === pid && one.start_boottime_ms === start) ??
    named.find((one) => one.pid === pid) ??
    named.at(0);
  /** @type {Json[]} */
  const all = [];
  while (next) {
    const { start_boottime_ms: began, endedAt } = next;
    all.push(next);
    next = named.find(
      (one) => one.start_boottime_ms >= began && (one.endedAt ?? Infinity) > endedAt,
    );
  }
  return all;
}

/** Newest first. @param {Source} source @param {Choice} choice @param {[number, number]} range */
function processesOf(source, choice, [from, to]) {
  if (choice.pid !== undefined)
    return succession(source, choice)
      .reverse()
      .filter(({ endedAt }, index) => index === 0 || endedAt >= from);
  if (source instanceof Live) return source.mainProcessesIn(from, to).reverse();
  return source.mainProcess ? [source.mainProcess] : [];
}

/**
 * Fills in each GPU, core or other member that the path leaves open.
 * @param {Source} source @param {string} path
 */
function membersIn(source, path) {
  if (!path.includes("[]")) return [path];
  const [before, after, ...inner] = path.split("[]"),
    generic = genericPath(path);
  const found =
    before === "gpus" && inner.length === 0
      ? source.gpus.map(({ id }) => `gpus[${id}]${after}`)
      : [...source.samples.columns.keys(), ...source.leftOut].filter(
          (other) => other.startsWith(`${before}[`) && genericPath(other) === generic,
        );
  return found.length ? [...new Set(found)] : [path];
}

/** @param {Source} source @param {Choice} choice @param {[number, number]} range */
function allLines(source, choice, range) {
  const metric = choice.metric.replace("gpus[]", () => `gpus[${choice.gpu ?? ""}]`);
  if (!metric.startsWith("processes[]"))
    return membersIn(source, metric).map((path) => ({ path, id: path }));
  /** @param {string} path @param {string} key */
  const of = (path, key) => `processes[${key}]${path.slice(path.indexOf("]") + 1)}`;
  const lines = processesOf(source, choice, range).flatMap((process, index) =>
    membersIn(source, of(metric, keyOf(process)))
      .filter((path) => index === 0 || source.samples.columns.has(path))
      .map((path) => ({ path, id: of(path, identityOf(process)) })),
  );
  if (lines.length > 0) return lines;
  // In place of a process that the source does not know, the legend shows this text.
  const absent = choice.pid === undefined ? "" : `${choice.name} (not running)`;
  const path = of(metric, absent.replace(/[[\]]/g, ""));
  return [{ path, id: path }];
}

/**
 * Gives at least one line, so that the legend can say why there are no values.
 * @param {Source} source @param {Choice} choice @param {[number, number]} range in view
 * @returns {Line[]}
 */
export function linesOf(source, choice, range) {
  const all = allLines(source, choice, range);
  const kept = all.filter(({ id }) => !choice.without?.includes(id));
  return kept.length ? kept : all;
}
