// GPU jobs at known times, as a daemon serves them and as a recording has them.
import { expect, MARKUP } from "./fixtures.js";
import { chartOf } from "./process-view.js";
import { recording, START_MS } from "./recordings.js";

/** All times here are milliseconds from the start of the first frame. */
export const usAt = (ms) => Math.round((START_MS + ms) * 1000);
export const END_MS = 1080;
const UNIX_OFFSET_MS = 1798200000000;

export const GAME = { pid: 42, process: "game" },
  RIVAL = { pid: 77, process: `rival${MARKUP}` },
  DECODER = { pid: 81, process: "decoder" },
  KERNEL = { pid: null, process: "kernel", ioctl: null, kind: "memory_move" };
export const ODD_RING = `ccs${MARKUP}`;

export function job(id, owner, ring, [queued, start, end], more = {}) {
  return {
    id,
    tid: owner.pid,
    gpu: "gpu0",
    ring,
    kind: "work",
    ioctl: "DRM_IOCTL_AMDGPU_CS",
    ioctl_monotonic_us: owner.pid && usAt(queued - 0.25),
    queued_monotonic_us: usAt(queued),
    scheduled_monotonic_us: usAt(start),
    start_monotonic_us: usAt(start),
    end_monotonic_us: usAt(end),
    depends_on: null,
    ...owner,
    ...more,
  };
}

/** Jobs of 50 µs, one after another. Of each four, the last is the rival's. */
export function flood(fromMs, count, firstId = 1000) {
  return Array.from({ length: count }, (_, i) => {
    const start = fromMs + i / 20;
    return job(firstId + i, i % 4 === 3 ? RIVAL : GAME, "gfx", [start, start, start + 0.05]);
  });
}

const frameStart = (frame) => 10 * (frame - 1) + (frame > 50 ? 80 : 0);
const HITCH = {
  ms: 90,
  cause: "drm_ioctl",
  missed_vblanks: 4,
  gpu_wait: {
    reason: "queued",
    gpu: "gpu0",
    ring: "gfx",
    own_ms: 4,
    queued_ms: 79,
    behind: [{ pid: 77, name: RIVAL.process, time_ms: 79 }],
    dependency_ms: 0,
    depends_on: [],
    memory_move_ms: 0.5,
    shared_ms: 0,
    shared_with: [],
  },
};

/** The game has a job of 4 ms in each of its 100 frames. The rival holds up frame 50, at 490 ms. */
export const JOBS = [
  ...Array.from({ length: 100 }, (_, i) => {
    const queued = frameStart(i + 1) + 1.5,
      start = i === 49 ? 570.5 : queued + 0.1;
    return job(i + 1, GAME, "gfx", [queued, start, start + 4]);
  }),
  job(200, RIVAL, "gfx", [490.4, 490.5, 570.5]),
  job(201, KERNEL, "sdma", [300, 300, 340]),
  job(202, DECODER, "vcn", [380, 380, 420]),
  job(203, GAME, "sdma", [390, 421, 440], { depends_on: 202, tid: 43 }),
  job(204, RIVAL, ODD_RING, [600, 600, 660], { gpu: "gpu1" }),
  job(205, DECODER, ODD_RING, [630, 630, 700], { gpu: "gpu1" }),
].sort((a, b) => a.end_monotonic_us - b.end_monotonic_us);

/** A vblank every 20 ms, and a flip at 610 ms. */
export const VBLANKS = [
  ...Array.from({ length: END_MS / 20 }, (_, i) => ({
    kind: "vblank",
    sequence: 5000 + i,
    time_monotonic_us: usAt(20 * i),
  })),
  { ...DECODER, kind: "flip", time_monotonic_us: usAt(610), requested_monotonic_us: usAt(603) },
]
  .map((event) => ({ gpu: "gpu0", crtc: 0, ...event }))
  .sort((a, b) => a.time_monotonic_us - b.time_monotonic_us);

const TOTALS = { count: 100, running_ms: 400, queued_ms: 88.9 };

/** Lines of the recording's packed form, each with up to a thousand rows. */
function packedLines(word, items, timeKey, queueKeys, cellsOf) {
  const lines = [];
  for (let first = 0; first < items.length; first += 1000) {
    const own = items.slice(first, first + 1000),
      queues = [];
    const from_us = Math.min(
      ...own.map((one) => one.ioctl_monotonic_us ?? one.queued_monotonic_us ?? one[timeKey]),
    );
    const rows = own.map((item, i) => {
      const queue = JSON.stringify(item, queueKeys);
      if (!queues.includes(queue)) queues.push(queue);
      const step = item[timeKey] - (own[i - 1]?.[timeKey] ?? from_us);
      return [queues.indexOf(queue), ...cellsOf(item, step, own[i - 1])].join();
    });
    const line = {
      from_us,
      to_us: own.at(-1)[timeKey],
      queues: queues.map((text) => JSON.parse(text, (_, value) => value ?? undefined)),
      rows: rows.join(";"),
    };
    lines.push(`${word} ${JSON.stringify(line)}`);
  }
  return lines;
}

