"""What gpactl report and compare say of hitches' stacks, on recordings with known ones."""

import json

import pytest

from release import CAPTURE, RECORDING
from run_files import gpactl, on_terminal
from stack_files import (NAVMESH, UPDATE, blocked, hitch, libc, no_stack, own, run_with, stack,
                         wait)

WAITED = ('waited 70 ms for "nav-worker" in rebuild_navmesh (game.cpp:28), '
          "from update_ai (game.cpp:30)")
FROM = "from update_ai (game.cpp:30)"
BARE = {"module": "game", "offset": "0x1a2b", "origin": "own"}


def text_of(*arguments):
    done = gpactl(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("keys, words", [
    (wait(UPDATE, NAVMESH), [WAITED]),
    (wait(UPDATE, NAVMESH, regions=["ai", "mesh"]),
     [WAITED, 'thread "nav-worker" was in region ai > mesh']),
    (blocked("futex", UPDATE, waited_for={"tid": 43, "name": None, "place": None, "stack": []}),
     [f"waited 70 ms for thread 43, {FROM}"]),
    (stack(libc("memcpy"), UPDATE), ["ran 70 ms in update_ai (game.cpp:30)"]),
    (blocked("clock_nanosleep", UPDATE, ms=2.54), [f"waited 2.5 ms in clock_nanosleep, {FROM}"]),
    (blocked("fdatasync", UPDATE, state="disk_io", path="/a/save.dat", descriptor="file"),
     [f"waited 70 ms in fdatasync on /a/save.dat, {FROM}"]),
    (blocked("page fault", UPDATE, state="disk_io", path="/a/world.pak"),
     [f"waited 70 ms in a page fault on /a/world.pak, {FROM}"]),
    (blocked("poll", UPDATE, descriptor="pipe, eventfd"),
     [f"waited 70 ms in poll (pipe, eventfd), {FROM}"]),
    (stack(UPDATE, state="runnable", cpu_users=[{"pid": 77, "name": "rival", "time_ms": 58.4},
                                                {"pid": 78, "name": "cc1", "time_ms": 11}]),
     ["waited 70 ms for a CPU in update_ai (game.cpp:30)",
      "the CPU went to rival (pid 77) for 58 ms, cc1 (pid 78) for 11 ms"]),
    (stack(UPDATE, percent=51, other_stacks=[stack(NAVMESH, percent=25, ms=34),
                                             stack(own("minor", 1), percent=24)]),
     ["ran 70 ms in update_ai (game.cpp:30)", "also ran 34 ms in rebuild_navmesh (game.cpp:28)"]),
    (stack(UPDATE) | {"stack": [libc("memcpy"), BARE], "place": None},
     ["ran 70 ms in game+0x1a2b"]),
    (no_stack("debugger", "a debugger is attached"), ["no stack: a debugger is attached"]),
    (no_stack("a_later_reason", "it rained"), ["no stack: it rained"]),
    (no_stack("off", "stacks are off"), []),
    (no_stack("hidden", "it is another user's"), []),
    ({}, []),
])
def test_a_hitch_says_where_it_was_and_what_it_waited_for(scratch, keys, words):
    path = run_with(scratch / "run", hitch(90, keys))
    assert text_of("report", "--hitches", path).splitlines()[1].split("; ")[1:] == words
    worst = text_of("report", path).partition("\nWorst ")[2].partition("\n\n")[0]
    assert [line.strip() for line in worst.splitlines()[1:]] == words


def test_a_narrow_terminal_gets_the_place_on_a_line_of_its_own(scratch):
    path = run_with(scratch / "run", hitch(90, wait(UPDATE, NAVMESH)))
    assert on_terminal(120, "report", "--hitches", path)[2:] == [" " * 9 + WAITED]
    assert on_terminal(80, "report", "--hitches", path)[2:] == [
        " " * 9 + WAITED.removesuffix(" " + FROM), " " * 11 + FROM]


def test_whole_stacks_are_printed_on_request(scratch):
    minor = stack(UPDATE, percent=6, ms=4) | {"stack": [
        {}, BARE, own("game::lock", 100, "mutex.h", inlined=True)]}
    path = run_with(scratch / "run", hitch(90, wait(UPDATE, NAVMESH, percent=94,
                                                    other_stacks=[minor])))
    expected = """\
stack of 94%, which waited 70 ms for "nav-worker" in rebuild_navmesh (game.cpp:28):
  futex (libc.so.6)
  update_ai (game.cpp:30)
  main (game.cpp:90)
  thread "nav-worker", which held the lock:
    rebuild_navmesh (game.cpp:28)
    start_thread (libc.so.6)
stack of 6%, which ran 4.0 ms:
  ?
  game+0x1a2b
  game::lock (mutex.h:100), inlined""".splitlines()
    assert text_of("report", "--hitches", "--stacks", path).splitlines()[2:] == [
        " " * 9 + line for line in expected]
    assert "".join(f"{' ' * 13}{line}\n" for line in expected) in text_of(
        "report", "--stacks", path)
    assert "start_thread" not in text_of("report", path) + text_of("report", "--hitches", path)
    done = gpactl("report", "--stacks", CAPTURE)
    assert done.returncode == 2 and "--stacks is for a recording" in done.stderr


def test_a_long_name_keeps_its_file_and_line(scratch):
    name = "game::System<" + "Größe<int>, " * 300 + "void>::update"
    path = run_with(scratch / "run", hitch(90, stack(own(name, 30))))
    row, _, frame, _ = text_of("report", "--hitches", "--stacks", path).splitlines()[1:]
    for text, most in (row.partition("ran 70 ms in ")[2], 240), (frame.strip(), 1040):
        assert text.startswith("game::System<Größe") and "?" not in text
        assert text.endswith("void>::update (game.cpp:30)")
        assert most - 10 < len(text.encode()) <= most


def test_the_releases_recording_has_nothing_to_say_of_stacks():
    for options in [], ["--hitches"]:
        assert text_of("report", *options, "--stacks", RECORDING) == text_of(
            "report", *options, RECORDING)
    assert len(json.loads(text_of("report", "--hitches", "--json", RECORDING))["hitches"]) > 0
