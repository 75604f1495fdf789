"""Frames that end without a swap: gpa_frame_end() and glFrameTerminatorGREMEDY."""

import json
from collections import Counter
from pathlib import Path

import pytest

from frame_scenes import Capture, read_png
from harness import BUILD, PROGRAMS, SOURCE, drawn_in, run, wait_for
from real_programs import library
from run_files import gpactl
from shim_hitches import hitch_at

EXTENSION = "GL_GREMEDY_frame_terminator"
HEADLESS = {"PUPPET_HEADLESS": 1, "DISPLAY": None}
END = "libc.gpa_shim_entry(9, None)"

PRELUDE = """
#include <assert.h>
#include <gpa.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

static void compute(int ms)
{
    struct timespec start, now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < ms);
}

/* Frame 30 computes, and frame 50 sleeps. */
static void work(int frame)
{
    gpa_region_begin("step");
    compute(frame == 30 ? 200 : 0);
    usleep(frame == 50 ? 400000 : 6000);
    gpa_region_end();
}
"""

LOOP = """
int main(void)
{
    for (int frame = 1; frame <= 60; frame++) {
        work(frame);
        errno = EDOM;
        gpa_frame_end();
        assert(errno == EDOM);
    }
}"""

THREAD_FOR_EACH_FRAME = """
static void *turn(void *frame)
{
    work((intptr_t)frame);
    gpa_frame_end();
    return NULL;
}

int main(void)
{
    pthread_t thread;

    for (intptr_t frame = 1; frame <= 60; frame++)
        assert(!pthread_create(&thread, NULL, turn, (void *)frame) && !pthread_join(thread, NULL));
}"""

POOL = """
static sem_t turns[3];

static void *serve(void *first)
{
    for (int frame = 1 + (intptr_t)first; frame <= 60; frame += 3) {
        sem_wait(&turns[(frame - 1) % 3]);
        work(frame);
        gpa_frame_end_named("jobs");
        sem_post(&turns[frame % 3]);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[3];

    for (int i = 0; i < 3; i++)
        sem_init(&turns[i], 0, i == 0);
    for (intptr_t i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, serve, (void *)i);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}"""

VULKAN = """
#include <stdlib.h>
#include <vulkan/vulkan.h>

/* An empty compute shader. */
static const uint32_t code[] = {
    0x07230203, 0x10000, 0, 5, 0, 0x20011, 1, 0x3000E, 0, 1, 0x5000F, 5, 1, 0x6E69616D, 0, 0x60010,
    1, 17, 1, 1, 1, 0x20013, 2, 0x30021, 3, 2, 0x50036, 2, 1, 0, 3, 0x200F8, 4, 0x100FD, 0x10038 };

int main(int argc, char **argv)
{
    VkDeviceQueueCreateInfo queue = { VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                      .pQueuePriorities = &(float){ 1 } };
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = { VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                   .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main" } };
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkPipeline pipeline;

    assert(!vkCreateInstance(&(VkInstanceCreateInfo){ VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO },
                             NULL, &instance));
    vkEnumeratePhysicalDevices(instance, &(uint32_t){ 1 }, &physical);
    assert(!vkCreateDevice(physical, &(VkDeviceCreateInfo){ VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue }, NULL, &device));
    vkCreateShaderModule(device, &(VkShaderModuleCreateInfo){
        VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = sizeof(code), .pCode = code },
        NULL, &info.stage.module);
    vkCreatePipelineLayout(device, &(VkPipelineLayoutCreateInfo){
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO }, NULL, &info.layout);
    for (int frame = 1; frame <= atoi(argv[1]); frame++) {
        if (frame == 5)
            assert(!vkCreateComputePipelines(device, 0, 1, &info, NULL, &pipeline));
        work(frame);
        gpa_frame_end();
    }
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
}"""

# Draws twice into a framebuffer object, with no surface at all.
OFF_SCREEN = """
context = new_context("core")
assert egl.MakeCurrent(display, None, None, context)
gl.BindRenderbuffer(GL_RENDERBUFFER, storage := new(gl.GenRenderbuffers))
gl.RenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 48, 32)
gl.BindFramebuffer(GL_FRAMEBUFFER, new(gl.GenFramebuffers))
gl.FramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, storage)
gl.Viewport(0, 0, 48, 32)
gl.UseProgram(covering_program())
pixel = c_uint()

def frame():
    gl.Clear(GL_COLOR_BUFFER_BIT)
    gl.DrawArrays(GL_TRIANGLES, 0, 3)
    gl.DrawArrays(GL_TRIANGLES, 0, 3)
    gl.ReadPixels(9, 9, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, byref(pixel))
    end()
"""
ENDS = {"header": f"libc = ctypes.CDLL(None); end = lambda: {END}",
        "terminator": "end = gl.FrameTerminatorGREMEDY"}


