"""The stacks in gpactl export's folded stacks and Perfetto traces."""

import json

import pytest

from release import RECORDING
from run_files import gpactl, mangohud, report, saved
from stack_files import NAVMESH, UPDATE, hitch, no_stack, own, run_with, stack, wait

MAIN, AI, MESH = "main (game.cpp:90)", "update_ai (game.cpp:30)", "rebuild_navmesh (game.cpp:28)"
WAITING = [MAIN, AI, "futex (libc.so.6)", '[waiting for thread "nav-worker"]',
           "start_thread (libc.so.6)", MESH]


def folded(path, *options):
    done = gpactl("export", "-f", "folded", *options, path)
    assert done.returncode == 0, done.stderr
    lines = [line.rpartition(" ") for line in done.stdout.splitlines()]
    assert len({text for text, _, _ in lines}) == len(lines)
    return {text: int(weight) for text, _, weight in lines}


def test_folded_stacks_share_out_the_time_lost(scratch):
    path = run_with(
        scratch / "run", hitch(90, stack(UPDATE)),
        hitch(100, wait(UPDATE, NAVMESH, percent=70, other_stacks=[stack(UPDATE, percent=25)])),
        hitch(40, no_stack("debugger", "attached"), "upload"), hitch(2.5, {}, "upload"),
        hitch(10, no_stack("dropped", "") | {"other_stacks": [stack(NAVMESH, percent=30)]}, "cpu"),
        hitch(7, stack(own("child", 1))) | {"pid": 7})
    of_game = {f"{MAIN};{AI}": 115_000, ";".join(WAITING): 70_000, "[other stacks]": 5000,
               "[no stack: upload]": 42_500, "[no stack: cpu]": 7000, f"{MAIN};{MESH}": 3000}
    assert folded(path, "-p", "game") == of_game
    assert folded(path) == of_game | {f"{MAIN};child (game.cpp:1)": 7000}
    assert sum(of_game.values()) == 1000 * report(path)["hitches"]["lost_ms"]


def test_rounded_shares_leave_no_rest(scratch):
    first, *others = (stack(own(name, 1), percent=33.3) for name in "abc")
    path = run_with(scratch / "run", hitch(100, first | {"other_stacks": others}))
    assert sorted(folded(path).values()) == [33_333, 33_333, 33_334]


@pytest.mark.parametrize("name, safe", [
    ("<[u8; 4]>::fill", "<[u8: 4]>::fill"), ("a\r\nb", "a??b"), ("trace 12", "trace_12"),
    ("# jit", "_ jit"), ("operator new", "operator new")])
def test_a_name_cannot_break_the_folded_format(scratch, name, safe):
    path = run_with(scratch / "run", hitch(1, stack() | {"stack": [{"function": name}]}))
    assert folded(path) == {safe: 1000}


def test_hitches_without_stacks_are_folded_by_cause(scratch):
    causes = report(RECORDING)["hitches"]["causes"]
    assert causes and folded(RECORDING) == {
        f"[no stack: {row['cause']}]": pytest.approx(1000 * row["lost_ms"]) for row in causes}
    log = saved(scratch / "log", mangohud([10] * 50 + [100] + [10] * 50))
    assert folded(log) == {"[no stack: unknown]": 90_000}
    assert "no hitch has a stack" in gpactl("export", "-f", "folded", log).stderr


def test_a_file_of_folded_stacks_replaces_only_its_own_kind(scratch):
    deep = stack(*[own("f" * 900, 1)] * 63)
    path, output = run_with(scratch / "run", hitch(90, deep)), scratch / "out.folded"
    for source in RECORDING, path, path:
        assert gpactl("export", source, "-o", output).returncode == 0
    assert output.read_text().endswith("f (game.cpp:1) 90000\n")
    done = gpactl("export", run_with(scratch / "smooth"), "-o", output)
    assert done.returncode == 1 and "no hitch to export" in done.stderr
    assert output.read_text().endswith(" 90000\n")
    for text in "apples 3\npears 4\n", "a;b 3\nint x;\n", "a;b 3\nmore", path.read_text():
        done = gpactl("export", path, "-o", saved(output, text))
        assert done.returncode == 1 and "not a file of folded stacks" in done.stderr
        assert output.read_text() == text


def test_a_trace_has_each_stack_as_slices_that_nest_within_its_hitch(scratch):
    path = run_with(scratch / "run", hitch(40, {}), hitch(90, wait(
        UPDATE, NAVMESH, percent=70, other_stacks=[stack(NAVMESH, percent=25)])))
    events = json.loads(gpactl("export", "-f", "perfetto", path).stdout)["traceEvents"]
    plain, sampled = (event for event in events if event.get("cat") == "hitch")
    slices = [event for event in events if event.get("cat") == "stack"]
    assert [(event["name"], event["ts"] - sampled["ts"], event["dur"]) for event in slices] == [
        *((name, 0, 70_000) for name in WAITING), (MAIN, 70_000, 25_000), (MESH, 70_000, 25_000)]
    assert slices[1]["args"] == UPDATE
    (track,) = {(event["ph"], event["pid"], event["tid"]) for event in slices}
    assert track[:2] == ("X", 42) and [
        event["args"] for event in events if event.get("tid") == track[2] and event not in slices
    ] == [{"name": "Stacks of window 1"}]

    args = sampled["args"]
    assert (args["place"], args["stack"]) == (AI, WAITING[2::-1])
    assert args["summary"] == f'waited 70 ms for "nav-worker" in {MESH}, from {AI}'
    assert args["waited_for"]["stack"] == WAITING[:3:-1]
    assert args["other_stacks"][0]["stack"] == [MESH, MAIN]
    assert not {"stack", "summary"} & plain["args"].keys()
