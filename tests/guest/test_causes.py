"""Every cause of a hitch, planted at random frames."""

import re

import pytest

from planting import each_cause, plant


def test_each_of_the_eleven_causes_is_told_from_the_others(daemon, record_property):
    planted = plant(daemon, "vgem", each_cause(10), seed=1)
    record_property("outcomes", dict(planted.outcomes()))
    assert len(planted.ways) == 110
    assert len(planted.wrong()) <= 5, planted.wrong()
    assert planted.unfounded() == []
    for hitch in planted.hitches.values():
        assert sum(hitch["parts_ms"].values()) == pytest.approx(hitch["frame_time_ms"], abs=0.02)

    def contexts(way):
        return [planted.hitches[frame]["context"] for frame in planted.ways
                if planted.ways[frame] == way and frame in planted.hitches]

    for way, function in ("long_ioctl", "virtio_gpu_wait_ioctl"), ("fence_sync", "dma_buf_ioctl"):
        stacks = [context["kernel_stack"] for context in contexts(way) if context["kernel_stack"]]
        assert stacks and all(
            stack[0] == "dma_fence_wait_timeout" and function in stack for stack in stacks)
        assert all(re.fullmatch(r"[A-Za-z_]\w+", name) for stack in stacks for name in stack)
    assert "helper" in [(context["waited_for_thread"] or {}).get("name")
                        for context in contexts("thread_ioctl")]
