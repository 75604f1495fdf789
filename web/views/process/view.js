// The process view: one program's frames, why some were slow, and the tools to find out more.
import { Axis, timeDomain } from "../../charts/axis.js";
import { timeToolbar } from "../../charts/toolbar.js";
import { followFrames } from "../../data/live/follow-frames.js";
import { Live } from "../../data/live/live.js";
import { noJobsReason } from "../../data/reasons.js";
import { div, emptyCard, fill, h, note } from "../../lib/dom.js";
import { Changes, signalSequence } from "../../lib/events.js";
import { parameter, setParameter } from "../../lib/route.js";
import { Tabs } from "../../widgets/tabs.js";
import { Choice } from "./choice.js";
import { counterPanel } from "./counters.js";
import { advicePanel, diagnoseButton, diagnosisPanel, profilePanel } from "./findings.js";
import { flamePanel } from "./flame-graph.js";
import { frameChart } from "./frame-chart.js";
import { heading } from "./heading.js";
import { hitchPanel } from "./hitches.js";
import { ioctlPanel } from "./ioctls.js";
import { overrideCard } from "./overrides.js";
import { noJobsNote, ringChart } from "./rings/chart.js";
import { jobTotals } from "./rings/totals.js";
import { fileButtons } from "./saving.js";
import { stallChart } from "./stall-chart.js";

/**
 * @typedef {import("../../data/recording.js").Recording} Recording
 * @typedef {object} ProcessContext
 * @property {Live | Recording} source
 * @property {number} pid
 * @property {FrameLog} log
 * @property {Axis} axis
 * @property {Choice} choice
 * @property {Changes} tabChanges
 * @property {AbortSignal} signal
 */

/** Shows the stalls, or else a log's second series of frames. @param {ProcessContext} context */
function lowerChart(context) {
  const { source, log, signal } = context,
    container = h("div");
  if (source.kind === "live" || source.states.bpf) return stallChart(context);
  log.changes.follow(signal, () => {
    if (log.isLoaded && !container.hasChildNodes())
      fill(
        container,
        log.beside ? frameChart({ ...context, log: log.beside }) : stallChart(context),
      );
  });
  return container;
}

/**
 * Pans to the end of a process that exited a while ago, whose live chart would be empty.
 * @param {ProcessContext} context
 */
function showEndOfExited({ log, axis, signal }) {
  let isDone = false;
  log.changes.listen(signal, () => {
    const stall = log.stalls.at(-1),
      end = log.frames.last || (stall ? log.endOf(stall) : NaN);
    if (isDone || Number.isNaN(end)) return;
    isDone = true;
    if (log.lastSeen?.exited && !axis.isPaused && end < axis.range[0])
      axis.show(end - 0.95 * axis.span, end + 0.05 * axis.span);
  });
}

/** @param {ProcessContext} context @param {(window: number | null) => void} chooseWindow */
function layOut(context, chooseWindow) {
  const { source, axis, signal, choice } = context,
    isLive = source instanceof Live;
  /** @type {Tabs} */
  const tabs = new Tabs("Details", {
    Hitches: () => hitchPanel(context),
    "Flame graph": () => flamePanel(context, () => tabs.chosen === "Flame graph"),
    "GL counters": () => counterPanel(context, () => tabs.chosen === "GL counters"),
    ...(isLive
      ? {
          Ioctls: () => ioctlPanel(context),
          Profile: () => profilePanel(context),
          Diagnosis: () => diagnosisPanel(context),
        }
      : {}),
    ...(isLive || noJobsReason(source) ? {} : { "GPU jobs": () => jobTotals(context) }),
    Advice: () => advicePanel(context),
  });
  const files = isLive ? fileButtons(context) : null;
  const toolbar = timeToolbar(axis, signal);
  toolbar.append(noJobsNote(context));
  if (isLive) showEndOfExited(context);
  tabs.changes.listen(signal, () => context.tabChanges.notify());
  choice.picks.listen(signal, () => tabs.choose("Hitches"));
  return [
    heading(
      context,
      chooseWindow,
      files ? [diagnoseButton(context, () => tabs.choose("Diagnosis")), ...files.buttons] : [],
    ),
    ...(files?.states ?? []),
    div(
      "process",
      div("stack", toolbar, frameChart(context), lowerChart(context), ringChart(context)),
      isLive && overrideCard(context),
    ),
    tabs.open(),
  ];
}

/** @param {Live | Recording} source @param {AbortSignal} signal @param {number | null} pid */
export function processView(source, signal, pid) {
  const element = div("stack"),
    nextSignal = signalSequence(signal);
  const axis = new Axis(timeDomain(source));

  /** @param {number} own */
  function show(own) {
    const inner = nextSignal(),
      window = /^-?\d+$/.test(parameter("window") ?? "") ? Number(parameter("window")) : null;
    const log =
      source instanceof Live
        ? followFrames(source, own, window, inner)
        : source.frames(own, window);
    const choice = new Choice(log, inner);
    const context = {
      source,
      pid: own,
      log,
      axis,
      signal: inner,
      choice,
      tabChanges: new Changes(),
    };
    /** @param {number | null} chosen */
    const chooseWindow = (chosen) => {
      setParameter("window", chosen);
      setParameter("hitch", null);
      show(own);
    };
    fill(element, layOut(context, chooseWindow));
  }

  if (pid !== null) show(pid);
  else {
    const advice = "Start a program with “gpactl run PROGRAM”, and its frames appear here.";
    fill(
      element,
      emptyCard("No process to show", note(source.file ? "This file has none." : advice)),
    );
    const waiting = nextSignal();
    source.changes.follow(waiting, () => {
      const main = source.mainProcess;
      if (!main) return;
      setParameter("pid", main.pid);
      show(main.pid);
    });
  }
  return element;
}
