// Measures the dashboard in Chromium, and prints lines of JSON for dashboard.py.
import { chromium } from "@playwright/test";
import { setTimeout as sleep } from "node:timers/promises";
import { dragOn, pointOn } from "../web/support/fixtures.js";
import { flood, jobRecording } from "../web/support/gpu-jobs.js";
import { recording } from "../web/support/recordings.js";
import { Rig, waitFor } from "../web/support/rig.js";
import { BareBrowser, BROWSER } from "./bare-browser.js";

const LOADS = 5,
  REPEATS = 10;
const WARM_UP_S = 120,
  SOAK_S = 600,
  VIEW_S = 3;
const CAUSES = ["drm_ioctl", "cpu", "upload", "drm_ioctl", "sleep"];

const emit = (...line) => console.log(JSON.stringify(line));
const newPage = (browser) => browser.newPage({ viewport: { width: 1920, height: 1080 } });

/** From the start of the navigation, with nothing cached, until the element has been painted. */
async function loadTimes(browser, address, selector) {
  const times = [];
  while (times.length < LOADS) {
    const page = await newPage(browser);
    await page.addInitScript((wanted) => {
      const frame = () => new Promise(requestAnimationFrame);
      window.shown = (async () => {
        while (!document.querySelector(wanted)) await frame();
        await frame();
        return performance.now();
      })();
    }, selector);
    await page.goto(await address());
    times.push(await page.evaluate(() => window.shown));
    await page.close();
  }
  return times;
}

async function firstChart(browser, rig) {
  const bare = await loadTimes(browser, () => `${rig.url}/v1/health`, "pre");
  await rig.startWeb();
  for (const [server, address] of [
    ["the daemon", () => rig.url],
    ["gpactl web", () => rig.link()],
  ])
    emit(
      "chart",
      `first chart, from ${server}`,
      await loadTimes(browser, address, ".plot canvas"),
      "a bare reply",
      bare,
    );
}

/** From the event until all that it changes has been fetched and painted. */
async function timeOf(page, type, act) {
  await page.evaluate((name) => {
    const frame = () => new Promise(requestAnimationFrame);
    window.taken = new Promise((resolve) =>
      addEventListener(
        name,
        async ({ timeStamp }) => {
          do await frame();
          while (document.querySelector("[aria-busy=true]"));
          // A task that is posted in a frame runs after that frame's painting.
          setTimeout(() => resolve(performance.now() - timeStamp));
        },
        { once: true, capture: true },
      ),
    );
  }, type);
  await act();
  return page.evaluate(() => window.taken);
}

function recordingGestures(page) {
  const plot = page.getByRole("img", { name: "Frame time by frame" });
  const withKey = async (key, act) => {
    await page.keyboard.down(key);
    await act();
    await page.keyboard.up(key);
  };
  return [
    [
      "move the cursor",
      "pointermove",
      async (share) => page.mouse.move(...(await pointOn(plot, share))),
    ],
    [
      "click a hitch",
      "pointerup",
      async (share) => page.mouse.click(...(await pointOn(plot, share))),
    ],
    ["zoom by dragging", "pointerup", () => dragOn(plot, 0.05, 0.95)],
    ["zoom by the wheel", "wheel", () => withKey("Control", () => page.mouse.wheel(0, -100))],
    ["pan", "wheel", () => withKey("Shift", () => page.mouse.wheel(0, 100))],
    ["undo the zoom", "keydown", () => plot.press("0")],
    ["sort the hitches", "click", () => page.getByRole("button", { name: "Took" }).click()],
  ];
}

function captureGestures(page) {
  const bars = page.getByRole("img", { name: "Work items" }),
    tree = page.getByRole("treegrid");
  return [
    [
      "click a bar",
      "pointerup",
      async (share) => page.mouse.click(...(await pointOn(bars, share))),
    ],
    ["step to the next item", "keydown", () => bars.press("ArrowRight")],
    ["select most items", "pointerup", (share) => dragOn(bars, share / 10, 0.99)],
    ["sort the tree", "click", () => tree.getByRole("button", { name: "Time" }).click()],
    ["page through the tree", "keydown", () => tree.press("PageDown")],
    ["zoom the bars", "keydown", (share) => bars.press(share < 0.5 ? "+" : "-")],
    [
      "group the tree",
      "change",
      (share) =>
        page.getByLabel("Grouping").selectOption({ index: 1 + (Math.round(share * 10) % 4) }),
    ],
  ];
}

