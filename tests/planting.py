"""Has tests/programs/planter make frames slow, and holds gpad's hitches against what it did."""

import random
import statistics
from collections import Counter
from dataclasses import dataclass
from typing import Any

from harness import PROGRAMS, TIMEOUT_S, Daemon

# Each way's cause, and the detail where only one is right.
WAYS: dict[str, tuple[str, str | None]] = {
    "long_ioctl": ("drm_ioctl", "DRM_IOCTL_VIRTGPU_WAIT"),
    "short_ioctls": ("drm_ioctl", "DRM_IOCTL_GET_CAP"),
    "thread_ioctl": ("drm_ioctl", "DRM_IOCTL_VIRTGPU_WAIT"),
    "thread_short_ioctls": ("drm_ioctl", None),
    "fence_sync": ("fence_wait", "dma_fence_wait"),
    "fence_poll": ("fence_wait", "dma_buf_poll"),
    "sync_file_poll": ("fence_wait", "sync_file_poll"),
    "compile": ("shader_compile", None),
    "unchecked_link": ("shader_compile", None),
    "first_draw": ("shader_compile", None),
    "texture": ("upload", "glTexImage2D"),
    "buffer": ("upload", "glBufferSubData"),
    "finish": ("gl_sync", "glFinish"),
    "read_pixels": ("gl_sync", "glReadPixels"),
    "swap": ("present", "eglSwapBuffers"),
    "mipmaps": ("gl_call", "glGenerateMipmap"),
    "large_draw": ("gl_call", "glDrawArrays"),
    "small_draws": ("gl_call", "glDrawArrays"),
    "mixed_work": ("gl_call", None),
    "spin": ("cpu", None),
    "rival": ("cpu_wait", None),
    "disk_read": ("disk_io", None),
    "major_faults": ("disk_io", None),
    "sleep": ("sleep", None),
    "poll": ("sleep", None),
    "lock": ("sleep", None),
    "sleep_beside_ioctl": ("sleep", None),
}
CAUSES = list(dict.fromkeys(cause for cause, _ in WAYS.values()))
GL_WAYS = ["compile", "unchecked_link", "first_draw", "texture", "buffer", "finish", "read_pixels",
           "swap", "mipmaps", "large_draw", "mixed_work"]
# The calls that a way with no one detail plants.
PLANTED_CALLS: dict[str, set[str | None]] = {
    "unchecked_link": {"glCompileShader", "glLinkProgram"},
    "first_draw": {"glCompileShader", "glLinkProgram", "glDrawArrays"},
    "mixed_work": {"glGenerateMipmap", "glDrawArrays"},
}
CANDIDATES_MAX = 3
FIRST_FRAME = 20
# One takes seconds under emulation, and the other is seen only when all calls are timed.
NOT_IN_TURN = ["first_draw", "small_draws"]


@dataclass
class Planted:
    pid: int
    ways: dict[int, str]
    called_ms: dict[int, float]
    returned_ms: dict[int, float]
    hitches: dict[int, Any]

    def outcomes(self) -> Counter[tuple[str, str]]:
        """By the planted cause and the one that was found."""
        return Counter((WAYS[way][0], self.hitches.get(frame, {}).get("cause", "missed"))
                       for frame, way in self.ways.items())

    def wrong(self) -> list[tuple[str, Any]]:
        def is_right(way: str, hitch: Any) -> bool:
            cause, detail = WAYS[way]
            calls = PLANTED_CALLS.get(way, {detail})
            if hitch and hitch["cause"] == "driver_thread":
                candidates = hitch["context"]["driver_thread"]["candidates"]
                return len(candidates) <= CANDIDATES_MAX and bool(calls & set(candidates))
            return bool(hitch) and hitch["cause"] == cause and bool(
                None in calls or hitch["detail"] in calls)
        return [(way, self.hitches.get(frame)) for frame, way in self.ways.items()
                if not is_right(way, self.hitches.get(frame))]

    def unfounded(self) -> list[Any]:
        """Hitches that were not planted, and that the program's own clock does not bear out."""
        def is_borne_out(frame: int, claimed_ms: float) -> bool:
            # The shim reads the same clock somewhere inside each swap.
            called, returned = self.called_ms, self.returned_ms
            usual_ms = statistics.median(
                returned[n] - returned[n - 1] for n in range(max(2, frame - 61), frame))
            return (called[frame] - returned[frame - 1] <= claimed_ms + 0.01 and
                    1.5 * usual_ms < claimed_ms <= returned[frame] - called[frame - 1] + 0.01)
        return [hitch for frame, hitch in self.hitches.items()
                if frame not in self.ways and not is_borne_out(frame, hitch["frame_time_ms"])]


def each_cause(times: int) -> list[str]:
    """Each cause that often, by its ways in turn."""
    ways = [[way for way in WAYS if WAYS[way][0] == cause and way not in NOT_IN_TURN]
            for cause in CAUSES]
    return [choice[i % len(choice)] for choice in ways for i in range(times)]


def plant(daemon: Daemon, api: str, ways: list[str], seed: int, delay_ms: int = 80,
          *options: str, **changes: Any) -> Planted:
    chance, frame = random.Random(seed), FIRST_FRAME
    plan = {frame: way for way in chance.sample(ways, len(ways))
            if (frame := frame + chance.randint(3, 9))}
    pid, output = daemon.run_program(
        *options, PROGRAMS / "planter", api, str(frame + 3), str(delay_ms),
        *(f"{at}:{way}" for at, way in plan.items()),
        timeout_s=3 * TIMEOUT_S,
        **{"LIBGL_ALWAYS_SOFTWARE": 1, "LP_NUM_THREADS": 2, "LP_NATIVE_VECTOR_WIDTH": 128,
           **changes})
    daemon.await_exit(pid)
    called, returned = (dict(enumerate(map(float, output.split()[i::2]), 1)) for i in (0, 1))
    # After a burst of the machine's own hitches, a planted one is folded, but has its cause.
    hitches = {hitch["frame"]: hitch
               for hitch in daemon.get_all(f"/v1/hitches?pid={pid}&all=1", "hitches")
               if not hitch["folded"] or hitch["frame"] in plan}
    return Planted(pid, plan, called, returned, hitches)
