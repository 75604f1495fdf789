// The chart of GPU jobs and the hitches that waited for the GPU, on jobs at known times.
import { expect, expectNoOverflow, MARKUP, nextFrame, test, visit } from "../support/fixtures.js";
import {
  END_MS,
  flood,
  job,
  jobRecording,
  JOBS,
  MockDaemon,
  ODD_RING,
  Rings,
  RIVAL,
  usAt,
} from "../support/gpu-jobs.js";
import { chartOf, detailsOf, hitchesOf, tilesOf } from "../support/process-view.js";
import { recording } from "../support/recordings.js";
import { expectCharts, openLayout } from "../support/system-charts.js";

const RIVAL_TITLE = `${RIVAL.process} (77)`;
const MISSING = "Jobs are missing here";

const expectColours = (rings, [ms, lane, options], names) =>
  expect.poll(() => rings.coloursAt(ms, lane, options), `${lane} at ${ms} ms`).toEqual(names);

async function expectTip(rings, ms, lane, text) {
  await rings.hover(ms, lane);
  await expect(rings.tip).toContainText(text);
}

/** An idle ring is plain, and has no tooltip. */
async function expectIdle(rings, ms) {
  await expectColours(rings, [ms, "vcn", { reach: 4 }], ["grid"]);
  await rings.hover(ms, "vcn");
  await expect(rings.tip).toBeHidden();
}

async function expectGap(rings, ms, reason = MISSING) {
  await expectTip(rings, ms, "vcn", reason);
  await expectColours(rings, [ms, "vcn", { reach: 4 }], []);
}

