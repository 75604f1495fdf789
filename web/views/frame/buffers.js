// The current item's vertex layout, and its buffers as numbers.
import { call } from "../../data/http.js";
import { clamp } from "../../lib/clamp.js";
import { button, facts, field, fill, h, note, select, setText } from "../../lib/dom.js";
import { oneAtATime } from "../../lib/events.js";
import { figure, isKnown, plain, sentence } from "../../lib/format.js";
import { failureNote } from "../../widgets/notes.js";
import { noneNote } from "./state.js";

/** @typedef {import("../../data/http.js").Json} Json */

const ROWS = 64;
/** Each with how many go in a row, and how wide. @type {Record<string, [any, number, number]>} */
const TYPES = {
  f32: [Float32Array, 4, 11],
  f64: [Float64Array, 2, 22],
  i8: [Int8Array, 8, 5],
  u8: [Uint8Array, 8, 5],
  i16: [Int16Array, 6, 7],
  u16: [Uint16Array, 6, 7],
  i32: [Int32Array, 3, 12],
  u32: [Uint32Array, 3, 12],
  hex: [Uint8Array, 16, 2],
};

/** @param {string} type */
const rowBytes = (type) => TYPES[type][0].BYTES_PER_ELEMENT * TYPES[type][1];

/** @param {ArrayBuffer} data @param {string} type @param {number} offset */
function numbersText(data, type, offset) {
  const [Type, inRow, width] = TYPES[type],
    lines = [];
  /** @type {number[]} */
  const values = [
    ...new Type(
      data,
      0,
      Math.min(Math.floor(data.byteLength / Type.BYTES_PER_ELEMENT), ROWS * inRow),
    ),
  ];
  const texts = values.map((value) =>
    type === "hex"
      ? value.toString(16).padStart(2, "0")
      : String(type === "f32" ? Number(value.toPrecision(6)) : value).padStart(width),
  );
  for (let i = 0; i < texts.length; i += inRow)
    lines.push(
      `${String(offset + i * Type.BYTES_PER_ELEMENT).padStart(6)}: ` +
        `${texts.slice(i, i + inRow).join(" ")}`,
    );
  return lines.join("\n");
}

/** @param {Json} place which buffer, for the call @param {Json} buffer */
function bufferView(place, buffer) {
  const size = buffer.size_bytes ?? 0,
    numbers = h("pre", { class: "code", "aria-label": "Contents" });
  const about = note(
    [
      isKnown(buffer.name) ? `Buffer ${buffer.name}` : "The program's memory",
      figure(buffer.size_bytes, "bytes"),
      buffer.usage,
    ]
      .filter(Boolean)
      .join(", "),
  );
  if (buffer.missing) return [about, note(sentence(`there are no contents: ${buffer.missing}`))];
  const update = oneAtATime(async () => {
    const offset = clamp(Math.floor(from.valueAsNumber) || 0, 0, size),
      type = types.value;
    from.valueAsNumber = offset;
    back.disabled = offset === 0;
    on.disabled = offset + ROWS * rowBytes(type) >= size;
    try {
      setText(
        numbers,
        numbersText(await (await call("buffer", { ...place, offset })).arrayBuffer(), type, offset),
      );
    } catch (error) {
      fill(numbers, failureNote(error));
    }
  });
  /** @param {string} text @param {string} label @param {number} by */
  const turn = (text, label, by) =>
    button(
      text,
      () => {
        from.valueAsNumber += by * ROWS * rowBytes(types.value);
        update();
      },
      { "aria-label": label },
    );
  const types = select(
    "Type",
    Object.keys(TYPES).map((type) => [type, type]),
    update,
  );
  const from = h("input", {
    type: "number",
    min: 0,
    max: size,
    value: buffer.offset_bytes ?? 0,
    change: update,
  });
  const back = turn("‹", "Earlier bytes", -1),
    on = turn("›", "Later bytes", 1);
  types.value = buffer.number_type;
  update();
  return [
    about,
    h(
      "div",
      { class: "toolbar" },
      field("As", types),
      field("From byte", from),
      h("div", { class: "joined" }, back, on),
    ),
    numbers,
  ];
}

/** @param {Json} attribute */
function layoutText(attribute) {
  if ("value" in attribute) return `always ${plain(attribute.value)}`;
  return (
    `${attribute.size} × ${attribute.type}${attribute.normalized ? " normalized" : ""}, ` +
    `stride ${attribute.stride_bytes}, offset ${attribute.offset_bytes ?? 0}` +
    (attribute.divisor > 0 ? `, divisor ${attribute.divisor}` : "")
  );
}

/** @param {import("./view.js").Follow} follow @param {number} file */
export function bufferPanel(follow, file) {
  const element = h("div", { class: "stack" });
  follow((item) => {
    /** @type {Json[][]} */
    const [buffers, layout] = [item.buffers ?? [], item.layout ?? []],
      view = h("div", { class: "stack" });
    /** @param {number} buffer */
    const show = (buffer) =>
      fill(view, bufferView({ file, item: item.number, buffer }, buffers[buffer]));
    fill(
      element,
      layout.length > 0 &&
        h(
          "div",
          {},
          h("h3", {}, "Vertex layout"),
          h(
            "div",
            { class: "code" },
            facts(layout.map((one) => [plain(one.attribute), layoutText(one)])),
          ),
        ),
      buffers.length === 0
        ? noneNote(item, "buffer")
        : select(
            "Buffer",
            buffers.map(({ use }, i) => [i, plain(use)]),
            (place) => show(Number(place)),
          ),
      view,
    );
    if (buffers.length > 0) show(0);
  });
  return element;
}
