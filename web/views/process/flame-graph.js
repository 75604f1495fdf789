// The tab with a flame graph of the hitches in view. Its zoom is kept in the URL.
import { hasStack, stacksOf, withoutScopes, whyNoStack } from "../../data/stacks.js";
import { button, div, fill, h, note, readout, setText } from "../../lib/dom.js";
import { oncePerFrame } from "../../lib/events.js";
import { counted, figure, joined } from "../../lib/format.js";
import { parameter, setParameter } from "../../lib/route.js";
import { CallNode } from "./call-tree.js";
import { layOutFlames } from "./flame-layout.js";
import { whyNoHitch } from "./hitches.js";

/** @typedef {import("./flame-layout.js").FlameBox} FlameBox */

const ROW_PX = 20,
  NAMED_LINES_MAX = 3;
/** A narrower box has no room for a text. */
const WIDE_SHARE = 0.2,
  LABELLED_SHARE = 0.02;
const KINDS = { own: "Own code", library: "Library", system: "System", wait: "Wait" };
const HELP =
  "Point at a function for its line and time. Click it to zoom in, and a caller to go back.";

/** @param {ProcessContext} context @param {Json[]} hitches of which none has a stack */
function whyNoGraph(context, hitches) {
  if (hitches.length === 0) return whyNoHitch(context.log, "No hitch");
  const why = hitches.map(whyNoStack).findLast(Boolean);
  if (why) return `No hitch in this range has a stack: ${why}`;
  return context.source.kind === "live" ? "This daemon has no stacks." : "This file has no stacks.";
}

/** @param {CallNode} node */
function sourcesOf({ sources, frame }) {
  if (frame.kind === "rest") return "Too narrow to draw. Zoom in, here or in time";
  if (sources.length === 1) return sources[0][0];
  const first = sources.slice(0, NAMED_LINES_MAX).map(([at, ms]) => `${at} (${figure(ms, "ms")})`);
  const more = sources.length - first.length;
  return joined(", ", ...first, more && counted(more, "more line"));
}

