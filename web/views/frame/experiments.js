// Experiments on the selection, in the running program, with the time that each saves.
import { OVERRIDES } from "../../data/marks.js";
import { processTitle } from "../../data/source.js";
import { checkbox, field, fill, h, note, select, setChoices } from "../../lib/dom.js";
import { counted, estimate, figure, isKnown } from "../../lib/format.js";
import { failureNote, notes } from "../../widgets/notes.js";
import { Picture } from "../../widgets/picture.js";
import { Table } from "../../widgets/table.js";
import { Task } from "../../widgets/task.js";

/** @typedef {import("../../data/http.js").Json} Json */

const RESULTS_MAX = 10;

/** @param {Json} result */
function timeTable(result) {
  /** @type {(title: string, key: string) => import("../../widgets/table.js").Column} */
  const time = (title, key) => ({
    title,
    unit: "ms",
    value: (row) => row[`${key}_ms`],
    hint: (row) => estimate(row[`${key}_ms`], row[`${key}_uncertainty_ms`], "ms"),
  });
  return new Table({
    label: "Times",
    key: (row) => row.title,
    columns: [
      { title: "Time of", value: (row) => row.title },
      time("Before", "before"),
      time("After", "after"),
      {
        ...time("Saved", "saved"),
        text: (row) =>
          estimate(row.saved_ms, row.saved_uncertainty_ms, "ms") +
          (row.significant ? "" : ", within noise"),
      },
    ],
  }).show(
    [
      ["Selection", "selection"],
      ["All items", "gpu_work"],
      ["Frame", "frame"],
    ].map(([title, key]) => ({ ...result[key], title })),
  );
}

/** @param {FormData} form */
function pictures(form) {
  const prefix = form.has("before.png") ? "" : "selection-";
  return h(
    "div",
    { class: "thirds" },
    ["Before", "After", "Difference"].map((title) => {
      const image = form.get(`${prefix}${title.toLowerCase()}.png`);
      return (
        image instanceof Blob &&
        h(
          "figure",
          {},
          new Picture(title).show(async () => image),
          h("figcaption", {}, title),
        )
      );
    }),
  );
}

/** @param {FormData} form @param {string} title */
function resultCard(form, title) {
  const { result, messages } = JSON.parse(String(form.get("reply")));
  const { saved_ms: ms, saved_percent: percent, significant } = result.selection;
  const margin = result.selection.saved_uncertainty_ms;
  const verdict = !significant
    ? `Cannot tell a saving from a cost: ${estimate(ms, margin, "ms")} saved`
    : `${ms > 0 ? "Saves" : "Costs"} ${estimate(Math.abs(ms), margin, "ms")}, ` +
      `${figure(Math.abs(percent), "percent")} of the selection`;
  return h(
    "article",
    { class: "result" },
    h("b", {}, verdict),
    note(title),
    timeTable(result),
    pictures(form),
    note(
      `${result.changed_item_count} of `,
      `${counted(result.selected_item_count, "selected item")} changed`,
      isKnown(result.changed_pixels) && `, and ${counted(result.changed_pixels, "pixel")}`,
      `. ${counted(result.round_count, "round")}; ± is a 95% confidence interval.`,
    ),
    notes(messages),
  );
}

export class Lab {
  task = new Task();
  #processes = select("Process", []);
  #results = h("div", { class: "stack" });
  #absence = note(
    "The captured program is not running. Start it with “gpactl run”, at the same scene.",
  );

  /**
   * @param {import("./capture.js").Capture} capture @param {import("../../data/live.js").Live} live
   * @param {AbortSignal} life @param {() => void} onStart
   */
  constructor(capture, live, life, onStart) {
    this.capture = capture;
    this.life = life;
    this.onStart = onStart;
    live.changes.follow(life, () => {
      const { pid, name } = capture.report.process ?? {};
      const same = live.processes
        .filter((one) => one.frames && !one.exited && one.name === name)
        .sort((a, b) => Number(b.pid === pid) - Number(a.pid === pid));
      setChoices(
        this.#processes,
        same.map((one) => [one.pid, processTitle(one)]),
      );
      this.#processes.disabled = same.length === 0;
      this.#absence.hidden = same.length > 0;
    });
    fill(this.#results, capture.results);
  }

  /** @param {Json} change @param {string[]} names of its parts */
  async run(change, names) {
    const { capture, task } = this,
      { ranges, results } = capture;
    const title =
      `${capture.selection.size > 1 ? "Items" : "Item"} ${ranges.slice(0, 6).join(", ")}` +
      `${ranges.length > 6 ? " and more" : ""}: ${names.join(", ")}`;
    this.onStart();
    if (!this.#processes.value)
      return fill(task.element, failureNote("an experiment needs the running program"));
    if (names.length === 0) return fill(task.element, failureNote("choose a change first"));
    const details = {
      ...change,
      file: capture.file,
      pid: Number(this.#processes.value),
      select: capture.selector,
    };
    await task.run("Timing frames with and without it…", "experiment", details, (form) => {
      results.unshift(resultCard(form, title));
      results.splice(RESULTS_MAX);
      fill(this.#results, results);
      return [];
    });
    (task.element.firstElementChild ?? results.at(0))?.scrollIntoView({ block: "nearest" });
  }

  panel() {
    const overrides = OVERRIDES.map(([name, help]) => ({ name, help, ...checkbox(name) }));
    const filter = select("Filter", [
      ["", "As it is"],
      ...["nearest", "bilinear", "trilinear", "anisotropic"].map(
        (name) => /** @type {[string, string]} */ ([name, name]),
      ),
    ]);
    const shrink = select("Texture size", [
      ["", "As it is"],
      ...[2, 4, 8, 16].map((n) => /** @type {[number, string]} */ ([n, `1/${n}`])),
    ]);
    const settings = h("input", {
      type: "text",
      placeholder: "GL_CULL_FACE=on; GL_DEPTH_FUNC=GL_LEQUAL",
    });
    const start = () => {
      const names = overrides.filter(({ input }) => input.checked).map(({ name }) => name);
      const set = settings.value
        .split(";")
        .map((setting) => setting.trim())
        .filter(Boolean);
      this.run(
        {
          override: names.join(",") || undefined,
          filter: filter.value || undefined,
          shrink: shrink.value || undefined,
          set,
        },
        [
          ...names,
          filter.value && `${filter.value} filter`,
          shrink.value && `textures at 1/${shrink.value}`,
          ...set,
        ].filter(Boolean),
      );
    };
    for (const { element, help } of overrides) element.title = help;
    return h(
      "div",
      { class: "stack" },
      h(
        "div",
        { class: "choices" },
        overrides.map(({ element }) => element),
      ),
      h("div", { class: "toolbar" }, field("Filter", filter), field("Texture size", shrink)),
      field("State", settings),
      h(
        "div",
        { class: "toolbar" },
        field("In", this.#processes),
        this.task.button("Run on selection", start, this.life, { class: "primary end" }),
      ),
      this.#absence,
      this.task.element,
      this.#results,
    );
  }
}