const plant = (frame) => (frame === 50 ? HITCH : { ms: 10 });

export function jobRecording(jobs = JOBS, frameCount = 100, plantIn = plant) {
  const queueKeys = ["pid", "process", "tid", "gpu", "ring", "kind", "ioctl"];
  const lines = [
    `process ${JSON.stringify({ pid: 77, name: RIVAL.process })}`,
    ...Object.keys(TOTALS).map(
      (key, i) => `metric {"column":${i + 1},"path":"processes[42].jobs[gpu0/gfx].${key}"}`,
    ),
    `sample ${usAt(END_MS)},150,${Object.values(TOTALS)}`,
    ...packedLines("jobs", jobs, "end_monotonic_us", queueKeys, (one, step, before) => [
      one.id - (before?.id ?? 0),
      step,
      one.end_monotonic_us - one.start_monotonic_us,
      one.start_monotonic_us - one.scheduled_monotonic_us,
      one.scheduled_monotonic_us - one.queued_monotonic_us,
      one.ioctl_monotonic_us && one.queued_monotonic_us - one.ioctl_monotonic_us,
      one.depends_on && one.id - one.depends_on,
    ]),
    ...packedLines("vblanks", VBLANKS, "time_monotonic_us", [...queueKeys, "crtc"], (one, step) => [
      step,
      one.sequence,
      one.requested_monotonic_us && one.time_monotonic_us - one.requested_monotonic_us,
    ]),
  ];
  return recording(frameCount, plantIn)
    .replace('"draw_calls"', '"draw_calls","missed_vblanks"')
    .replace(/^frame 42,1,50,.*/m, "$&,4")
    .replace("end {}", () => `${lines.join("\n")}\nend {}`);
}

/** Stands in for the daemon's data. A test may change its fields, and then call sample(). */
export class MockDaemon {
  jobs = [...JOBS];
  /** How many of the first jobs the log no longer has. */
  overwritten = 0;
  state = { state: "ok" };
  losses = { job_event_count: 0 };
  intervalMs = 250;
  /** Of the first GPU. */
  rings = [];
  /** The parameters of each request for jobs. */
  requests = [];
  hitches = recording(100, plant)
    .match(/(?<=^hitch ).*/gm)
    .map(JSON.parse);
  stalls = [];
  #nowMs = END_MS;
  #sample = 1;
  #served = 0;
  #askedAfter = 0;

  sample(nowMs = this.#nowMs + 1) {
    this.#nowMs = nowMs;
    this.#sample++;
  }

  /** Returns once the page has taken that sample, and asked for its jobs. */
  async advance(toMs, jobs = []) {
    this.jobs.push(...jobs);
    this.sample(toMs);
    await expect.poll(() => this.#askedAfter).toBe(this.#sample);
  }

  #snapshot() {
    this.#served = this.#sample;
    const frames = { source: "shim", fps: 100, overrides: [], windows: [] };
    return {
      time_monotonic_us: usAt(this.#nowMs),
      time_unix_ms: UNIX_OFFSET_MS + this.#nowMs,
      interval_ms: this.intervalMs,
      sample: this.#sample,
      sources: { bpf: { state: "ok" }, jobs: this.state },
      losses: this.losses,
      gpus: [0, 1].map((i) => ({ id: `gpu${i}`, name: "Mock GPU", rings: i ? [] : this.rings })),
      processes: [
        {
          pid: 42,
          name: "game",
          frames: { ...frames, gpu_time_ms: 4, gpu_time_source: "jobs" },
          ioctls: [],
          jobs: [{ gpu: "gpu0", ring: "gfx", ...TOTALS }],
        },
        { pid: 77, name: RIVAL.process, frames: null, ioctls: [], jobs: [] },
      ],
    };
  }

  /** Only a reader that waits for it gets the GPU time. */
  #frames({ settled }) {
    return Array.from({ length: 100 }, (_, i) => {
      const row = [1, i + 1, usAt(frameStart(i + 2)), 1000 * plant(i + 1).ms, settled ? 4 : null];
      return i === 49 ? [...row, 4] : row;
    });
  }

  /** A page of a log, as docs/api.md describes it. */
  static page(name, items, { cursor, limit = 1000, since_monotonic_us: since = 0 }, first = 0) {
    let at = Math.max(cursor ?? 0, first);
    const missed_count = at - (cursor ?? at),
      found = [];
    for (; at < items.length && found.length < limit; at++)
      if (!(items[at].end_monotonic_us < since)) found.push(items[at]);
    return { [name]: found, cursor: at, more: at < items.length, missed_count };
  }

