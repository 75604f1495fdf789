// Chooses the boxes of a flame graph, and places them.
import { stackFrame } from "../../data/stacks.js";
import { counted } from "../../lib/format.js";
import { CallNode } from "./call-tree.js";

/**
 * @typedef {object} FlameBox
 * @property {CallNode} node
 * @property {number} left as a share of the graph's width
 * @property {number} width
 * @property {FlameBox[]} callees
 */

const FLAME_BOXES_MAX = 800;
/** A box has at least one part in this many of the width. */
const FLAME_COLUMNS_MAX = 400;

/** One node for callees that get no box each. @param {CallNode} caller @param {CallNode[]} nodes */
function restOf(caller, nodes) {
  const rest = new CallNode(stackFrame(counted(nodes.length, "more function"), "rest"), caller);
  for (const { paths } of nodes) for (const path of paths) rest.add(path);
  return rest;
}

/** @param {FlameBox} box @param {number} wholeMs @param {number} room for more boxes */
function addCallees(box, wholeMs, room) {
  const all = box.node.children,
    wide = all.filter(({ ms }) => ms * FLAME_COLUMNS_MAX >= wholeMs).slice(0, Math.max(room, 0));
  const rest = wide.length < all.length ? [restOf(box.node, all.slice(wide.length))] : [];
  let { left } = box;
  for (const node of [...wide, ...rest]) {
    box.callees.push({ node, left, width: node.ms / wholeMs, callees: [] });
    left += node.ms / wholeMs;
  }
  return box.callees.slice(0, wide.length);
}

/** @param {FlameBox} box @returns {FlameBox[]} */
function inTreeOrder(box, /** @type {FlameBox[]} */ list = []) {
  list.push(box);
  for (const callee of box.callees) inTreeOrder(callee, list);
  return list;
}

/**
 * The boxes from the root on, each before its callees. That node and its callers fill the width.
 * @param {CallNode} zoomed
 */
export function layOutFlames(zoomed) {
  /** @type {FlameBox} */
  let top = { node: zoomed, left: 0, width: 1, callees: [] };
  const open = [top];
  for (let room = FLAME_BOXES_MAX; open.length > 0; ) {
    // The widest go first, so that only narrow ones are cut short.
    const widest = open.reduce((best, { width }, i) => (width > open[best].width ? i : best), 0);
    const added = addCallees(open.splice(widest, 1)[0], zoomed.ms, room);
    room -= added.length;
    open.push(...added);
  }
  for (let node = zoomed.parent; node; node = node.parent)
    top = { node, left: 0, width: 1, callees: [top] };
  return inTreeOrder(top);
}
