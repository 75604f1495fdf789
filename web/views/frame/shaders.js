// The current item's shaders, which can be edited and tried on the selection.
import { button, fill, h, note, select, setChoices, setText } from "../../lib/dom.js";
import { sentence } from "../../lib/format.js";
import { noneNote } from "./state.js";

/** @typedef {import("../../data/http.js").Json} Json */

/** A text area has only line feeds. @param {string} source */
const normalised = (source) => source.replace(/\r\n?/g, "\n");

/**
 * @param {import("./capture.js").Capture} capture @param {Json} shader
 * @param {import("./experiments.js").Lab} lab @param {AbortSignal} life
 */
function editor(capture, shader, lab, life) {
  const key = `${shader.program} ${shader.stage}`,
    original = normalised(shader.source);
  const gutter = h("pre", { class: "gutter", "aria-hidden": "true" });
  const text = h("textarea", {
    "aria-label": "Shader source",
    spellcheck: "false",
    wrap: "off",
    input: update,
    scroll: () => (gutter.scrollTop = text.scrollTop),
  });
  const revert = button("Undo edits", () => {
    text.value = original;
    update();
  });
  const start = () =>
    lab.run({ shader: text.value, stage: shader.stage }, [`edited ${shader.stage} shader`]);

  function update() {
    if (text.value === original) capture.edits.delete(key);
    else capture.edits.set(key, text.value);
    revert.disabled = !capture.edits.has(key);
    setText(
      gutter,
      text.value
        .split("\n")
        .map((_, line) => line + 1)
        .join("\n"),
    );
  }

  text.value = capture.edits.get(key) ?? original;
  update();
  return {
    tools: [revert, lab.task.button("Try on selection", start, life, { class: "primary" })],
    element: h("div", { class: "editor code" }, gutter, text),
  };
}

/**
 * @param {import("./view.js").Follow} follow @param {import("./capture.js").Capture} capture
 * @param {import("./experiments.js").Lab} lab @param {() => AbortSignal} nextLife
 */
export function shaderPanel(follow, capture, lab, nextLife) {
  const stages = select("Shader", [], show),
    tools = h("div", { class: "toolbar end" });
  const body = h("div", { class: "stack grow" });
  /** @type {Json} */
  let item = {};

  function show() {
    /** @type {Json | undefined} */
    const shader = item.shaders?.find((/** @type {Json} */ { stage }) => stage === stages.value);
    const own = typeof shader?.source === "string" && editor(capture, shader, lab, nextLife());
    fill(tools, own && own.tools);
    fill(
      body,
      own
        ? own.element
        : shader
          ? note(sentence(`there is no source: ${shader.missing}`))
          : noneNote(item, "shader"),
    );
  }

  follow((details) => {
    const wanted = stages.value || "fragment";
    /** @type {Json[]} */
    const shaders = details.shaders ?? [];
    item = details;
    setChoices(
      stages,
      shaders.map(({ stage, program }) => [stage, `${stage}, program ${program}`]),
    );
    if (shaders.some(({ stage }) => stage === wanted)) stages.value = wanted;
    stages.hidden = shaders.length === 0;
    show();
  });
  return h("div", { class: "stack grow" }, h("div", { class: "toolbar" }, stages, tools), body);
}
