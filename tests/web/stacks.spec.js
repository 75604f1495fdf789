// The stacks of hitches in the process view: in the list, in the details and as a flame graph.
import { join } from "node:path";
import {
  columnOf,
  dragOn,
  expect,
  expectNoOverflow,
  leaveAndReturn,
  MARKUP,
  test,
} from "./support/fixtures.js";
import { tab } from "./support/passes.js";
import { detailsOf, hitchesOf } from "./support/process-view.js";
import { SOURCE } from "./support/rig.js";
import {
  boxOf,
  flamesOf,
  own,
  paintedWidths,
  recordingOf,
  stackOf,
  system,
} from "./support/stacks.js";

const DEBUGGER = { reason: "debugger", message: "a debugger is attached" };
const AI = [
  own("main", 9),
  own("update_ai", 30),
  own("lock", 5, { inlined: true }),
  system("futex"),
];
const WORKER = {
  tid: 43,
  name: "nav-worker",
  held_lock: true,
  place: "rebuild (game.cpp:28)",
  stack: [own("rebuild", 28), system("start_thread")],
  regions: ["outer", "inner"],
};
const SAVE = [own("main", 11), own("save", 70), system("fdatasync")];
const DRIVER = ["glTexImage2D", null, null, null, "memcpy"].map((name) => system(name, "mesa.so"));

/** They lose 1000 ms in all. */
const HITCHES = [
  {
    lost: 400,
    ...stackOf(75, AI, { state: "blocked", system_call: "futex", waited_for: WORKER }),
    other_stacks: [
      stackOf(25, SAVE, {
        state: "disk_io",
        system_call: "fdatasync",
        path: "/home/a/save.dat",
        descriptor: "file",
      }),
    ],
  },
  { lost: 250, ...stackOf(80, [own("main", 9), own("update_ai", 33)]) },
  { lost: 150, ...stackOf(100, [own("main", 12), ...DRIVER]) },
  { lost: 120, stack: null, no_stack: DEBUGGER },
  {
    lost: 80,
    ...stackOf(100, [own("main", 9), own("update_ai", 30)], { state: "runnable" }),
    cpu_users: [{ pid: 77, name: "rival", time_ms: 78.5 }],
  },
];

async function open(page, rig, hitches, gap) {
  await page.goto(await rig.startWeb(rig.save("run.gpad", recordingOf(hitches, gap))));
}

const pick = (page, name) => hitchesOf(page).getByRole("row", { name }).click();
const readingOf = (page) => page.getByLabel("Function", { exact: true });
const framesIn = (page, name) =>
  detailsOf(page).getByRole("list", { name, exact: true }).getByRole("listitem");
const expectWidths = (page, widths) => expect.poll(() => paintedWidths(page)).toEqual(widths);

test("a hitch shows its place, its stacks and what they waited for", async ({ page, rig }) => {
  const details = detailsOf(page);
  await open(page, rig, HITCHES);
  await expect(columnOf(hitchesOf(page), 3)).toHaveText([
    "update_ai (game.cpp:30)",
    "–",
    "main (game.cpp:12)",
    "update_ai (game.cpp:33)",
    "lock (game.cpp:5)",
  ]);

  await pick(page, "410 ms");
  await expect(framesIn(page, "Stack")).toHaveText([
    "futexlibc.so.6",
    "lock inlinedgame.cpp:5game",
    "update_aigame.cpp:30game",
    "maingame.cpp:9game",
  ]);
  await expect(details.getByTitle("/src/game.cpp:30")).toBeVisible();
  const colourOf = (name) =>
    details.getByText(name, { exact: true }).evaluate((text) => getComputedStyle(text).color);
  expect(await colourOf("futex")).not.toBe(await colourOf("update_ai"));
  await expect(details).toContainText("37.5 ms, 75 % of the delayStateBlocked, in futex");
  await expect(details).toContainText("“nav-worker” (43), which held the lock");
  await expect(details).toContainText("outer › inner");
  await expect(framesIn(page, "Stack of the thread that was waited for")).toHaveText([
    "rebuildgame.cpp:28game",
    "start_threadlibc.so.6",
  ]);
  await details.getByText("25 %save (game.cpp:70)").click();
  await expect(framesIn(page, "Other stack")).toContainText(["fdatasync", "save", "main"]);
  await expect(details).toContainText("disk, in fdatasyncFile/home/a/save.datDescriptorfile");

  await pick(page, "160 ms");
  await expect(framesIn(page, "Stack")).toContainText(["memcpy", "3 more", "glTexImage2D", "main"]);
  await details.getByRole("button", { name: "3 more system frames" }).press("Enter");
  await expect(framesIn(page, "Stack").filter({ hasText: "mesa.so+0x2a" })).toHaveCount(3);

  await pick(page, "130 ms");
  await expect(details).toContainText("No stack: a debugger is attached");
  await pick(page, "90 ms");
  await expect(details).toContainText("Waiting for a CPUHad the CPUrival (77) for 78.5 ms");
});

