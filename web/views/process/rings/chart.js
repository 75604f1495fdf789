// The chart of GPU jobs: what each ring ran, on the time axis of the frames and stalls.
import { stepByRow } from "../../../charts/gestures.js";
import { Plot } from "../../../charts/plot.js";
import { followJobs } from "../../../data/gpu-jobs/live-jobs.js";
import { readJobs } from "../../../data/gpu-jobs/recorded-jobs.js";
import { unexplainedIn } from "../../../data/gpu-jobs/unexplained.js";
import { Live } from "../../../data/live/live.js";
import { noJobsReason } from "../../../data/reasons.js";
import { cardHeader, cardOf, div, fill, h, readout, setText } from "../../../lib/dom.js";
import { oncePerFrame } from "../../../lib/events.js";
import { counted, joined, sentence } from "../../../lib/format.js";
import { pickHitch } from "../frame-chart.js";
import { layOutLanes } from "./lanes.js";
import { jobLegend } from "./legend.js";
import { assignTints } from "./owners.js";
import { Painter } from "./painter.js";
import { displayFacts, jobAt, jobFacts, nextJobTime, runningAt } from "./readings.js";

/** @typedef {import("./lanes.js").Lane} Lane */

const REACH_PX = 5;
/** The jobs around this many of the newest hitches outlast the others. */
const WANTED_HITCHES_MAX = 256;
const GAP_REASONS = {
  live: "Jobs are missing here. This view was not open, or there were too many to read or to keep.",
  recording: "Jobs are missing here. They were not recorded.",
  unexplained: "The ring did more than is shown here. Those jobs are hidden, unfinished or lost.",
  unread: "These jobs have not been read. If they do not appear, zoom in.",
};

class RingChart {
  /** @type {Lane[]} */
  #lanes = [];
  #leftOutCount = 0;
  /** The place of the lane that the pointer is on, or that the keys have chosen. */
  #place = -1;
  #isPointed = false;
  /** @type {{job?: GpuJob, dependency?: GpuJob}} those that are outlined */
  #marked = {};
  #labelled = "";
  #failure = h("p", { class: "failure" });
  #reading = readout("reading", "At the cursor");
  #summary = readout("summary", "Summary");
  #labels = div("lane-labels");
  #tip = h("div", { class: "job-tip", role: "tooltip" });