  jobPage(query) {
    return MockDaemon.page("jobs", this.jobs, query, this.overwritten);
  }

  #reply(path, query) {
    if (path === "snapshot") return this.#snapshot();
    if (path === "processes") return { processes: [] };
    if (path === "jobs") {
      this.requests.push(query);
      this.#askedAfter = this.#served;
      return this.jobPage(query);
    }
    const name = path.split("/").at(-1),
      isGame = query.pid === 42 || path.includes("/42/");
    const own = isGame
      ? { frames: this.#frames(query), hitches: this.hitches, stalls: this.stalls }
      : {};
    return {
      ...MockDaemon.page(name, { ...own, vblanks: VBLANKS }[name] ?? [], query),
      columns: [
        "window",
        "frame",
        "end_monotonic_us",
        "frame_time_us",
        "gpu_time_ms",
        "missed_vblanks",
      ],
    };
  }

  /** The page itself and the catalogue come from a real daemon, whose address this returns. */
  async serve(page, rig) {
    await page.route(/\/v1\/(?!catalogue)/, (route) => {
      const { pathname, searchParams } = new URL(route.request().url());
      const query = Object.fromEntries([...searchParams].map(([key, text]) => [key, Number(text)]));
      return route.fulfill({ json: this.#reply(pathname.slice("/v1/".length), query) });
    });
    return rig.startDaemon();
  }
}

/** The chart of GPU jobs, at known times and lanes. */
export class Rings {
  /** `originMs` is what the page's address adds to a time. */
  constructor(page, address, originMs) {
    Object.assign(this, { page, address, originMs });
    this.chart = chartOf(page, "GPU jobs");
    this.plot = this.chart.getByRole("img");
    this.tip = this.chart.getByRole("tooltip");
    this.summary = this.chart.getByLabel("Summary");
  }

  static async live(page, rig, daemon = new MockDaemon()) {
    return new Rings(page, `${await daemon.serve(page, rig)}/#process?pid=42`, UNIX_OFFSET_MS);
  }

  /** A recording's times count from the end of its first frame. */
  static async recorded(page, rig, text = jobRecording()) {
    await page.goto(await rig.startWeb(rig.save("game.gpad", text)));
    await chartOf(page, "Frame time").waitFor();
    return new Rings(page, page.url(), -10);
  }

  show(fromMs, toMs) {
    const [from, to] = (this.range = [fromMs, toMs]).map((ms) => (ms + this.originMs) / 1000);
    return this.page.goto(`${this.address}&zoom-from=${from}&zoom-to=${to}`);
  }

  /** `lane` is a label's title, and which of the lanes with it is meant. */
  async #pointAt(ms, lane, down = 0.85) {
    const [title, place = 0] = [lane].flat(),
      [from, to] = this.range;
    await this.plot.scrollIntoViewIfNeeded();
    const label = await this.chart.getByTitle(title, { exact: true }).nth(place).boundingBox();
    const box = await this.plot.locator(".u-over").boundingBox();
    return [box.x + (box.width * (ms - from)) / (to - from), label.y + down * label.height];
  }

  async hover(ms, lane) {
    await this.page.mouse.move(...(await this.#pointAt(ms, lane)));
  }

  async click(ms, lane) {
    await this.page.mouse.click(...(await this.#pointAt(ms, lane)));
  }

  /** The CSS variables whose colours are within `reach` pixels to either side. */
  async coloursAt(ms, lane, { reach = 0, down } = {}) {
    const [x, y] = await this.#pointAt(ms, lane, down);
    return this.plot.locator("canvas").evaluate(
      (canvas, [left, top, width]) => {
        const box = canvas.getBoundingClientRect(),
          style = getComputedStyle(canvas);
        const { data } = canvas.getContext("2d").getImageData(left - box.x, top - box.y, width, 1);
        const found = Array.from({ length: width }, (_, i) =>
          [0, 1, 2].map((k) => data[4 * i + k].toString(16).padStart(2, "0")).join(""),
        );
        const jobs = ["own", "queued", "move", 0, 1, 2, 3, 4, 5].map((name) => `job-${name}`);
        return [...jobs, "grid", "quiet", "text"].filter((name) =>
          found.includes(style.getPropertyValue(`--${name}`).slice(1)),
        );
      },
      [x - reach, y, 2 * reach + 1],
    );
  }

  /** The CSS variable of the legend's key for that name. */
  async keyOf(name) {
    const key = this.chart.locator(".legend > *", { hasText: name }).locator("i");
    return /--([\w-]+)/.exec(await key.getAttribute("style"))[1];
  }
}