test("the flame graph's widths are the time lost in the range shown", async ({ page, rig }) => {
  await open(page, rig, HITCHES);
  await tab(page, "Flame graph");
  const wait = "main;update_ai;lock;futex;Waiting for “nav-worker”",
    upload = "main;glTexImage2D",
    unnamed = ";mesa.so+0x2a";
  await expectWidths(page, {
    main: 83,
    "main;update_ai": 58,
    "main;update_ai;lock": 30,
    "main;update_ai;lock;futex": 30,
    [wait]: 30,
    [`${wait};start_thread`]: 30,
    [`${wait};start_thread;rebuild`]: 30,
    "main;update_ai;Waiting for a CPU": 8,
    ...Object.fromEntries([0, 1, 2, 3].map((count) => [upload + unnamed.repeat(count), 15])),
    [`${upload}${unnamed.repeat(3)};memcpy`]: 15,
    "main;save": 10,
    "main;save;fdatasync": 10,
    "No stack": 17,
    "No stack;a debugger is attached": 12,
    "No stack;shorter stacks, which were not kept": 5,
  });
  await expect(readingOf(page)).toContainText("1,000 ms, 100 % of the time lost, in 5 hitches");
  await boxOf(page, "update_ai").hover();
  await expect(readingOf(page)).toHaveText(
    "update_ai580 ms, 58 % of the time lost, in 3 hitches" +
      "game.cpp:30 (380 ms), game.cpp:33 (200 ms) · game",
  );

  // The last two hitches end at 4.9 s and 6 s, of 7 s.
  const frames = page.getByRole("img", { name: "Frame time by frame" });
  await frames.scrollIntoViewIfNeeded();
  await dragOn(frames, 0.62, 0.99);
  await expectWidths(page, {
    main: 40,
    "main;update_ai": 40,
    "main;update_ai;Waiting for a CPU": 40,
    "No stack": 60,
    "No stack;a debugger is attached": 60,
  });
  await dragOn(frames, 0.05, 0.4);
  await expect(page.getByRole("tabpanel", { name: "Flame graph" })).toHaveText(
    "No hitch in this range has a stack: a debugger is attached",
    { useInnerText: true },
  );
});