class FlameGraph {
  /** @type {CallNode} */
  #root = CallNode.rootOf([]);
  /** @type {CallNode} */
  #zoomed = this.#root;
  /** @type {Map<string, {element: HTMLElement, box: FlameBox}>} by the node's id */
  #shown = new Map();
  /** The id of the box that has the focus, or would get it. */
  #current = parameter("flame") ?? "";
  /** The id of the box under the pointer. */
  #pointed = "";
  #reading = readout("flame-reading", "Function");
  #reset = button("Reset zoom", () => this.#zoom(this.#root));
  #tree = h("div", {
    class: "flames",
    role: "tree",
    "aria-label": "Flame graph",
    click: (/** @type {Event} */ event) => this.#zoom(this.#boxOf(event)?.node),
    keydown: (/** @type {KeyboardEvent} */ event) => this.#handleKey(event),
    pointermove: (/** @type {Event} */ event) => this.#point(this.#boxOf(event)?.node.id ?? ""),
    pointerleave: () => this.#point(""),
    focusin: () => this.#describe(),
    focusout: () => this.#describe(),
  });
  #viewport = div("scrolling flame-box", this.#tree);
  #mostRows = 0;
  element = div(
    "stack",
    div(
      "toolbar",
      this.#reading,
      div(
        "legend flame-kinds",
        Object.entries(KINDS).map(([kind, title]) =>
          h("span", { class: "entry" }, h("i", { "data-kind": kind }), title),
        ),
      ),
      this.#reset,
    ),
    this.#viewport,
  );

  /** @param {Json[]} hitches */
  show(hitches) {
    const isFirst = this.#shown.size === 0;
    this.#root = CallNode.rootOf(hitches);
    this.#render();
    if (isFirst)
      this.#viewport.scrollTop = this.#elementOf(this.#zoomed.parent?.id)?.offsetTop ?? 0;
  }

  /** @param {string} [id] */
  #elementOf(id = "") {
    return this.#shown.get(id)?.element;
  }

  /** @param {Event} event */
  #boxOf({ target }) {
    return this.#shown.get((target instanceof HTMLElement && target.dataset.id) || "")?.box;
  }

  /** @param {CallNode | null | undefined} node */
  #zoom(node) {
    if (node?.frame.kind === "rest") node = node.parent;
    if (!node) return;
    setParameter("flame", node.parent && node.id);
    this.#render();
    this.#focus(node.id);
  }

  /** @param {string} id */
  #point(id) {
    if (id === this.#pointed) return;
    this.#pointed = id;
    this.#describe();
  }

  /** @param {string} id */
  #focus(id) {
    this.#elementOf(this.#current)?.setAttribute("tabindex", "-1");
    this.#current = id;
    this.#pointed = "";
    this.#elementOf(id)?.setAttribute("tabindex", "0");
    this.#elementOf(id)?.focus();
    this.#describe();
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    const box = this.#boxOf(event);
    if (!box || event.ctrlKey || event.altKey || event.metaKey) return;
    const { node } = box,
      row = [...this.#shown.values()].filter((one) => one.box.node.depth === node.depth);
    const index = row.findIndex((one) => one.box === box);
    /** @param {CallNode | null | undefined} to */
    const move = (to) => to && this.#focus(to.id);
    const action = {
      ArrowLeft: () => move(row[index - 1]?.box.node),
      ArrowRight: () => move(row[index + 1]?.box.node),
      ArrowUp: () => move(node.parent),
      ArrowDown: () => move(box.callees[0]?.node),
      Enter: () => this.#zoom(node),
      Escape: () => this.#zoom(this.#widerCaller()),
      0: () => this.#zoom(this.#root),
    }[event.key];
    action?.();
    if (action) event.preventDefault();
  }

  /** The nearest caller at which a zoom shows more than it does now. */
  #widerCaller() {
    let node = this.#zoomed;
    while (node.parent && node.paths.length === this.#zoomed.paths.length) node = node.parent;
    return node;
  }

  /** @param {CallNode} node */
  #timeOf({ ms }) {
    return `${figure(ms, "ms")}, ${figure((100 * ms) / this.#root.ms, "percent")}`;
  }

  #describe() {
    const hasFocus = this.#tree.contains(document.activeElement);
    const shown = this.#shown.get(this.#pointed) ?? (hasFocus && this.#shown.get(this.#current));
    const node = shown ? shown.box.node : this.#zoomed,
      { name, module, isInlined } = node.frame;
    const isZoomGone = parameter("flame") && !this.#zoomed.parent;
    const idleText = isZoomGone ? "The function that you zoomed to is not in this range." : HELP;
    const where = joined(" · ", sourcesOf(node), isInlined && "inlined", module);
    if (shown) shown.element.ariaDescription = where;
    fill(
      this.#reading,
      h(
        "div",
        {},
        h("b", { class: "clipped" }, name),
        h("span", {}, `${this.#timeOf(node)} of the time lost, in `),
        h("span", {}, counted(node.hitchCount, "hitch", "hitches")),
      ),
      div("clipped quiet", node.parent ? where : idleText),
    );
  }

  /** Boxes stay the same elements, so that the focus and a click survive an update. */
  #render() {
    const before = this.#shown,
      hadFocus = this.#tree.contains(document.activeElement);
    this.#zoomed = this.#root.find(parameter("flame") ?? "") ?? this.#root;
    const boxes = layOutFlames(this.#zoomed);
    this.#shown = new Map(
      boxes.map((box) => {
        const { id } = box.node;
        return [id, { box, element: before.get(id)?.element ?? newBox(box.node) }];
      }),
    );
    if (!this.#shown.has(this.#current)) this.#current = this.#zoomed.id;
    for (const [id, { element }] of before) if (!this.#shown.has(id)) element.remove();
    let next = this.#tree.firstChild;
    for (const { element, box } of this.#shown.values()) {
      if (element === next) next = next.nextSibling;
      else this.#tree.insertBefore(element, next);
      this.#updateBox(element, box);
    }
    const rows = 1 + Math.max(...boxes.map(({ node }) => node.depth));
    this.#tree.style.height = `${rows * ROW_PX}px`;
    // A page that got shorter would scroll away from under the pointer.
    this.#mostRows = Math.max(this.#mostRows, rows);
    this.#viewport.style.height = `${this.#mostRows * ROW_PX}px`;
    this.#reset.disabled = !parameter("flame");
    if (hadFocus) this.#elementOf(this.#current)?.focus({ preventScroll: true });
    this.#describe();
  }

  /** @param {HTMLElement} element @param {FlameBox} box */
  #updateBox(element, { node, left, width }) {
    element.style.left = `${100 * left}%`;
    element.style.width = `${100 * width}%`;
    element.tabIndex = node.id === this.#current ? 0 : -1;
    element.ariaLabel = `${node.frame.name}: ${this.#timeOf(node)}`;
    element.classList.toggle("caller", node.depth < this.#zoomed.depth);
    element.classList.toggle("inlined", node.frame.isInlined);
    const { name } = node.frame;
    setText(element, width < LABELLED_SHARE ? "" : width < WIDE_SHARE ? withoutScopes(name) : name);
  }
}

/** @param {CallNode} node */
function newBox({ id, depth, frame }) {
  const about = { role: "treeitem", "aria-level": depth + 1, "data-kind": frame.kind };
  const element = h("div", { ...about, "data-id": id });
  element.style.top = `${depth * ROW_PX}px`;
  return element;
}

/** @param {ProcessContext} context @param {() => boolean} isShown */
export function flamePanel(context, isShown) {
  const { log, axis, signal } = context,
    graph = new FlameGraph(),
    message = note();
  /** @type {Stack[][]} */
  let drawn = [];
  const update = oncePerFrame(() => {
    if (signal.aborted || !isShown()) return;
    const hitches = log.hitchesIn(...axis.range),
      stacks = hitches.map(stacksOf);
    graph.element.hidden = !hitches.some(hasStack);
    setText(message, graph.element.hidden ? whyNoGraph(context, hitches) : "");
    const isSame = stacks.length === drawn.length && stacks.every((one, i) => one === drawn[i]);
    drawn = stacks;
    if (!isSame && !graph.element.hidden) graph.show(hitches);
  });
  graph.element.hidden = true;
  for (const changes of [log.changes, axis.changes, context.tabChanges])
    changes.follow(signal, update);
  return h("div", {}, message, graph.element);
}