@pytest.fixture
def compiled(scratch):
    def build(source, *flags, compiler="gcc"):
        (scratch / "loop.c").write_text(PRELUDE + source)
        built = run(compiler, "-O2", "-g", "-pthread", f"-I{SOURCE / 'sdk'}", scratch / "loop.c",
                    "-o", scratch / "loop", *flags)
        assert built.returncode == 0, built.stderr
        return scratch / "loop"
    return build


@pytest.fixture(params=ENDS)
def off_screen(request, drawing):
    return drawing(ENDS[request.param], OFF_SCREEN, **HEADLESS)


def frames_by_window(daemon, pid, total):
    daemon.await_frames(pid, total)
    return Counter(frame["window"] for frame in daemon.frames(pid))


def check_planted_hitches(daemon, pid):
    computes, sleeps = hitch_at(daemon, pid, 30), hitch_at(daemon, pid, 50)
    assert computes["parts_ms"]["cpu"] == pytest.approx(200, abs=15)
    assert sleeps["cause"] == "sleep" and sleeps["parts_ms"]["sleep"] >= 390
    for hitch in computes, sleeps:
        assert not hitch["parts_ms"].get("present")
        assert [region["name"] for region in hitch["regions"]][:1] == ["step"]


@pytest.mark.parametrize("source", [LOOP, THREAD_FOR_EACH_FRAME, POOL],
                         ids=["loop", "new-threads", "pool"])
def test_a_compute_loop_has_frames_and_hitches(daemon, compiled, source):
    program = compiled(source)
    assert run(program).returncode == 0
    done = daemon.gpactl("run", program)
    [(pid, count)] = drawn_in(done.stderr).items()
    assert (done.returncode, count) == (0, 60) and "windows" not in done.stderr
    frames = daemon.await_exit(pid)["frames"]
    assert [frames[key] for key in ("source", "api", "renderer", "swap_time_ms")] == [
        "shim", "none", None, None]
    assert set(frames["per_frame"].values()) == {None}
    assert {frame["swap_time_ms"] for frame in daemon.frames(pid)} == {None}
    check_planted_hitches(daemon, pid)
    line = next(number for number, text in enumerate(PRELUDE.splitlines(), 1) if "usleep" in text)
    assert hitch_at(daemon, pid, 30)["place"].startswith("compute (loop.c:")
    assert hitch_at(daemon, pid, 50)["place"] == f"work (loop.c:{line})"


@pytest.mark.once
def test_a_32_bit_loop_has_them_too(daemon, compiled):
    libraries = "/usr/i686-linux-gnu/lib"
    pid, _ = daemon.run_program(compiled(
        POOL, f"-Wl,--dynamic-linker={libraries}/ld-linux.so.2,-rpath={libraries}",
        compiler="i686-linux-gnu-gcc"))
    assert daemon.await_exit(pid)["frames"]["count"] == 60
    check_planted_hitches(daemon, pid)


def test_a_recording_has_the_frames_and_no_swaps(daemon, compiled, scratch):
    assert daemon.gpactl("record", "-o", scratch / "run", compiled(LOOP)).returncode == 0
    hitches = json.loads(gpactl("report", "--hitches", "--json", scratch / "run").stdout)["hitches"]
    assert {30, 50} <= {hitch["frame"] for hitch in hitches}
    events = json.loads(gpactl("export", "-f", "perfetto", scratch / "run").stdout)["traceEvents"]
    names = Counter(event["name"] for event in events)
    assert (names["frame"], names["step"], names["swap"]) == (59, 60, 0)


def test_a_vulkan_program_needs_no_swapchain(daemon, compiled, desktop, running):
    desktop["VK_ICD_FILENAMES"] = next(Path("/usr/share/vulkan/icd.d").glob("lvp_*"))
    program = compiled(VULKAN, "-lvulkan")
    pid, _ = daemon.run_program(program, "60", **desktop)
    frames = daemon.await_exit(pid)["frames"]
    assert (frames["api"], frames["count"], frames["swap_time_ms"]) == ("vulkan", 60, None)
    assert frames["software"] and "llvmpipe" in frames["renderer"]
    assert [frame["frame"] for frame in daemon.frames(pid, counters=True)
            if frame["counters"]["pipeline_creations"]] == [5]
    check_planted_hitches(daemon, pid)
    refused = daemon.gpactl("measure", str(running(program, "100000").pid))
    assert refused.returncode == 1 and "uses Vulkan" in refused.stderr


