"""A recording that release 0.1.0 wrote opens whole. It is never written again.

Its program drew 120 frames of 16 ms beside a made-up GPU. Frame 2 took 1.5 s, frame 30 150 ms,
frame 60 1 s, and frame 90 1.2 s, which that daemon folded. Every tenth frame has a region.
"""

import json
from collections import Counter

import pytest

from release import RECORDING
from run_files import gpactl, report


def lines(word):
    return [line.partition(" ")[2] for line in RECORDING.read_text().splitlines()
            if line.startswith(f"{word} ")]


def frame_times_ms():
    return [int(line.split(",")[4]) / 1000 for line in lines("frame")[1:]]


def test_it_has_each_kind_of_line():
    assert [len(lines(word)) for word in ("frame", "hitch", "region", "sample")] == [120, 3, 14, 5]


def test_a_report_has_all_of_it():
    result, hitches = report(RECORDING), [json.loads(line) for line in lines("hitch")]
    assert (result["complete"], result["notes"], result["process"]["name"]) == (True, [], "game")
    assert (result["frames"]["count"], result["frames"]["missing_count"]) == (120, 0)
    assert result["duration_s"] == pytest.approx(sum(frame_times_ms()) / 1000, abs=0.001)
    assert (result["gpu"]["busy_percent"]["mean"], result["power"]["gpu_w"]) == (40, 120)
    assert result["hitches"]["lost_ms"] == pytest.approx(
        sum(hitch["frame_time_ms"] - hitch["median_ms"] for hitch in hitches))
    assert [hitch["frame"] for hitch in result["hitches"]["worst"]] == [2, 90, 60, 30]
    assert report(RECORDING, "--hitches") == {"hitches": [
        hitch | {"gpu_wait": None, "missed_vblanks": None} for hitch in hitches]}
    assert "region physics 1200.1ms" in gpactl("report", RECORDING).stdout


def test_a_comparison_has_all_of_it():
    done = gpactl("compare", "--json", "--max-hitch-rise", "0", RECORDING, RECORDING)
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["hitch_causes"] == {"sleep": {"a": 3, "b": 3}}


def test_the_exports_have_all_of_it():
    events = json.loads(gpactl("export", "-f", "perfetto", RECORDING).stdout)["traceEvents"]
    kinds, names = (Counter(event.get(key) for event in events) for key in ("cat", "name"))
    assert (names["frame"], kinds["hitch"], kinds["region"], kinds["marker"]) == (119, 3, 13, 1)
    assert names["gpus[0000:01:00.0].power_w"] == 5
    for name, heading_lines, column in ("mangohud", 3, 1), ("presentmon", 1, 17):
        rows = gpactl("export", "-f", name, RECORDING).stdout.splitlines()[heading_lines:]
        assert [float(row.split(",")[column]) for row in rows] == frame_times_ms()
