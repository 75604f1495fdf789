"""The stacks of an unmodified engine, as Debian ships it: stripped, and with a JIT compiler."""

from pathlib import Path

import pytest

from harness import drawn_in
from stack_planting import ENVIRONMENT, brief, settled_hitches

pytestmark = [pytest.mark.wide, pytest.mark.alone, pytest.mark.once, pytest.mark.programs]


def test_a_garbage_collection_is_placed_in_luajits_collector(daemon, desktop):
    done = daemon.gpactl("run", "love", Path(__file__).with_name("garbage"),
                         **desktop | ENVIRONMENT, ALSOFT_DRIVERS="null")
    assert done.returncode == 0, done.stderr
    [pid] = drawn_in(done.stderr)
    hitches = {hitch["frame"]: hitch for hitch in settled_hitches(daemon, pid)}
    for hitch in hitches[30], hitches[40], hitches[50]:
        assert any(frame["function"] == "lua_gc" and frame["module"].startswith("libluajit")
                   for frame in hitch["stack"] or []), brief(hitch["stack"]) or hitch["no_stack"]
        assert "libluajit" in hitch["place"]
