// A captured frame, with the one selection that all of its panels share.
import { call } from "../../data/http.js";
import { Changes, oneAtATime } from "../../lib/events.js";

/** @typedef {import("../../data/http.js").Json} Json */

const RANGES_MAX = 64;

/** @param {number} from @param {number} to in either order, and both included */
export function numbersBetween(from, to) {
  return Array.from({ length: Math.abs(to - from) + 1 }, (_, i) => Math.min(from, to) + i);
}

export class Capture {
  /** Of the selection. */
  changes = new Changes();
  detailChanges = new Changes();
  /** @type {Set<number>} the numbers of items */
  selection = new Set();
  /** The item whose details are shown. */
  current = 0;
  /** @type {Json | null} the current item's, or the last one's until they have come */
  details = null;
  /** @type {Map<string, string>} edited shaders, by program and stage */
  edits = new Map();
  /** @type {HTMLElement[]} the results of experiments, the latest first */
  results = [];
  #anchor = 0;

  /** @param {number} file @param {Json} report */
  constructor(file, report) {
    this.file = file;
    this.report = report;
    /** @type {Json[]} */
    this.items = report.items;
    /** A clear has nothing to look into. @param {Json} item */
    const interest = (item) => (item.kind === "clear" ? -1 : (item.time_ms ?? 0));
    const costliest = this.items.reduce(
      (a, b) => (interest(b) > interest(a) ? b : a),
      this.items[0],
    );
    if (costliest) this.select([costliest.number]);
  }

  /** @param {number} number */
  item(number) {
    return this.items[number - 1];
  }

  get sorted() {
    return [...this.selection].sort((a, b) => a - b);
  }

  /** @param {number[]} numbers @param {number} [current] */
  select(numbers, current = numbers[numbers.length - 1]) {
    this.#anchor = numbers[0];
    this.#set(new Set(numbers), current);
  }

  /**
   * As a click does: Ctrl adds or takes away, and Shift reaches from the last one.
   * @param {number[]} numbers @param {{ctrlKey: boolean, metaKey: boolean, shiftKey: boolean}} keys
   */
  pick(numbers, { ctrlKey, metaKey, shiftKey }) {
    const last = numbers[numbers.length - 1];
    if (shiftKey)
      return this.#set(new Set([...numbersBetween(this.#anchor, last), ...numbers]), last);
    if (!ctrlKey && !metaKey) return this.select(numbers);
    const next = new Set(this.selection),
      isTaken = numbers.every((number) => next.has(number));
    for (const number of numbers) next[isTaken ? "delete" : "add"](number);
    this.#anchor = last;
    if (next.size > 0) this.#set(next, isTaken ? [...next][next.size - 1] : last);
  }

  /** @param {Set<number>} selection @param {number} current */
  #set(selection, current) {
    this.selection = selection;
    this.current = current;
    this.changes.tell();
    this.#fetchDetails();
  }

  #fetchDetails = oneAtATime(async () => {
    const item = this.current;
    if (this.details?.number === item) return;
    this.details = await call("item", { file: this.file, item }).catch((error) => ({
      ...this.item(item),
      target: null,
      missing: error.message,
    }));
    this.detailChanges.tell();
  });

  /** Such as "7,10-20". */
  get ranges() {
    /** @type {number[][]} */
    const ranges = [];
    for (const number of this.sorted) {
      const last = ranges.at(-1);
      if (last?.[1] === number - 1) last[1] = number;
      else ranges.push([number, number]);
    }
    return ranges.map(([from, to]) => (from === to ? `${from}` : `${from}-${to}`));
  }

  /**
   * For 'gpactl experiment --select'. A program's or a region's draws can be too scattered for
   * ranges.
   */
  get selector() {
    const {
      ranges,
      selection,
      report: { groups },
    } = this;
    /** @param {Json} group */
    const isSelection = ({ items }) =>
      items.length === selection.size && items.every((/** @type {number} */ n) => selection.has(n));
    if (ranges.length <= RANGES_MAX) return ranges.join(",");
    const item = this.item(this.current);
    if (item.program && groups.program.some(isSelection)) return `program=${item.program}`;
    /** @param {string} name */
    const inRegion = (name) =>
      this.items.filter(({ regions }) => regions?.includes(name)).map(({ number }) => number);
    const region = item.regions?.find((/** @type {string} */ name) =>
      isSelection({ items: inRegion(name) }),
    );
    return region === undefined
      ? ranges.join(",")
      : `region=${region.replace(/[\\*?[\]()]/g, "\\$&")}`;
  }
}

/** @param {number} file */
export async function loadCapture(file) {
  return new Capture(file, await call("frame", { file }));
}
