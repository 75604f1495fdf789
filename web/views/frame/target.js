// The render target, with the selection's pixels highlighted.
import { call } from "../../data/http.js";
import { clamp } from "../../lib/clamp.js";
import {
  button,
  cardHeader,
  checkbox,
  div,
  h,
  note,
  select,
  setChoices,
  setText,
} from "../../lib/dom.js";
import { bindToUrl, parameter, setParameter } from "../../lib/route.js";
import { Picture } from "../../widgets/picture.js";

const WINDOW = "window";
const SMALL_SHARE = 0.06;

/**
 * Circles a small item, since a few highlighted pixels would be hard to find.
 * @param {HTMLCanvasElement} canvas @param {Json} item
 */
function ring(canvas, { pixels, touched }) {
  const [x, y, width, height] = Array.isArray(touched?.box) ? touched.box : [];
  const radius = SMALL_SHARE * canvas.width,
    ctx = canvas.getContext("2d");
  if (!ctx || !(pixels > 0) || !(Math.max(width, height) < radius)) return;
  ctx.arc(x + width / 2, canvas.height - y - height / 2, radius, 0, 2 * Math.PI);
  ctx.lineWidth = radius / 8;
  ctx.stroke();
  ctx.lineWidth = radius / 16;
  ctx.strokeStyle = "white";
  ctx.stroke();
}

/** @param {Capture} capture @param {AbortSignal} signal */
export function targetPanel(capture, signal) {
  const { file } = capture,
    picture = new Picture(
      "Render target",
      (own) => shown && highlight.input.checked && ring(own, capture.item(capture.current)),
    ),
    { canvas } = picture;
  const about = note(),
    attachments = select("Attachment", [], (chosen) => {
      setParameter("attachment", chosen);
      update();
    });
  const highlight = checkbox("Highlight", update);
  const stops = checkbox("Stop at the selection", update);
  /** @type {{file: number, item: number, attachment: number} | null} */
  let shown = null;

  function update() {
    const own = capture.item(capture.current).target,
      target = capture.report.targets?.[own];
    const selection = capture.sorted.filter((number) => capture.item(number).target === own);
    const last = stops.input.checked
      ? selection[selection.length - 1]
      : capture.items.findLast((item) => item.target === own)?.number;
    /** @type {{name: string}[]} */
    const parts = target?.attachments ?? [];
    setChoices(attachments, [
      ...parts.map(({ name }, index) => /** @type {[number, string]} */ ([index, name])),
      [WINDOW, "Finished frame"],
    ]);
    attachments.value = parameter("attachment") ?? "";
    if (attachments.selectedIndex < 0) attachments.selectedIndex = 0;
    const ids = (shown =
      attachments.value === WINDOW
        ? null
        : { file, item: last, attachment: Number(attachments.value) });
    highlight.input.disabled = stops.input.disabled = !ids;
    setText(
      about,
      ids
        ? `${target.name}, ${target.width} × ${target.height}, after item ${ids.item}. ` +
            "Click a pixel for the last item that drew it."
        : `${target ? "" : "This item has no target. "}The picture at the end of the frame.`,
    );
    picture.show(() =>
      ids
        ? call("target", { ...ids, selection: highlight.input.checked ? selection : [] })
        : call("window", { file }),
    );
  }

  canvas.addEventListener("click", async (event) => {
    const box = canvas.getBoundingClientRect();
    /** @param {number} share @param {number} size */
    const pixel = (share, size) => clamp(Math.floor(share * size), 0, size - 1);
    const x = pixel((event.clientX - box.left) / box.width, canvas.width);
    const y = pixel((box.bottom - event.clientY) / box.height, canvas.height);
    const found = shown && (await call("pick", { ...shown, x, y }).catch(() => null));
    if (found?.item) capture.pick([found.item], event);
  });
  const enlarge = button("Enlarge", () => {
    enlarge.ariaPressed = String(element.classList.toggle("large"));
  });
  highlight.input.checked = true;
  bindToUrl("highlight", highlight.input);
  bindToUrl("stop", stops.input);
  capture.changes.follow(signal, update);
  const element = h(
    "section",
    { class: "card target", "aria-label": "Target" },
    cardHeader(
      "Target",
      h("span", { class: "end" }, attachments),
      h("span", { class: "joined" }, enlarge),
    ),
    div("toolbar options", highlight.element, stops.element),
    picture.element,
    about,
  );
  return element;
}
