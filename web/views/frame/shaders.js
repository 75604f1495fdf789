// The current item's shaders: what they cost, and edits that can be tried on the selection.
import { call } from "../../data/http.js";
import { button, fill, h, note, select, setChoices } from "../../lib/dom.js";
import { oneAtATime } from "../../lib/events.js";
import { sentence } from "../../lib/format.js";
import { failureNote, runningNote } from "../../widgets/notes.js";
import {
  figureTiles,
  hotSpotButtons,
  MachineCode,
  methodNotes,
  shaderFailure,
} from "./shader-costs.js";
import { ShaderEditor } from "./shader-editor.js";
import { noneNote } from "./state.js";

/** @typedef {import("../../data/http.js").Json} Json */

const REPORTS_KEPT = 32;

/** A text area has only line feeds. @param {string} source */
const normalised = (source) => source.replace(/\r\n?/g, "\n");

class ShaderPanel {
  #stages = select("Shader", [], () => this.#open());
  #gpus = select("GPU", [], () => this.#showCosts());
  #tools = h("div", { class: "toolbar end" });
  #body = h("div", { class: "stack grow" });
  #summary = h("div", { class: "stack", "aria-live": "polite" });
  #hotSpots = h("div", { class: "toolbar", role: "group", "aria-label": "Hot spots" });
  #method = h("div");
  #code = new MachineCode();
  #editor = new ShaderEditor(
    () => this.#noteEdit(),
    (line) => this.#code.pointAt(line),
  );
  #revert = button("Undo edits", () => {
    this.#editor.value = this.#original;
    this.#noteEdit();
  });
  #again = button("Analyse edit", () => this.#analyse());
  element = h(
    "div",
    { class: "stack grow shaders" },
    h("div", { class: "toolbar" }, this.#stages, this.#gpus, this.#tools),
    this.#body,
  );
  /** @type {Json} */
  #item = {};
  /** @type {Json | undefined} */
  #shader;
  /** By stage and text. One that is under way is null. @type {Map<string, Json | Error | null>} */
  #reports = new Map();
  #capture;
  #tryButton;

  /**
   * @param {import("./capture.js").Capture} capture @param {import("./experiments.js").Lab} lab
   * @param {AbortSignal} life
   */
  constructor(capture, lab, life) {
    const start = () =>
      lab.run({ shader: this.#editor.value, stage: this.#stages.value }, [
        `edited ${this.#stages.value} shader`,
      ]);
    this.#capture = capture;
    this.#tryButton = lab.task.button("Try on selection", start, life, { class: "primary" });
    this.#gpus.hidden = true;
  }

  /** @param {Json} item */
  show(item) {
    const wanted = this.#stages.value || "fragment";
    /** @type {Json[]} */
    const shaders = item.shaders ?? [];
    this.#item = item;
    setChoices(
      this.#stages,
      shaders.map(({ stage, program }) => [stage, `${stage}, program ${program}`]),
    );
    if (shaders.some(({ stage }) => stage === wanted)) this.#stages.value = wanted;
    this.#stages.hidden = shaders.length === 0;
    this.#open();
  }

  get #original() {
    return normalised(this.#shader?.source ?? "");
  }

  get #editKey() {
    return `${this.#shader?.program} ${this.#shader?.stage}`;
  }

  /** @param {string} text */
  #reportKey(text) {
    return `${this.#shader?.stage} ${text}`;
  }

  #open() {
    const shader = this.#item.shaders?.find(
      (/** @type {Json} */ { stage }) => stage === this.#stages.value,
    );
    const hasSource = typeof shader?.source === "string";
    this.#shader = hasSource ? shader : undefined;
    this.#gpus.hidden = true;
    fill(this.#tools, hasSource && [this.#revert, this.#again, this.#tryButton]);
    if (!hasSource) {
      const why = shader && note(sentence(`there is no source: ${shader.missing}`));
      fill(this.#body, why || noneNote(this.#item, "shader"));
      return;
    }
    fill(
      this.#body,
      this.#summary,
      this.#hotSpots,
      h("div", { class: "beside" }, this.#editor.element, this.#code.element),
      this.#method,
    );
    this.#editor.value = this.#capture.edits.get(this.#editKey) ?? this.#original;
    this.#noteEdit();
    if (!this.#reports.has(this.#reportKey(this.#editor.value))) this.#analyse();
  }

  #noteEdit() {
    const { edits } = this.#capture;
    if (this.#editor.value === this.#original) edits.delete(this.#editKey);
    else edits.set(this.#editKey, this.#editor.value);
    this.#revert.disabled = !edits.has(this.#editKey);
    this.#showCosts();
  }

  /** Of whatever is shown when its turn comes. */
  #analyse = oneAtATime(async () => {
    const text = this.#editor.value,
      key = this.#reportKey(text);
    const known = this.#reports.get(key);
    if (!this.#shader || (known && !(known instanceof Error))) return;
    // The capture also has the other parts of a stage that was linked from several.
    const what =
      text === this.#original
        ? { file: this.#capture.file, item: this.#item.number }
        : { shader: text, es: /^OpenGL ES/.test(this.#capture.report.gl?.version) };
    if (this.#reports.size >= REPORTS_KEPT) this.#reports.clear();
    this.#reports.set(key, null);
    this.#showCosts();
    const reply = await call("shader", { ...what, stage: this.#shader.stage }).catch((e) => e);
    this.#reports.set(key, reply instanceof Error ? reply : reply.result);
    if (this.#shader) this.#showCosts();
  });

  /** @param {string} text @returns {Json | undefined} */
  #resultFor(text) {
    const report = this.#reports.get(this.#reportKey(text));
    if (report instanceof Error) return undefined;
    return report?.results.find((/** @type {Json} */ { gpu }) => gpu === this.#gpus.value);
  }

  /** @param {Json[]} gpus */
  #offer(gpus) {
    const isNew = this.#gpus.options.length === 0;
    setChoices(
      this.#gpus,
      gpus.map(({ gpu, generation, product }) => [gpu, `${generation}: ${product}`]),
    );
    if (isNew) this.#gpus.selectedIndex = gpus.length - 1;
  }

  #showCosts() {
    const text = this.#editor.value,
      state = this.#reports.get(this.#reportKey(text));
    const report = state instanceof Error ? undefined : state;
    if (report) this.#offer(report.gpus);
    const result = this.#resultFor(text);
    const original = text === this.#original ? undefined : this.#resultFor(this.#original);
    const showLine = (/** @type {number} */ line) => {
      this.#editor.select(line);
      this.#code.showLine(line);
    };
    this.#gpus.hidden = this.#gpus.options.length === 0;
    this.#again.disabled = state === null || Boolean(report);
    fill(
      this.#summary,
      state === null && runningNote("Compiling for each GPU"),
      state === undefined && note("This text has not been analysed yet."),
      state instanceof Error && failureNote(state),
      report?.shaders[0].error && shaderFailure(report.shaders[0]),
      result && figureTiles(result, original),
    );
    fill(
      this.#hotSpots,
      result && [...hotSpotButtons(result, showLine), this.#code.byLine.element],
    );
    fill(this.#method, report && result && methodNotes(report, result));
    this.#editor.showCosts(result?.hot_spots?.lines ?? [], result?.hot_spots?.unit);
    this.#code.show(result);
  }
}

/**
 * @param {import("./view.js").Follow} follow @param {import("./capture.js").Capture} capture
 * @param {import("./experiments.js").Lab} lab @param {AbortSignal} life
 */
export function shaderPanel(follow, capture, lab, life) {
  const panel = new ShaderPanel(capture, lab, life);
  follow((details) => panel.show(details));
  return panel.element;
}
