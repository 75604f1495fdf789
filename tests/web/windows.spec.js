// The process view follows a program from one window to the next, as a report does.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Clock } from "../../web/data/clock.js";
import { FRAME_TIME } from "../../web/data/frame-log.js";
import { LiveFrameLog } from "../../web/data/live/live-frame-log.js";
import { columnOf, expect, summaryOf, test } from "./support/fixtures.js";
import { chartOf, detailsOf, hitchesOf, numberIn, tilesOf } from "./support/process-view.js";
import { BUILD, PROGRAMS, SOURCE } from "./support/rig.js";

const COLUMNS = ["window", "frame", "end_monotonic_us", "frame_time_us"];

/** Its first swap is at `fromMs` and has no time. `count` frames follow, each of `ms`. */
function swaps(window, fromMs, count, ms) {
  return Array.from({ length: count + 1 }, (_, n) => [
    window,
    n + 1,
    (fromMs + n * ms) * 1000,
    n ? ms * 1000 : null,
  ]);
}

const inOrder = (...windows) => windows.flat().sort((a, b) => a[2] - b[2]);

/** The frame times that a live log ends up with, each with its count, whatever its pages. */
function shownOf(rows) {
  const [one, ...others] = [1, 7, rows.length].map((size) => {
    const log = new LiveFrameLog(new Clock(), null),
      counts = {};
    for (let at = 0; at < rows.length; at += size)
      log.addFrames(COLUMNS, rows.slice(at, at + size));
    for (const ms of log.frames.columns.get(FRAME_TIME)) if (ms) counts[ms] = (counts[ms] ?? 0) + 1;
    return counts;
  });
  for (const other of others) expect(other).toEqual(one);
  return one;
}

test("a live log chooses its windows", () => {
  const first = swaps(1, 1000, 100, 10);
  const cases = {
    "one after another": [[first, swaps(2, 2100, 50, 20)], { 10: 100, 20: 50 }],
    "a slow one beside it": [[first, swaps(2, 1005, 9, 100)], { 10: 100 }],
    "a slow one that came first": [[swaps(2, 100, 19, 100), first], { 10: 100 }],
    "one in a long frame": [[swaps(1, 1000, 3, 2000), swaps(2, 3100, 1, 1500)], { 2000: 3 }],
    "one that outlasts it": [[first, swaps(2, 1900, 30, 100)], { 10: 100, 100: 29 }],
  };
  for (const [name, [windows, times]] of Object.entries(cases))
    expect(shownOf(inOrder(...windows)), name).toEqual(times);
});

test("of two windows with one rate, a live log stays with one", () => {
  const log = new LiveFrameLog(new Clock(), null),
    rows = inOrder(swaps(1, 1000, 100, 10), swaps(2, 1005, 104, 10));
  log.addFrames(COLUMNS, rows.slice(0, 41));
  for (const row of rows.slice(41)) {
    log.addFrames(COLUMNS, [row]);
    expect([...log.leftOut.keys()]).toEqual([2]);
  }
});

test("frames and hitches that a restarted daemon gives again are held once", () => {
  const log = new LiveFrameLog(new Clock(), null);
  const hitch = (frame) => ({ window: 1, frame, end_monotonic_us: frame * 1e6 });
  for (const numbers of [
    [1, 2, 3],
    [2, 3, 4],
  ]) {
    log.addFrames(
      COLUMNS,
      numbers.map((frame) => [1, frame, frame * 1e6, frame * 1000]),
    );
    log.addEvents(numbers.map(hitch), []);
  }
  expect(log.frames.summary(FRAME_TIME, 0, 9)).toEqual({ min: 1, max: 4, mean: 2.5, count: 4 });
  expect(log.hitches).toMatchObject([1, 2, 3, 4].map(hitch));
});

/** Returns a function that has puppet.py evaluate an expression, under the shim. */
function startPuppet(rig) {
  const env = {
    ...rig.env,
    LD_PRELOAD: join(BUILD, "libgpa-shim.so"),
    FAKE_EGL: join(PROGRAMS, "libfake-egl.so"),
  };
  const child = spawn("/usr/bin/python3", [join(SOURCE, "tests/system/support/puppet.py")], {
    env,
  });
  const answers = createInterface(child.stdout)[Symbol.asyncIterator](),
    ended = once(child, "exit");
  const stop = () => child.stdin.end() && ended;
  rig.children.push({ stop });
  const evaluate = async (expression) => {
    child.stdin.write(`${expression}\n`);
    return JSON.parse((await answers.next()).value);
  };
  return Object.assign(evaluate, { pid: child.pid, stop });
}

