// Hitches with known stacks, and the parts of the flame graph.
import { recording } from "./recordings.js";

export const own = (name, line, more) => ({
  function: name,
  file: "game.cpp",
  directory: "/src",
  line,
  module: "game",
  offset: "0x1000",
  inlined: false,
  origin: "own",
  ...more,
});

export const system = (name, module = "libc.so.6") => ({
  function: name,
  module,
  offset: "0x2a",
  origin: "system",
});

/** The keys of a stack whose frames are given outermost first. */
export function stackOf(percent, frames, more) {
  const inner = frames.findLast(({ origin }) => origin === "own");
  return {
    stack: frames.toReversed(),
    place: inner && `${inner.function} (${inner.file}:${inner.line})`,
    stack_ms: percent / 2,
    stack_percent: percent,
    state: "running",
    ...more,
  };
}

/** A hitch at every `gap`th frame, each with the time that it `lost` and its further keys. */
export function recordingOf(hitches, gap = 100) {
  return recording(gap * (hitches.length + 1), (frame) => {
    const { lost, ...keys } = hitches[frame / gap - 1] ?? {};
    return lost ? { ms: 10 + lost, cause: "cpu", ...keys } : { ms: 10 };
  });
}

export const flamesOf = (page) => page.getByRole("tree", { name: "Flame graph" });

export const boxOf = (page, name) => flamesOf(page).getByRole("treeitem", { name: `${name}: ` });

/** Each box as "caller;callee", without the root, with its painted width in percent. */
export function paintedWidths(page) {
  return flamesOf(page).evaluate((tree) => {
    const [root, ...boxes] = [...tree.children].map((element) => ({
      name: element.ariaLabel.replace(/: [^:]*$/, ""),
      rect: element.getBoundingClientRect(),
    }));
    const pathOf = ({ name, rect }) => {
      const x = rect.x + rect.width / 2;
      const caller = boxes.find(
        ({ rect: { left, right, bottom } }) =>
          Math.abs(rect.top - bottom) < 3 && left < x && x < right,
      );
      return caller ? `${pathOf(caller)};${name}` : name;
    };
    return Object.fromEntries(
      boxes.map((box) => [pathOf(box), Math.round((100 * box.rect.width) / root.rect.width)]),
    );
  });
}
