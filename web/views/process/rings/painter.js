// Paints the lanes of GPU jobs, the displays' vblanks and flips, and the times without jobs.
import { RUNNING, WAITING } from "../../../data/gpu-jobs/track.js";
import { clamp } from "../../../lib/clamp.js";
import { colour } from "../../../lib/theme.js";
import { colourOf, MOVE, OWN, ownerTitle, QUEUED } from "./owners.js";

/** @typedef {import("./lanes.js").Lane} Lane */

/** A job of this width ends in a gap, which tells it from the next. */
const PARTED_PX = 5;
const NAMED_PX = 36;
/** However brief a pixel's jobs are, they get this height. */
const LEAST_PX = 2;
/** Vblanks and flips are drawn one by one from this distance on, and across the rings from that. */
const TICKS_APART_PX = 4,
  LINES_APART_PX = 10;
const HATCH_PX = 7;

export class Painter {
  /**
   * Its units are CSS pixels, from the first lane's top left.
   * @param {UPlot} u @param {ProcessContext} context
   */
  constructor({ ctx, bbox }, { axis, pid }) {
    const ratio = devicePixelRatio;
    this.ctx = ctx;
    this.pid = pid;
    this.from = axis.range[0];
    this.to = axis.range[1];
    this.width = Math.round(bbox.width / ratio);
    this.height = bbox.height / ratio;
    ctx.translate(Math.round(bbox.left), Math.round(bbox.top));
    ctx.scale(ratio, ratio);
    ctx.font = "11px system-ui, sans-serif";
    ctx.textAlign = "left";
    ctx.textBaseline = "middle";
    ctx.lineWidth = 1;
  }

