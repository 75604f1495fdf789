// Every long action of the process view, with the user leaving and returning while it runs.
import { readdirSync } from "node:fs";
import {
  columnOf,
  expect,
  expectNoOverflow,
  holdBack,
  leaveAndReturn,
  shortenJobs,
  test,
  visit,
} from "./support/fixtures.js";

const VERDICT = /^(Bound by|The frame rate is capped|It is unclear)/;

const button = (page, name) => page.getByRole("main").getByRole("button", { name, exact: true });
const tab = (page, name) => page.getByRole("tab", { name }).click();
const inHeader = (page, name) =>
  page.getByRole("group", { name: "Jobs" }).getByRole("link", { name });
const switchesOn = (page) =>
  page.locator("label", { has: page.getByRole("switch", { checked: true }) });
const overridesOf = async (rig, pid) =>
  JSON.parse(await rig.gpactl("override", "--json", pid)).overrides;

async function open(page, rig) {
  await rig.startDisplay();
  await rig.startDaemon();
  const program = await rig.startProgram("workload", "get-error", "read-back", "limiter");
  await page.goto(await rig.startWeb());
  await page.getByRole("row", { name: "workload" }).click();
  return program;
}

async function expectLocked(page) {
  await expect(page.getByRole("switch", { disabled: true })).toHaveCount(8);
  for (const name of ["Diagnose", "Capture frame"]) await expect(button(page, name)).toBeDisabled();
}

test("a diagnosis ends with a verdict", async ({ page, rig }) => {
  await shortenJobs(page, "1s");
  await open(page, rig);
  await button(page, "Diagnose").click();
  await expect(page.locator(".verdict b")).toHaveText(VERDICT);
  await expect(inHeader(page, "Done: Diagnosis")).toBeVisible();
});

test("a diagnosis locks the program in every tab, and its verdict stays @wide", async ({
  page,
  rig,
}) => {
  await shortenJobs(page, "4s");
  const { pid } = await open(page, rig);
  await page.getByRole("switch", { name: "no-blend" }).check();
  await expect.poll(() => overridesOf(rig, pid)).toEqual(["no-blend"]);
  await button(page, "Diagnose").click();
  const resume = await rig.suspendCommand("diagnose");

  await visit(page, "Overview");
  await inHeader(page, `Running: Diagnosis of workload (${pid})`).click();
  await expectLocked(page);
  await leaveAndReturn(page);
  await expectLocked(page);
  await page.reload();
  await expectLocked(page);
  await expect(switchesOn(page)).toHaveText(["no-blend"]);
  await expect(page.getByRole("tabpanel", { name: "Diagnosis" })).toContainText("in turn");
  const other = await page.context().newPage();
  await other.goto(page.url());
  await expectLocked(other);
  await expectNoOverflow(other);

  await visit(page, "Overview");
  resume();
  await inHeader(page, "Done: Diagnosis").click();
  for (const tab of [page, other]) await expect(tab.locator(".verdict b")).toHaveText(VERDICT);
  await other.close();
  await leaveAndReturn(page);
  await expect(page.locator(".verdict b")).toHaveText(VERDICT);
  await page.reload();
  await expect(columnOf(page.getByRole("table", { name: "Experiments" }), 0).first()).toHaveText(
    "no override",
  );
  await expect(page.getByRole("switch", { disabled: false })).toHaveCount(8);
  expect(await overridesOf(rig, pid)).toEqual(["no-blend"]);
});

test("a terminal's diagnosis is neither left on nor captured @wide", async ({ page, rig }) => {
  const { pid } = await open(page, rig);
  const diagnosis = rig.startGpactl("diagnose", "--duration", 300, pid);
  await page.waitForResponse(async (response) => {
    if (!response.url().endsWith("snapshot")) return false;
    const { frames } = (await response.json()).processes.find((one) => one.pid === pid);
    return frames.overrides.some((name) => !["wireframe", "delay"].includes(name));
  });
  await page.getByRole("switch", { name: "wireframe" }).check();
  await expect.poll(() => overridesOf(rig, pid)).toEqual(["wireframe"]);
  await button(page, "Capture frame").click();
  await expect(page.getByRole("main").getByRole("alert")).toContainText("A diagnosis is changing");
  await expect(inHeader(page, "Failed: Capture")).toBeVisible();
  await diagnosis.stop();
  await expect(switchesOn(page)).toHaveText(["wireframe"]);
});

test("a profile, advice, recordings and a capture outlive the view @wide", async ({
  page,
  rig,
}) => {
  await shortenJobs(page, "300ms");
  await open(page, rig);
  const saved = (ending) => readdirSync(rig.folder).filter((name) => name.endsWith(ending));
  const main = page.getByRole("main");

  /** Starts it, goes away and comes back while it runs, and is away when it ends. */
  async function runAway(call, start, doing) {
    const release = await holdBack(page, `**/call/${call}`);
    await start();
    await leaveAndReturn(page);
    await expect(main.locator(".running")).toContainText(doing);
    await visit(page, "Overview");
    await expect(inHeader(page, "Running")).toBeVisible();
    release();
    await expect(inHeader(page, "Running")).toBeHidden();
    await visit(page, "Process");
  }

  await test.step("profile", async () => {
    await tab(page, "Profile");
    await runAway("profile", () => button(page, "Profile for 3 s").click(), "Timing each");
    const table = page.getByRole("table", { name: "Functions" });
    await expect(
      table.getByRole("row", { name: "glReadPixels" }).getByRole("cell").nth(2),
    ).toHaveText("1");
  });

  await test.step("advice", async () => {
    await runAway("advice", () => tab(page, "Advice"), "Reading its frames");
    await expect(page.getByRole("tabpanel", { name: "Advice" })).toContainText(/read.*back/i);
  });

  await test.step("capture", async () => {
    await runAway("capture", () => button(page, "Capture frame").click(), "Capturing");
    await expect(main.getByRole("link", { name: saved(".frame")[0] })).toBeVisible();
  });

  await test.step("the last minute", async () => {
    await runAway("record", () => button(page, "Save last minute").click(), "Saving");
    await expect(main.getByRole("link", { name: saved(".gpad")[0] })).toBeVisible();
  });

  await test.step("a recording, which the header stops", async () => {
    const [before] = saved(".gpad");
    const name = () => saved(".gpad").find((other) => other !== before);
    const report = async () =>
      JSON.parse(await rig.gpactl("report", "--json", name()).catch(() => "{}"));
    await button(page, "Record").click();
    await expect.poll(async () => (await report()).frames?.count).toBeGreaterThan(5);
    await leaveAndReturn(page);
    await page.reload();
    await expect(main.locator(".running")).toContainText("Recording");
    await expect(button(page, "Record")).toBeDisabled();
    await visit(page, "System analyzer");
    await page.getByRole("button", { name: "Jobs" }).click();
    const list = page.getByRole("list", { name: "All jobs" });
    await expect(list.getByRole("link")).toHaveText([
      /^Recording/,
      /^Recording/,
      /^Capture/,
      /^Profile/,
    ]);
    await list.getByRole("button", { name: "Stop" }).click();
    await expect(list.getByRole("link", { name: "Running" })).toBeHidden();
    await list.getByRole("link").first().click();
    await main.getByRole("link", { name: name() }).click();
    const { frames, complete } = await report();
    expect(complete).toBe(true);
    await expect(page.locator(".tiles")).toContainText(
      `Timed frames${frames.sample_count.toLocaleString("en-US")}`,
    );
  });
});
