// Polls the daemon for a process's new frames, hitches and stalls.
import { oneAtATime } from "../../lib/events.js";
import { hitchKey } from "../frame-log.js";
import { get } from "../http.js";
import { LiveFrameLog } from "./live-frame-log.js";
import { noJobsReason } from "../reasons.js";
import { identityOf, processTitle } from "../source.js";

const PAGE_SIZE = 5000,
  PAGES_AT_ONCE = 8;
/** Stacks make hitches large, and the daemon serves nobody else while it builds a reply. */
const HITCH_PAGE_SIZE = 200;
const FORGOTTEN = { reason: "dropped", message: "gpad dropped the hitch before its stack arrived" };

/**
 * @param {Live} live @param {number} pid @param {number | null} window @param {AbortSignal} signal
 */
export function followFrames(live, pid, window, signal) {
  const log = new LiveFrameLog(live.clock, window);
  /** @type {Map<string, number>} */
  const cursors = new Map();
  /** Whether the process has ended and all of its data has been read. */
  let isComplete = false;

  /** @param {string} route @param {Json} parameters @param {(page: Json) => void} take */
  async function read(route, parameters, take) {
    for (let count = 0; count < PAGES_AT_ONCE && !signal.aborted; count++) {
      const page = await get(route, {
        limit: PAGE_SIZE,
        ...parameters,
        cursor: cursors.get(route),
      });
      cursors.set(route, page.cursor);
      take(page);
      if (!page.more) return false;
    }
    return !signal.aborted;
  }

  /** The daemon adds the GPU's figures to a hitch later, and its stack once symbols are read. */
  async function settle() {
    const unsettled = log.hitches.filter((hitch) => hitch.context?.settled === false);
    if (unsettled.length === 0) return;
    const open = new Map(unsettled.map((hitch) => [hitchKey(hitch), hitch]));
    const since = Math.min(...unsettled.map((hitch) => hitch.end_monotonic_us)) - 1;
    const query = { pid, all: 1, since_monotonic_us: since, limit: HITCH_PAGE_SIZE };
    /** @type {Json} */
    let page = { more: true };
    while (page.more && open.size > 0 && !signal.aborted) {
      page = await get("v1/hitches", { ...query, cursor: page.cursor });
      for (const later of page.hitches) {
        const hitch = open.get(hitchKey(later));
        if (hitch) log.updateHitch(hitch, later);
        open.delete(hitchKey(later));
      }
    }
    for (const hitch of open.values()) {
      hitch.context.settled = true;
      if (hitch.no_stack?.reason === "pending") hitch.no_stack = FORGOTTEN;
    }
  }

  /** False if there is no such process, or if its pid has gone to another. */
  function findProcess() {
    const now = live.latest(pid);
    const isOther = now && log.lastSeen && identityOf(now) !== identityOf(log.lastSeen);
    if (isOther) log.notes = [`its pid now belongs to ${processTitle(now)}: reload to see that`];
    if (now && !isOther) log.lastSeen = now;
    else if (log.lastSeen) log.lastSeen = { ...log.lastSeen, exited: true };
    return now && !isOther;
  }

  const update = oneAtATime(async () => {
    try {
      if (live.failure || !findProcess() || log.lastSeen?.redacted) return;
      const hasEnded = Boolean(log.lastSeen?.exited) && !live.process(pid);
      await settle();
      if (isComplete) return;
      // Each frame is read once, so it has to wait for its GPU time. An older gpad cannot do that.
      const settled = hasEnded || noJobsReason(live) ? undefined : 1;
      const more = await Promise.all([
        read(`v1/processes/${pid}/frames`, { rows: 1, counters: 1, settled }, (page) =>
          log.addFrames(page.columns, page.frames),
        ),
        read("v1/hitches", { pid, all: 1, limit: HITCH_PAGE_SIZE }, (page) =>
          log.addEvents(page.hitches, []),
        ),
        read("v1/stalls", { pid, all: 1 }, (page) => log.addEvents([], page.stalls)),
      ]);
      if (more.includes(true)) update();
      else isComplete = hasEnded;
    } catch {
      // The next sample tries again, and the header shows a lost connection.
    } finally {
      log.isLoaded = true;
      log.changes.notify();
    }
  });
  live.changes.follow(signal, update);
  return log;
}
