// Tells the parts of a view that something has changed.

export class Changes {
  /** @type {Set<() => void>} */
  #listeners = new Set();

  /** @param {AbortSignal} life it listens until this ends @param {() => void} listener */
  listen(life, listener) {
    if (life.aborted) return;
    this.#listeners.add(listener);
    life.addEventListener("abort", () => this.#listeners.delete(listener), { once: true });
  }

  /** Calls it now as well. @param {AbortSignal} life @param {() => void} listener */
  follow(life, listener) {
    this.listen(life, listener);
    listener();
  }

  tell() {
    for (const listener of [...this.#listeners]) listener();
  }
}

/** Each call of the result ends the life that the last one gave. @param {AbortSignal} outer */
export function successiveLives(outer) {
  let current = new AbortController();
  outer.addEventListener("abort", () => current.abort());
  return () => {
    current.abort();
    current = new AbortController();
    if (outer.aborted) current.abort();
    return current.signal;
  };
}

/** However often the result is called, the work runs once a frame. @param {() => void} work */
export function oncePerFrame(work) {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      work();
    });
  };
}

/**
 * Calls of the result while the work runs make it run once more, so none pile up.
 * @param {() => Promise<void>} work
 */
export function oneAtATime(work) {
  let isRunning = false,
    isDue = false;
  return async () => {
    isDue = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isDue) {
        isDue = false;
        await work();
      }
    } finally {
      isRunning = false;
    }
  };
}

/** @param {number} ms */
export function sleep(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
