"""Where a stack's names come from: debug files, a symbol server, Rust's symbols and perf maps."""

import http.server
import re
import shutil
import threading
from pathlib import Path

import pytest

from harness import PROGRAMS, run
from stack_planting import own_frame, plan, play

PLAN = plan(["cpu", "sleep"], 400)


def objcopy(*arguments):
    run("objcopy", *arguments).check_returncode()


@pytest.fixture
def shipped(scratch):
    """Makes a copy of the game, as objcopy changes it."""
    def ship(*options):
        shutil.copy(PROGRAMS / "libfake-egl.so", scratch)
        objcopy(*options, PROGRAMS / "c-game", scratch / "shipped")
        return scratch / "shipped"
    return ship


@pytest.fixture
def symbol_server():
    """A debuginfod that has the game's symbols alone, and keeps the paths that it was asked for."""
    [build_id] = re.findall(r"Build ID: (\w+)", run("readelf", "-n", PROGRAMS / "c-game").stdout)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            is_known = self.path == f"/buildid/{build_id}/debuginfo"
            body = (PROGRAMS / "c-game").read_bytes() * is_known
            self.send_response(200 if is_known else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_stripped_program_gives_offsets_that_addr2line_resolves(daemon, shipped):
    def resolved(offset):
        return run("addr2line", "-fse", PROGRAMS / "c-game", offset).stdout.split()[:2]

    played = play(daemon, shipped("--strip-all"), *PLAN)
    for truth, hitch in played.pairs:
        frame, site = own_frame(hitch["stack"]), truth["site"]
        assert [frame[key] for key in ("module", "function", "file", "line")] == [
            "shipped", None, None, None]
        assert resolved(frame["offset"]) == [site["function"], f"{site['file']}:{site['line']}"]
        # The place of a computation is its function's start, which is the same in every hitch.
        assert resolved(re.findall(r"shipped\+(0x\w+)", hitch["place"])[0])[0] == site["function"]


def test_a_symbol_table_gives_functions_without_lines(daemon, shipped):
    played = play(daemon, shipped("--strip-debug"), *PLAN)
    assert [hitch["place"] for _, hitch in played.pairs] == [
        "update_particles (shipped)", "limit_rate (shipped)"]


@pytest.mark.parametrize("folder", [".", pytest.param(".debug", marks=pytest.mark.wide)])
def test_a_debug_file_is_found_by_its_link(daemon, shipped, scratch, folder):
    symbols = scratch / folder / "symbols.debug"
    symbols.parent.mkdir(exist_ok=True)
    objcopy("--only-keep-debug", "--compress-debug-sections", PROGRAMS / "c-game", symbols)
    assert play(daemon, shipped("--strip-all", f"--add-gnu-debuglink={symbols}"),
                *PLAN).wrong() == []


def test_debuginfod_is_asked_only_if_the_user_has_set_it_up(daemon, shipped, scratch,
                                                            symbol_server):
    game = shipped("--strip-all")
    user = {"DEBUGINFOD_CACHE_PATH": scratch / "cache", "no_proxy": "127.0.0.1"}
    assert own_frame(play(daemon, game, *PLAN, **user).hitch("cpu")["stack"])["function"] is None
    assert not (scratch / "cache").exists()
    played = play(daemon, game, *PLAN, **user,
                  DEBUGINFOD_URLS=f"http://127.0.0.1:{symbol_server.server_port}")
    assert symbol_server.asked and played.wrong() == []


@pytest.mark.parametrize("options", [[], ["--strip-debug"]], ids=["dwarf", "symbol-table"])
def test_rust_names_are_demangled(daemon, shipped, options):
    played = play(daemon, shipped(*options), *plan(["rust_legacy", "rust_v0"], 400))
    assert [own_frame(hitch["stack"])["function"] for _, hitch in played.pairs] == [
        "game::physics::step", "game::render::cull"]


@pytest.mark.parametrize("game", ["c-game", pytest.param("i686/c-game", marks=pytest.mark.once)])
def test_a_perf_map_names_jit_code(daemon, game):
    """The second hitch is in code that the map did not have at the first."""
    played = play(daemon, PROGRAMS / game, *plan(["jit", "jit"], 400))
    Path(f"/tmp/perf-{played.site('jit')['tid']}.map").unlink()
    for _, hitch in played.pairs:
        assert [frame["function"] for frame in hitch["stack"][:2]] == [
            "JS:*onTick scripts/enemy.js:12", "run_script"]
        assert "onTick" in hitch["place"]
