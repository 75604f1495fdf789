// The headline figures of a process: a row of tiles, or one for each series of a log.
import { FRAME_TIME } from "../../data/frame-log.js";
import { metricOf, valueUnder } from "../../data/metrics.js";
import { reasonFor } from "../../data/reasons.js";
import { processState } from "../../data/source.js";
import { counted, figure, isKnown, whole } from "../../lib/format.js";

/** @typedef {{title: string, text: string, hint?: string}} Tile */

/** The daemon takes its 1 % low over the same time. */
const LOW_SPAN_S = 10;
const SAMPLED_REASON = "The log has only a sample of the frames, so this is unknown.";
/** @type {Record<string, string>} */
const SERIES_HELP = {
  rendered: "The frames that the program drew.",
  presented: "The frames that were handed over for display, generated ones included.",
  displayed: "The frames that reached the screen, each with how long it was there.",
};

/** @type {Record<string, string>} by `gpu_time_source` */
const GPU_TIME_HELP = {
  jobs: "How long a frame's jobs ran on the GPU",
  queries: "How long a frame took on the GPU, by GL's timer queries",
};

/** @param {Json | undefined} report as `gpactl report --json` has it @param {string} [series] */
function reportTiles(report, series) {
  const frames = report?.frames ?? {},
    isSampled = report?.sampled === true;
  /** @type {(title: string, value: unknown, unit?: string, needsAll?: boolean) => Tile} */
  const tile = (title, value, unit, needsAll = false) => {
    if (isSampled && needsAll) return { title, text: figure(null), hint: SAMPLED_REASON };
    const basis = isSampled ? `An estimate from ${counted(frames.sample_count, "sample")}.` : "";
    const text = unit ? figure(value, unit) : whole(value);
    return { title, text, hint: isKnown(value) ? basis : "No frame has a time." };
  };
  return [
    ...(series ? [{ title: "Frames as", text: series, hint: SERIES_HELP[series] }] : []),
    tile("Frame rate", frames.fps, "fps"),
    tile("Frame time", frames.frame_time_ms, "ms"),
    tile("1 % low", frames.low_1_fps, "fps"),
    tile("Longest", frames.frame_time_max_ms, "ms", true),
    tile("Timed frames", frames.sample_count, undefined, true),
    tile("Hitches", frames.sample_count ? report?.hitches?.total_count : null, undefined, true),
  ];
}

/**
 * The figures of a report, for the frames that a live log has from that time on.
 * @param {FrameLog} log @param {number} from
 */
function reportOn(log, from) {
  const { frames } = log,
    { mean, max, count } = frames.summary(FRAME_TIME, from, Infinity);
  // Unknown times sort last.
  const times = frames.columns.get(FRAME_TIME)?.slice(frames.rowFrom(from), frames.length).sort();
  const low = times?.[count - Math.max(Math.floor(count / 100), 1)] ?? NaN;
  return {
    frames: {
      fps: 1000 / mean,
      frame_time_ms: mean,
      low_1_fps: 1000 / low,
      frame_time_max_ms: max,
      sample_count: count,
    },
    hitches: { total_count: log.hitchesIn(from, Infinity).length },
  };
}

/**
 * The daemon's rates are of the currently busiest window, and its hitches are of all windows.
 * @param {ProcessContext} context @param {Json} frames of the process, as in a snapshot
 */
function ofShownWindows({ source, log }, frames) {
  const allHitches = frames.hitch_count + frames.folded_hitch_count;
  if (log.window === null && log.leftOut.size === 0) return { ...frames, hitch_count: allHitches };
  const now = frames.windows.find((/** @type {Json} */ one) => one.window === log.latest.window);
  return {
    fps: now?.fps ?? 0,
    frame_time_ms: now?.frame_time_ms,
    low_1_fps: reportOn(log, source.last - LOW_SPAN_S).frames.low_1_fps,
    hitch_count: log.hitchesIn().length,
  };
}

/** @param {ProcessContext} context @param {Json | undefined} process @returns {Tile[]} */
function liveTiles(context, process) {
  const { source, pid } = context;
  const shown = { ...process, frames: process?.frames && ofShownWindows(context, process.frames) };
  const gpuTimeHelp = GPU_TIME_HELP[shown.frames?.gpu_time_source];
  return [
    ["Frame rate", "frames.fps"],
    ["Frame time", "frames.frame_time_ms"],
    ["1 % low", "frames.low_1_fps"],
    [
      "Hitches",
      "frames.hitch_count",
      "All of its hitches, with those of pauses and sustained slowdowns",
    ],
    ...(gpuTimeHelp ? [["GPU time", "frames.gpu_time_ms", gpuTimeHelp]] : []),
    ["GPU", "gpu_percent"],
    ["GPU memory", "gpu_memory_bytes"],
    ["CPU", "cpu_percent"],
  ].map(([title, key, help]) => {
    const path = `processes[${pid}].${key}`,
      metric = metricOf(path);
    const value = valueUnder(shown, key),
      isIdle = key.startsWith("frames.") && shown.frames?.fps === 0;
    const reason = isIdle ? "It has drawn no frame in this interval." : reasonFor(source, path);
    return {
      title,
      text: figure(value, metric?.unit),
      hint: isKnown(value) ? (help ?? metric?.help) : reason,
    };
  });
}

/** @param {ProcessContext} context @returns {Tile[][]} */
export function figures(context) {
  const { source, log } = context,
    process = log.lastSeen;
  if (source.kind !== "live")
    return [log, log.beside ?? []].flat().map((one) => reportTiles(one.report, one.series));
  if (!process || !processState(process)) return [liveTiles(context, process)];
  // A process that has ended has no rates, so its frames are summed up as in a report.
  return [
    process.frames ? reportTiles(reportOn(log, log.frames.first)) : liveTiles(context, undefined),
  ];
}
