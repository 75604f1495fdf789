// The buttons that record and capture.
import { addFile, session } from "../../data/session.js";
import { h } from "../../lib/dom.js";
import { linkToFile } from "../../lib/route.js";
import { Task } from "../../widgets/task.js";

/** @typedef {import("./view.js").Context} Context */

/** By pid. A recording goes on while its user looks at another view. @type {Map<number, Task>} */
const recorders = new Map();

/** @param {import("../../data/http.js").Json} reply */
function savedNote({ result }) {
  return [
    h(
      "p",
      {},
      "Saved ",
      h("a", { href: linkToFile(addFile(result)) }, result.name),
      ` in ${session.folder}`,
    ),
  ];
}

/** @param {Context} context */
export function fileButtons({ pid, life, log }) {
  const recorder = recorders.get(pid) ?? new Task(),
    capturer = new Task();
  const about = () => ({ pid, name: log.lastSeen?.name ?? "" });
  /** @param {string} doing @param {string} [last] */
  function record(doing, last) {
    recorders.set(pid, recorder);
    recorder.run(doing, "record", { ...about(), last }, savedNote);
  }
  const capture = () =>
    capturer.run("Capturing a frame…", "capture", about(), (reply) => {
      if (!life.aborted) location.hash = linkToFile(addFile(reply.result));
      return savedNote(reply);
    });
  return {
    buttons: [
      recorder.button("Record", () => record("Recording…"), life, {
        title: "From now until you stop it",
      }),
      recorder.button("Save last minute", () => record("Saving…", "60s"), life),
      capturer.button("Capture frame", capture, life, { class: "primary" }),
    ],
    states: [recorder.element, capturer.element],
  };
}
