// A shader's source, with the number and the cost of each line beside it.
import { fill, h, setText } from "../../lib/dom.js";
import { shareOf } from "./shader-costs.js";

/** @typedef {import("../../data/http.js").Json} Json */

/** As in the style of code. */
const LINE_EM = 1.5;

export class ShaderEditor {
  #numbers = h("span");
  #costs = h("div", { class: "costs", role: "list", "aria-label": "Cost of each line" });
  #gutter = h("pre", { class: "gutter" }, this.#costs, this.#numbers);
  #text = h("textarea", { "aria-label": "Shader source", spellcheck: "false", wrap: "off" });
  element = h("div", { class: "editor code" }, this.#gutter, this.#text);

  /** @param {() => void} onEdit @param {(line: number) => void} onLine for the caret's */
  constructor(onEdit, onLine) {
    const text = this.#text;
    this.#numbers.ariaHidden = "true";
    text.addEventListener("input", () => {
      this.#number();
      onEdit();
    });
    text.addEventListener("scroll", () => (this.#gutter.scrollTop = text.scrollTop));
    for (const type of ["click", "keyup"])
      text.addEventListener(type, () =>
        onLine(text.value.slice(0, text.selectionStart).split("\n").length),
      );
  }

  get value() {
    return this.#text.value;
  }

  set value(source) {
    this.#text.value = source;
    this.#number();
  }

  /** @param {Json[]} lines of a result's hot spots @param {string} unit */
  showCosts(lines, unit) {
    const most = lines[0]?.cost;
    const mark = (/** @type {Json} */ line) => {
      const calls = line.with_calls_cost > line.cost ? `, ${line.with_calls_cost} with calls` : "";
      const title = `Line ${line.line}: ${line.cost} ${unit}${calls}`;
      const element = h("span", { role: "listitem", title }, line.cost > 0 ? shareOf(line) : "…");
      element.style.top = `${(line.line - 1) * LINE_EM}em`;
      element.style.setProperty("--share", `${(100 * line.cost) / most}%`);
      return element;
    };
    fill(this.#costs, lines.map(mark));
    // The first screen of a shader is mostly declarations.
    if (lines[0] && this.#text.scrollTop === 0 && document.activeElement !== this.#text)
      this.#reveal(lines[0].line);
  }

  /** @param {number} line */
  select(line) {
    const text = this.#text,
      lines = text.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, { length }) => sum + length + 1, 0);
    text.focus();
    text.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    this.#reveal(line);
  }

  /** @param {number} line */
  #reveal(line) {
    const text = this.#text;
    const lineHeight = LINE_EM * parseFloat(getComputedStyle(text).fontSize);
    text.scrollTo(0, line * lineHeight - text.clientHeight / 2);
  }

  #number() {
    const lines = this.#text.value.split("\n");
    setText(this.#numbers, lines.map((_, line) => line + 1).join("\n"));
  }
}
