// What the browser remembers. A browser may refuse to, and the page works all the same.

/** @param {string} key @param {"localStorage" | "sessionStorage"} [place] @returns {any} */
export function recall(key, place = "localStorage") {
  try {
    return JSON.parse(window[place].getItem(`gpad.${key}`) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {string} key @param {unknown} value @param {"localStorage" | "sessionStorage"} [place]
 * @returns {boolean} whether it was kept
 */
export function remember(key, value, place = "localStorage") {
  try {
    window[place].setItem(`gpad.${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
