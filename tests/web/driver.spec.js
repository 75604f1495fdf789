// Stalls, kernel stacks, ioctls and GPU jobs need DRM, so here the page shows a QEMU guest.
import { join } from "node:path";
import { expect, expectNoOverflow, placesOf, pointOn, test } from "./support/fixtures.js";
import { Rings } from "./support/gpu-jobs.js";
import { chartOf, detailsOf, hitchesOf, numberIn } from "./support/process-view.js";
import { BUILD, PROGRAMS, SOURCE } from "./support/rig.js";

const TOKEN = "a-token-that-only-this-guest-has";
// In a busy guest any frame can be held up for some hundred milliseconds.
const WAIT_MS = 1500,
  CALLS = 1234;
const WAIT = "DRM_IOCTL_VIRTGPU_WAIT";
// The longest that tools/guest.py keeps trying to boot.
const GUEST_TIMEOUT_MS = 480000;

/** Returns once its programs have ended, with how long each says that it waited. */
async function startGuest(rig) {
  const guest = rig.start(
    ...["python3", "-B", join(SOURCE, "tools/guest.py"), "--one-thread"],
    ...["--forward", 7472, "--out", rig.folder, "--"],
    ...[join(SOURCE, "tests/web/support/guest-job.sh"), BUILD, PROGRAMS, TOKEN, WAIT_MS, CALLS],
  );
  const isOver = () => /waited \d+ ns/.test(guest.output) || guest.process.exitCode !== null;
  await expect.poll(isOver, { timeout: GUEST_TIMEOUT_MS, intervals: [100] }).toBe(true);
  return Object.assign(guest, {
    url: `http://${await guest.says("127.0.0.1:\\d+")}`,
    callsMs: (await guest.says("(?<=waited )\\d+")) / 1e6,
    sceneMs: JSON.parse(await guest.says('\\{"red".*')).frames[19].planted_ms,
    game: JSON.parse(await guest.says('\\{"rival".*')),
  });
}

/** It is no shorter than was planted, and no longer than the program itself measured. */
async function expectWait(text, measuredMs) {
  await expect(text).toHaveText(/\d ms/);
  const ms = numberIn(await text.textContent());
  expect(ms).toBeGreaterThanOrEqual(WAIT_MS);
  expect(ms).toBeLessThanOrEqual(Math.ceil(measuredMs));
}

async function expectStack(page) {
  await expect(detailsOf(page).getByRole("listitem")).toContainText([
    "dma_fence_wait_timeout",
    "virtio_gpu_wait_ioctl",
    "drm_ioctl",
  ]);
}

/** The scene's twentieth frame lies above its stall, and is blamed on it. */
async function expectPlantedHitch(page, measuredMs) {
  const details = detailsOf(page),
    stalls = chartOf(page, "Driver stalls");
  await hitchesOf(page).getByRole("button", { name: "Took" }).click();
  await hitchesOf(page).getByRole("row", { name: "Driver stall" }).first().click();
  await expect(details.getByRole("heading").first()).toContainText("Frame 20 took");
  await expectWait(details.getByText(new RegExp(`^${WAIT} \\d`)), measuredMs);
  await expectStack(page);
  await details.getByRole("button", { name: "Zoom to it" }).click();

  // Of the frame's width in the upper chart, the stall fills the middle in the lower one.
  const frames = chartOf(page, "Frame time");
  await expect(async () => {
    const places = await placesOf(frames.getByRole("img").first(), "--vermillion");
    await page.mouse.move(...(await pointOn(stalls, places[places.length >> 1])));
    const reading = await frames.getByLabel("At the cursor").textContent();
    expect(reading).toContain("Frame 20:");
    expect(await stalls.getByLabel("At the cursor").textContent()).toContain(WAIT);
  }).toPass();
  await expectWait(stalls.getByLabel("At the cursor"), measuredMs);
  await expectNoOverflow(page);
}

