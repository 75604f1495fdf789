"""Causes of hitches where Mesa runs GL on a second thread, and the first draw in both modes."""

import re
from pathlib import Path

import pytest

from harness import PROGRAMS
from planting import GL_WAYS, plant
from run_files import report

THREADED = {"mesa_glthread": "true"}
# lavapipe corrupts its heap with narrow vectors, with or without the shim.
ZINK = {"GALLIUM_DRIVER": "zink", "MESA_LOADER_DRIVER_OVERRIDE": "zink", "LIBGL_KOPPER_DRI2": 1,
        "LP_NATIVE_VECTOR_WIDTH": None}
# Zink hands these to its device, as to a GPU, and their frame does not wait for them.
ON_THE_DEVICE = {"swap", "mipmaps", "large_draw", "small_draws", "mixed_work"}

pytestmark = [pytest.mark.alone, pytest.mark.once]


@pytest.fixture
def threaded(daemon, display, gl_puppet):
    """Plants on a driver that has the second thread. Newer llvmpipe has none, but Zink does."""
    def has_thread(changes):
        program = gl_puppet(shim=False, **changes)
        program("w = Window()")
        return any(path.read_text().endswith(":gl0\n")
                   for path in Path(f"/proc/{program.pid}/task").glob("*/comm"))

    changes = THREADED if has_thread(THREADED) else THREADED | ZINK
    assert has_thread(changes)
    return lambda ways, seed, delay_ms: plant(
        daemon, "egl", [way for way in ways if changes == THREADED or way not in ON_THE_DEVICE],
        seed, delay_ms, DISPLAY=display, **changes)


def test_the_planted_causes_are_found_and_no_call_that_only_waited(threaded, record_property):
    planted = threaded(3 * [*GL_WAYS, "spin", "sleep", "lock"], 4, 100)
    record_property("outcomes", dict(planted.outcomes()))
    assert len(planted.wrong()) <= 0.05 * len(planted.ways), planted.wrong()
    for hitch in planted.hitches.values():
        assert sum(hitch["parts_ms"].values()) == pytest.approx(hitch["frame_time_ms"], abs=0.02)
        # Only the one-pixel uploads call it.
        assert "glTexSubImage2D" not in str(hitch)


def test_one_candidate_is_named_and_several_are_listed(daemon, threaded, scratch):
    expected = {
        "unchecked_link": ("shader_compile", {"glCompileShader", "glLinkProgram"}),
        "link_and_mipmaps": ("driver_thread",
                             {"glCompileShader", "glLinkProgram", "glGenerateMipmap"}),
        "mipmaps": ("gl_call", {"glGenerateMipmap"}), "small_draws": ("gl_call", {"glDraw*"}),
        "mixed_work": ("driver_thread", {"glGenerateMipmap", "glDrawArrays"})}
    planted = threaded(list(expected), 5, 200)
    for frame, way in planted.ways.items():
        hitch = planted.hitches[frame]
        # That there is such a time shows that the shim has left the threading on.
        queued = hitch["context"]["driver_thread"]
        assert queued["time_ms"] > hitch["frame_time_ms"] / 2, way
        assert (hitch["cause"], set(queued["candidates"])) == expected[way], way
        assert hitch["detail"] == (None if hitch["cause"] == "driver_thread" else
                                   queued["candidates"][0]), way

    text = daemon.gpastat("--hitches", "1", "1")
    assert re.search(r"driver_thread [\d.]+ms; queued by gl\w+ or gl\w+", text)
    assert re.search(r"shader_compile [\d.]+ms in gl\w+; [\d.]+ms on the driver's thread", text)
    daemon.gpactl("record", "-o", scratch / "run", "--last", "60s", "--pid", str(planted.pid))
    assert "driver_thread" in [row["cause"] for row in report(scratch / "run")["hitches"]["causes"]]


@pytest.mark.parametrize("threading", ["false", "true"])
def test_a_first_draw_is_a_compile_and_the_advice_says_so(daemon, display, scratch, threading):
    done = daemon.gpactl("record", "-o", scratch / "run", "--", PROGRAMS / "planter", "egl", "45",
                         "150", "20:first_draw", "30:compile", "40:large_draw", DISPLAY=display,
                         LIBGL_ALWAYS_SOFTWARE=1, mesa_glthread=threading)
    assert done.returncode == 0, done.stderr
    result = report(scratch / "run")
    assert {hitch["frame"]: (hitch["cause"], hitch["context"]["first_draw"])
            for hitch in result["hitches"]["worst"] if hitch["frame"] in (20, 30, 40)} == {
        20: ("shader_compile", True), 30: ("shader_compile", False), 40: ("gl_call", False)}
    [evidence] = [piece["evidence"] for piece in result["advice"] if piece["id"] == "first-draws"]
    assert (evidence["first_draw_hitches"], evidence["shader_compile_hitches"]) == (1, 2)
    text = " ".join(daemon.gpactl("report", scratch / "run").stdout.split())
    assert "in glDrawArrays, a program's first draw" in text and "Draw once with each" in text


def test_so_is_the_first_draw_with_a_pipeline_of_new_programs(daemon, drawing):
    program = drawing("""
        w = Window("core")
        gl.BindVertexArray(new(gl.GenVertexArrays))
        steps = "".join(f"p = sin(p * {time.time() % 999 + i}) + p.yzwx;" for i in range(150))
        source = ("#version 310 es\\nin vec4 c;"
                  f"void main() {{ vec4 p = c; {steps} gl_Position = p; }}")
        pipeline = new(gl.GenProgramPipelines)
        gl.UseProgramStages(pipeline, 1, gl.CreateShaderProgramv(
            GL_VERTEX_SHADER, 1, byref(ctypes.c_char_p(source.encode()))))
        def frame():
            gl.Clear(GL_COLOR_BUFFER_BIT)
            w.swap()""")
    program("for _ in range(600): frame()")
    program("gl.BindProgramPipeline(pipeline); gl.DrawArrays(GL_TRIANGLES, 0, 3); frame()")
    daemon.await_frames(program.pid, 602)
    hitch = daemon.hitches(program.pid)[602]
    assert (hitch["cause"], hitch["detail"], hitch["context"]["first_draw"]) == (
        "shader_compile", "glDrawArrays", True)
