// The switches for a running program's overrides.
import { call } from "../../data/http.js";
import { OVERRIDES, TAKEN_OVER } from "../../data/marks.js";
import { session } from "../../data/session.js";
import { checkbox, fill, h } from "../../lib/dom.js";
import { oneAtATime } from "../../lib/events.js";
import { failureNote, notes, readOnlyNote } from "../../widgets/notes.js";

/** A sample that was under way when a switch was thrown can still be of the frames before. */
const SETTLING_SAMPLES = 2;

/**
 * @param {import("./view.js").Context} context
 * @param {import("../../widgets/task.js").Task} diagnosing
 */
export function overrideCard({ pid, life, source }, diagnosing) {
  const said = h("div", { "aria-live": "polite" });
  let unsettled = 0,
    pending = 0;
  const switches = OVERRIDES.map(([name, help]) => {
    const { input, element } = checkbox(name, () => {
      pending++;
      send();
    });
    input.role = "switch";
    element.title = help;
    return { name, input, element };
  });
  /** @param {string[]} names */
  const showOn = (names) =>
    switches.forEach(({ name, input }) => (input.checked = names.includes(name)));

  const send = oneAtATime(async () => {
    const names = switches.filter(({ input }) => input.checked).map(({ name }) => name),
      sent = pending;
    try {
      const { result } = await call("override", { pid, names });
      if (pending === sent) showOn(result.overrides);
      fill(said, notes(Object.entries(result.obstacles).map(([name, why]) => `“${name}”: ${why}`)));
      unsettled = SETTLING_SAMPLES;
    } catch (error) {
      showOn(source.process(pid)?.frames?.overrides ?? []);
      fill(said, failureNote(error));
    }
    pending -= sent;
  });

  function update() {
    const process = source.process(pid),
      marks = process?.frames?.overrides ?? [];
    const isOff = !session.hasActions || !process || process.exited || diagnosing.isRunning;
    for (const { input } of switches) input.disabled = isOff;
    if (diagnosing.isRunning) unsettled = SETTLING_SAMPLES;
    if (pending === 0 && unsettled-- <= 0 && !TAKEN_OVER.some((mark) => marks.includes(mark)))
      showOn(marks);
  }
  source.changes.follow(life, update);
  diagnosing.changes.listen(life, update);
  return h(
    "section",
    { class: "card overrides", "aria-label": "Overrides" },
    h("h2", {}, "Overrides"),
    switches.map(({ element }) => element),
    said,
    !session.hasActions && readOnlyNote("switch these, diagnose, record or capture"),
  );
}