  /** @param {ProcessContext} context */
  constructor(context) {
    const { source, axis, signal, choice } = (this.context = context);
    this.jobs =
      source instanceof Live
        ? followJobs(source, signal)
        : readJobs(source, axis, signal, (text) => setText(this.#failure, text && sentence(text)));
    this.jobs.wanted = () => this.#wantedRanges();
    signal.addEventListener("abort", () => (this.jobs.wanted = () => []));
    this.legend = jobLegend(context, this.jobs);
    /** @type {Plot} */
    this.plot = new Plot({
      axis,
      signal,
      label: "GPU jobs by ring",
      hasLanes: true,
      over: (u) => this.#paint(u),
      onClick: (x) => pickHitch(context, this.plot, x),
      onEnter: (x) => pickHitch(context, this.plot, x),
      onKey: (event) => this.#changeLane(event),
      step: (x, by) => this.#step(x, by),
    });
    this.plot.setLines([{ unit: null, colour: "--text" }]);
    this.#followPointer();
    // A new sample alone redraws nothing, or its second would be hatched until its jobs come.
    const layOut = oncePerFrame(() => this.#layOut());
    this.jobs.changes.follow(signal, () => {
      layOut();
      this.plot.redraw();
    });
    axis.changes.listen(
      signal,
      oncePerFrame(() => this.#describe()),
    );
    axis.cursorChanges.listen(signal, () => this.#read());
    choice.changes.listen(signal, this.plot.redraw);
    this.element = cardOf(
      "chart rings",
      cardHeader("GPU jobs", this.#reading, this.#summary),
      this.#failure,
      div("lanes", this.plot.element, this.#labels, this.#tip),
      this.legend.element,
    );
  }

  #wantedRanges() {
    const { axis, log, choice } = this.context,
      hitches = [choice.hitch ?? [], log.hitches.slice(-WANTED_HITCHES_MAX).reverse()].flat();
    return [...(axis.isPaused ? [axis.range] : []), ...hitches.map((one) => log.rangeAround(one))];
  }

  #followPointer() {
    const { element } = this.plot;
    // This runs before the plot's own listener, which moves the cursor.
    element.addEventListener(
      "pointermove",
      ({ clientY }) => {
        const y = clientY - this.#labels.getBoundingClientRect().top;
        this.#isPointed = true;
        this.#place = this.#lanes.findLastIndex(({ top }) => top - 1 <= y);
      },
      { capture: true },
    );
    element.addEventListener("pointerleave", () => (this.#isPointed = false));
    for (const type of ["focus", "blur"]) element.addEventListener(type, () => this.#read());
  }

  #layOut() {
    const { lanes, height, leftOutCount } = layOutLanes(this.context, this.jobs);
    assignTints(this.jobs.tracks, this.context.pid);
    this.#lanes = lanes;
    this.#leftOutCount = leftOutCount;
    this.plot.element.style.setProperty("--lanes", `${height}px`);
    const labelled = JSON.stringify(lanes.map(({ label, title, top }) => [label, title, top]));
    if (labelled !== this.#labelled)
      fill(
        this.#labels,
        lanes.map(({ kind, label, title, top, height: own }) => {
          const node = h("span", { class: `lane-${kind}`, title }, label);
          Object.assign(node.style, {
            top: `${top}px`,
            height: `${own}px`,
            lineHeight: `${own}px`,
          });
          return node;
        }),
      );
    this.#labelled = labelled;
    this.#describe();
  }

  #describe() {
    const [from, to] = this.context.axis.range,
      { jobs } = this;
    const tracks = this.#lanes
      .flatMap((lane) => (lane.kind === "jobs" ? lane.tracks : []))
      .filter((track) => track.countIn(from, to) > 0);
    const count = tracks.reduce((sum, track) => sum + track.countIn(from, to), 0),
      hasGaps =
        jobs.gapsIn(from, to).length > 0 ||
        this.#lanes.some((lane) => this.#unexplained(lane, from, to).length > 0);
    setText(
      this.#summary,
      joined(
        " · ",
        hasGaps && count === 0 ? "No jobs are held" : counted(count, "job"),
        this.#leftOutCount && `${counted(this.#leftOutCount, "quieter ring")} left out`,
      ),
    );
    this.legend.show(tracks, hasGaps);
    const isRead = jobs.readUntil > -Infinity;
    this.plot.showMessage(this.#lanes.length ? "" : isRead ? "No GPU job to show." : "Reading…");
    this.#read();
  }

  /** The lane that the keys act on. At first it is one with jobs of the viewed process. */
  #keyLane() {
    const { pid } = this.context,
      lanes = this.#lanes,
      usable = lanes.filter(({ kind }) => kind === "jobs" || kind === "display");
    const lane = usable.includes(lanes[this.#place])
      ? lanes[this.#place]
      : (usable.find(({ tracks }) => tracks.some(({ origin }) => origin.pid === pid)) ?? usable[0]);
    this.#place = lanes.indexOf(lane);
    return { lane, usable };
  }

  /** @param {KeyboardEvent} event */
  #changeLane({ key, altKey, ctrlKey, metaKey }) {
    const by = { ArrowUp: -1, ArrowDown: 1 }[key];
    if (!by || altKey || ctrlKey || metaKey) return false;
    const { lane, usable } = this.#keyLane();
    this.#place = this.#lanes.indexOf(usable[usable.indexOf(lane) + by] ?? lane);
    this.#read();
    return true;
  }

  /** @param {number | null} x @param {number} by */
  #step(x, by) {
    const { axis } = this.context,
      { lane } = this.#keyLane();
    if (!lane) return NaN;
    const { vblanks, flips } = lane.display ?? {};
    if (vblanks && flips)
      return stepByRow(() => (vblanks.length ? vblanks : flips), axis)?.(x, by) ?? NaN;
    return nextJobTime(lane, x ?? axis.range[by > 0 ? 0 : 1], by);
  }

  /** Describes what is at the cursor. */
  #read() {
    const { context, jobs, plot } = this,
      { cursor: x, range } = context.axis;
    const hasKeys = plot.element.matches(":focus-visible"),
      lane = this.#isPointed || hasKeys ? this.#lanes[this.#place] : undefined;
    [...this.#labels.children].forEach((label, place) =>
      label.classList.toggle("current", hasKeys && place === this.#place),
    );
    setText(this.#reading, x === null ? "" : runningAt(this.#lanes, x));
    const job = x === null || !lane ? undefined : jobAt(lane, x, plot.reach(REACH_PX)),
      marked = this.#marked.job;
    if (job?.track !== marked?.track || job?.start !== marked?.start) {
      this.#marked = { job, dependency: job && jobs.dependencyOf(job) };
      plot.redraw();
    }
    if (x === null || !lane) return fill(this.#tip);
    const found = job
      ? jobFacts(context, job, this.#marked.dependency)
      : displayFacts(jobs, lane, x, plot.reach(REACH_PX));
    fill(this.#tip, found.length ? found : this.#gapReason(lane, x));
    this.#tip.style.setProperty("--at", `${(100 * (x - range[0])) / (range[1] - range[0])}%`);
    const room = innerHeight - plot.element.getBoundingClientRect().bottom;
    this.#tip.classList.toggle("above", room < this.#tip.offsetHeight);
  }

  /** @param {Lane} lane @param {number} from @param {number} to */
  #unexplained({ ring }, from, to) {
    return ring ? unexplainedIn(this.context.source, ring, from, to) : [];
  }

  /** Empty if the jobs of that time are held. @param {Lane} lane @param {number} x */
  #gapReason(lane, x) {
    const { jobs, context } = this;
    if (jobs.gapsIn(x, x).length === 0)
      return this.#unexplained(lane, x, x).length > 0 ? GAP_REASONS.unexplained : "";
    if (context.source.kind === "live") return GAP_REASONS.live;
    return x > jobs.readUntil ? GAP_REASONS.unread : GAP_REASONS.recording;
  }

  /** @param {UPlot} u */
  #paint(u) {
    const { axis, log, choice } = this.context,
      lanes = this.#lanes,
      painter = new Painter(u, this.context);
    const chosen = choice.hitch ?? choice.stall;
    for (const lane of lanes) {
      painter.ground(lane);
      painter.gaps(this.#unexplained(lane, ...axis.range), lane);
    }
    painter.gaps(this.jobs.gapsIn(...axis.range));
    if (chosen) painter.chosen(log.startOf(chosen), log.endOf(chosen));
    let ringsTop = 0;
    for (const lane of lanes) {
      if (lane.kind === "gpu") ringsTop = lane.top + lane.height;
      painter.display(lane, ringsTop);
    }
    for (const lane of lanes) if (lane.tracks.length > 0) painter.jobs(lane);
    const [job, dependency] = [this.#marked.job, this.#marked.dependency].map((one) => {
      const lane = one && lanes.find(({ tracks }) => tracks.includes(one.track));
      return lane && /** @type {[Lane, GpuJob]} */ ([lane, one]);
    });
    if (!job) return;
    painter.outline(...job, []);
    painter.life(...job);
    if (!dependency) return;
    painter.outline(...dependency, [3, 2]);
    painter.link(dependency, job);
  }
}

/**
 * It takes no room, and fetches nothing, while there are no jobs.
 * @param {ProcessContext} context
 */
export function ringChart(context) {
  const { source, signal } = context,
    container = h("div");
  source.changes.follow(signal, () => {
    container.hidden = Boolean(noJobsReason(source));
    if (!container.hidden && !container.hasChildNodes())
      container.append(new RingChart(context).element);
  });
  return container;
}

/** Stands in the toolbar in place of the chart, with the reason. @param {ProcessContext} context */
export function noJobsNote({ source, signal }) {
  const element = h("span", { class: "quiet end no-jobs" }, "GPU jobs are unknown");
  source.changes.follow(signal, () => {
    element.title = noJobsReason(source);
    element.hidden = !element.title;
  });
  return element;
}