  /** A canvas loses precision far outside its bounds. @param {number} time */
  #x(time) {
    return clamp((this.width * (time - this.from)) / (this.to - this.from), -9, this.width + 9);
  }

  /**
   * @param {string} name @param {number} x @param {number} y @param {number} width
   * @param {number} height
   */
  #box(name, x, y, width, height) {
    this.ctx.fillStyle = colour(name);
    this.ctx.fillRect(x, y, width, height);
  }

  /**
   * Hatches the ranges of which jobs are missing.
   * @param {[number, number][]} gaps @param {{top: number, height: number}} [lane] or else all
   */
  gaps(gaps, { top, height } = { top: 0, height: this.height }) {
    const { ctx } = this;
    if (gaps.length === 0) return;
    ctx.save();
    ctx.beginPath();
    for (const [from, to] of gaps)
      ctx.rect(Math.floor(this.#x(from)), top, Math.ceil(this.#x(to) - this.#x(from)), height);
    ctx.clip();
    this.#box("--card", 0, top, this.width, height);
    ctx.beginPath();
    for (let x = -height; x < this.width; x += HATCH_PX) {
      ctx.moveTo(x, top + height);
      ctx.lineTo(x + height, top);
    }
    ctx.strokeStyle = colour("--hatch");
    ctx.lineWidth = 1.5;
    ctx.stroke();
    ctx.restore();
  }

  /** @param {Lane} lane */
  ground({ kind, top, height }) {
    if (kind === "jobs") this.#box("--grid", 0, top, this.width, height);
  }

  /** Shades the time of the chosen hitch or stall. @param {number} from @param {number} to */
  chosen(from, to) {
    const left = this.#x(from);
    this.ctx.globalAlpha = 0.6;
    this.#box("--chosen", left, -6, Math.max(this.#x(to) - left, 2), this.height + 6);
    this.ctx.globalAlpha = 1;
  }

  /** @param {Lane} lane of jobs, or of their time in the queue */
  jobs(lane) {
    const { top, height } = lane,
      isQueue = lane.kind === "queue";
    /** @type {Map<string, Float32Array>} how much of each pixel each colour fills */
    const shares = new Map();
    /** @type {(() => void)[]} */
    const wide = [];
    for (const track of lane.tracks) {
      const name = isQueue ? QUEUED : colourOf(track.origin, this.pid);
      const filled = shares.get(name) ?? new Float32Array(this.width);
      shares.set(name, filled);
      track.visit(
        isQueue ? WAITING : RUNNING,
        this.from,
        this.to,
        this.width,
        (left, right) => wide.push(() => this.#wideJob(lane, track, name, left, right)),
        (pixel, share) => (filled[pixel] += isQueue ? share : Math.max(share, 1e-6)),
      );
    }
    // A wait too brief to see is of no interest, but such a job is.
    this.#stack(shares, top, height, isQueue ? 0 : LEAST_PX);
    for (const paint of wide) paint();
  }

  /**
   * @param {Lane} lane @param {Track} track @param {string} name of its colour @param {number} from
   * @param {number} to
   */
  #wideJob({ kind, top, height }, { origin }, name, from, to) {
    const left = Math.round(Math.max(from, 0)),
      right = Math.round(Math.min(to, this.width + 1));
    const parting = kind === "jobs" && to - from >= PARTED_PX ? 1 : 0;
    this.#box(name, left, top, Math.max(right - left - parting, 0), height);
    if (kind !== "jobs" || right - left < NAMED_PX) return;
    const { ctx } = this,
      texts = origin.isMove ? ["memory move", "move"] : [ownerTitle(origin), origin.name ?? ""];
    const fitting = texts.find((text) => ctx.measureText(text).width + 8 <= right - left);
    ctx.fillStyle = colour(name === OWN || name === MOVE ? "--card" : "--text");
    ctx.fillText(fitting ?? "", left + 4, top + height / 2 + 0.5);
  }

  /**
   * Stacks each pixel's colours by their shares, with the viewed process at the bottom.
   * @param {Map<string, Float32Array>} shares @param {number} top @param {number} height
   * @param {number} least the height of any share
   */
  #stack(shares, top, height, least) {
    const { width } = this,
      totals = new Float32Array(width),
      used = new Float32Array(width);
    for (const filled of shares.values())
      for (let x = 0; x < width; x++)
        if (filled[x] > 0) totals[x] += filled[x] = Math.max(filled[x] * height, least);
    const names = [...shares.keys()].sort(
      (a, b) => +(b === OWN) - +(a === OWN) || (a < b ? -1 : 1),
    );
    for (const name of names) {
      const filled = shares.get(name) ?? [];
      this.ctx.fillStyle = colour(name);
      // Neighbours of the same height are one rectangle.
      for (let x = 0, left = 0, low = 0, high = 0; x <= width; x++) {
        const own = filled[x] * Math.min(height / totals[x], 1) || 0;
        const from = own && Math.round(used[x]),
          to = own && Math.round((used[x] += own));
        if (from === low && to === high) continue;
        if (high > low) this.ctx.fillRect(left, top + height - high, x - left, high - low);
        [left, low, high] = [x, from, to];
      }
    }
  }

  /**
   * Calls the visitor once for each pixel with an event, with the distance to the nearest other.
   * @param {Timeline} events @param {(x: number, apart: number) => void} visit
   */
  #eachPixel(events, visit) {
    const step = (this.to - this.from) / this.width,
      { times, length } = events;
    for (let row = events.rowFrom(this.from); row < length && times[row] <= this.to; ) {
      const x = Math.floor(this.#x(times[row])),
        before = row > 0 ? times[row] - times[row - 1] : Infinity,
        after = row + 1 < length ? times[row + 1] - times[row] : Infinity;
      visit(x, Math.min(before, after) / step);
      row = Math.max(row + 1, events.rowFrom(this.from + (x + 1) * step));
    }
  }

  /**
   * Too many marks to tell apart become a band.
   * @param {Lane} lane @param {number} ringsTop where its GPU begins
   */
  display({ display, top, height }, ringsTop) {
    if (!display) return;
    const { ctx } = this;
    this.#eachPixel(display.vblanks, (x, apart) => {
      if (apart >= LINES_APART_PX) this.#box("--hatch", x, ringsTop, 1, top - ringsTop);
      if (apart >= TICKS_APART_PX) this.#box("--quiet", x, top, 1, height);
      else this.#box("--hatch", x, top, Math.ceil(apart) + 1, 5);
    });
    this.#eachPixel(display.flips, (x, apart) => {
      if (apart < 2 * TICKS_APART_PX) return this.#box("--quiet", x, top + height - 5, 1, 5);
      ctx.fillStyle = colour("--text");
      ctx.beginPath();
      ctx.moveTo(x + 0.5, top + height - 7);
      ctx.lineTo(x + 4.5, top + height);
      ctx.lineTo(x - 3.5, top + height);
      ctx.fill();
    });
  }

  /** Frames a job. @param {Lane} lane @param {GpuJob} job @param {number[]} dash */
  outline({ top, height }, { start, end }, dash) {
    const { ctx } = this,
      left = Math.round(this.#x(start));
    ctx.strokeStyle = colour("--text");
    ctx.lineWidth = 1.5;
    ctx.setLineDash(dash);
    ctx.strokeRect(left - 1, top - 1, Math.max(this.#x(end) - left, 1) + 1, height + 2);
    ctx.setLineDash([]);
  }

  /** A line from a job's ioctl to its start. @param {Lane} lane @param {GpuJob} job */
  life({ top, height }, { submitted, queued, start }) {
    const left = Math.round(this.#x(submitted || queued)),
      y = top + height - 3;
    this.#box("--text", left, y, this.#x(start) - left, 1);
    this.#box("--text", left, y - 4, 1, 7);
  }

  /**
   * A line from one job's end to another's start.
   * @param {[Lane, GpuJob]} from @param {[Lane, GpuJob]} to
   */
  link([fromLane, { end }], [toLane, { start }]) {
    const { ctx } = this;
    ctx.beginPath();
    ctx.moveTo(this.#x(end), fromLane.top + fromLane.height / 2);
    ctx.lineTo(this.#x(start), toLane.top + toLane.height / 2);
    ctx.stroke();
  }
}