for (const kind of ["live", "recorded"])
  test(`${kind} jobs are where they ran, and explain the hitch`, async ({ page, rig }) => {
    const rings = await Rings[kind](page, rig),
      details = detailsOf(page);
    await rings.show(280, 720);

    await test.step("lanes and colours", async () => {
      // The game's frames 29 to 64, and six more.
      await expect(rings.summary).toHaveText("42 jobs");
      const [rival, decoder] = [await rings.keyOf(RIVAL_TITLE), await rings.keyOf("decoder (81)")];
      expect(new Set([rival, decoder, "job-own"]).size).toBe(3);
      for (const [place, name] of [
        [[483, "gfx"], "job-own"],
        [[488, "gfx"], "grid"],
        [[492, "gfx"], rival],
        [[569, "gfx"], rival],
        [[572, "gfx"], "job-own"],
        [[493, "Queued for gfx"], "job-queued"],
        [[569, "Queued for gfx"], "job-queued"],
        [[335, "sdma"], "job-move"],
        [[415, "vcn"], decoder],
        [[655, [ODD_RING, 0]], rival],
        [[690, [ODD_RING, 0]], "grid"],
        [[690, [ODD_RING, 1]], decoder],
        [[500, "Vblanks and flips of CRTC 0", { reach: 2 }], "quiet"],
        [[610, "Vblanks and flips of CRTC 0"], "text"],
      ])
        await expectColours(rings, place, [name]);
      await expectColours(rings, [575, "Queued for gfx"], []);
      await expectColours(rings, [510, "Vblanks and flips of CRTC 0", { reach: 5 }], []);
    });

    await test.step("the pointer", async () => {
      await expectTip(rings, 530, "gfx", `Job 200 of ${RIVAL_TITLE}`);
      await expect(rings.tip).toContainText("Queued0.1 msRan80 ms");
      await expect(rings.chart.getByLabel("At the cursor")).toHaveText(`gfx: ${RIVAL_TITLE}`);
      await expect(chartOf(page, "Frame time").getByLabel("At the cursor")).toHaveText(
        "Frame 50: 90 ms, missed 4 vblanks",
      );
      await expectTip(rings, 530, "Queued for gfx", "Job 50 of game (42)");
      await expect(rings.tip).toContainText("Queued79 msRan4 ms");
      await expectTip(rings, 430, "sdma", "Depended onjob 202 of decoder (81) on vcn");
      await expect(rings.tip).toContainText(
        "Thread43IoctlDRM_IOCTL_AMDGPU_CS, began 0.25 ms before",
      );
      await expectTip(rings, 320, "sdma", "Memory move 201 of kernel");
      await expectTip(rings, 650, [ODD_RING, 1], `Ring${ODD_RING} of gpu1`);
      await expectTip(rings, 500, "Vblanks and flips of CRTC 0", "5,025, 20 ms after the last");
      await expectTip(rings, 610, "Vblanks and flips of CRTC 0", "by decoder (81), 7 ms after");
      await expectIdle(rings, 510);
    });

    await test.step("the hitch", async () => {
      await expect(hitchesOf(page)).toContainText(
        `queued 79 ms behind ${RIVAL_TITLE}; missed 4 vblanks`,
      );
      await rings.click(530, "gfx");
      await expect(details.getByLabel("GPU wait")).toContainText(
        `queued 79 ms behind ${RIVAL_TITLE}its own job ran 4 msthe driver moved memory for 0.5 ms` +
          "on gfx of gpu0; missed 4 vblanks",
      );
      await details.getByRole("button", { name: "Zoom to it" }).click();
      rings.range = [220, 850];
      await expectColours(rings, [568, "gfx"], [await rings.keyOf(RIVAL_TITLE)]);
      await expectColours(rings, [572, "gfx"], ["job-own"]);
      await expectNoOverflow(page);
      expect(await page.locator("main img").count()).toBe(0);
    });

    await test.step("keys", async () => {
      await rings.hover(530, "gfx");
      await rings.plot.press("ArrowRight");
      await rings.plot.press("ArrowRight");
      await expect(rings.tip).toContainText("Job 50 of game");
      await rings.plot.press("ArrowDown");
      await rings.plot.press("ArrowLeft");
      await expect(rings.tip).toContainText("Job 203 of game");
    });

    await test.step("totals, and the rival's own view", async () => {
      await page.getByRole("tab", { name: kind === "live" ? "Ioctls" : "GPU jobs" }).click();
      await expect(page.getByRole("table", { name: "GPU jobs" }).getByRole("cell")).toHaveText([
        "gfx of gpu0",
        "100",
        "400 ms",
        "88.9 ms",
        "4 ms",
        "0.889 ms",
      ]);
      await page.getByRole("tab", { name: "GL counters" }).click();
      const counters = page.getByRole("table", { name: "GL counters" });
      await expect(counters).toContainText(kind === "live" ? "GPU time4 ms" : "Draw calls");
      await expect(counters).not.toContainText("vblanks");
      if (kind === "live") expect(await tilesOf(page)).toMatchObject({ "GPU time": "4 ms" });
      await page.getByRole("tab", { name: "Hitches" }).click();
      await details.getByRole("link", { name: RIVAL_TITLE }).click();
      await expect(page.getByLabel("Process", { exact: true })).toHaveValue("77");
      await expectColours(rings, [568, "gfx"], ["job-own"]);
      await expectColours(rings, [572, "gfx"], [await rings.keyOf("game (42)")]);
    });
  });

test("each reason of a wait has its words", async ({ page, rig }) => {
  const [other, kernel] = [null, "kernel"].map((name) => ({ pid: null, name, time_ms: 30 }));
  const decoder = { pid: 81, name: MARKUP, time_ms: 60.1 };
  const cases = [
    ["its own job ran 80.2 ms", { reason: "own_job", own_ms: 80.2 }],
    ["queued 61 ms", { reason: "queued", queued_ms: 61, behind: [] }],
    [
      "queued 60 ms behind another process [30 ms], kernel [30 ms]",
      { reason: "queued", queued_ms: 60, behind: [other, kernel] },
    ],
    [
      `waited 60.1 ms for a job of ${MARKUP} (81)`,
      { reason: "dependency", dependency_ms: 60.1, depends_on: [decoder] },
    ],
    ["waited 60.1 ms for a fence", { reason: "dependency", dependency_ms: 60.1, depends_on: [] }],
    ["the driver moved memory for 40 ms", { reason: "memory_move", memory_move_ms: 40 }],
    [
      `shared the GPU with ${MARKUP} (81) for 70 ms`,
      { reason: "shared", shared_ms: 70, shared_with: [decoder] },
    ],
    ["waited for the GPU", { reason: "constructor" }],
    ["missed 1 vblank", null],
  ];
  const daemon = new MockDaemon();
  daemon.hitches = cases.map(([, wait], i) => ({
    ...daemon.hitches[0],
    end_monotonic_us: usAt(1000 - 100 * i),
    gpu_wait: wait,
    missed_vblanks: wait ? 0 : 1,
  }));
  await (await Rings.live(page, rig, daemon)).show(0, END_MS);
  const cells = hitchesOf(page).locator("td:last-child");
  await expect(cells).toHaveText(cases.map(([text]) => text));
  for (const [i, [text]] of cases.entries()) {
    await cells.nth(i).click();
    await expect(detailsOf(page).getByLabel("GPU wait")).toContainText(text);
  }
});

