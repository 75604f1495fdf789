"""What gpastat, gpactl report and gpactl compare say of hitches whose stacks are known."""

import http.server
import json
import random
import threading

import pytest

from harness import BUILD, run
from release import CAPTURE, RECORDING
from run_files import gpactl, mangohud, on_terminal, report, saved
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


def test_gpastat_lists_hitches_with_their_stacks_as_a_report_does(scratch):
    path = run_with(scratch / "run", hitch(90, wait(UPDATE, NAVMESH)))
    page = json.dumps({"schema": 1} | report(path, "--hitches")).encode()

    class Daemon(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(page)

    with http.server.HTTPServer(("127.0.0.1", 0), Daemon) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for options in [], ["--stacks"]:
            text = run(BUILD / "gpastat", "--host", f"http://127.0.0.1:{server.server_port}",
                       "--hitches", *options, "1", "1").stdout
            assert WAITED in text and text == text_of("report", "--hitches", *options, path)
        server.shutdown()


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
    assert "PLACE" not in text_of("report", RECORDING)
    assert "stack" not in text_of("compare", RECORDING, RECORDING)
    hitches = report(RECORDING)["hitches"]
    assert [(row["place"], row["count"], row["lost_ms"]) for row in hitches["places"]] == [
        (None, hitches["total_count"], hitches["lost_ms"])]


def table_of(text, heading):
    rows = text.partition(f"LONGEST  {heading}\n")[2].partition("\n\n")[0]
    return [" ".join(row.split()) for row in rows.splitlines()]


def test_places_are_ranked_by_time_lost_and_add_up_to_the_total(scratch):
    save = blocked("fdatasync", own("autosave", 51), state="disk_io", path="/a/save.dat", ms=104)
    path = run_with(
        scratch / "run", hitch(40, stack(own("find_path", 12))), hitch(120, save, "disk_io"),
        hitch(80, wait(UPDATE, own("rebuild_navmesh", 27), "nav-2")),
        hitch(90, wait(UPDATE, NAVMESH)), hitch(80, wait(UPDATE, NAVMESH)) | {"folded": True},
        hitch(50, stack(own("find_path", 12))), hitch(60, wait(UPDATE, own("decode", 7))),
        hitch(20, no_stack("debugger", "a debugger is attached")), hitch(5, no_stack("off", "")),
        *[hitch(21, no_stack("too_short", "it was too short"))] * 2)
    hitches = report(path)["hitches"]
    assert [(row["place"], row["count"], row["lost_ms"]) for row in hitches["places"]] == [
        ("update_ai (game.cpp:30)", 3, 250), ("autosave (game.cpp:51)", 1, 120),
        ("find_path (game.cpp:12)", 2, 90), (None, 4, 67), ("update_ai (game.cpp:30)", 1, 60)]
    assert hitches["lost_ms"] == 587
    first, second, _, none, _ = hitches["places"]
    assert (first["frame"], first["longest_ms"], first["waited_for"]) == (
        4, 100, {"tid": 43, "name": "nav-worker", "place": "rebuild_navmesh (game.cpp:28)"})
    assert second == second | {"cause": "disk_io", "path": "/a/save.dat", "waited_for": None}
    assert none["no_stack"] == {"reason": "too_short", "message": "it was too short", "count": 2}
    assert none.keys() == first.keys()
    assert table_of(text_of("report", path), "PLACE") == [
        "3 250.0ms 100.0ms update_ai (game.cpp:30)",
        'the longest waited 70 ms for "nav-worker" in rebuild_navmesh (game.cpp:28)',
        "1 120.0ms 130.0ms autosave (game.cpp:51)", "waited 104 ms in fdatasync on /a/save.dat",
        "2 90.0ms 60.0ms find_path (game.cpp:12)",
        "1 60.0ms 70.0ms update_ai (game.cpp:30)",
        'waited 70 ms for "nav-worker" in decode (game.cpp:7)',
        "4 67.0ms 31.0ms no stack; for 2: it was too short"]


def test_the_places_of_windows_that_follow_each_other_are_summed(scratch):
    one = hitch(90, stack(UPDATE))
    path = run_with(scratch / "run", one, one | {"window": 2}, one | {"pid": 7})
    path.write_text(path.read_text().replace("end {}", "frame 42,2,2,9000000,10000,90\nend {}"))
    assert table_of(text_of("report", path), "PLACE") == [
        "2 180.0ms 100.0ms update_ai (game.cpp:30)"]


def test_places_beyond_a_limit_stay_in_the_total(scratch):
    hitches = [hitch(20, stack(own(f"f{n}", 1))) for n in range(4100)]
    few, many = run_with(scratch / "few", *hitches[:12]), run_with(scratch / "many", *hitches)
    assert table_of(text_of("report", few), "PLACE")[9:] == [
        "1 20.0ms 30.0ms f9 (game.cpp:1)", "2 40.0ms 30.0ms 2 more places"]
    assert len(table_of(text_of("report", "--all", few), "PLACE")) == 12
    result = report(many)
    rows = result["hitches"]["places"]
    assert sum(row["lost_ms"] for row in rows) == result["hitches"]["lost_ms"] == 82000
    assert [(row["place"], row["count"]) for row in rows if row["unlisted"]] == [(None, 4)]
    assert "beyond the first 4096" in result["notes"][0]
    assert table_of(text_of("report", many), "PLACE")[-1] == (
        "4090 81.8s 30.0ms at least 4087 more places")
    changes = changes_of(many, few)
    assert changes["new"] is None and "A has more than 4096 places" in changes["notes"][0]


def changes_of(a, b):
    return json.loads(text_of("compare", "--json", a, b))["hitch_places"]


def sleeps(line, function="update", call="clock_nanosleep"):
    return blocked(call, own(function, line))


def runs(line, **more):
    return stack(own("update", line), **more)


def unnamed(offset):
    return stack(UPDATE) | {"stack": [BARE | {"offset": offset}], "place": f"game+{offset}"}


@pytest.mark.parametrize("before, after, new, gone", [
    ([sleeps(30)], [sleeps(30), sleeps(7, "load")], [1], []),
    ([sleeps(30), sleeps(7, "load")], [sleeps(30)], [], [1]),
    ([sleeps(30), sleeps(40)], [sleeps(40), sleeps(50)], [], []),
    ([sleeps(30)], [sleeps(60), sleeps(33)], [0], []),
    ([sleeps(30)], [sleeps(31, call="fdatasync")], [0], [0]),
    ([sleeps(30)], [blocked("clock_nanosleep", own("update", 30, "menu.cpp"))], [0], [0]),
    ([sleeps(30, call="read")], [runs(30)], [], []),
    ([runs(30), runs(31)], [runs(130, state="runnable"), runs(131), runs(134)], [], []),
    ([runs(30)], [runs(30), runs(80)], [1], []),
    ([wait(UPDATE, NAVMESH)], [wait(own("update_ai", 35), own("rebuild_navmesh", 33))], [], []),
    ([wait(UPDATE, NAVMESH)], [wait(UPDATE, NAVMESH), wait(UPDATE, own("decode", 7))], [1], []),
    ([unnamed("0x1a2b")], [unnamed("0x2b00")], [], []),
    ([], [sleeps(30)], [0], []),
])
def test_a_comparison_has_the_places_that_are_new_or_gone(scratch, before, after, new, gone):
    """`new` and `gone` are indexes into `after` and `before`."""
    changes = changes_of(*(run_with(scratch / name, *(hitch(90, keys) for keys in stacks))
                           for name, stacks in [("a", before), ("b", after)]))
    assert [[row["frame"] - 1 for row in changes[key]] for key in ("new", "gone")] == [new, gone]
    assert changes["notes"] == []


def test_a_comparison_prints_those_places_and_says_what_it_cannot_tell(scratch):
    a = run_with(scratch / "a", hitch(50, runs(12)), hitch(20, no_stack("too_short", "short")))
    b = run_with(scratch / "b", hitch(90, wait(UPDATE, NAVMESH)))
    text = text_of("compare", a, b)
    assert table_of(text, "NEW IN B") == ["1 90.0ms 100.0ms update_ai (game.cpp:30)",
                                          WAITED.removesuffix(", " + FROM)]
    assert table_of(text, "GONE IN B") == ["1 50.0ms 60.0ms update (game.cpp:12)"]
    assert "\n1 of A's hitches had no stack" in text

    plain = run_with(scratch / "plain", hitch(90, {}))
    text = text_of("compare", plain, b)
    assert "\nA has no stacks, so no place is called new.\n" in text and "update_ai" not in text
    assert changes_of(plain, b)["new"] is None
    assert changes_of(b, plain) == {"new": [], "gone": None,
                                    "notes": ["B has no stacks, so no place is called gone"]}
    log = saved(scratch / "log", mangohud([10] * 50 + [100] + [10] * 50))
    assert changes_of(log, b)["new"] is None


EVIL = "a\x1b]0;x\x07\x9b\u202e\n\r;%s%n"
ABSURD = [None, True, -1, 1e308, -1e308, 2**62, "", EVIL, "é" * 5000, [], {}, [[]], [EVIL] * 9,
          [0] * 20000, [{}] * 300, {"stack": 1}]


def spoil(value, chance):
    if chance.random() < 0.1:
        return chance.choice(ABSURD)
    if isinstance(value, dict):
        return {key: spoil(item, chance) for key, item in value.items()}
    if isinstance(value, list):
        return [spoil(item, chance) for item in value]
    return EVIL if isinstance(value, str) and chance.random() < 0.3 else value


def test_absurd_stacks_change_no_total_and_steer_no_terminal(scratch):
    chance = random.Random(1)
    whole = wait(UPDATE, NAVMESH, regions=["ai"], percent=60, path="/a", descriptor="pipe",
                 other_stacks=[blocked("read", NAVMESH, percent=40, path="/b")],
                 cpu_users=[{"pid": 7, "name": "rival", "time_ms": 1}],
                 no_stack={"reason": "debugger", "message": "it is attached"})
    path = run_with(scratch / "run", *(
        hitch(90, {key: spoil(value, chance) for key, value in whole.items()}) for _ in range(200)))
    other = run_with(scratch / "other", hitch(90, runs(1)))
    for command in (["report", "--stacks", "--all"], ["report", "--stacks", "--hitches"],
                    ["compare", other], ["export", "-f", "folded"]):
        text = text_of(*command, path)
        assert "a?]0" in text and text.replace("\n", "").isprintable()
    rows = report(path)["hitches"]["places"]
    assert [sum(row[key] for row in rows) for key in ("count", "lost_ms")] == [200, 18000]
    assert sum(int(line.rpartition(" ")[2]) for line in text.splitlines()) == 18_000_000
    events = json.loads(text_of("export", "-f", "perfetto", path))["traceEvents"]
    assert sum(event.get("cat") == "hitch" for event in events) == 200
