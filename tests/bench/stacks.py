"""Measures how often a hitch's stack is right, and what stacks cost, against none and perf."""

import os
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import BUILD, PROGRAMS, Daemon, drawn_in, environment, run, wait_for
from measure import ROUNDS, cpu_ns, judge, private_mib, report
from stack_planting import (ENVIRONMENT, GAME_WAYS, GAMES, await_named, await_no_process,
                            own_frame, plan, play_game, save_file, settled_hitches, truths_in)
from xvfb import xvfb

FPS = 60
MINUTE_WAYS = ["cpu", "mutex", "sleep", "sort", "condition", "upload"]
PAUSE_S = 20
OPENARENA = ("/usr/games/openarena +set r_fullscreen 0 +set r_mode -1 +set r_customwidth 320 "
             "+set r_customheight 240 +set s_initsound 0 +set net_enabled 0 +set com_introplayed 1 "
             "+set com_maxfps 60 +wait 120 +map oa_dm1 +wait 120 +quit").split()
MENU_FRAMES = 55


def score(daemon: Daemon) -> None:
    for seed, game in enumerate([*GAMES, "game-clang"], 4):
        played = play_game(daemon, game, 6 * list(GAME_WAYS), 70, seed)
        count, misplaced = len(played.pairs), len(played.wrong(details=False))
        print(f"{game}: {count - misplaced} of {count} have the right function, line and thread, "
              f"and {count - len(played.wrong())} every detail too; the target is 95 %.")
        for way, fault in played.wrong():
            print(f"  {way}: {fault}", flush=True)


def level_load(daemon: Daemon, display: str) -> None:
    """It is no test because the game is a download of 400 MB."""
    home = daemon.socket.parent
    done = daemon.gpactl("run", *OPENARENA, **ENVIRONMENT, DISPLAY=display, HOME=home,
                         XDG_DATA_HOME=None, XDG_CONFIG_HOME=None, XDG_RUNTIME_DIR=home)
    [pid] = drawn_in(done.stderr)
    hitches = [hitch for hitch in settled_hitches(daemon, pid)
               if hitch["frame"] > MENU_FRAMES and hitch["frame_time_ms"] >= 60]
    print("OpenArena's level load:")
    for hitch in hitches:
        print(f"  {hitch['frame_time_ms']:7.1f} ms {hitch['cause']:<15}",
              hitch["place"] or hitch["no_stack"]["message"])
    modules = [(own_frame(hitch["stack"]) or {}).get("module") or "" for hitch in hitches]
    placed = sum(name.startswith(("ioquake3", "renderer_", "qagame", "cgame", "ui"))
                 for name in modules)
    judge("placed in its own code", 100 * placed / len(hitches), 100, "%", at_least=True)


def in_turns(daemon: Daemon, read: Callable[[str], list[float]], *command: str | Path,
             **changes: object) -> tuple[float, float]:
    """The medians of a program's figures, with stacks and without."""
    figures: tuple[list[float], list[float]] = [], []
    for _ in range(3 * ROUNDS):
        for values, option in zip(figures, ("--", "--no-stacks")):
            done = daemon.gpactl("run", option, *command, **ENVIRONMENT, **changes)
            done.check_returncode()
            values += read(done.stdout)
    return statistics.median(figures[0]), statistics.median(figures[1])


def frames_on_time(daemon: Daemon, display: str) -> None:
    for what, mode, count in ("in a tight loop", "tight", "10000"), ("at 60 fps", "paced", "240"):
        report(f"swap {what}, with stacks",
               *in_turns(daemon, lambda output: [float(output) / 1000], PROGRAMS / "frame-loop",
                         mode, count, DISPLAY=display), "µs", "with --no-stacks")


def lengthening(daemon: Daemon) -> None:
    for size in 60, 300:
        sampled_ms, bare_ms = in_turns(
            daemon, lambda output: [truth["took_ms"] for truth in truths_in(output)],
            PROGRAMS / "c-game", *plan(8 * ["fixed_work"], size))
        report("hitch of fixed work, with stacks", sampled_ms, bare_ms, "ms", "with --no-stacks")
        judge("so sampling lengthens it by", 100 * (sampled_ms / bare_ms - 1), 3, "%")


@contextmanager
def running(daemon: Daemon, *arguments: str | Path, **changes: object) -> Iterator[None]:
    """The end of its input ends a pause. An earlier run's sampler would be taken for its own."""
    await_no_process(daemon)
    with subprocess.Popen([BUILD / "gpactl", *arguments], stdin=subprocess.PIPE,
                          stdout=subprocess.DEVNULL,
                          env=environment(GPAD_SOCKET=daemon.socket, **ENVIRONMENT,
                                          **changes)) as gpactl:
        yield
    assert gpactl.returncode == 0