test("a stall says why it waited, even with no frame and no GPU", async ({ page, rig }) => {
  const daemon = new MockDaemon(),
    stalls = chartOf(page, "Driver stalls");
  const [{ gpu_wait }] = daemon.hitches.splice(0);
  daemon.stalls = [
    {
      kind: "drm_ioctl",
      name: "AMDKFD_IOC_WAIT_EVENTS",
      tid: 42,
      gpu: null,
      duration_ms: 84,
      start_monotonic_us: usAt(491),
      end_monotonic_us: usAt(575),
      gpu_wait,
    },
  ];
  await (await Rings.live(page, rig, daemon)).show(400, 700);
  await expect(stalls.getByLabel("Summary")).toContainText("1 stall");
  await stalls.getByRole("img").click();
  await expect(stalls.getByLabel("At the cursor")).toHaveText(
    `AMDKFD_IOC_WAIT_EVENTS: 84 ms, on 42; queued 79 ms behind ${RIVAL_TITLE}`,
  );
  await expect(detailsOf(page).getByLabel("GPU wait")).toContainText("its own job ran 4 ms");
});

test("a time without held jobs does not look idle", async ({ page, rig }) => {
  const daemon = new MockDaemon(),
    rings = await Rings.live(page, rig, daemon);
  await rings.show(-1000, END_MS);
  await expectGap(rings, -500);
  await expectIdle(rings, 900);

  // The log overwrites a job before it is read, and then the kernel's buffer loses one.
  await daemon.advance(2000);
  daemon.overwritten = JOBS.length + 1;
  await daemon.advance(4000, [...flood(2500, 1), ...flood(3000, 1)]);
  daemon.losses = { job_event_count: 1 };
  await daemon.advance(5000);
  await daemon.advance(6000);
  await rings.show(0, 6000);
  for (const ms of [1500, 3500, 5500]) await expectIdle(rings, ms);
  for (const ms of [2500, 4500]) await expectGap(rings, ms);
});

test("a ring that did more than its jobs show does not look idle", async ({ page, rig }) => {
  const daemon = new MockDaemon(),
    rings = await Rings.live(page, rig, daemon);
  daemon.intervalMs = 1000;
  await rings.show(0, END_MS);
  await expect(rings.summary).toHaveText(`${JOBS.length} jobs`);
  // It is half busy in each second: first with a job that is shown, then with another user's.
  daemon.rings = ["vcn", "jpeg"].map((name) => ({ name, busy_percent: name === "vcn" ? 50 : 0 }));
  await daemon.advance(2000, [job(300, RIVAL, "vcn", [1400, 1400, 1860])]);
  await daemon.advance(3000);
  await rings.show(0, 3000);
  await expectIdle(rings, 1200);
  await expectGap(rings, 2500, "The ring did more than is shown here");
  await expectColours(rings, [2500, "jpeg", { reach: 4 }], ["grid"]);
});

test("the system analyzer has a line for each ring", async ({ page, rig }) => {
  const daemon = new MockDaemon();
  daemon.rings = ["gfx", "vcn"].map((name) => ({ name, jobs_per_s: 60 }));
  await openLayout(page, await daemon.serve(page, rig), [
    [{ metric: "gpus[].rings[].jobs_per_s" }],
    [{ metric: "processes[].jobs[].running_ms" }],
  ]);
  await expectCharts(page, [
    ["gpu0 · gfx · Job rate", "gpu0 · vcn · Job rate"],
    ["game (42) · gpu0 · gfx · Running"],
  ]);
});

