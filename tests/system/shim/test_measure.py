"""'gpactl measure': the control channel, and the shim's own queries on llvmpipe."""

import json
import os
import signal
import socket
import statistics
import struct
import subprocess
from contextlib import contextmanager

import pytest

from harness import BUILD, PROGRAMS, TIMEOUT_S, environment, wait_for

TIME, PIPELINE = 1, 2
FAKE_DRIVER = f"library({str(PROGRAMS / 'fake-timers.so')!r})"
SCENE = """
    w = Window({kind!r})
    gl.UseProgram(covering_program())
    def frame():
        gl.DrawArrays(GL_TRIANGLES, 0, 6)
        w.swap()
    frame()
"""


def ask(daemon, subject, kind=1, version=1):
    """Spoken from the layouts in common/protocol/control.h."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as peer:
        peer.settimeout(TIMEOUT_S)
        peer.connect(f"{daemon.socket}.shim")
        peer.send(struct.pack("=IIIIQ", 0x43415047, version, kind, 0, subject))
        data, fds, _, _ = socket.recv_fds(peer, 4096, 1)
    return struct.unpack_from("=I", data, 4)[0], socket.socket(fileno=fds[0]) if fds else None


def exchange(program, channel, request):
    def answer():
        program("frame()")
        try:
            return channel.recv(64, socket.MSG_DONTWAIT)
        except (BlockingIOError, ConnectionResetError):
            return None
    channel.send(request)
    return struct.unpack("=III", wait_for(answer, "the shim's answer"))


@pytest.fixture
def measure(daemon):
    channels = []

    def switch_on(program, measures=TIME | PIPELINE, expected=(0, 0, 0)):
        status, channel = ask(daemon, program.pid)
        channels.append(channel)
        assert status == 0
        assert exchange(program, channel, struct.pack("=II", 1, measures)) == expected
        return channel

    yield switch_on
    for channel in channels:
        channel.close()


@pytest.fixture
def scene(gl_puppet):
    def start(kind="compatibility", **options):
        program = gl_puppet(**options)
        program(SCENE.format(kind=kind))
        return program
    return start


def next_frames(daemon, program, count=10):
    """Draws a few more than it returns, since results come late."""
    first = len(daemon.fresh_snapshot() and daemon.frames(program.pid))
    program(f"[frame() for _ in range({count + 4})]")
    daemon.await_frames(program.pid, first + count + 4)
    return daemon.frames(program.pid, counters=True)[first:first + count]


def statistics_of(frames):
    return {tuple(frame["counters"][key] for key in (
        "submitted_vertices", "submitted_primitives", "vertex_shader_invocations"))
        for frame in frames}


@pytest.mark.once
@pytest.mark.parametrize("kind", ["compatibility", "core"])
def test_pipeline_statistics_equal_the_programs_own(daemon, scene, measure, kind):
    bare = scene(kind, shim=False)
    fragments = bare("""
        query = new(gl.GenQueries)
        gl.BeginQuery(GL_FRAGMENT_SHADER_INVOCATIONS, query)
        gl.DrawArrays(GL_TRIANGLES, 0, 6)
        gl.EndQuery(GL_FRAGMENT_SHADER_INVOCATIONS)
        query_result(query)
    """)
    assert fragments >= 2 * 64 * 64
    program = scene(kind)
    measure(program)
    frames = next_frames(daemon, program)
    assert statistics_of(frames) == {(6, 2, 6)}
    assert {frame["counters"]["fragment_shader_invocations"] for frame in frames} == {fragments}
    assert {frame["counters"]["calls"] for frame in frames} == {2}


@pytest.mark.wide
@pytest.mark.once
@pytest.mark.alone
def test_gpu_time_follows_a_planted_load(daemon, scene, measure):
    program = scene()
    measure(program, TIME)
    light = next_frames(daemon, program)
    program("gl.UseProgram(covering_program(rounds=2000)); frame()")
    heavy = next_frames(daemon, program, 5)
    assert statistics_of(light) == {(None, None, None)}
    assert all(0 < frame["gpu_time_ms"] <= frame["frame_time_ms"] for frame in heavy)
    assert statistics.median(frame["gpu_time_ms"] for frame in heavy) > 10 * statistics.median(
        frame["gpu_time_ms"] for frame in light)


@contextmanager
def timed_on_fake_driver(daemon, program, lag):
    """Gives a function that draws a frame of so many ms, whose result comes `lag` frames late."""
    program(f"[setattr(ctypes.c_int.in_dll({FAKE_DRIVER}, 'fake_lag'), 'value', {lag}), "
            f"{FAKE_DRIVER}.eglMakeCurrent(1, 1, 1, 1)]")

    def frame(ms=0):
        program(f"[{FAKE_DRIVER}.glDrawArrays(0, 0, {1000 * ms}), swap(source={FAKE_DRIVER})]")
    frame()
    daemon.await_frames(program.pid, 1)
    with ask(daemon, program.pid)[1] as channel:
        assert exchange(lambda _: frame(), channel, struct.pack("=II", 1, TIME)) == (0, PIPELINE, 0)
        yield frame


@pytest.mark.alone
def test_a_recording_waits_for_each_frames_late_result(daemon, puppet, spawn, scratch):
    program, path = puppet(), scratch / "run.gpad"

    def recorded():
        return [line.split(",")[6:7] for line in path.read_text().split("\n")[:-1]
                if line.startswith("frame ")] if path.exists() else []
    with timed_on_fake_driver(daemon, program, 4) as frame:
        for _ in range(8):
            frame(7)
        spawn(BUILD / "gpactl", "record", "-qo", path, "--no-stacks", str(program.pid),
              GPAD_SOCKET=daemon.socket)
        for _ in range(3):
            count = len(recorded())
            wait_for(lambda: frame(7) or len(recorded()) > count, "another write")
        assert {tuple(cell) for cell in recorded()} == {("7",)}


@pytest.mark.parametrize("lag", [1, 4, 10**6], ids=["near", "behind", "hung"])
def test_gpu_time_is_exact_and_never_waited_for(daemon, puppet, lag):
    program = puppet()
    with timed_on_fake_driver(daemon, program, lag) as frame:
        for ms in range(1, 61):
            frame(ms)
        assert program(f"counter('fake_waits', {FAKE_DRIVER})") == 0
    program.finish()
    daemon.await_exit(program.pid)
    known = max(60 - lag, 0)
    times = [frame["gpu_time_ms"] for frame in daemon.frames(program.pid, counters=True)[-60:]]
    assert times[:known] == list(range(1, known + 1)) and set(times[known + 1:]) <= {None}


@pytest.mark.once
def test_a_frame_that_is_drawn_in_two_contexts(daemon, scene, measure):
    program = scene()
    program("""
        other = new_context()
        w.use(other)
        gl.UseProgram(covering_program())
        def frame():
            w.use(other)
            gl.DrawArrays(GL_TRIANGLES, 0, 9)
            w.use()
            gl.DrawArrays(GL_TRIANGLES, 0, 6)
            w.swap()
        frame()
    """)
    measure(program)
    assert statistics_of(next_frames(daemon, program)) == {(15, 5, 15)}


@pytest.mark.once
def test_es_has_time_but_no_statistics(daemon, scene, measure):
    program = scene("es")
    has_timer = program("b'disjoint_timer' in ctypes.string_at(gl.GetString(GL_EXTENSIONS))")
    measure(program, expected=(0, PIPELINE if has_timer else PIPELINE | TIME, 0))
    assert {frame["gpu_time_ms"] is not None for frame in next_frames(daemon, program)} == {
        has_timer}
    assert program("gl.GetError()") == 0


@pytest.mark.once
def test_it_ends_with_its_last_client_and_leaves_no_query(daemon, scene, measure):
    program = scene()
    first, second = measure(program, TIME), measure(program, PIPELINE)
    assert all(frame["gpu_time_ms"] for frame in next_frames(daemon, program))
    first.close()
    wait_for(lambda: next_frames(daemon, program, 1)[0]["gpu_time_ms"] is None, "time to stop")
    assert statistics_of(next_frames(daemon, program)) == {(6, 2, 6)}
    second.close()
    wait_for(lambda: statistics_of(next_frames(daemon, program)) == {(None,) * 3}, "all to stop")
    # Past the shim, which would hide its own.
    assert program("""
        is_query = ctypes.CDLL(None).dlvsym
        is_query.restype = c_void_p
        direct = ctypes.CFUNCTYPE(c_void_p, c_void_p, ctypes.c_char_p)(
            is_query(None, b"dlsym", b"GLIBC_2.34"))
        real = ctypes.CFUNCTYPE(ctypes.c_bool, c_uint)(
            direct(ctypes.CDLL("libGL.so.1")._handle, b"glIsQuery"))
        [name for name in range(1, 400) if real(name)]
    """) == []


# Each would raise an error, or change a result, if the shim's queries got in the program's way.
QUERY_USES = {
    "an error that is read late": """
        gl.Enable(12345); frame(); frame(); notes = [gl.GetError()]""",
    "its own timer across swaps": """
        q = new(gl.GenQueries); gl.BeginQuery(GL_TIME_ELAPSED, q); frame(); frame()
        gl.EndQuery(GL_TIME_ELAPSED); notes = [query_result(q) > 0]""",
    "its own statistics": """
        q = new(gl.GenQueries); gl.BeginQuery(GL_VERTICES_SUBMITTED, q); frame(); frame()
        gl.EndQuery(GL_VERTICES_SUBMITTED); notes = [query_result(q)]""",
    "asking for the current query": """
        q = c_int(7); gl.GetQueryiv(GL_PRIMITIVES_SUBMITTED, GL_CURRENT_QUERY, byref(q))
        gl.EndQuery(GL_VERTICES_SUBMITTED); notes = [q.value]""",
    "query names of its own making": """
        notes = [gl.IsQuery(1) & 255]; frame(); frame()
        gl.BeginQuery(GL_SAMPLES_PASSED, 2); frame(); gl.EndQuery(GL_SAMPLES_PASSED)
        frame(); frame(); notes.append(query_result(2))
        gl.DeleteQueries(99, list(range(1, 100))); frame()""",
    "a query buffer": """
        gl.BindBuffer(GL_QUERY_BUFFER, new(gl.GenBuffers))
        gl.BufferData(GL_QUERY_BUFFER, 8, b"unwritten", GL_STATIC_READ); frame(); frame(); frame()
        data = ctypes.create_string_buffer(8); gl.GetBufferSubData(GL_QUERY_BUFFER, 0, 8, data)
        notes = [data.raw.hex()]""",
    "a swap inside glBegin": """
        gl.UseProgram(0); gl.Begin(GL_TRIANGLES); gl.Vertex2i(0, 0); w.swap(); gl.Vertex2i(1, 0)
        gl.Vertex2i(0, 1); gl.End(); notes = [gl.GetError()]; w.swap()""",
    "a swap inside a display list": """
        gl.NewList(1, GL_COMPILE); w.swap(); w.swap(); gl.EndList(); frame()
        gl.CallList(1); gl.CallList(1); notes = []""",
    "a swap and a switch that fail": """
        notes = [egl.SwapBuffers(display, c_void_p(8)), egl.GetError(),
                 egl.MakeCurrent(display, None, None, c_void_p(8)), egl.GetError()]""",
}


@pytest.mark.once
@pytest.mark.parametrize("use", [
    use if "its own" in use else pytest.param(use, marks=pytest.mark.wide) for use in QUERY_USES])
def test_pixels_errors_and_queries_are_the_same_with_and_without(scene, measure, daemon, use):
    results = []
    for how in "bare", "counted", "measured":
        program = scene(shim=how != "bare")
        if how == "measured":
            measure(program)
        program("[frame() for _ in range(3)]")
        program(QUERY_USES[use])
        results.append(program("""
            frame(); frame()
            gl.UseProgram(covering_program(rounds=3)); gl.DrawArrays(GL_TRIANGLES, 0, 3)
            [notes, gl.GetError(), w.pixels()]
        """))
    assert results[0] == results[1] == results[2]
    assert all(frame["gpu_time_ms"] is not None for frame in next_frames(daemon, program, 3))


@pytest.mark.once
def test_statistics_that_the_program_runs_are_left_to_it(scene, measure):
    program = scene()
    program("q = new(gl.GenQueries); gl.BeginQuery(GL_PRIMITIVES_SUBMITTED, q)")
    measure(program, expected=(0, 0, PIPELINE))
    assert program("frame(); gl.EndQuery(GL_PRIMITIVES_SUBMITTED); gl.GetError()") == 0


def test_clients_are_limited_and_bad_requests_refused(daemon, scene, measure):
    program = scene()
    channel = [measure(program) for _ in range(4)][0]
    measure(program, expected=(2, 0, 0))
    for request in b"x", struct.pack("=II", 9, 1), struct.pack("=II", 1, 64):
        assert exchange(program, channel, request)[0] == 1
    assert [ask(daemon, *request)[0] for request in (
        (0,), (2**40,), (program.pid, 9), (program.pid, 1, 2))] == [1] * 4
    # It draws no frame meanwhile, so these pile up.
    answers = [ask(daemon, program.pid) for _ in range(9)]
    assert [status for status, _ in answers] == [0] * 8 + [6]
    for _, waiting in answers[:8]:
        waiting.close()


@pytest.fixture
def gears(daemon, display, spawn):
    launcher = spawn(BUILD / "gpactl", "run", "sh", "-c", "glxgears & echo $!; wait",
                     DISPLAY=display, GPAD_SOCKET=daemon.socket)
    pid = int(launcher.stdout.readline())
    daemon.await_frames(pid, 5)
    yield launcher.pid, pid
    os.kill(pid, signal.SIGKILL)


def test_the_command_finds_the_program_from_its_launcher(daemon, gears):
    launcher, pid = gears
    done = daemon.gpactl("measure", str(launcher), "0.1", "2")
    headings, *rows = [line.split() for line in done.stdout.splitlines()]
    assert (done.returncode, len(rows)) == (0, 2) and "software renderer" in done.stderr
    assert headings[2:4] == ["GPU-TIME", "VERTICES/S"] and "-" not in rows[0]

    frames = json.loads(daemon.gpactl("measure", "--json", str(pid), "1", "1").stdout)
    each = frames["per_frame"]
    assert frames["vertices_per_s"] == pytest.approx(each["submitted_vertices"] * frames["fps"],
                                                     rel=0.001)
    assert frames["vertices_per_primitive"] == pytest.approx(
        each["submitted_vertices"] / each["submitted_primitives"], abs=0.001)
    daemon.await_process(pid, lambda process: process["frames"]["gpu_time_ms"] is None)
    assert daemon.gpactl("measure", "--gpu-time", str(pid), "1", "1").stdout.split()[:4:2] == [
        "FPS", "GPU-TIME"]


def test_the_command_ends_when_the_program_does(daemon, display, spawn):
    program = spawn(BUILD / "gpactl", "run", "-q", "glxgears", DISPLAY=display,
                    GPAD_SOCKET=daemon.socket)
    daemon.await_frames(program.pid, 5)
    client = spawn(BUILD / "gpactl", "measure", str(program.pid), "3600", GPAD_SOCKET=daemon.socket)
    client.stdout.readline()
    program.kill()
    assert client.wait(TIMEOUT_S) == 0


def test_two_programs_of_one_launcher_must_be_told_apart(daemon, display):
    with subprocess.Popen([BUILD / "gpactl", "run", "sh", "-c", "glxgears & glxgears"],
                          env=environment(DISPLAY=display, GPAD_SOCKET=daemon.socket),
                          start_new_session=True) as launcher:
        try:
            both = daemon.await_snapshot(lambda s: len(s["processes"]) == 2)["processes"]
            done = daemon.gpactl("measure", str(launcher.pid))
        finally:
            os.killpg(launcher.pid, signal.SIGKILL)
    assert done.returncode == 1
    assert all(f"{process['pid']} (glxgears)" in done.stderr for process in both)


@pytest.mark.parametrize("arguments, status, cause", [
    ([], 2, "needs the pid"), (["x"], 2, "PID must be"), (["1", "0"], 2, "INTERVAL must be"),
    (["1", "1", "1", "1"], 2, "unexpected argument"), (["--bad", "1"], 2, "unknown option"),
    (["2147483647"], 1, "there is no process"), ([str(os.getpid())], 1, "has no shim"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_failures_name_the_cause(daemon, arguments, status, cause):
    done = daemon.gpactl("measure", *arguments)
    assert done.returncode == status and cause in done.stderr
