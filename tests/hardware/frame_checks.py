"""Runs the shim, the layer and the tools on the vendor's EGL and Vulkan, with known frames."""

from __future__ import annotations

import json
import platform
import statistics
from typing import Any, Iterator

from findings import OK, Finding, judge, skip
from installation import Installation, Load, wait_for

FRAMES = 100
CAUSES = {"sleep": "sleep", "spin": "cpu", "compile": "shader_compile", "finish": "gl_sync"}
# With eBPF, a wait for the GPU is the driver's ioctl inside the GL call.
GPU_WAITS = {"gl_sync", "drm_ioctl", "fence_wait"}
DRAWS, HEAVY_ITEM = 3, 3


def under_shim(gpad: Installation, program: str, *arguments: object) -> list[str]:
    return gpad.command("gpactl", "run", "--quiet", "--", *gpad.command(program, *arguments))


def check_stack(gpad: Installation, name: str, hitch: dict[str, Any]) -> Finding:
    """To reach main(), the sampler must unwind through the vendor's driver."""
    excuse = hitch.get("no_stack") or {"reason": "", "message": "no stack"}
    if platform.machine() != "x86_64" or gpad.loader:
        return skip(name, "the sampler needs x86-64, and the glibc that it was built for")
    if excuse["reason"] in ("not_allowed", "seccomp"):
        return skip(name, excuse["message"])
    functions = [frame["function"] for frame in hitch.get("stack") or []]
    return judge(name, "main" in functions,
                 f"{len(functions)} frames, at {hitch['place']}" if functions
                 else excuse["message"], "frames down to main")


def check_planted(gpad: Installation, api: str, load: Load,
                  plan: dict[int, str]) -> Iterator[Finding]:
    def summary() -> Any:
        frames = gpad.get(f"/v1/processes/{load.pid}").get("process", {}).get("frames")
        return frames if frames and frames["count"] >= FRAMES else None

    def settled_hitches() -> Any:
        page = gpad.get(f"/v1/hitches?pid={load.pid}&all=1")
        return page if all(hitch["context"]["settled"] for hitch in page["hitches"]) else None

    load.await_frames(FRAMES)
    frames: Any = wait_for(summary, f"gpad to count {FRAMES} frames")
    yield Finding(f"{api} device", OK, "", load.lines()[0])
    yield judge(f"{api} frames", frames["count"] == FRAMES, frames["count"], FRAMES)
    hitches: Any = wait_for(settled_hitches, "the stacks of its hitches")
    hitches = {hitch["frame"]: hitch for hitch in hitches["hitches"]}
    starts = [start for start, _ in load.frames()]
    for frame, way in plan.items():
        hitch = hitches.get(frame, {"cause": "no hitch", "frame_time_ms": 0})
        own_ms = starts[frame] - starts[frame - 1]
        yield judge(f"{api} hitch: {way}",
                    hitch["cause"] in (GPU_WAITS if way == "finish" else {CAUSES[way]}) and
                    abs(hitch["frame_time_ms"] - own_ms) <= 0.1 * own_ms,
                    f"{hitch['cause']}, {hitch['frame_time_ms']:.0f} ms",
                    f"{CAUSES[way]}, {own_ms:.0f} ms")
        yield check_stack(gpad, f"{api} stack: {way}", hitch)


def check_hitches(gpad: Installation, api: str, device: str) -> Iterator[Finding]:
    ways = [way for way in CAUSES if api == "GL" or way != "finish"]
    plan = {20 * (place + 1): way for place, way in enumerate(ways)}
    arguments = ["headless-gl", device, FRAMES, 4, 4, 0] if api == "GL" else [
        "headless-vk", device, FRAMES]
    with gpad.start(under_shim(gpad, str(arguments[0]), *arguments[1:],
                               *(f"{frame}:{way}" for frame, way in plan.items()))) as load:
        yield from check_planted(gpad, api, load, plan)


def work_ms(load: Load, since: int) -> float:
    return statistics.median(end - start for start, end in load.frames()[since:])


def check_job_time(gpad: Installation, load: Load) -> Iterator[Finding]:
    """There is no row where the program has no jobs. The source's own row says why."""
    def drawing() -> Any:
        process = gpad.get(f"/v1/processes/{load.pid}").get("process", {})
        return process if (process.get("frames") or {}).get("count", 0) > FRAMES else None

    if gpad.get("/v1/snapshot")["sources"]["jobs"]["state"] != "ok":
        return
    process: Any = wait_for(drawing, f"gpad to count {FRAMES} frames")
    own_ms, ours_ms = work_ms(load, 10), process["frames"]["gpu_time_ms"]
    if process["jobs"]:
        yield judge("GL GPU time from jobs", abs((ours_ms or 0) - own_ms) <= 0.25 * own_ms,
                    "unknown" if ours_ms is None else f"{ours_ms:.1f} ms",
                    f"{own_ms:.1f} ms by its own clock")


def check_gpu_time(gpad: Installation, load: Load) -> Iterator[Finding]:
    yield from check_job_time(gpad, load)
    since = len(load.frames())
    frames = json.loads(gpad.run("gpactl", "measure", "--json", load.pid, 1, 2).splitlines()[-1])
    own_ms, ours_ms = work_ms(load, since), frames["gpu_time_ms"]
    yield judge("GL draws in a frame", frames["per_frame"]["draw_calls"] == DRAWS,
                frames["per_frame"]["draw_calls"], DRAWS)
    # A software renderer's timers miss part of its work.
    least_ms = 0 if frames["software"] else 0.75 * own_ms
    yield judge("GL GPU time", least_ms < (ours_ms or 0) <= 1.25 * own_ms,
                "unknown" if ours_ms is None else f"{ours_ms:.1f} ms",
                f"{'at most ' * frames['software']}{own_ms:.1f} ms by its own clock")


def check_diagnosis(gpad: Installation, load: Load) -> Iterator[Finding]:
    verdict = json.loads(gpad.run("gpactl", "diagnose", "--json", "--duration", "4s", load.pid))
    yield judge("GL diagnosis", verdict["bound"] == "fragment", verdict["bound"], "fragment")


def check_capture(gpad: Installation, load: Load) -> Iterator[Finding]:
    path = gpad.scratch / "frame"
    gpad.run("gpactl", "capture", "--output", path, load.pid)
    items = json.loads(gpad.run("gpactl", "report", "--json", path))["items"]
    costliest = max(items, key=lambda item: item["time_ms"] or 0)
    yield judge("GL capture", (len(items), costliest["number"]) == (DRAWS + 1, HEAVY_ITEM),
                f"{len(items)} items, {costliest['number']} costs most",
                f"{DRAWS + 1} items, {HEAVY_ITEM} costs most")
    load.await_frames(len(load.frames()) + 3)


TOOL_CHECKS = {"GL GPU time": check_gpu_time, "GL diagnosis": check_diagnosis,
               "GL capture": check_capture}


def check_tool(gpad: Installation, name: str, device: str) -> Iterator[Finding]:
    """Each check starts its own program, so that a crash fails only that check."""
    with gpad.start(under_shim(gpad, "headless-gl", device, 10**9, 10, 0, 0)) as load:
        load.await_frames(10)
        yield from TOOL_CHECKS[name](gpad, load)