test("the flame graph zooms by pointer and keys, and the address keeps that", async ({
  page,
  rig,
}) => {
  const widthOf = async (path) => (await paintedWidths(page))[path];
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await open(page, rig, HITCHES);
  await tab(page, "Flame graph");
  await boxOf(page, "save").click();
  const zoomed = { main: 100, "main;save": 100, "main;save;fdatasync": 100 };
  await expectWidths(page, zoomed);
  await expect(readingOf(page)).toContainText("save100 ms, 10 % of the time lost, in 1 hitch");
  await leaveAndReturn(page);
  await expectWidths(page, zoomed);
  await page.reload();
  await expectWidths(page, zoomed);
  await boxOf(page, "main").click();
  await expect.poll(() => widthOf("main;save")).toBe(12);
  await page.getByRole("button", { name: "Reset zoom" }).click();
  await expect.poll(() => widthOf("main")).toBe(83);
  expect(page.url()).not.toContain("flame=");

  await press("ArrowDown", "ArrowRight");
  await expect(boxOf(page, "No stack")).toBeFocused();
  await press("ArrowLeft", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp");
  await expect(readingOf(page)).toHaveText(/^lock300 ms, 30 %.*game.cpp:5 · inlined · game$/);
  await press("Enter");
  await expect.poll(() => widthOf("main;update_ai;lock")).toBe(100);
  await press("Escape");
  await expect.poll(() => widthOf("main;update_ai;lock")).toBe(52);
  await press("0");
  await expect.poll(() => widthOf("main;update_ai;lock")).toBe(30);
  await press("Shift+Tab", "Tab");
  await expect(boxOf(page, "All hitches")).toBeFocused();
});

test("hostile names stay text, and keys of the wrong type do no harm", async ({ page, rig }) => {
  const long = `${MARKUP}${"W".repeat(2000)}\u202e`;
  const frame = own(long, 1, { file: long, module: long, directory: long, origin: MARKUP });
  const thread = { name: long, place: long, stack: [frame], regions: [long] };
  const texts = { place: long, state: long, system_call: long, path: long, descriptor: long };
  const hostile = stackOf(50, [own("__proto__", 1), frame], { ...texts, waited_for: thread });
  const odd = { toString: 1 };
  await page.setViewportSize({ width: 1100, height: 700 });
  await open(page, rig, [
    { lost: 500, ...hostile, other_stacks: [hostile], cpu_users: [{ pid: long, name: long }] },
    { lost: 200, stack: [7, null, { function: odd, line: [] }], stack_percent: "x", place: odd },
    { lost: 150, stack: "x", other_stacks: [3], waited_for: 1, cpu_users: [odd], no_stack: 2 },
    { lost: 150, stack: {}, stack_percent: 1e308, no_stack: { reason: odd, message: long } },
  ]);
  const rows = hitchesOf(page).locator("tbody tr");
  await expect(columnOf(hitchesOf(page), 3)).toHaveText(["–", "–", "?", long]);
  for (const [i, text] of [`No stack: ${long}`, "Waited forthread", "??", long].entries()) {
    await rows.nth(i).click();
    await expect(detailsOf(page)).toContainText(text);
  }
  await detailsOf(page).locator("summary").click();
  await expectNoOverflow(page);
  const panel = page.getByRole("tabpanel");
  expect(await panel.evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);

  await tab(page, "Flame graph");
  await expect
    .poll(() => paintedWidths(page))
    .toMatchObject({
      [`__proto__;${long};Waiting for “${long}”;${long}`]: 50,
      "?;?": 20,
      "No stack": 30,
    });
  await flamesOf(page).getByText(MARKUP).first().click();
  await expect(readingOf(page)).toContainText(`${long}500 ms, 50 %`);
  expect(await panel.evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
  await expect(page.locator("main img")).toHaveCount(0);
});

test("the release's recording has no places, and says that it has no stacks", async ({
  page,
  rig,
}) => {
  await page.goto(await rig.startWeb(join(SOURCE, "tests/fixtures/release-0.1.0/run.gpad")));
  await pick(page, "150 ms");
  await expect(detailsOf(page).getByRole("heading")).toHaveText([
    "Frame 30 took 150 ms",
    "Parts",
    "Context",
    "Kernel stack",
  ]);
  await expect(hitchesOf(page).getByRole("columnheader")).toHaveText(["Time", "Took", "Cause"]);
  await tab(page, "Flame graph");
  await expect(page.getByRole("tabpanel")).toHaveText("This file has no stacks.", {
    useInnerText: true,
  });
});

test("thousands of deep stacks get few boxes, and all their time counts @wide", async ({
  page,
  rig,
}) => {
  // Half of the hitches share 20 stacks, and each of the others has one of its own.
  const hitches = Array.from({ length: 3000 }, (_, i) => {
    const task = i % 2 ? `rare${i}` : `task${i % 40}`;
    const callees = Array.from({ length: 63 }, (_, depth) => own(`${task}_${depth}`, depth + 1));
    return { lost: 50, ...stackOf(100, [own("main", 1), ...callees]) };
  });
  await open(page, rig, hitches, 5);
  await tab(page, "Flame graph");
  await expect(boxOf(page, "All hitches")).toHaveAccessibleName("All hitches: 150,000 ms, 100 %");
  await expect(boxOf(page, "1,500 more functions")).toHaveAccessibleName(/75,000 ms, 50 %$/);
  expect(await flamesOf(page).getByRole("treeitem").count()).toBeLessThan(850);
  await boxOf(page, "task38_0").click();
  await expect(flamesOf(page).getByRole("treeitem")).toHaveCount(65);
  await expect(boxOf(page, "task38_62")).toHaveAccessibleName(/3,750 ms, 2.5 %$/);
});

/** Opens a live hitch as pending. The returned function sets what later replies make of it. */
async function openPending(page, rig) {
  await rig.startDisplay();
  const url = await rig.startDaemon();
  const { pid } = await rig.startProgram("planter", "glx", 100000, 700, "100:sleep");
  const pending = { reason: "pending", message: "symbols are still being read" };
  let change = (hitch) => ({
    ...hitch,
    stack: null,
    place: null,
    no_stack: pending,
    context: { settled: false },
  });
  await page.route("**/v1/hitches?*", async (route) => {
    const json = await (await route.fetch()).json();
    json.hitches = json.hitches.filter(({ frame }) => frame === 100).flatMap(change);
    await route.fulfill({ json });
  });
  await page.goto(`${url}/#process?pid=${pid}&span=3600`);
  await pick(page, "Sleep or lock");
  await expect(detailsOf(page)).toContainText("No stack: symbols are still being read");
  return (later) => (change = later);
}

test.afterEach(({ page }) => page.unrouteAll({ behavior: "ignoreErrors" }));

test("a pending stack is shown when it arrives, on the daemon's own port", async ({
  page,
  rig,
}) => {
  const reply = await openPending(page, rig);
  await tab(page, "Flame graph");
  await expect(page.getByRole("tabpanel")).toContainText("symbols are still being read");
  const keys = { ...stackOf(100, SAVE), no_stack: null, other_stacks: null };
  reply((hitch) => ({ ...hitch, ...keys, context: { settled: true } }));
  await expect(boxOf(page, "fdatasync")).toBeVisible();
  await tab(page, "Hitches");
  await expect(framesIn(page, "Stack")).toContainText(["fdatasync", "save", "main"]);
  await expect(hitchesOf(page)).toContainText("save (game.cpp:70)");
});

test("a pending stack is given up when the daemon drops its hitch @wide", async ({ page, rig }) => {
  const reply = await openPending(page, rig);
  reply(() => []);
  await expect(detailsOf(page)).toContainText("No stack: gpad dropped the hitch");
});

test("a running program's planted wait is in its hitch and in the flame graph", async ({
  page,
  rig,
}) => {
  await rig.startDaemon();
  const plan = [100000, 1000, "30:mutex"];
  const game = await rig.startProgram("game", "surfaceless", rig.path("save.dat"), ...plan);
  const { site, worker } = JSON.parse(await game.says('\\{"frame": 30,.*\\}(?=\n)'));
  await page.goto(await rig.startWeb());
  await page.getByRole("row", { name: "game" }).click();
  await pick(page, `update_ai (game.cpp:${site.line})`);
  await expect(detailsOf(page)).toContainText(`“nav-worker” (${worker.tid}), which held the lock`);
  await expect(framesIn(page, "Stack of the thread that was waited for")).toContainText([
    `rebuild_navmeshgame.cpp:${worker.line}`,
  ]);
  await tab(page, "Flame graph");
  await expect(boxOf(page, "game::Navigation::rebuild_navmesh")).toBeVisible();
});