def cpu_ms_in(seconds: float, pid: int) -> float:
    before_ns = cpu_ns(pid)
    time.sleep(seconds)
    return (cpu_ns(pid) - before_ns) / 1e6


@contextmanager
def recorded_minute(daemon: Daemon, recording: Path, work_ms: int, *options: str) -> Iterator[int]:
    """Gives the game's pid when the minute begins. Hitches before it have loaded the symbols."""
    start = 4 * FPS
    hitches = [f"{start + (5 * i + 2) * FPS}:{way}" for i, way in enumerate(2 * MINUTE_WAYS)]
    with save_file() as file, running(
            daemon, "record", "-q", "-o", recording, *options, PROGRAMS / "game", "surfaceless",
            file.name, str(start + 62 * FPS), *plan(MINUTE_WAYS, 100)[1:], *hitches,
            FRAME_WORK_MS=work_ms):
        pid = await_named(daemon, "game")
        daemon.await_frames(pid, start)
        yield pid


def beside_perf(daemon: Daemon, work_ms: int) -> None:
    """perf gets a run of its own, so that neither pays for the other."""
    print(f"A game that computes for {work_ms} ms in each frame, beside its sound:", flush=True)
    ours, bare, theirs = (daemon.socket.with_name(name) for name in ("stacks", "bare", "perf.data"))
    with recorded_minute(daemon, ours, work_ms) as pid:
        sampler = await_named(daemon, "gpad-stacks")
        sampler_ms, memory_mib = cpu_ms_in(60, sampler), private_mib(sampler)
        whole_sampler_ms = cpu_ns(sampler) / 1e6
    assert sum(bool(hitch["stack"]) for hitch in settled_hitches(daemon, pid)) >= 18
    report("sampler's CPU time, a hitch every 5 s", sampler_ms, 60000, "ms", "time that passed")
    judge("of a core", sampler_ms / 600, 0.3, "%")
    print(f"{'  and its private memory':<52} {memory_mib:>9.2f} MiB", flush=True)

    perf = ["perf", "record", "--quiet", "--no-buildid-cache", "--call-graph", "dwarf", "-o"]
    if (trial := run(*perf, theirs, "true")).returncode != 0:
        print(f"no figures for perf, which cannot record here: {trial.stderr.strip()}")
        return
    theirs.unlink()
    with recorded_minute(daemon, bare, work_ms, "--no-stacks") as pid, subprocess.Popen(
            [*perf, theirs, "--pid", str(pid)]) as profiler:
        wait_for(lambda: theirs.exists() and theirs.stat().st_size, "perf to start")
        # What the kernel does at each of perf's samples is charged to the game, and left out.
        perf_ms = cpu_ms_in(60, profiler.pid)
        profiler.send_signal(signal.SIGINT)
        usage = os.wait4(profiler.pid, 0)[2]
    report("sampler's CPU time in that minute", sampler_ms, perf_ms, "ms", "perf record's")
    judge("against 1/20 of that", sampler_ms, perf_ms / 20, "ms")
    whole_perf_ms = 1000 * (usage.ru_utime + usage.ru_stime)
    report("the same from start to exit, with symbols", whole_sampler_ms, whole_perf_ms, "ms",
           "perf record's")
    judge("against 1/20 of that", whole_sampler_ms, whole_perf_ms / 20, "ms")
    added_kib = (ours.stat().st_size - bare.stat().st_size) / 1024
    perf_kib = theirs.stat().st_size / 1024
    report("added to the recording", added_kib, perf_kib, "KiB", "perf.data")
    judge("against 1/20 of that", added_kib, perf_kib / 20, "KiB")
    theirs.unlink()


def pauses(daemon: Daemon) -> None:
    for way, what in ("pause_asleep", "asleep"), ("pause_busy", "busy"):
        with running(daemon, "run", "-q", PROGRAMS / "c-game", *plan([way], 0)):
            sampler = await_named(daemon, "gpad-stacks")
            for period in "first", "next":
                report(f"sampler's CPU time, paused {what}, {period} {PAUSE_S} s",
                       cpu_ms_in(PAUSE_S, sampler), 1000 * PAUSE_S, "ms", "time that passed")


def accuracy_and_cost(daemon: Daemon) -> None:
    daemon.start("--interval", "1000")
    score(daemon)
    with xvfb() as display:
        level_load(daemon, display)
        frames_on_time(daemon, display)
    lengthening(daemon)
    # The cost of perf grows with the load, and that of the sampler does not.
    for work_ms in 0, 10:
        beside_perf(daemon, work_ms)
    pauses(daemon)
