// A stretch of the daemon's history.
import { clamp } from "../lib/clamp.js";
import { get } from "./http.js";
import { SAMPLED, Source } from "./source.js";
import { Timeline } from "./timeline.js";

export class History extends Source {
  /** @type {import("./http.js").Json[]} who used the GPUs */
  usage = [];
  step = 0;

  /** @param {Source} live @param {number} seconds @param {string[]} keys of the series */
  static async load(live, seconds, keys) {
    const reply = await get("v1/history", { last_s: seconds, series: keys.join(","), limit: 200 });
    const history = new History();
    history.kind = "history";
    history.states = live.states;
    history.usage = reply.usage;
    history.first = reply.since_unix_ms / 1000;
    history.last = reply.until_unix_ms / 1000;
    history.step = reply.series_step_s;
    history.gpus = [...live.gpus];
    for (const { id } of reply.gpus)
      if (!live.gpus.some((gpu) => gpu.id === id)) history.gpus.push({ id });
    history.#takeSeries(reply.series, reply.series_start_unix_ms / 1000);
    return history;
  }

  /**
   * @param {{gpu: string | null, key: string, mean: (number | null)[]}[]} all
   * @param {number} start
   */
  #takeSeries(all, start) {
    const count = all.at(0)?.mean.length ?? 0;
    const samples = (this.samples = new Timeline(count + 1));
    for (let row = 0; row < count; row++) {
      samples.add(clamp(start + (row + 0.5) * this.step, this.first, this.last));
      for (const { gpu, key, mean } of all) {
        if (mean[row] === null) continue;
        samples.set(gpu === null ? `host.${key}` : `gpus[${gpu}].${key}`, row, mean[row] ?? NaN);
        samples.set(SAMPLED, row, 1);
      }
    }
  }
}
