// The causes of hitches. Each has a shape as well as a colour, so that neither is needed alone.
import { h, icon } from "../../lib/dom.js";

const CIRCLE = "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0";
const SQUARE = "M-4.5-4.5h9v9h-9z";
const TRIANGLE = "M0-5.5 6 5H-6z";
const DIAMOND = "M0-6 6 0 0 6-6 0z";
const CROSS = "M-2-5.5h4v3.5h3.5v4H2v3.5h-4V2h-3.5v-4H-2z";
const WEDGE = "M0 5.5 6-5H-6z";

/** @type {Record<string, [string, string, string]>} */
const CAUSES = {
  drm_ioctl: ["Driver stall", "--vermillion", TRIANGLE],
  fence_wait: ["Fence wait", "--vermillion", DIAMOND],
  shader_compile: ["Shader compile", "--purple", SQUARE],
  upload: ["Upload", "--purple", WEDGE],
  gl_sync: ["GL sync", "--orange", CROSS],
  gl_call: ["GL call", "--orange", CIRCLE],
  driver_thread: ["Driver's thread", "--orange", DIAMOND],
  present: ["Swap", "--sky", WEDGE],
  disk_io: ["Disk I/O", "--sky", DIAMOND],
  cpu: ["CPU", "--green", CIRCLE],
  cpu_wait: ["Waiting for a CPU", "--green", CROSS],
  sleep: ["Sleep or lock", "--ink", SQUARE],
  unknown: ["Unknown", "--grey", TRIANGLE],
};

const LOOKS = Object.fromEntries(
  Object.entries(CAUSES).map(([name, [title, colour, shape]]) => [
    name,
    { title, colour, shape, path: new Path2D(shape) },
  ]),
);

/** @param {unknown} name */
export function causeOf(name) {
  return LOOKS[Object.hasOwn(LOOKS, String(name)) ? String(name) : "unknown"];
}

/** @param {unknown} name */
export function causeLabel(name) {
  const { title, colour, shape } = causeOf(name);
  return h("span", { class: "cause" }, icon(shape, colour), title);
}
