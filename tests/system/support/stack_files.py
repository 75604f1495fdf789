"""Makes recordings whose hitches have known stacks."""

import json

from run_files import hitch_line, recording, saved


def own(function, line, file="game.cpp", **more):
    return {"function": function, "file": file, "directory": "/src", "line": line,
            "module": "game", "offset": "0x10", "inlined": False, "origin": "own"} | more


def libc(function):
    return own(function, None, None, module="libc.so.6", origin="system")


def place_of(frames):
    return next(("{function} ({file}:{line})".format(**frame) for frame in frames
                 if frame["origin"] == "own"), None)


def stack(*frames, state="running", ms=70.2, percent=100, **more):
    """Innermost first. It is called from main()."""
    frames = [*frames, own("main", 90)]
    return {"stack": frames, "place": place_of(frames), "stack_ms": ms, "stack_percent": percent,
            "state": state, "system_call": None, "path": None, "descriptor": None,
            "waited_for": None} | more


def blocked(call, frame, **more):
    return stack(libc(call), frame, **{"state": "blocked", "system_call": call} | more)


def wait(frame, other, name="nav-worker", regions=(), **more):
    frames = [other, libc("start_thread")]
    return blocked("futex", frame, **more, waited_for={
        "tid": 43, "name": name, "held_lock": True, "place": place_of(frames), "stack": frames,
        "regions": regions})


def no_stack(reason, message):
    return {"stack": None, "place": None, "no_stack": {"reason": reason, "message": message}}


def hitch(lost_ms, keys, cause="sleep"):
    return json.loads(hitch_line(0, 10 + lost_ms, cause).removeprefix("hitch ")) | keys


def run_with(path, *hitches):
    """The hitches are frames 1, 2 and so on, and end 100 s apart."""
    return saved(path, recording([10] * 100, "".join(
        "hitch " + json.dumps(keys | {"frame": n, "end_monotonic_us": n * 10**8}) + "\n"
        for n, keys in enumerate(hitches, 1))))


UPDATE, NAVMESH = own("update_ai", 30), own("rebuild_navmesh", 28)