test("a page that cannot keep up skips ahead, and shows the gap", async ({ page, rig }) => {
  const daemon = new MockDaemon(),
    rings = await Rings.live(page, rig, daemon);
  await rings.show(0, END_MS);
  await expect(rings.summary).toHaveText(`${JOBS.length} jobs`);
  // Whatever it reads, the daemon has overwritten more.
  daemon.jobPage = (query) => {
    if (!query.since_monotonic_us) daemon.overwritten = query.cursor + 1;
    return MockDaemon.prototype.jobPage.call(daemon, query);
  };
  daemon.jobs.push(...flood(2000, 20000), ...flood(4000, 1, 30000));
  daemon.sample(4000);
  await expect(async () => {
    daemon.sample();
    expect(daemon.requests.at(-1).since_monotonic_us).toBeGreaterThanOrEqual(usAt(4000));
  }).toPass({ intervals: [250] });
  await rings.show(0, 4000);
  await expectGap(rings, 2800);
  await expect(rings.summary).toHaveText(/^4,10[67] jobs/);
});

test("dense jobs fill a pixel by their shares @wide", async ({ page, rig }) => {
  const daemon = new MockDaemon(),
    rings = await Rings.live(page, rig, daemon);
  daemon.jobs = flood(-3000, 65536);
  await rings.show(-3001, 300);
  await expect(rings.summary).toHaveText("65,536 jobs");
  const rival = await rings.keyOf(RIVAL_TITLE);
  for (const [down, name] of [
    [0.1, rival],
    [0.4, "job-own"],
    [0.9, "job-own"],
  ])
    await expectColours(rings, [-1010, "gfx", { down, reach: 100 }], [name]);
  await expectColours(rings, [290, "gfx"], ["grid"]);
});

test("a long recording's jobs are read for the range in view @wide", async ({ page, rig }) => {
  const jobs = [job(1, RIVAL, "vcn", [500, 500, 501]), ...flood(1000, 200000)];
  const rings = await Rings.recorded(
    page,
    rig,
    jobRecording(jobs, 1200, () => ({ ms: 10 })),
  );
  await rings.show(10, 12000);
  await expectGap(rings, 250, "They were not recorded");
  await expect(rings.summary).toHaveText(/^159,99\d jobs/);
  await expectGap(rings, 10500, "zoom in");
  for (let count = 0; count < 4; count++) await rings.plot.press("+");
  // A sixteenth of 11.99 s, at 20,000 a second. The pointer's pixel decides where that lies.
  await expect(rings.summary).toHaveText(/^14,98[89] jobs/);
  await expect(rings.chart).not.toContainText("Jobs missing");
});

test("only a process view with jobs fetches them, and others say why", async ({ page, rig }) => {
  const daemon = new MockDaemon(),
    rings = await Rings.live(page, rig, daemon),
    note = page.getByText("GPU jobs are unknown");
  const expectNoRequests = async () => {
    await nextFrame(page);
    for (let count = 0; count < 3; count++) {
      if (count === 1) daemon.requests = [];
      daemon.sample();
      await page.waitForResponse(/snapshot/);
    }
    expect(daemon.requests).toEqual([]);
  };
  daemon.state = { state: "unavailable", reason: `no driver uses the ${MARKUP} scheduler` };
  await rings.show(0, END_MS);
  await expect(note).toHaveAttribute("title", `No driver uses the ${MARKUP} scheduler.`);
  await expectNoRequests();
  await expect(rings.chart).toHaveCount(0);

  daemon.state = { state: "ok" };
  daemon.sample();
  await expect(rings.summary).toHaveText(`${JOBS.length} jobs`);
  await expect(note).toBeHidden();
  await visit(page, "Overview");
  await expect(rings.chart).toHaveCount(0);
  await expectNoRequests();

  await Rings.recorded(
    page,
    rig,
    recording(9, () => ({ ms: 10 })),
  );
  await expect(note).toHaveAttribute("title", "This file has no GPU jobs.");
  await expect(rings.chart).toHaveCount(0);
});
