// Recordings with known contents.

export const START_MS = 1000000;

/**
 * Of process 42. `plant` gives a frame's time, and for a hitch its cause and any further keys, by
 * its number. A stall lies under each hitch of the driver's.
 */
export function recording(count, plant, name = "game") {
  const about = {
    start_unix_ms: 1798200000000,
    interval_ms: 1000,
    counters: ["draw_calls"],
    sources: { bpf: { state: "ok", reason: null } },
  };
  const lines = [
    "gpad-recording 1",
    `about ${JSON.stringify(about)}`,
    `process ${JSON.stringify({ pid: 42, name })}`,
    `gpu ${JSON.stringify({ id: "gpu0", name: "Recorded GPU" })}`,
    `metric ${JSON.stringify({ column: 0, path: "gpus[gpu0].power_w" })}`,
  ];
  let end = START_MS * 1000,
    sampled = end;
  for (let frame = 1; frame <= count; frame++) {
    const { ms, cause, ...more } = plant(frame),
      us = Math.round(ms * 1000);
    end += us;
    lines.push(`frame 42,1,${frame},${end},${us},90,${100 + (frame % 2) * 100}`);
    if (cause)
      lines.push(...hitchLines({ pid: 42, end_monotonic_us: end }, frame, ms, cause, name, more));
    for (; sampled + 1e6 <= end; sampled += 1e6) lines.push(`sample ${sampled + 1e6},150`);
  }
  return `${lines.join("\n")}\nend {}\n`;
}

function hitchLines(common, frame, ms, cause, region, more) {
  const isDrivers = cause === "drm_ioctl",
    name = "DRM_IOCTL_VIRTGPU_WAIT";
  const hitch = {
    ...common,
    window: 1,
    frame,
    frame_time_ms: ms,
    median_ms: 10,
    cause,
    folded: false,
    detail: isDrivers ? name : null,
    parts_ms: { [cause]: ms - 10, present: 10 },
    regions: [{ name: region, kind: "region", depth: 0, duration_ms: ms - 10, count: 1 }],
    context: {
      kernel_stack: isDrivers ? ["dma_fence_wait_timeout", "virtio_gpu_wait_ioctl"] : null,
      gpu: { busy_percent: 97, throttle: ["thermal"] },
    },
    ...more,
  };
  const stall = {
    ...common,
    tid: 42,
    thread: "render",
    kind: cause,
    name,
    count: 1,
    duration_ms: ms - 10,
    start_monotonic_us: common.end_monotonic_us - (ms - 10) * 1000,
  };
  return [
    `hitch ${JSON.stringify(hitch)}`,
    ...(isDrivers ? [`stall ${JSON.stringify(stall)}`] : []),
  ];
}
