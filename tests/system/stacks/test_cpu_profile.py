"""'gpactl profile --cpu', on a program whose functions take known shares of its time."""

import json
import re
import signal

import pytest

from harness import BUILD, SOURCE, TIMEOUT_S, run, wait_for

GAME = r"""
#define _GNU_SOURCE
#include <gpa.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

static double now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

#define SPIN(ms) for (double end = now_ms() + ms; now_ms() < end;) \
    for (volatile int i = 0; i < 20000; i++)
__attribute__((noinline)) void physics(void) { SPIN(10); }
__attribute__((noinline)) void sound(void) { SPIN(4); }
__attribute__((noinline)) void pace(void) { usleep(6000); }

static void *mix(void *unused)
{
    pthread_setname_np(pthread_self(), "mi;x\033er");
    for (;;) {
        sound();
        usleep(4000);
    }
}

int main(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, mix, NULL);
    for (;;) {
        physics();
        sound();
        pace();
        gpa_frame_end();
    }
}
"""
LINES = {name: number for number, text in enumerate(GAME.splitlines(), 1)
         for name in re.findall(r"noinline\)\) void (\w+)", text)}


@pytest.fixture
def game(scratch):
    (scratch / "game.c").write_text(GAME)
    built = run("gcc", "-O2", "-g", "-pthread", f"-I{SOURCE / 'sdk'}", scratch / "game.c", "-o",
                scratch / "game")
    assert built.returncode == 0, built.stderr
    return scratch / "game"


@pytest.fixture
def start(daemon, spawn, game):
    def start(*options):
        return spawn(BUILD / "gpactl", "run", *options, game, GPAD_SOCKET=daemon.socket)
    return start


def profile(daemon, pid, *options):
    done = daemon.gpactl("profile", "--cpu", *options, str(pid))
    assert done.returncode == 0, done.stderr
    return done.stdout


def functions_of(thread):
    return {row["function"].split()[0]: row for row in thread["functions"]}


@pytest.mark.alone
@pytest.mark.once
def test_each_function_gets_its_share_of_the_time(daemon, start):
    found = json.loads(profile(daemon, start().pid, "--json", "-d", "3"))
    drawing, mixer = found["threads"]
    rows, total_ms = functions_of(drawing), found["duration_ms"]
    assert (drawing["tid"], total_ms) == (found["pid"], pytest.approx(3000, rel=0.02))
    assert found["frame_count"] == pytest.approx(150, rel=0.1)
    assert rows["physics"]["total_ms"] / total_ms == pytest.approx(0.5, abs=0.08)
    assert rows["sound"]["total_ms"] / total_ms == pytest.approx(0.2, abs=0.08)
    assert rows["pace"]["waiting_ms"] / total_ms == pytest.approx(0.3, abs=0.08)
    assert rows["main"]["total_ms"] / total_ms == pytest.approx(1, abs=0.03)
    assert mixer["running_ms"] / total_ms == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("options", [[], ["--no-stacks"]], ids=["sampler", "no-sampler"])
def test_it_names_functions_lines_and_threads(daemon, start, options):
    text = profile(daemon, start(*options).pid, "-d", "2")
    assert re.match(r"game \(pid \d+\): stacks of [\d.]+s, \d+ frames of [\d.]+ms\n", text)
    # The wait is a tail call, which leaves no frame of its own on the stack.
    for name in "physics", "pace":
        assert f"{name} (game.c:{LINES[name]})" in text
    assert 'Thread "mi;x?er"' in text


def test_a_process_with_no_shim_is_refused(daemon, spawn, game):
    done = daemon.gpactl("profile", "--cpu", str(spawn(game).pid))
    assert done.returncode == 1 and "start it with 'gpactl run'" in done.stderr


def test_folded_stacks_start_at_the_thread_and_replace_only_their_like(daemon, start, scratch):
    pid, path = start().pid, scratch / "cpu.folded"
    for _ in range(2):
        profile(daemon, pid, "--folded", "-d", "1", "-o", path)
    lines = [line.rsplit(" ", 1) for line in path.read_text().splitlines()]
    assert {stack.split(";")[0] for stack, _ in lines} == {"game", "mi:x?er"}
    assert sum(int(us) for stack, us in lines if stack.startswith("game;")) <= 1.1e6
    assert any(re.search(r";main \(game.c:\d+\);physics \(game.c:\d+\)", stack)
               for stack, _ in lines)
    refused = daemon.gpactl("profile", "--cpu", "-o", path, str(pid))
    assert refused.returncode == 1 and "--force" in refused.stderr


@pytest.mark.parametrize("ending", ["interrupt", "exit"])
def test_it_shows_what_it_has_if_it_is_cut_short(daemon, start, spawn, ending):
    program = start("--quiet")
    daemon.await_frames(program.pid, 5)
    with open(f"/proc/{program.pid}/status") as status:
        def is_traced():
            for _ in range(2000):
                status.seek(0)
                if "TracerPid:\t0" not in status.read():
                    return True

        gpactl = spawn(BUILD / "gpactl", "profile", "--cpu", "--json", "-d", "10m",
                       str(program.pid), GPAD_SOCKET=daemon.socket)
        count = len(daemon.frames(program.pid))
        wait_for(is_traced, "a sample")
        daemon.await_frames(program.pid, count + 60)
    if ending == "interrupt":
        gpactl.send_signal(signal.SIGINT)
    else:
        program.kill()
    found = json.loads(gpactl.communicate(timeout=TIMEOUT_S)[0])
    assert found["duration_ms"] < 1000 * TIMEOUT_S
    assert "physics" in functions_of(found["threads"][0])


@pytest.mark.parametrize("arguments, status, message", [
    (["--cpu", "2147483647"], 1, "there is no process 2147483647"),
    (["--folded", "1"], 2, "--folded needs --cpu"),
    (["--cpu", "-n", "3", "1"], 2, "--frames is for GL calls"),
    (["--cpu", "--json", "--folded", "1"], 2, "give only one"),
    (["--cpu", "--", "true"], 2, "takes one pid"),
    (["--cpu", "-d", "1h", "1"], 2, "--duration")])
def test_a_wrong_request_says_why(daemon, arguments, status, message):
    done = daemon.gpactl("profile", *arguments)
    assert (done.returncode, done.stdout) == (status, "") and message in done.stderr