/** The game's twentieth frame was queued behind the rival's job, which lies above that wait. */
async function expectRival(page, { rival, frames }) {
  const { chart, plot, tip } = new Rings(page),
    name = `rival (${rival})`,
    [before, own] = frames.slice(18);
  const fact = (term) => tip.locator(`dt:text-is("${term}") + dd`);
  await hitchesOf(page).getByRole("button", { name: "Took" }).click();
  await hitchesOf(page)
    .getByRole("row", { name: `behind ${name}` })
    .first()
    .click();
  await expect(detailsOf(page).getByRole("heading").first()).toContainText("Frame 20 took");
  await detailsOf(page).getByRole("button", { name: "Zoom to it" }).click();
  await plot.scrollIntoViewIfNeeded();

  const pointAt = async (lane, title) =>
    expect(async () => {
      const places = await placesOf(plot, "--job-queued");
      const [x] = await pointOn(plot, places[places.length >> 1]);
      const { y, height } = await chart.getByTitle(lane, { exact: true }).boundingBox();
      await page.mouse.move(x, y + height / 2);
      await expect(tip).toContainText(title, { timeout: 1000 });
    }).toPass();
  await pointAt("gfx", `of ${name}`);
  expect(numberIn(await fact("Ran").textContent())).toBeGreaterThanOrEqual(WAIT_MS);
  await expect(fact("Ioctl")).toContainText("DRM_IOCTL_");
  await pointAt("Queued for gfx", "of gpu-game");
  const queuedMs = numberIn(await fact("Queued").textContent());
  expect(queuedMs).toBeGreaterThan(WAIT_MS / 2);
  expect(queuedMs).toBeLessThanOrEqual(Math.ceil(own.waited_ms));

  // The game knows from its flips how many refreshes passed. A busy guest can end a frame late.
  const reading = await chartOf(page, "Frame time").getByLabel("At the cursor").textContent();
  const missed = numberIn(/^Frame 20: .*, missed (\d+) vblanks$/.exec(reading)[1]);
  expect(Math.abs(missed - (own.sequence - before.sequence - 1))).toBeLessThan(10);
  await expect(chart.locator(".legend")).toContainText("VblankFlip");
  await expectNoOverflow(page);
}

test("a real driver's stalls, kernel stacks, ioctls and jobs @wide", async ({
  page,
  rig,
  expectedErrors,
}) => {
  test.setTimeout(GUEST_TIMEOUT_MS + test.info().timeout);
  expectedErrors.push(/401/);
  const guest = await startGuest(rig);
  const choose = (name) => page.getByLabel("Process", { exact: true }).selectOption(name);
  const open = async (name) =>
    choose(await page.getByRole("option", { name: new RegExp(`^${name} `) }).getAttribute("value"));
  const ioctl = (name, place) => page.getByRole("row", { name }).getByRole("cell").nth(place);
  await page.goto(`${guest.url}/#process`);
  await page.getByLabel("Token").fill(TOKEN);
  await page.getByLabel("Token").press("Enter");

  await test.step("a hitch", async () => {
    await open("scene");
    await expect(page.getByText("virgl")).toBeVisible();
    await page.getByLabel("Time span").selectOption("900");
    await expectPlantedHitch(page, guest.sceneMs);
  });

  await test.step("ioctls", async () => {
    await page.getByRole("tab", { name: "Ioctls" }).click();
    await expect(ioctl("DRM_IOCTL_VGEM_FENCE_SIGNAL", 1)).toHaveText("1");
    await expectWait(ioctl(WAIT, 5), guest.sceneMs);
    await open("burst");
    await expect(ioctl("DRM_IOCTL_GET_CAP", 1)).toHaveText(CALLS.toLocaleString("en-US"));
  });

  await test.step("a stall with no frame has its stack too, which a reload keeps", async () => {
    const stalls = chartOf(page, "Driver stalls").getByRole("img");
    await open("drm-calls");
    await expectWait(ioctl(WAIT, 5), guest.callsMs);
    await page.getByLabel("Time span").selectOption("900");
    await expect(async () => {
      await stalls.press("Escape");
      await stalls.press("ArrowLeft");
      await stalls.press("Enter");
      await expect(detailsOf(page)).toContainText(`${WAIT} took`, { timeout: 1000 });
    }).toPass();
    await page.reload();
    await expectWait(detailsOf(page).getByRole("heading").first(), guest.callsMs);
    await expectStack(page);
  });

  await test.step("a rival's job", async () => {
    await open("gpu-game");
    await page.getByRole("tab", { name: "Ioctls" }).click();
    await expect(ioctl("gfx of", 1)).toHaveText("30");
    await page.getByRole("tab", { name: "Hitches" }).click();
    await expectRival(page, guest.game);
  });

  await test.step("the guest's recordings", async () => {
    await page.goto("about:blank");
    await guest.stop();
    await page.goto(await rig.startWeb("scene.gpad"));
    await expectPlantedHitch(page, guest.sceneMs);
    await page.goto(await rig.startWeb("game.gpad"));
    await expectRival(page, guest.game);
  });
});
