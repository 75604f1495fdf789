// What a view says of a failure, of work under way, and of what it may not do.
import { messageOf } from "../data/http.js";
import { h, note } from "../lib/dom.js";
import { sentence } from "../lib/format.js";

/** @param {unknown} error */
export function failureNote(error) {
  return h("p", { class: "failure", role: "alert" }, sentence(messageOf(error)));
}

/** @param {...import("../lib/dom.js").Child} parts */
export function runningNote(...parts) {
  return h("p", { class: "running" }, h("i", { class: "spinner" }), ...parts);
}

/** @param {string[]} [texts] */
export function notes(texts = []) {
  return [...new Set(texts)].map((text) => note(sentence(text)));
}

/** What the daemon's page says in place of an action. @param {string} what */
export function readOnlyNote(what) {
  return note(
    `This page is read-only. To ${what}, run `,
    h("code", {}, "gpactl web"),
    " on that machine and open the link that it prints.",
  );
}
