// Where the user is, as in "#process?pid=42". The browser's Back button then works.

/** @typedef {{view: string, file: number | null, pid: number | null}} Route */

/** @returns {Route} */
export function currentRoute() {
  const [view, query] = location.hash.slice(1).split("?");
  const parameters = new URLSearchParams(query);
  /** @param {string} name */
  const number = (name) =>
    /^\d{1,10}$/.test(parameters.get(name) ?? "") ? Number(parameters.get(name)) : null;
  return { view, file: number("file"), pid: number("pid") };
}

/** @param {string} view @param {{file?: number | null, pid?: number | null}} [place] */
export function linkTo(view, place = {}) {
  const query = Object.entries(place)
    .filter(([, value]) => typeof value === "number")
    .map(([name, value]) => `${name}=${value}`)
    .join("&");
  return query ? `#${view}?${query}` : `#${view}`;
}

/** @param {{id: number, kind: string}} file */
export function linkToFile(file) {
  return linkTo(file.kind === "capture" ? "frame" : "process", { file: file.id });
}