@pytest.mark.once
def test_a_vulkan_program_that_presents_too_is_counted_once(daemon, compiled, desktop):
    """The library ends a frame whenever vkcube turns its cube, once before each present."""
    ender = compiled("""
        void sincosf(float angle, float *sine, float *cosine)
        {
            __typeof__(sincosf) *real = dlsym(RTLD_NEXT, __func__);

            gpa_frame_end();
            write(1, "@", 1);
            real(angle, sine, cosine);
        }""", "-shared", "-fPIC", "-D_GNU_SOURCE")
    done = daemon.gpactl(
        "run", "vkcube", "--c", "20", LD_PRELOAD=ender, **desktop,
        VK_ICD_FILENAMES=next(Path("/usr/share/vulkan/icd.d").glob("lvp_*")))
    assert done.stdout.count("@") == 20 and list(drawn_in(done.stderr).values()) == [20]


def test_each_thread_has_a_loop_and_a_child_starts_anew(daemon, puppet):
    program = puppet()
    program(f"[{END} for _ in range(7)]")
    program(f"(other := threading.Thread(target=lambda: [{END} for _ in range(4)])).start()"
            " or other.join()")
    child, status = program(f"swap_in_child(0, lambda: [{END} for _ in range(3)])")
    program(END)
    assert frames_by_window(daemon, program.pid, 12) == {1: 8, 2: 4}
    assert (status, frames_by_window(daemon, child, 3)) == (0, {1: 3})


def test_frames_go_on_under_a_seccomp_filter(daemon, puppet):
    program = puppet()
    wait_for(lambda: program(f"{END} and uses_ring()"), "the ring")
    daemon.await_frames(program.pid, 1)
    before = daemon.settled_snapshot() and len(daemon.frames(program.pid))
    program("forbid(['getrusage', 'socket', 'pread64'])")
    program(f"[time.sleep(0.006) or {END} for _ in range(5)]")
    assert frames_by_window(daemon, program.pid, before + 5) == {1: before + 5}
    program.finish()


def test_the_tools_refuse_a_loop_with_no_graphics_api(daemon, puppet, scratch):
    program = puppet()
    program(END)
    daemon.await_frames(program.pid, 1)
    for tool in ["measure"], ["trace"], ["diagnose"], ["capture", "-o", scratch / "frame"]:
        done = daemon.gpactl(*tool, str(program.pid))
        assert done.returncode == 1 and "no graphics API, and this needs OpenGL" in done.stderr


def test_a_program_with_no_frames_is_told_how_to_get_them(daemon):
    assert "gpa_frame_end()" in daemon.gpactl("run", "true").stderr


def test_a_named_loop_runs_beside_swaps_and_takes_none_of_their_calls(daemon, puppet):
    program = puppet()
    program("[swap() + library().glDrawArrays(4, 0, 3) + libc.gpa_shim_entry(9, b'physics')"
            " for _ in range(5)]")
    assert frames_by_window(daemon, program.pid, 10) == {1: 5, 2: 5}
    assert [frame["counters"]["draw_calls"] for frame in daemon.frames(program.pid, counters=True)
            if frame["window"] == 1] == [0, 1, 1, 1, 1]


def test_an_off_screen_renderer_has_counters_and_timed_calls(daemon, off_screen):
    off_screen("""
        for _ in range(19): frame()
        slow = covering_program(300)
        gl.RenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 1024, 1024)
        gl.Viewport(0, 0, 1024, 1024)
        gl.UseProgram(slow)
        frame()""")
    frames = daemon.await_frames(off_screen.pid, 21)["frames"]
    assert (frames["api"], frames["software"], frames["count"]) == ("opengl", True, 21)
    assert {(frame["counters"]["draw_calls"], frame["counters"]["vertices"], frame["swap_time_ms"])
            for frame in daemon.frames(off_screen.pid, counters=True)} == {(2, 6, None)}
    assert hitch_at(daemon, off_screen.pid, 21)["gl_function"] in ("glReadPixels", "glDrawArrays")
    assert off_screen("gl.GetError()") == 0
    assert off_screen("gl.Enable(0); end(); [gl.GetError() == GL_INVALID_ENUM, gl.GetError()]") == [
        True, 0]


