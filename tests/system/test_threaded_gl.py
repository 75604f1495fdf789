"""Causes of hitches where Mesa runs GL on a second thread, and the first draw in both modes."""

import re

import pytest

from harness import PROGRAMS
from planting import GL_WAYS, plant
from run_files import report

THREADED = {"mesa_glthread": "true"}

pytestmark = [pytest.mark.alone, pytest.mark.once]


def by_way(planted):
    return {way: planted.hitches[frame] for frame, way in planted.ways.items()}


def test_the_planted_causes_are_found_and_no_call_that_only_waited(daemon, display,
                                                                   record_property):
    planted = plant(daemon, "egl", 3 * [*GL_WAYS, "spin", "sleep", "lock"], 4, 100, DISPLAY=display,
                    **THREADED)
    record_property("outcomes", dict(planted.outcomes()))
    assert len(planted.wrong()) <= 0.05 * len(planted.ways), planted.wrong()
    for hitch in planted.hitches.values():
        assert sum(hitch["parts_ms"].values()) == pytest.approx(hitch["frame_time_ms"], abs=0.02)
        # Only the one-pixel uploads call it.
        assert "glTexSubImage2D" not in str(hitch)


def test_one_candidate_is_named_and_several_are_listed(daemon, display, scratch):
    planted = plant(daemon, "glx", ["unchecked_link", "mipmaps", "mixed_work", "small_draws"], 5,
                    200, DISPLAY=display, **THREADED)
    hitches = by_way(planted)
    # That there is such a time shows that the shim has left the threading on.
    queued = {way: hitch["context"]["driver_thread"] for way, hitch in hitches.items()}
    assert all(queued[way]["time_ms"] > hitches[way]["frame_time_ms"] / 2 for way in hitches)
    assert {way: (hitch["cause"], hitch["detail"]) for way, hitch in hitches.items()} == {
        "unchecked_link": ("shader_compile", "glLinkProgram"),
        "mipmaps": ("gl_call", "glGenerateMipmap"), "mixed_work": ("driver_thread", None),
        "small_draws": ("gl_call", "glDraw*")}
    assert sorted(queued["mixed_work"]["candidates"]) == ["glDrawArrays", "glGenerateMipmap"]

    daemon.gpactl("record", "-o", scratch / "run", "--last", "60s", "--pid", str(planted.pid))
    for text in (daemon.gpastat("--hitches", "1", "1"),
                 daemon.gpactl("report", scratch / "run").stdout):
        assert re.search(r"driver_thread [\d.]+ms[;\s]+queued by gl\w+ or gl\w+", text)
        assert re.search(r"in glGenerateMipmap[;\s]+[\d.]+ms on the driver's thread", text)


@pytest.mark.parametrize("threading", ["false", "true"])
def test_a_first_draw_is_a_compile_and_the_advice_says_so(daemon, display, scratch, threading):
    done = daemon.gpactl("record", "-o", scratch / "run", "--", PROGRAMS / "planter", "egl", "45",
                         "150", "20:first_draw", "30:compile", "40:large_draw", DISPLAY=display,
                         LIBGL_ALWAYS_SOFTWARE=1, mesa_glthread=threading)
    assert done.returncode == 0, done.stderr
    result = report(scratch / "run")
    assert {hitch["frame"]: (hitch["cause"], hitch["context"]["first_draw"])
            for hitch in result["hitches"]["worst"] if hitch["frame"] % 10 == 0} == {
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
