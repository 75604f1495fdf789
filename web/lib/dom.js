// Creates DOM elements. A string only ever becomes a text node, so no markup can be injected.
import { bindToUrl } from "./route.js";

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, any>} [attributes] a function is a listener for the event of that name
 * @param {...(Child | Child[])} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== null && value !== false)
      element.setAttribute(name, value === true ? "" : value);
  }
  fill(element, ...children);
  return element;
}

/** @param {string} classes @param {...(Child | Child[])} children */
export const div = (classes, ...children) => h("div", { class: classes }, ...children);

/** @param {string} classes besides "card" @param {...(Child | Child[])} children */
export const cardOf = (classes, ...children) =>
  h("section", { class: `card ${classes}`.trim() }, ...children);

/** @param {string} title @param {...(Child | Child[])} children which follow the title */
export const cardHeader = (title, ...children) => h("header", {}, h("h2", {}, title), ...children);

/** @param {Element} element @param {...(Child | Child[])} children */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) if (child) element.append(child);
}

/** An unchanged text keeps the user's selection. @param {Element} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @param {Child | Child[]} content @param {() => void} click
 * @param {Record<string, any>} [attributes]
 */
export function button(content, click, attributes = {}) {
  return h("button", { type: "button", click, ...attributes }, content);
}

/**
 * @param {HTMLSelectElement} menu
 * @param {[string | number, string][]} choices values with their names
 */
export function setChoices(menu, choices) {
  const held = [...menu.options].map((option) => [option.value, option.textContent]);
  if (held.flat().join("\n") === choices.flat().join("\n")) return;
  const chosen = menu.value;
  fill(
    menu,
    choices.map(([value, name]) => h("option", { value }, name)),
  );
  if (choices.some(([value]) => String(value) === chosen)) menu.value = chosen;
}

/**
 * @param {string} label @param {(string | [string | number, string])[]} choices
 * @param {(value: string) => void} [onChange]
 */
export function select(label, choices, onChange) {
  const menu = h("select", { "aria-label": label, change: () => onChange?.(menu.value) });
  const pairs = choices.map((one) => (typeof one === "string" ? [one, one] : one));
  setChoices(menu, /** @type {[string, string][]} */ (pairs));
  return menu;
}

/** @param {string} label @param {HTMLElement} control */
export function field(label, control) {
  return h("label", { class: "field" }, h("span", {}, label), control);
}

/** @param {string} label @param {(isOn: boolean) => void} [onChange] */
export function checkbox(label, onChange) {
  const input = h("input", { type: "checkbox", change: () => onChange?.(input.checked) });
  return { input, element: h("label", { class: "check" }, input, label) };
}

/** @param {string} label @param {() => void} input @param {string} [name] in the URL */
export function searchBox(label, input, name = "filter") {
  return bindToUrl(
    name,
    h("input", { type: "search", placeholder: label, "aria-label": label, input }),
  );
}

/** Lists the names that have a value. @param {[string, Child][]} pairs */
export function facts(pairs) {
  const rows = pairs.filter(([, value]) => value);
  return h(
    "dl",
    { class: "facts" },
    rows.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

/** False if there are none. @param {string[]} texts */
export function lines(texts) {
  return texts.length > 0 && h("div", {}, ...texts.map((one) => h("div", {}, one)));
}

/** @param {...(Child | Child[])} children */
export function note(...children) {
  return h("p", { class: "note" }, ...children);
}

/**
 * An element for figures that change too often for a screen reader.
 * @param {string} kind its class @param {string} label
 */
export function readout(kind, label) {
  return h("output", { class: kind, "aria-label": label, "aria-live": "off" });
}

/** Replaces a view with nothing to show. @param {string} title @param {Node} reason */
export function emptyCard(title, reason) {
  return cardOf("empty", h("h2", {}, title), reason);
}

/** @param {string} path in a box from -6 to 6 @param {string} colour a variable's name */
export function icon(path, colour) {
  const [svg, shape] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("viewBox", "-6 -6 12 12");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  shape.setAttribute("d", path);
  shape.style.fill = `var(${colour})`;
  svg.append(shape);
  return svg;
}

/** @param {number} share of its cell's width @param {string} colour a variable's name */
export function shareBar(share, colour) {
  const bar = h("i");
  bar.style.width = `${Math.min(100 * share || 0, 100)}%`;
  bar.style.background = `var(${colour})`;
  return h("span", {}, bar);
}