def test_the_tools_work_off_screen(daemon, off_screen, scratch):
    def served(*arguments):
        done = off_screen.serve(daemon, *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    calls = {row["function"]: row["calls"] for row in json.loads(
        served("profile", "--json", "--frames", "5"))["functions"]}
    assert calls.pop("glFrameTerminatorGREMEDY", 0) == 5 * off_screen("'libc' not in globals()")
    assert calls == {"glClear": 5, "glDrawArrays": 10, "glReadPixels": 5}
    assert json.loads(served("measure", "--json", "1", "1"))["per_frame"]["submitted_vertices"] == 6
    served("capture", "-o", scratch / "frame")
    saved = Capture(scratch / "frame")
    assert [item["pixels"] for item in saved.items] == [48 * 32] * 3
    picture = read_png(saved.files("last") / "frame.png", "RGB")
    assert len(picture) == 3 * 48 * 32
    assert list(picture[3 * (9 * 48 + 9):][:3]) == off_screen("list(bytes(pixel)[:3])")
    served("override", "no-draw")
    assert off_screen("frame(); pixel.value") == 0
    served("override", "none")
    assert off_screen("frame(); [pixel.value != 0, gl.GetError()]") == [True, 0]


def test_threads_that_pass_a_context_on_share_its_loop(daemon, off_screen):
    off_screen("""
        def turn():
            egl.BindAPI(EGL_OPENGL_API)
            assert egl.MakeCurrent(display, None, None, context)
            frame()
            egl.ReleaseThread()
        egl.ReleaseThread()
        for _ in range(5): in_threads(turn)""")
    assert frames_by_window(daemon, off_screen.pid, 6) == {1: 6}


@pytest.mark.parametrize("ending", ["end(); window.swap()", "window.swap(); end()",
                                    "in_threads(end); window.swap()",
                                    "end(); gl.FrameTerminatorGREMEDY()"])
@pytest.mark.parametrize("end", ENDS)
def test_a_frame_that_is_ended_twice_counts_once(daemon, drawing, end, ending):
    if end == "terminator" and "swap" not in ending:
        ending = f"end(); ctypes.CDLL(None).{END.removeprefix('libc.')}"
    program = drawing(ENDS[end], "window = Window()",
                      f"def frame(): gl.Clear(GL_COLOR_BUFFER_BIT); {ending}")
    program("for i in range(2, 21): time.sleep(0.3 * (i == 15)); frame()")
    assert frames_by_window(daemon, program.pid, 20) == {1: 20}
    frames = daemon.frames(program.pid, counters=True)
    assert {frame["counters"]["clears"] for frame in frames} == {1}
    assert {frame["swap_time_ms"] is not None for frame in frames[1:]} == {"swap" in ending}
    assert hitch_at(daemon, program.pid, 15)["frame_time_ms"] >= 300


def test_the_tools_count_the_first_frame_once_too(daemon, compiled):
    program = compiled("""
        #include <EGL/egl.h>
        int main(void)
        {
            eglMakeCurrent(NULL, NULL, NULL, (void *)1);
            for (int i = 0; i < 4; i++)
                gpa_frame_end(), eglSwapBuffers(NULL, (void *)1);
        }""", "-lfake-egl", f"-L{PROGRAMS}", f"-Wl,-rpath={PROGRAMS}")
    assert ": 4 frames in" in daemon.gpactl("profile", "--", program).stdout


@pytest.mark.parametrize("changes, is_offered", [
    ({}, False), ({"GPAD_FRAME_TERMINATOR": 1}, True), (HEADLESS, True),
    (HEADLESS | {"GPAD_FRAME_TERMINATOR": 0}, False)])
def test_the_extension_is_listed_where_there_are_no_windows(daemon, gl_puppet, changes, is_offered):
    lists = """
        window = Window()
        [ctypes.string_at(gl.GetString(GL_EXTENSIONS)).decode().split(),
         [ctypes.string_at(gl.GetStringi(GL_EXTENSIONS, i)).decode()
          for i in range(*integers(GL_NUM_EXTENSIONS))], gl.GetError()]"""
    bare = gl_puppet(shim=False, **changes)
    whole, by_index, _ = bare(lists)
    program, added = gl_puppet(**changes), [EXTENSION] * is_offered
    assert EXTENSION not in whole and program(lists) == [whole + added, by_index + added, 0]
    # Mesa 22 raises an error for a function that it lacks, and a program that swaps still gets it.
    ends = "window.swap(); gl.FrameTerminatorGREMEDY(); gl.GetError()"
    assert program(ends) == (0 if is_offered else bare(ends))


@pytest.mark.once
@pytest.mark.programs
def test_a_tracer_behind_the_shim_gets_the_terminator_too(daemon, drawing, scratch):
    preload = f"{BUILD}/libgpa-shim.so:{library('apitrace/wrappers/egltrace.so')}"
    program = drawing(ENDS["terminator"], OFF_SCREEN, "frame(); frame()", **HEADLESS,
                      LD_PRELOAD=preload, TRACE_FILE=scratch / "trace")
    program.finish()
    assert frames_by_window(daemon, program.pid, 3) == {1: 3}
    assert run("apitrace", "dump", scratch / "trace").stdout.count("TerminatorGREMEDY()") == 3
