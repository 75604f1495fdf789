"""Makes GPU jobs, vblanks and waits as the API gives them, and a recording's lines for them."""

import json

GPU = "0000:03:00.0"
QUEUE_KEYS = "pid", "process", "tid", "gpu", "ring", "kind", "ioctl", "crtc"
RIVAL = {"pid": 77, "process": "rival", "tid": 78}
KERNEL = {"pid": None, "process": "kernel", "tid": None, "ioctl": None, "ioctl_monotonic_us": None}


def job(number, queued, start, end, **more):
    return {"id": number, "pid": 42, "process": "game", "tid": 43, "gpu": GPU, "ring": "gfx",
            "kind": "work", "ioctl": "DRM_IOCTL_AMDGPU_CS", "ioctl_monotonic_us": queued - 20,
            "queued_monotonic_us": queued, "scheduled_monotonic_us": min(queued + 30, start),
            "start_monotonic_us": start, "end_monotonic_us": end,
            "queued_ms": (start - queued) / 1000, "running_ms": (end - start) / 1000,
            "depends_on": None} | more


def vblank(time, sequence, **more):
    return {"kind": "vblank", "gpu": GPU, "crtc": 0, "sequence": sequence,
            "time_monotonic_us": time, "pid": None, "process": None,
            "requested_monotonic_us": None} | more


def flip(requested, time):
    return vblank(time, None, kind="flip", pid=99, process="kwin", requested_monotonic_us=requested)


def gpu_wait(reason, **parts):
    """A list of processes is given as tuples of pid, name and time."""
    return {"reason": reason, "gpu": GPU, "ring": "gfx", "own_ms": 2, "queued_ms": 0,
            "dependency_ms": 0, "memory_move_ms": 0, "shared_ms": 0, "behind": [], "depends_on": [],
            "shared_with": []} | {
        key: [dict(zip(("pid", "name", "time_ms"), item)) for item in value]
        if isinstance(value, list) else value for key, value in parts.items()}


def less(a, b):
    return "" if b is None else a - b


def line_of(word, events, rows, from_us, to_us):
    shared = [json.dumps({key: event[key] for key in QUEUE_KEYS if event.get(key) is not None})
              for event in events]
    queues = list(dict.fromkeys(shared))
    return f"{word} " + json.dumps({
        "from_us": from_us, "to_us": to_us, "queues": [json.loads(queue) for queue in queues],
        "rows": ";".join(",".join(map(str, [queues.index(queue), *row]))
                         for queue, row in zip(shared, rows))}, separators=(",", ":")) + "\n"


def jobs_line(*jobs):
    """Version 1, written out here so that later releases are held to it."""
    from_us = min(one["ioctl_monotonic_us"] or one["queued_monotonic_us"] for one in jobs)
    rows, last_id, last_end = [], 0, from_us
    for one in jobs:
        times = [one[f"{key}_monotonic_us"]
                 for key in ("end", "start", "scheduled", "queued", "ioctl")]
        rows.append([one["id"] - last_id, times[0] - last_end, *map(less, times, times[1:]),
                     less(one["id"], one["depends_on"])])
        last_id, last_end = one["id"], times[0]
    return line_of("jobs", jobs, rows, from_us, max(one["end_monotonic_us"] for one in jobs))


def vblanks_line(*events):
    times = [event["time_monotonic_us"] for event in events]
    rows = [[time - before, event["sequence"] or "", less(time, event["requested_monotonic_us"])]
            for event, time, before in zip(events, times, [min(times), *times])]
    return line_of("vblanks", events, rows, min(times), max(times))