test("a live chart goes on in a new window, and ends up as the report does @wide", async ({
  page,
  rig,
}) => {
  await rig.startDaemon();
  const puppet = startPuppet(rig),
    chart = chartOf(page, "Frame time");
  await puppet("swap(30, before_ms=2), swap(before_ms=200), swap(9)");
  const betweenUs = await puppet("time.monotonic_ns() // 1000");
  await page.goto(`${rig.url}/#process?pid=${puppet.pid}`);
  await page.getByLabel("Time span").selectOption("900");
  await expect(hitchesOf(page)).toContainText("Sleep or lock");

  await test.step("the second window is charted, and a third beside it is not", async () => {
    await puppet("[(swap(10, 2), swap(1, 3), swap(10, 2)) for _ in range(3)]");
    await puppet("swap(1, 2, inside_ms=300), swap(9, 2)");
    await expect(hitchesOf(page)).toContainText("Swap");
    await expect(page.getByText("1 window that drew beside it is left out")).toBeVisible();
    await expect.poll(async () => (await summaryOf(chart)).max).toBeGreaterThanOrEqual(300);
  });

  await test.step("once it has ended, its figures are those of a report", async () => {
    await puppet.stop();
    await expect(page.getByText("Exited", { exact: true })).toBeVisible();
    await rig.gpactl("record", "-o", "run.gpad", "--last", "600s", "--pid", puppet.pid);
    const { frames, hitches } = JSON.parse(await rig.gpactl("report", "--json", "run.gpad"));
    const tiles = await tilesOf(page);
    // Of 40 and 70 swaps, each window's first has no time.
    expect([frames.sample_count, tiles["Timed frames"]]).toEqual([108, "108"]);
    expect(tiles.Hitches).toBe(String(hitches.total_count));
    expect(numberIn(tiles["Frame rate"]) / frames.fps).toBeCloseTo(1, 1.9);
    expect(numberIn(tiles["1 % low"]) / frames.low_1_fps).toBeCloseTo(1, 1.9);
  });

  await test.step("a suspend between the windows lies between their hitches", async () => {
    await page.route("**/v1/snapshot", async (route) => {
      const json = await (await route.fetch()).json(),
        after = json.time_unix_ms - (json.time_monotonic_us - betweenUs) / 1000;
      json.clock_steps = [
        { time_monotonic_us: betweenUs, before_unix_ms: after - 600000, after_unix_ms: after },
      ];
      await route.fulfill({ json });
    });
    await page.reload();
    await page.getByLabel("Time span").selectOption("3600");
    const { hitches } = await rig.get(`/v1/hitches?pid=${puppet.pid}&all=1`);
    for (const [window, frame, earlierMs] of [
      [1, 31, 600000],
      [2, 61, 0],
    ]) {
      const hitch = hitches.find((one) => one.window === window && one.frame === frame);
      // Either second will do, since the page and the daemon each round the clocks' offset.
      const times = [-20, 20].map((ms) =>
        new Date(hitch.time_unix_ms - earlierMs + ms).toTimeString().slice(0, 8),
      );
      await expect(hitchesOf(page)).toContainText(new RegExp(times.join("|")));
    }
    await page.unrouteAll({ behavior: "ignoreErrors" });
  });
});

/**
 * The game has 786 frames of 10 ms in one window, and then 173 of 20 ms in another. A third draws
 * beside the first. Each has one hitch, of which the second's has no line. A launcher draws too.
 * The machine is suspended for an hour in the second window.
 */
