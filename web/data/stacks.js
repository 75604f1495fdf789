// Reads the stacks of hitches into a checked form, in which hitches share equal frames.
import { isKnown, joined, listOf } from "../lib/format.js";

/**
 * @typedef {object} StackFrame
 * @property {string} name
 * @property {string} kind its origin, or what a frame of the flame graph's own stands for
 * @property {string} module
 * @property {string} source as in "game.cpp:30"
 * @property {string} directory
 * @property {boolean} isInlined
 * @property {string} key the same for all lines of a function
 * @property {number} hash of the key
 * @typedef {object} WaitedThread
 * @property {string} name
 * @property {string} tid
 * @property {boolean} heldLock
 * @property {string} place
 * @property {StackFrame[]} frames
 * @property {string[]} regions
 * @typedef {object} Stack
 * @property {StackFrame[]} frames innermost first, and empty if they are unknown
 * @property {string} place
 * @property {number} ms
 * @property {number} percent
 * @property {string} state
 * @property {string} systemCall
 * @property {string} path
 * @property {string} descriptor
 * @property {WaitedThread | null} thread
 */

const SHOWN_DEPTH_MAX = 128,
  SHOWN_STACKS_MAX = 8,
  INTERNED_FRAMES_MAX = 32768;

/** A file can have anything in place of a text. @param {unknown} value */
export const textOf = (value) => (typeof value === "string" || isKnown(value) ? String(value) : "");

/**
 * For where a name is cut off: the namespaces that it begins with say least.
 * @param {string} name
 */
export const withoutScopes = (name) => name.replace(/^(\w+::)+(?!operator)(?=\w)/, "");

/** A step of FNV-1a. @param {number} hash @param {number} value */
export const mixHash = (hash, value) => Math.imul(hash ^ value, 16777619);

/**
 * @param {string} name @param {string} kind @param {Partial<StackFrame>} [more]
 * @returns {StackFrame}
 */
export function stackFrame(name, kind, more = {}) {
  const { module = "", source = "", directory = "", isInlined = false } = more;
  const key = [name, kind, module].join("\0");
  let hash = 2166136261;
  for (let i = 0; i < key.length; i++) hash = mixHash(hash, key.charCodeAt(i));
  return { name, kind, module, source, directory, isInlined, key, hash };
}

/** Why a hitch has no stack, or empty if it does not say. @param {Json} hitch */
export function whyNoStack(hitch) {
  return textOf(hitch.no_stack?.message) || textOf(hitch.no_stack?.reason);
}

/** The main stack, and then the others. @param {Json} hitch @returns {Stack[]} */
export const stacksOf = (hitch) => hitch.stacks;

/** @param {Json} hitch */
export const hasStack = (hitch) => stacksOf(hitch).some(({ frames }) => frames.length > 0);

export class StackReader {
  /** @type {Map<string, StackFrame>} */
  #shared = new Map();

  /** Replaces the API's frames by what stacksOf() gives. @param {Json} hitch */
  take(hitch) {
    const all = [hitch, ...listOf(hitch.other_stacks)].slice(0, SHOWN_STACKS_MAX);
    hitch.stacks = all.map((one) => this.#stack(one));
    hitch.stack = hitch.other_stacks = hitch.waited_for = null;
  }

  /** @param {Json} json @returns {Stack} */
  #stack(json) {
    const thread = json.waited_for;
    return {
      frames: this.#frames(json.stack),
      place: textOf(json.place),
      ms: isKnown(json.stack_ms) ? json.stack_ms : NaN,
      percent: isKnown(json.stack_percent) ? json.stack_percent : NaN,
      state: textOf(json.state),
      systemCall: textOf(json.system_call),
      path: textOf(json.path),
      descriptor: textOf(json.descriptor),
      thread: thread
        ? {
            name: textOf(thread.name),
            tid: textOf(thread.tid),
            heldLock: thread.held_lock === true,
            place: textOf(thread.place),
            frames: this.#frames(thread.stack),
            regions: listOf(thread.regions).map(textOf),
          }
        : null,
    };
  }

  /** @param {unknown} list */
  #frames(list) {
    return listOf(list)
      .slice(0, SHOWN_DEPTH_MAX)
      .map((json) => this.#frame(json));
  }

  /** @param {Json} json */
  #frame(json) {
    const module = textOf(json.module),
      file = textOf(json.file),
      directory = textOf(json.directory);
    const name = textOf(json.function) || joined("+", module, textOf(json.offset)) || "?";
    const source = file && joined(":", file, textOf(json.line)),
      kind = json.origin === "own" || json.origin === "system" ? json.origin : "library",
      isInlined = json.inlined === true;
    const id = [name, kind, module, source, directory, isInlined].join("\0");
    let frame = this.#shared.get(id);
    if (frame) return frame;
    if (this.#shared.size === INTERNED_FRAMES_MAX) this.#shared.clear();
    frame = stackFrame(name, kind, { module, source, directory, isInlined });
    this.#shared.set(id, frame);
    return frame;
  }
}
