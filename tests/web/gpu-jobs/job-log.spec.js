// The store of GPU jobs against plain loops over the same jobs. It needs no browser.
import { expect, test } from "@playwright/test";
import { Clock } from "../../../web/data/clock.js";
import { JobLog } from "../../../web/data/gpu-jobs/job-log.js";
import { RUNNING, WAITING } from "../../../web/data/gpu-jobs/track.js";
import { GAME, job, usAt } from "../support/gpu-jobs.js";

const timeAt = (ms) => usAt(ms) / 1e6;
const countIn = (log, fromMs, toMs) =>
  log.tracks.reduce((sum, track) => sum + track.countIn(timeAt(fromMs), timeAt(toMs)), 0);

function logOf(jobs, wanted = []) {
  const log = new JobLog(new Clock());
  log.wanted = () => wanted;
  log.skipTo(0);
  for (let first = 0; first < jobs.length; first += 2000)
    log.addJobs(jobs.slice(first, first + 2000));
  log.readTo(jobs.at(-1).end_monotonic_us);
  return log;
}

test("time running and queued is that of the jobs, also where some overtake others", () => {
  let seed = 1,
    end = 100;
  const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
  const times = Array.from({ length: 500 }, () => {
    const start = end + random(4);
    return [start - (random(8) ? random(2) : random(30)), start, (end = start + random(5))];
  });
  const [track] = logOf(times.map((own, id) => job(id, GAME, "gfx", own))).tracks;
  const [found, expected] = [[], []];
  for (let ms = 60; ms < end + 5; ms++) {
    const queued = times.findIndex(([from, to]) => from <= ms && ms < to);
    expected.push([+times.some(([, from, to]) => from <= ms && ms < to), +(queued >= 0), queued]);
    const spent = [RUNNING, WAITING].map((phase) =>
      Math.round(1000 * track.timeIn(phase, timeAt(ms), timeAt(ms + 1))),
    );
    found.push([...spent, track.jobQueuedAt(timeAt(ms + 0.5))?.id ?? -1]);
  }
  expect(found).toEqual(expected);
});

test("a full log keeps the newest and the wanted jobs, and drawing visits pixels", () => {
  const jobs = Array.from({ length: 600000 }, (_, i) => job(i, GAME, "gfx", [i, i, i + 0.5]));
  const tooMany = [0, Infinity],
    log = logOf(jobs, [tooMany, [timeAt(999.75), timeAt(1999.75)]]);
  const [track] = log.tracks,
    shares = [];
  expect(track.length).toBeLessThanOrEqual(250000);
  expect([countIn(log, 0, 300000), countIn(log, 509999.75, 600000)]).toEqual([1000, 90000]);
  const isMissing = (ms) => log.gapsIn(timeAt(ms), timeAt(ms)).length > 0;
  expect([500, 1500, 2500, 300000, 550000].map(isMissing)).toEqual([
    true,
    false,
    true,
    true,
    false,
  ]);
  track.visit(RUNNING, timeAt(510000), timeAt(600000), 900, null, (_, share) => shares.push(share));
  expect(shares.map((share) => share.toFixed(3))).toEqual(Array(900).fill("0.500"));
});

test("brief processes and overlapping jobs are bounded, and what is dropped is a gap", () => {
  const brief = logOf(
    Array.from({ length: 50000 }, (_, i) => job(i, { pid: i + 1 }, "gfx", [i, i, i + 1])),
  );
  expect(brief.tracks.length).toBeLessThan(4000);
  const crowded = logOf(Array.from({ length: 70 }, (_, i) => job(i, GAME, "ccs", [i, i, 100 + i])));
  expect(countIn(crowded, 0, 200)).toBe(64);
  expect(crowded.gapsIn(timeAt(0), timeAt(169))).toEqual([[timeAt(64), timeAt(169)]]);
});

test("a suspend moves jobs with the axis, and makes none longer", () => {
  const log = new JobLog(new Clock());
  log.clock.noteSteps([{ time_monotonic_us: usAt(5), before_unix_ms: 0, after_unix_ms: 60000 }]);
  log.addJobs([job(1, GAME, "gfx", [1, 2, 8])]);
  const [{ queued, end }] = log.tracks[0].jobsAround(0);
  expect(end).toBeCloseTo(timeAt(60008), 6);
  expect(end - queued).toBeCloseTo(0.007, 6);
  expect([2, 30000, 60008].map((ms) => Math.round(log.clock.usAt(timeAt(ms))))).toEqual(
    [2, 5, 8].map(usAt),
  );
});
