// A call that takes a while: it says that it runs, can be stopped, and shows how it ended.
import { call } from "../data/http.js";
import { session } from "../data/session.js";
import { button, fill, h } from "../lib/dom.js";
import { Changes } from "../lib/events.js";
import { failureNote, runningNote } from "./notes.js";

export class Task {
  element = h("div", { class: "task", "aria-live": "polite" });
  changes = new Changes();
  /** @type {string | null} */
  #id = null;

  get isRunning() {
    return this.#id !== null;
  }

  /**
   * A button that is off while this runs.
   * @param {string} text
   * @param {() => void} click
   * @param {AbortSignal} life
   */
  button(text, click, life, attributes = {}) {
    const element = button(text, () => this.isRunning || click(), attributes);
    // A disabled button would lose the focus.
    this.changes.follow(life, () => (element.ariaDisabled = String(this.isRunning)));
    element.disabled = !session.hasActions;
    return element;
  }

  /**
   * @param {string} doing @param {string} name @param {import("../data/http.js").Json} details
   * @param {(reply: any) => import("../lib/dom.js").Child[] |
   * Promise<import("../lib/dom.js").Child[]>} show
   */
  async run(doing, name, details, show) {
    if (this.isRunning) return;
    const id = (this.#id = String(Math.random()));
    const stop = button("Stop", () => void call("stop", { id }).catch(() => {}));
    fill(this.element, runningNote(doing, stop));
    this.changes.tell();
    try {
      fill(this.element, await show(await call(name, { ...details, id })));
    } catch (error) {
      fill(this.element, failureNote(error));
    }
    this.#id = null;
    this.changes.tell();
  }
}