/** Each gesture takes turns with the others, in a large file and in a small one. */
async function gestures(browser, rig, [title, large], [against, small], listOf) {
  const times = [];
  for (const file of [large, small]) {
    const page = await newPage(browser),
      own = new Map();
    await page.goto(await rig.startWeb(file));
    await page.locator(".plot canvas").first().waitFor();
    await sleep(1000);
    for (let round = 0; round < REPEATS; round++)
      for (const [name, type, act] of listOf(page)) {
        const ms = await timeOf(page, type, () => act((round + 0.5) / REPEATS));
        own.set(name, [...(own.get(name) ?? []), ms]);
      }
    times.push(own);
    await page.close();
  }
  for (const [name, all] of times[0])
    emit("gesture", `${title}: ${name}`, all, against, times[1].get(name));
}

async function fileGestures(browser, rig) {
  const plant = (frame) =>
    frame % 100
      ? { ms: 14 + (frame % 7) }
      : { ms: 60 + (frame % 90), cause: CAUSES[(frame / 100) % 5] };
  const [many, few] = [100000, 1000].map((count) =>
    rig.save(`${count}.gpad`, recording(count, plant)),
  );
  await gestures(browser, rig, ["100,000 frames", many], ["1,000 frames", few], recordingGestures);
  const [busy, quiet] = [65536, 100].map((count) =>
    rig.save(`${count}-jobs.gpad`, jobRecording(flood(0, count), 330)),
  );
  await gestures(browser, rig, ["65,536 GPU jobs", busy], ["100 jobs", quiet], recordingGestures);
  for (const count of [5000, 50]) {
    const program = await rig.startProgram("tiles", count - 1);
    await rig.gpactl("capture", "--max-time", "5m", "-o", `${count}.frame`, program.pid);
    await program.stop();
  }
  await gestures(
    browser,
    rig,
    ["5,000 items", "5000.frame"],
    ["50 items", "50.frame"],
    captureGestures,
  );
}

/** Cycles through the views, and compares the page's memory in the first and last minute. */
async function soak(rig, title, views) {
  const browser = new BareBrowser(rig),
    taken = [];
  await browser.open(rig.url);
  const hasChart = () => browser.evaluate("document.querySelectorAll('canvas').length");
  // Until the page has begun to load, there is nothing to ask.
  await waitFor(() => hasChart().catch(() => false), "the first chart");
  for (const start = Date.now(); Date.now() - start < (WARM_UP_S + SOAK_S) * 1000; ) {
    for (const view of views) {
      await browser.evaluate(`location.hash = "${view}"`);
      await sleep(VIEW_S * 1000);
      await waitFor(hasChart, `a chart in ${view}`);
    }
    taken.push({
      at: (Date.now() - start) / 1000 - WARM_UP_S,
      sizes: await browser.memory(),
    });
  }
  await browser.close();
  const minuteTo = (end, place) =>
    taken.filter(({ at }) => at > end - 60 && at <= end).map(({ sizes }) => sizes[place]);
  ["heaps", "process"].forEach((part, place) =>
    emit(
      "MiB",
      `the page's ${part}, ${title}`,
      minuteTo(SOAK_S, place),
      `${SOAK_S / 60} minutes before`,
      minuteTo(0, place),
    ),
  );
}

const rig = new Rig(),
  browser = await chromium.launch(BROWSER);
try {
  await rig.startDisplay();
  await rig.startDaemon("--interval", 1000);
  // 120 frames a second, and a hitch every 4 s.
  const hitches = Array.from({ length: 200 }, (_, i) => `${500 * (i + 1)}:sleep`);
  const { pid } = await rig.startProgram("planter", "glx", 1e6, 60, ...hitches);
  const own = `#process?pid=${pid}`;
  await firstChart(browser, rig);
  await fileGestures(browser, rig);
  await browser.close();
  await Promise.all([
    soak(rig, "in the process view", [own, own, own]),
    soak(rig, "from view to view", [own, "#system", "#overview"]),
  ]);
} finally {
  await browser.close();
  await rig.close();
}
