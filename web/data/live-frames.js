// Keeps a process's log up with the daemon's.
import { oneAtATime } from "../lib/events.js";
import { FrameLog, hitchKey } from "./frame-log.js";
import { get } from "./http.js";

/** @typedef {import("./http.js").Json} Json */

const FRAMES_MAX = 160000,
  PAGE_SIZE = 5000,
  PAGES_AT_ONCE = 8;

/**
 * @param {import("./live.js").Live} live @param {number} pid @param {number | null} window
 * @param {AbortSignal} life
 */
export function followFrames(live, pid, window, life) {
  const log = new FrameLog(FRAMES_MAX, window ?? live.process(pid)?.frames?.window ?? null);
  /** @type {Map<string, number>} */
  const cursors = new Map();

  /** @param {string} route @param {Json} parameters @param {(page: Json) => void} take */
  async function read(route, parameters, take) {
    for (let count = 0; count < PAGES_AT_ONCE && !life.aborted; count++) {
      const page = await get(route, {
        ...parameters,
        limit: PAGE_SIZE,
        cursor: cursors.get(route),
      });
      cursors.set(route, page.cursor);
      take(page);
      if (!page.more) return false;
    }
    return !life.aborted;
  }

  /** The daemon adds the GPU's figures to a hitch once the next sample is in. */
  async function settle() {
    const open = log.hitches.filter((hitch) => hitch.context?.settled === false);
    if (open.length === 0) return;
    const since = Math.min(...open.map((hitch) => hitch.end_monotonic_us)) - 1;
    const { hitches } = await get("v1/hitches", { pid, since_monotonic_us: since });
    const later = new Map(hitches.map((/** @type {Json} */ hitch) => [hitchKey(hitch), hitch]));
    for (const hitch of open)
      Object.assign(
        hitch,
        later.get(hitchKey(hitch)) ?? { context: { ...hitch.context, settled: true } },
      );
  }

  async function isKnown() {
    if (live.process(pid)) return true;
    if (log.isLoaded) return false;
    const { processes } = await get("v1/processes", { all: 1 });
    log.lastSeen = processes.findLast((/** @type {Json} */ process) => process.pid === pid);
    return Boolean(log.lastSeen);
  }

  const update = oneAtATime(async () => {
    try {
      if (live.failure || !(await isKnown())) return;
      if ((live.process(pid) ?? log.lastSeen)?.redacted) return;
      await settle();
      const more = await Promise.all([
        read(`v1/processes/${pid}/frames`, { rows: 1, counters: 1 }, (page) =>
          log.addFrames(page.columns, page.frames),
        ),
        read("v1/hitches", { pid }, (page) => log.addEvents(page.hitches, [])),
        read("v1/stalls", { pid, all: 1 }, (page) => log.addEvents([], page.stalls)),
      ]);
      log.dropOldEvents();
      if (more.includes(true)) update();
    } catch {
      // The next sample tries again, and the header tells of a lost connection.
    } finally {
      log.lastSeen = live.process(pid) ?? log.lastSeen;
      log.isLoaded = true;
      log.changes.tell();
    }
  });
  live.changes.follow(life, update);
  return log;
}
