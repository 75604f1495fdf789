// The recordings and captures that are open, and the way to open another.
import { session, upload } from "../../data/session.js";
import { button, emptyCard, fill, h, note } from "../../lib/dom.js";
import { linkToFile } from "../../lib/route.js";
import { failureNote, readOnlyNote, runningNote } from "../../widgets/notes.js";
import { column, Table } from "../../widgets/table.js";

/** @param {AbortSignal} life */
export function fileList(life) {
  if (!session.hasActions) return emptyCard("Files", readOnlyNote("open a recording or a capture"));
  const state = h("div", { class: "task", "aria-live": "polite" });

  /** @param {File | undefined} file */
  async function open(file) {
    if (!file) return;
    fill(state, runningNote(`Reading ${file.name}…`));
    try {
      const link = linkToFile(await upload(file));
      if (!life.aborted) location.hash = link;
    } catch (error) {
      fill(state, failureNote(error));
    }
    chooser.value = "";
  }

  const chooser = h("input", {
    type: "file",
    hidden: true,
    change: () => open(chooser.files?.[0]),
  });
  const table = new Table({
    label: "Files",
    key: (file) => file.id,
    columns: [
      {
        ...column("Name", "name"),
        isWide: true,
        node: ({ id, kind, name }) => h("a", { href: linkToFile({ id, kind }) }, name),
      },
      column("Kind", "kind"),
      {
        title: "Copy",
        value: (file) => file.id,
        node: ({ id, name }) => h("a", { href: `files/${id}`, download: name }, "Download"),
      },
    ],
  });
  session.changes.follow(life, () => table.show(session.files, "None is open yet."));
  document.addEventListener("dragover", (event) => event.preventDefault(), { signal: life });
  document.addEventListener(
    "drop",
    (event) => {
      event.preventDefault();
      open(event.dataTransfer?.files[0]);
    },
    { signal: life },
  );
  return h(
    "section",
    { class: "card files stack" },
    h(
      "header",
      {},
      h("h2", {}, "Files"),
      chooser,
      button("Open a file…", () => chooser.click(), { class: "primary end" }),
    ),
    note(
      "Open or drop a recording, a capture, or a log of MangoHud or PresentMon. " +
        `New recordings and captures are saved in ${session.folder}.`,
    ),
    state,
    table.element,
  );
}
