// Formats numbers, units and times for display.

/** @typedef {string | null} Unit as the catalogue names it */

export const UNKNOWN = "–";

/** @type {Record<string, string>} */
const SYMBOLS = {
  percent: "%",
  mhz: "MHz",
  w: "W",
  j: "J",
  v: "V",
  a: "A",
  c: "°C",
  rpm: "rpm",
  bytes: "B",
  bytes_per_s: "B/s",
  gt_per_s: "GT/s",
  lanes: "lanes",
  per_s: "/s",
  ms: "ms",
  us: "µs",
  fps: "fps",
  wh: "Wh",
};
const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const MONTH_AND_DAY = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric" });

/** @param {unknown} value @returns {value is number} */
export function isKnown(value) {
  return typeof value === "number" && Number.isFinite(value);
}

/** @param {Unit} unit */
export function symbolOf(unit) {
  return SYMBOLS[unit ?? ""] ?? "";
}

/** An integer, with all its digits. @param {unknown} value */
export function whole(value) {
  return isKnown(value) ? GROUPED.format(value) : UNKNOWN;
}

/** @param {number} value */
function digits(value) {
  return Math.abs(value) >= 99.95 ? GROUPED.format(value) : String(Number(value.toPrecision(3)));
}

/** @param {number} value @param {number} base @param {string[]} prefixes @param {string} symbol */
function scaled(value, base, prefixes, symbol) {
  let step = 0;
  for (; Math.abs(value) >= base && step + 1 < prefixes.length; step++) value /= base;
  return `${digits(value)} ${prefixes[step]}${symbol}`.trim();
}

/** @param {unknown} value @param {Unit} [unit] */
export function figure(value, unit = null) {
  if (!isKnown(value)) return UNKNOWN;
  const symbol = symbolOf(unit);
  if (unit?.startsWith("bytes")) return scaled(value, 1024, ["", "Ki", "Mi", "Gi", "Ti"], symbol);
  if (unit === "j" || (Math.abs(value) >= 1e6 && unit !== "ms"))
    return scaled(value, 1000, ["", "k", "M", "G", "T"], symbol);
  if (unit === "percent") return `${digits(Math.round(value * 10) / 10)} %`;
  if (unit === "ms" && Math.abs(value) >= 0.001 && Math.abs(value) < 1)
    return `${Number(value.toFixed(3))} ms`;
  return `${digits(value)} ${symbol}`.trim();
}

/** @param {unknown} value @param {unknown} uncertainty @param {Unit} unit */
export function estimate(value, uncertainty, unit) {
  if (!isKnown(value) || !isKnown(uncertainty)) return figure(value, unit);
  const decimals = unit === "percent" ? 0 : Math.abs(value) < 1 ? 3 : 2;
  return `${value.toFixed(decimals)} ± ${uncertainty.toFixed(decimals)} ${symbolOf(unit)}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 1) return `${digits(seconds * 1000)} ms`;
  if (seconds < 60) return `${digits(seconds)} s`;
  if (seconds < 3600) return `${digits(seconds / 60)} min`;
  return seconds < 172800 ? `${digits(seconds / 3600)} h` : `${digits(seconds / 86400)} days`;
}

/**
 * Rounds a tie to the even digit, as printf() does. toFixed() alone would round it up.
 * @param {number} value @param {number} decimals
 */
function fixed(value, decimals) {
  const isTie = (value * 2 ** (decimals + 1)) % 2 === 1;
  const below = Math.floor(value * 10 ** decimals);
  return (isTie && below % 2 === 0 ? below / 10 ** decimals : value).toFixed(decimals);
}

/** A time that the history has added up, as gpastat prints it. @param {unknown} ms */
export function totalTime(ms) {
  if (!isKnown(ms)) return UNKNOWN;
  const seconds = Math.round(ms / 1000),
    minutes = Math.round(ms / 60000);
  if (ms < 59950) return `${fixed(ms / 1000, 1)}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m${two(seconds % 60)}s`;
  return `${Math.floor(minutes / 60)}h${two(minutes % 60)}m`;
}

/** An energy that the history has added up, in gpastat's units. @param {unknown} joules */
export function totalEnergy(joules) {
  if (!isKnown(joules)) return UNKNOWN;
  const wh = joules / 3600;
  return wh < 999.95 ? `${fixed(wh, wh < 1 ? 3 : 1)} Wh` : `${fixed(wh / 1000, 2)} kWh`;
}

/** @param {number} count @param {string} one @param {string} [many] */
export function counted(count, one, many = `${one}s`) {
  return `${GROUPED.format(count)} ${count === 1 ? one : many}`;
}

/** @param {number} step in seconds */
function decimalsFor(step) {
  return step >= 1 ? 0 : Math.min(3, Math.ceil(-Math.log10(step) - 1e-9));
}

/** @param {number} value */
const two = (value) => String(value).padStart(2, "0");

/** @param {number} unixSeconds */
const dateOf = (unixSeconds) => new Date(Math.round(unixSeconds * 1000));

/** In local time, as finely as the step needs. @param {number} unixSeconds @param {number} step */
export function clockTime(unixSeconds, step) {
  const date = dateOf(unixSeconds);
  const minute = `${two(date.getHours())}:${two(date.getMinutes())}`;
  if (step >= 60) return minute;
  const fraction = (date.getMilliseconds() / 1000).toFixed(3).slice(1, 2 + decimalsFor(step));
  return `${minute}:${two(date.getSeconds())}${step < 1 ? fraction : ""}`;
}

/** As in "Dec 25". @param {number} unixSeconds */
export function monthAndDay(unixSeconds) {
  return MONTH_AND_DAY.format(dateOf(unixSeconds));
}

/** As in "2026-12-25 22:00:00". @param {number} unixSeconds @param {number} [step] */
export function dateAndTime(unixSeconds, step = 1) {
  const date = dateOf(unixSeconds);
  const day = `${date.getFullYear()}-${two(date.getMonth() + 1)}-${two(date.getDate())}`;
  return `${day} ${clockTime(unixSeconds, step)}`;
}

/** With its date, unless that is today. @param {number} unixSeconds @param {number} step */
export function timeOfDay(unixSeconds, step) {
  const isToday = dateOf(unixSeconds).toDateString() === new Date().toDateString();
  return (isToday ? clockTime : dateAndTime)(unixSeconds, step);
}

/** @param {number} seconds @param {number} step */
export function elapsed(seconds, step) {
  const decimals = decimalsFor(step);
  const whole = Number(Math.max(seconds, 0).toFixed(decimals));
  const rest = (whole % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return `${Math.floor(whole / 60)}:${rest}`;
}

/** Any JSON value as text, such as a piece of GL state. @param {unknown} value @returns {string} */
export function plain(value) {
  if (Array.isArray(value))
    return value.map((part) => (Array.isArray(part) ? `(${plain(part)})` : plain(part))).join(", ");
  if (value === null || value === undefined) return UNKNOWN;
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

/** Makes a message a sentence, without capitalising a leading name. @param {string} text */
export function sentence(text) {
  const isWord = /^(?!gpa)[a-z]+ (?!\(pid)/.test(text);
  const start = isWord ? text.charAt(0).toUpperCase() + text.slice(1) : text;
  return /\.$|\n/.test(start) ? start : `${start}.`;
}

/** A file can have anything in place of a list. @param {unknown} value @returns {any[]} */
export const listOf = (value) => (Array.isArray(value) ? value.filter(Boolean) : []);

/** Joins the parts that are not empty. @param {string} separator @param {...unknown} parts */
export const joined = (separator, ...parts) => parts.filter(Boolean).join(separator);