function recordingWithWindows() {
  const lengthen = (rows, place, ms) =>
    rows.map(([window, number, end, time], at) => [
      window,
      number,
      end + (at >= place ? ms * 1000 : 0),
      at === place ? time + ms * 1000 : time,
    ]);
  const game = inOrder(
    lengthen(swaps(1, 1000, 786, 10), 100, 140),
    lengthen(swaps(2, 9100, 173, 20), 100, 280),
    lengthen(swaps(3, 1005, 30, 100), 20, 900),
  );
  const hitch = (window, frame, median) => {
    const [, , end, time] = game.find((row) => row[0] === window && row[1] === frame);
    const times = { end_monotonic_us: end, frame_time_ms: time / 1000, median_ms: median };
    return `hitch ${JSON.stringify({ pid: 42, window, frame, cause: "cpu", ...times })}`;
  };
  const step = { time_monotonic_us: 9.51e6, before_unix_ms: 9510, after_unix_ms: 3609510 };
  return [
    "gpad-recording 1",
    'about {"interval_ms": 1000, "counters": ["draw_calls", "clears"]}',
    'process {"pid": 42, "name": "game"}',
    'process {"pid": 7, "name": "launcher"}',
    'metric {"column": 0, "path": "host.cpu.busy_percent"}',
    ...game.map((row) => `frame 42,${row},90,${row[0] * 100},${row[0]}`),
    ...swaps(1, 1000, 235, 50).map((row) => `frame 7,${row}`),
    hitch(1, 101, 10),
    hitch(3, 21, 100),
    'dropped {"hitches": true}',
    `clock_step ${JSON.stringify(step)}`,
    ...Array.from({ length: 11 }, (_, n) => `sample ${(n + 2) * 1e6},50`),
    "end {}\n",
  ].join("\n");
}

test("a recording with several windows reads as in its report", async ({ page, rig }) => {
  await page.goto(await rig.startWeb(rig.save("run.gpad", recordingWithWindows())));
  const link = (name) => page.getByRole("link", { name }).click();
  const tab = (name) => page.getByRole("tab", { name }).click();
  const counters = page.getByRole("table", { name: "GL counters" });

  await test.step("tiles, hitches and counters", async () => {
    await expect
      .poll(() => tilesOf(page))
      .toMatchObject({
        "Timed frames": "959",
        // 959 frames in 8 s and 3.74 s
        "Frame rate": "81.7 fps",
        Longest: "300 ms",
        Hitches: "2",
      });
    await expect(columnOf(hitchesOf(page), 1)).toHaveText(["300 ms", "150 ms"]);
    await tab("GL counters");
    await expect(counters.getByRole("row", { name: "Draw calls" })).toContainText("118100200");
  });

  await test.step("the suspend has its length", async () => {
    await tab("Hitches");
    await expect(columnOf(hitchesOf(page), 0)).toHaveText([/^(60:|1:00:)10\.4$/, "0:01.1"]);
    await hitchesOf(page).getByRole("row", { name: "300 ms" }).click();
    await page.getByRole("button", { name: "Zoom in" }).click();
    await expect(chartOf(page, "Frame time").getByLabel("Summary")).not.toContainText("ms");
    await page.getByRole("button", { name: "Reset" }).click();
  });

  await test.step("the series of the other views", async () => {
    await link("System analyzer");
    await expect(page.getByLabel("Summary").first()).toContainText("min 10 ms");
    expect((await summaryOf(page.locator(".chart").first())).max).toBeGreaterThan(20);
    await link("Overview");
    await expect(page.getByRole("row", { name: "launcher" })).toContainText("20 fps");
    await expect(page.getByRole("row", { name: "game" })).toContainText("81.7 fps");
  });

  await test.step("the window, the hitch and the counter are kept", async () => {
    await link("Process");
    await expect(detailsOf(page)).toContainText("Frame 101 took 300 ms");
    await page.getByLabel("Window").selectOption("3");
    await hitchesOf(page).getByRole("row", { name: "1,000 ms" }).click();
    await tab("GL counters");
    await counters.getByRole("row", { name: "Clears" }).click();
    for (const comeBack of [() => link("Process"), () => page.goBack().then(() => page.reload())]) {
      await link("System analyzer");
      await expect(page.getByLabel("Summary").first()).toContainText("min 10 ms");
      await comeBack();
      await expect(chartOf(page, "Clears").getByLabel("Summary")).toContainText("avg 3");
      expect(await tilesOf(page)).toMatchObject({ "Timed frames": "30", Hitches: "1" });
    }
    await tab("Hitches");
    await expect(detailsOf(page)).toContainText("Frame 21 took 1,000 ms");
  });
});
